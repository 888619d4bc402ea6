package strategyfile

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"

	"go.yaml.in/yaml/v3"
)

var startsAsJSON = regexp.MustCompile(`^\s*(//|/\*|\{\s*["/“])`)

// strictJSON blanks the comments and trailing commas that editors allow. Every
// other byte keeps its place.
func strictJSON(text []byte) (strict []byte, hadComments bool) {
	strict = bytes.Clone(text)
	comma := -1 // the last one, until something follows it
	for i := 0; i < len(strict); i++ {
		if length := commentLength(strict[i:]); length > 0 {
			for j := i; j < i+length; j++ {
				if strict[j] != '\n' {
					strict[j] = ' '
				}
			}
			hadComments = true
		}
		switch strict[i] {
		case ' ', '\t', '\n':
			continue
		case ',':
			comma = i
			continue
		case '}', ']':
			if comma >= 0 {
				strict[comma] = ' '
			}
		case '"':
			for i++; i < len(strict) && strict[i] != '"'; i++ {
				if strict[i] == '\\' {
					i++
				}
			}
		}
		comma = -1
	}
	return strict, hadComments
}

// commentLength is 0 unless text starts with a comment. One that is never closed
// runs to the end.
func commentLength(text []byte) int {
	if len(text) < 2 || text[0] != '/' || text[1] != '/' && text[1] != '*' {
		return 0
	}
	end := "\n"
	if text[1] == '*' {
		end = "*/"
	}
	_, rest, _ := bytes.Cut(text[2:], []byte(end))
	return len(text) - len(rest)
}

func checkJSON(text []byte) error {
	var ignored struct{}
	syntax, ok := errors.AsType[*json.SyntaxError](json.Unmarshal(text, &ignored))
	if !ok {
		return nil
	}
	line := lineAt(text, int(syntax.Offset)-1)
	return refuse(line, "not valid JSON: %v%s", syntax, hint(text, line, lookalikes))
}

// parseJSON turns valid JSON into the nodes that YAML would give, lines included.
func parseJSON(text []byte, mostNodes int) (*yaml.Node, error) {
	tokens := json.NewDecoder(bytes.NewReader(text))
	tokens.UseNumber()
	open := []*yaml.Node{{}}
	line, read := 1, int64(0)
	for nodes := 0; nodes <= mostNodes; {
		token, err := tokens.Token()
		if errors.Is(err, io.EOF) {
			return open[0].Content[0], nil
		} else if err != nil {
			return nil, err
		}
		if token == json.Delim('}') || token == json.Delim(']') {
			open = open[:len(open)-1]
			continue
		}
		line += bytes.Count(text[read:tokens.InputOffset()], []byte("\n"))
		read = tokens.InputOffset()

		parent := open[len(open)-1]
		node := &yaml.Node{Kind: yaml.ScalarNode, Line: line}
		switch token {
		case json.Delim('{'):
			node.Kind, open = yaml.MappingNode, append(open, node)
		case json.Delim('['):
			node.Kind, open = yaml.SequenceNode, append(open, node)
		case nil:
			node.Tag, node.Value = nullTag, "null"
		default:
			if text, isText := token.(string); isText {
				node.Tag, node.Value, node.Style = textTag, text, yaml.DoubleQuotedStyle
			} else {
				node.Value = fmt.Sprint(token)
			}
		}
		parent.Content = append(parent.Content, node)
		nodes++
	}
	return nil, errTooBig
}

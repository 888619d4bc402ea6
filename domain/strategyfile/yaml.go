package strategyfile

import (
	"bytes"
	"errors"
	"io"
	"reflect"
	"regexp"
	"strings"

	"go.yaml.in/yaml/v3"
)

const (
	nullTag  = "!!null"
	textTag  = "!!str"
	mergeTag = "!!merge"
)

const (
	// maxTokens is what maxNodes take as fields: five tokens to a key and its value.
	maxTokens = maxNodes * 5 / 2
	// maxDirectives bounds %TAG lines, each of which the library compares with all before it.
	maxDirectives = 100
)

// yamlParser is the library's parser, watched from outside. The library builds
// a whole document before it hands any over, which for 8 MiB of "1,1,1," is a
// gigabyte, and its errors name the line where the enclosing block began. It
// offers neither its progress nor the true place, so both are read from its
// fields; the tests of limits and lines hold that to the pinned version.
type yamlParser struct {
	*yaml.Decoder
	text     []byte
	unread   *bytes.Reader
	state    reflect.Value
	bareKeys int // "? " is one token that makes a whole field
}

func newYAMLParser(text []byte) *yamlParser {
	p := &yamlParser{text: text, unread: bytes.NewReader(text)}
	p.Decoder = yaml.NewDecoder(p)
	p.state = reflect.ValueOf(p.Decoder).Elem().FieldByName("parser").Elem().FieldByName("parser")
	return p
}

func (p *yamlParser) overrun() bool {
	count := func(list string) int { return p.state.FieldByName(list).Len() }
	tokens := int(p.state.FieldByName("tokens_parsed").Int()) + count("tokens") + 5*count("comments") + 4*p.bareKeys
	return tokens > maxTokens || count("tag_directives") > maxDirectives
}

// Read feeds the parser, which asks for a few hundred bytes at a time.
func (p *yamlParser) Read(into []byte) (int, error) {
	if p.overrun() {
		return 0, errTooBig
	}
	n, err := p.unread.Read(into)
	p.bareKeys += bytes.Count(into[:n], []byte("? ")) + bytes.Count(into[:n], []byte("?\n"))
	return n, err
}

func parseYAML(text []byte) (*yaml.Node, error) {
	p := newYAMLParser(text)
	var root *yaml.Node
	for {
		var document yaml.Node
		switch err := p.Decode(&document); {
		case errors.Is(err, io.EOF) && root == nil:
			return nil, refuse(1, "the file is empty; expected a strategy with an id and awards")
		case errors.Is(err, io.EOF):
			return root, nil
		case err != nil:
			return nil, p.explain(err)
		case document.Content[0].Tag == nullTag:
		case root != nil:
			return nil, refuse(document.Line, "a second document starts here; expected one strategy to a file")
		default:
			root = document.Content[0]
		}
	}
}

var libraryPrefix = regexp.MustCompile(`^yaml: (line \d+: )?`)

func (p *yamlParser) explain(err error) error {
	if p.overrun() {
		return errTooBig
	}
	message := libraryPrefix.ReplaceAllString(err.Error(), "")
	lineOf := func(mark reflect.Value) int {
		return min(int(mark.FieldByName("line").Int())+1, lineAt(p.text, len(p.text)-1))
	}
	line, begun := lineOf(p.state.FieldByName("problem_mark")), lineOf(p.state.FieldByName("context_mark"))
	switch context := p.state.FieldByName("context").String(); {
	case strings.HasPrefix(message, "unknown anchor"):
		event := reflect.ValueOf(p.Decoder).Elem().FieldByName("parser").Elem().FieldByName("event")
		line, message = lineOf(event.FieldByName("start_mark")), "a value that starts with * is an alias, and this one has no anchor; if it is text, put it in quotes"
	case strings.HasPrefix(message, "control characters"):
		line = lineAt(p.text, int(p.state.FieldByName("problem_offset").Int()))
	case strings.HasSuffix(context, "simple key"), strings.HasPrefix(message, "found unexpected end of stream"):
		line = begun // the fault shows only further on
	case strings.HasSuffix(context, "flow mapping") && begun < line && opensAlone(p.text, begun):
		line, message = begun, "the { on this line is never closed, or a quote in it is not"
	}
	advice := hint(p.text, line, slips)
	if advice == "" && strings.HasPrefix(message, "mapping values") {
		// A key that was not seen as one runs on as text, up to the next colon.
		before := lineAt(p.text, len(bytes.TrimRight(p.text[:lineStart(p.text, line)], " \n")))
		if advice = hint(p.text, before, slips); advice != "" {
			line = before
		} else {
			advice = "; check the indentation, and put text that holds a colon in quotes"
		}
	}
	return refuse(line, "not valid YAML: %.200s%s", message, advice)
}

// opensAlone tells a line that sets out to be a whole { } and is not.
func opensAlone(text []byte, number int) bool {
	line := bytes.TrimSpace(lineText(text, number))
	return !bytes.HasSuffix(line, []byte(",")) && !bytes.HasSuffix(line, []byte("{"))
}

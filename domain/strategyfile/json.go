package strategyfile

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"go.yaml.in/yaml/v3"
)

// parseJSON turns valid JSON into the nodes that YAML would give, lines included.
func parseJSON(text []byte) (*yaml.Node, error) {
	tokens := json.NewDecoder(bytes.NewReader(text))
	tokens.UseNumber()
	open := []*yaml.Node{{}}
	line, read := 1, int64(0)
	for range 2 * maxNodes {
		token, err := tokens.Token()
		if errors.Is(err, io.EOF) {
			return open[0].Content[0], nil
		} else if err != nil {
			return nil, err
		}
		line += bytes.Count(text[read:tokens.InputOffset()], []byte("\n"))
		read = tokens.InputOffset()

		parent := open[len(open)-1]
		node := &yaml.Node{Kind: yaml.ScalarNode, Line: line}
		switch token {
		case json.Delim('}'), json.Delim(']'):
			open = open[:len(open)-1]
			continue
		case json.Delim('{'):
			node.Kind, open = yaml.MappingNode, append(open, node)
		case json.Delim('['):
			node.Kind, open = yaml.SequenceNode, append(open, node)
		case nil:
			node.Tag = "!!null"
		default:
			node.Value = fmt.Sprint(token)
			if _, isText := token.(string); isText {
				node.Tag = "!!str"
			}
		}
		parent.Content = append(parent.Content, node)
	}
	return nil, errTooBig
}

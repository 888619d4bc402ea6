package strategyfile

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/tombola-engine/tombola/domain/strategy"
)

// Write gives a strategy as YAML, with one line for each award, link and node.
func Write(s strategy.Strategy) ([]byte, error) {
	encoded, err := json.Marshal(s)
	if err != nil {
		return nil, err
	}
	root, err := parseJSON(encoded)
	if err != nil {
		return nil, err
	}
	for _, value := range root.Content {
		compact(value)
	}
	var text bytes.Buffer
	encoder := yaml.NewEncoder(&text)
	encoder.SetIndent(2)
	if err := encoder.Encode(root); err != nil {
		return nil, err
	}
	err = encoder.Close()
	return text.Bytes(), err
}

// compact puts each mapping that holds no other on one line, and reports
// whether node is or holds a mapping.
func compact(node *yaml.Node) bool {
	if node.Tag == "!!str" && strings.ContainsAny(node.Value, ",:%") {
		node.Style = yaml.DoubleQuotedStyle
	}
	nested := make([]bool, len(node.Content))
	for i, child := range node.Content {
		nested[i] = compact(child)
	}
	holdsMapping := slices.Contains(nested, true)
	if node.Kind != yaml.ScalarNode && !holdsMapping {
		node.Style = yaml.FlowStyle
	}
	return holdsMapping || node.Kind == yaml.MappingNode
}

package strategyfile

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math"
	"regexp"
	"strings"
	"unicode"

	"go.yaml.in/yaml/v3"

	"github.com/tombola-engine/tombola/domain/strategy"
)

// Remarks is what a file says beside its strategy.
type Remarks struct {
	// Heading becomes comments at the top, one for each line.
	Heading []string
	// Marks are open questions, by the path of the award, link, tree or node that
	// each is about, or "" for the strategy. Read refuses a file that has one.
	Marks map[string]string
}

// Write gives a strategy as YAML, with one line for each award, link and node.
func Write(s strategy.Strategy) ([]byte, error) { return Remarks{}.Write(s) }

// Write gives a strategy as YAML, with the remarks in their places.
func (r Remarks) Write(s strategy.Strategy) ([]byte, error) {
	encoded, err := json.Marshal(s)
	if err != nil {
		return nil, err
	}
	root, err := parseJSON(encoded, math.MaxInt)
	if err != nil {
		return nil, err
	}
	r.layOut(root, "")
	root.Style = 0

	var text bytes.Buffer
	for _, line := range r.Heading {
		fmt.Fprintln(&text, strings.TrimSpace("# "+strings.Map(printable, line)))
	}
	encoder := yaml.NewEncoder(&text)
	encoder.SetIndent(2)
	if err := encoder.Encode(root); err != nil {
		return nil, err
	}
	err = encoder.Close()
	return text.Bytes(), err
}

// printable keeps a comment from ending before its text does.
func printable(r rune) rune {
	if unicode.IsPrint(r) {
		return r
	}
	return ' '
}

var (
	// Text that no YAML reader, of any version, takes for something else.
	plainText  = regexp.MustCompile(`^\pL([\pL\pN_ ./-]*[\pL\pN_])?$`)
	keywordish = regexp.MustCompile(`(?i)^(y|n|yes|no|on|off|true|false|null)$`)
)

// layOut adds the marks and puts each mapping that holds no other, and no mark,
// on one line. It reports whether node is or holds a mapping.
func (r Remarks) layOut(node *yaml.Node, path string) bool {
	if node.Kind == yaml.ScalarNode {
		if plainText.MatchString(node.Value) && !keywordish.MatchString(node.Value) {
			node.Style = 0
		}
		return false
	}
	isMapping, spreads := node.Kind == yaml.MappingNode, false
	for i, child := range node.Content {
		here := fmt.Sprintf("%s[%d]", path, i)
		if isMapping {
			here = strings.TrimPrefix(path+"."+node.Content[i&^1].Value, ".")
		}
		spreads = r.layOut(child, here) || spreads
	}
	if question, marked := r.Marks[path]; marked && isMapping {
		mark := []*yaml.Node{{Kind: yaml.ScalarNode, Value: markField}, {Kind: yaml.ScalarNode, Tag: textTag, Value: strings.Map(printable, question)}}
		node.Content, spreads = append(mark, node.Content...), true
	}
	if !spreads {
		node.Style = yaml.FlowStyle
	}
	return spreads || isMapping
}

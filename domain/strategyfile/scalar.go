package strategyfile

import (
	"reflect"
	"regexp"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/tombola-engine/tombola/domain/strategy"
)

var truths = map[string]bool{"true": true, "yes": true, "on": true, "1": true, "false": false, "no": false, "off": false, "0": false}

func (d *decoder) decodeScalar(node *yaml.Node, path string, into reflect.Value) {
	text := node.Value
	// What players read is kept to the letter.
	if isProse := path == "name" || strings.HasSuffix(path, "title"); node.Style == 0 && !isProse {
		text = unquote(text)
	}
	switch into.Kind() {
	case reflect.Int64:
		number, err := strategy.ParseWhole(text)
		if err != nil {
			d.problem(path, "%.60q %v; expected a whole number in plain digits, such as 1000", text, err)
		}
		into.SetInt(number)
	case reflect.Bool:
		truth, known := truths[strings.ToLower(strings.TrimSpace(text))]
		if !known {
			d.problem(path, "%.60q is neither true nor false", text)
		}
		into.SetBool(truth)
	default:
		into.SetString(text)
	}
}

// unquote takes from around an unquoted value what YAML would have, had it been
// typed in ASCII: odd spaces, and curly quotes.
func unquote(text string) string {
	text = strings.TrimFunc(text, strategy.IsBlank)
	for _, pair := range [][2]string{{"“", "”"}, {"‘", "’"}, {"”", "”"}, {"„", "“"}, {"＂", "＂"}} {
		if inner, opens := strings.CutPrefix(text, pair[0]); opens {
			if inner, closes := strings.CutSuffix(inner, pair[1]); closes && !strings.Contains(inner, pair[1]) {
				return inner
			}
		}
	}
	return text
}

var bareTag = regexp.MustCompile(`value:[ \t]+! `)

// lostItsStart tells an unquoted value whose leading ! was taken for a tag. In a
// condition that would turn it round.
func (d *decoder) lostItsStart(node *yaml.Node, path string) bool {
	if node.Style&yaml.TaggedStyle != 0 {
		return !coreTag.MatchString(node.Tag)
	}
	if node.Style != 0 || !strings.HasSuffix(path, ".value") {
		return false
	}
	if d.bareTags == nil { // a lone ! leaves no trace in the node
		d.bareTags = map[int]bool{}
		line, counted := 1, 0
		for _, match := range bareTag.FindAllIndex(d.text, maxNodes) {
			line += lineAt(d.text[counted:], match[0]-counted) - 1
			d.bareTags[line], counted = true, match[0]
		}
	}
	return d.bareTags[node.Line]
}

var coreTag = regexp.MustCompile(`^!!(str|int|float|bool|null|timestamp|map|seq)$`)

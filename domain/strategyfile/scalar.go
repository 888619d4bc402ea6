package strategyfile

import (
	"bytes"
	"reflect"
	"regexp"
	"strings"
	"unicode/utf8"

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

var coreTag = regexp.MustCompile(`^!!(str|int|float|bool|null|timestamp|map|seq)$`)

// lostItsStart tells an unquoted value whose leading ! was taken for a tag. In a
// condition that would turn it round.
func (d *decoder) lostItsStart(node *yaml.Node) bool {
	if node.Style&yaml.TaggedStyle != 0 {
		return !coreTag.MatchString(node.Tag)
	}
	return node.Style == 0 && d.bareTags[position{node.Line, node.Column}]
}

type position struct{ line, column int }

// findBareTags finds each ! that stands alone after a key, which leaves no trace in its node.
func findBareTags(text []byte) map[position]bool {
	found := map[position]bool{}
	at, last := position{1, 1}, ' '
	for i := 0; i < len(text) && len(found) < maxNodes; {
		r, size := utf8.DecodeRune(text[i:])
		if i += size; r == '!' && last == ':' && bytes.HasPrefix(text[i:], []byte(" ")) {
			found[at] = true
		}
		if at.column++; r == '\n' {
			at = position{at.line + 1, 1}
		} else if r != ' ' {
			last = r
		}
	}
	return found
}

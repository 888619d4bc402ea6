package strategyfile

import (
	"bytes"
	"cmp"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"
	"golang.org/x/text/width"

	"github.com/tombola-engine/tombola/domain/strategy"
)

var truths = map[string]bool{"true": true, "yes": true, "on": true, "1": true, "false": false, "no": false, "off": false, "0": false}

func (d *decoder) decodeScalar(node *yaml.Node, path string, into reflect.Value) {
	text := node.Value
	// What players read is kept to the letter.
	if isProse := path == "name" || strings.HasSuffix(path, "title"); node.Style == 0 && !isProse {
		text = unquote(text)
	}
	if field := path[strings.LastIndexByte(path, '.')+1:]; field == "release" || field == "rule" {
		text = strings.ToLower(text)
	} else if field == "value" && strings.HasPrefix(path, "awards") && node.Style == 0 && isBare(node.Value) && oneNumber.MatchString(width.Fold.String(text)) {
		d.problem(path, "%.60q could be one number or a range; write amount: 2500 or amount: {min: 2, max: 500}, or put a range in quotes", text)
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

// oneNumber is a range that can also be read as a number with its thousands or its decimals set off by a comma.
var oneNumber = regexp.MustCompile(`^(\d+,\d+|\d{1,3},\d{3}\.\d+|\d{1,3}\.\d{3},\d+)$`)

func isBare(text string) bool { return unquote(text) == strings.TrimFunc(text, strategy.IsBlank) }

var (
	textFields = []string{"name", "title", "subtitle", "value", "sku", "unit", "webhook"}
	// A comment is written "# like this", while text has "#1", "# 1" or "#FF0000".
	hashInText = regexp.MustCompile(`^#([^\s#]|\s*\d)`)
)

// cutAtHash tells unquoted text that lost its end to a comment.
func cutAtHash(key, value *yaml.Node) bool {
	comment := cmp.Or(value.LineComment, key.LineComment)
	return value.Kind == yaml.ScalarNode && value.Style == 0 && comment != "" && slices.Contains(textFields, key.Value) && hashInText.MatchString(comment)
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

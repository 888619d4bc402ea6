package strategyfile

import (
	"fmt"
	"iter"
	"reflect"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/tombola-engine/tombola/domain"
	"github.com/tombola-engine/tombola/domain/strategy"
)

const (
	// markField holds a question that somebody must answer before the file can be used.
	markField = "fixme"
	// maxItems is the longest list in a strategy.
	maxItems = max(strategy.MaxAwards, strategy.MaxTrees)
	// maxMergeDepth stops a mapping that merges itself.
	maxMergeDepth = 16
	// maxProblems is more than a refusal shows.
	maxProblems = 256
	// maxHints bounds the passes over the text: one slip tends to stand on every line.
	maxHints = 8
)

// decoder fills a Strategy from parsed nodes. Unlike the library's own decoding
// it takes each value as it was typed, so 007 and 101:1 stay text and weights
// keep their digits, and it goes on after a problem and remembers every line.
type decoder struct {
	text     []byte
	lines    map[string]int
	spoiled  map[string]bool // paths that already have a problem
	bareTags map[position]bool
	problems []domain.Problem
	nodes    int
	bytes    int
}

func (d *decoder) exhausted() bool { return d.nodes > maxNodes || d.bytes > MaxBytes }

func (d *decoder) problem(path, format string, args ...any) {
	d.spoiled[path] = true
	if len(d.problems) < maxProblems {
		d.problems = append(d.problems, domain.Problem{Path: path, Line: d.lines[path], Message: fmt.Sprintf(format, args...)})
	}
}

// hint looks for a slip on the line of a path.
func (d *decoder) hint(path string) string {
	if len(d.problems) >= maxHints {
		return ""
	}
	return hint(d.text, d.lines[path], slips)
}

// Enclosing gives a path and then each that holds it: awards[2].id, awards[2], awards.
func Enclosing(path string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for at := path; at != "" && yield(at); {
			at = at[:max(strings.LastIndexAny(at, ".["), 0)]
		}
	}
}

// place gives the compiler's problems their lines. One in a value that could
// not be read, or that is marked, would only repeat the first.
func (d *decoder) place(problems []domain.Problem) {
	for _, problem := range problems {
		repeats := d.spoiled[""]
		for path := range Enclosing(problem.Path) {
			repeats = repeats || d.spoiled[path]
			if problem.Line == 0 {
				problem.Line = d.lines[path]
			}
		}
		if !repeats {
			problem.Line = max(problem.Line, d.lines[""])
			d.problems = append(d.problems, problem)
		}
	}
}

// resolve follows an alias and charges the node to the budget.
func (d *decoder) resolve(node *yaml.Node) *yaml.Node {
	if node.Kind == yaml.AliasNode {
		node = node.Alias
	}
	d.nodes++
	d.bytes += len(node.Value)
	return node
}

var figureTypes = []reflect.Type{reflect.TypeFor[strategy.Decimal](), reflect.TypeFor[strategy.Digits](), reflect.TypeFor[strategy.Budget]()}

// cutAtComma tells a key of a mapping that is really the rest of the value before it.
func cutAtComma(mapping *yaml.Node, index int, known bool) bool {
	key, value := mapping.Content[index], mapping.Content[index+1]
	return mapping.Style == yaml.FlowStyle && isMissing(value) && index > 0 && (!known || value.Column <= key.Column+len(key.Value))
}

func isMissing(node *yaml.Node) bool { return node.Tag == nullTag && node.Value == "" }

func (d *decoder) decode(node *yaml.Node, path string, into reflect.Value) {
	if d.lines[path] == 0 {
		d.lines[path] = node.Line
	}
	if node = d.resolve(node); d.exhausted() {
		return
	}
	if node.Tag == nullTag {
		// `stock:`, `budget:` or `ends_at:` with its value forgotten must not mean unlimited.
		if isMissing(node) && (into.Kind() == reflect.Pointer || slices.Contains(figureTypes, into.Type()) || path == "starts_at" || path == "ends_at") {
			d.problem(path, "the value is missing; give one or remove the field")
		}
		return
	}
	if into.Kind() == reflect.Pointer {
		into.Set(reflect.New(into.Type().Elem()))
		into = into.Elem()
	}
	switch kind := into.Kind(); {
	case d.lostItsStart(node):
		d.problem(path, "YAML takes a leading ! for a tag; put the value in quotes")
	case into.Type() == reflect.TypeFor[strategy.Budget]():
		d.decodeBudget(node, path, into.Addr().Interface().(*strategy.Budget))
	case into.Type() == reflect.TypeFor[strategy.Payment]():
		d.decodePayment(node, path, into.Addr().Interface().(*strategy.Payment))
	case kind == reflect.Struct && node.Kind == yaml.MappingNode:
		d.decodeFields(node, path, into, map[string]bool{}, 0)
	case kind == reflect.Struct:
		d.problem(path, "expected the fields %s%s", strings.Join(fieldNames(into.Type()), ", "), d.hint(path))
	case kind == reflect.Slice && node.Kind == yaml.SequenceNode:
		d.decodeItems(node.Content, path, into)
	case kind == reflect.Slice:
		d.problem(path, "expected a list%s", d.hint(path))
	case node.Kind != yaml.ScalarNode:
		d.problem(path, "expected a single value; if this is text, put it in quotes")
	default:
		d.decodeScalar(node, path, into)
	}
}

func (d *decoder) decodeItems(items []*yaml.Node, path string, into reflect.Value) {
	if len(items) > maxItems {
		d.problem(path, "there are %d; the limit is %d", len(items), maxItems)
		return
	}
	for i := 0; i < len(items) && !d.exhausted(); i++ {
		into.Grow(1)
		into.SetLen(i + 1)
		d.decode(items[i], fmt.Sprintf("%s[%d]", path, i), into.Index(i))
	}
}

// decodeFields fills a struct. Fields in set were given already and win over
// those that a merge (<<) brings.
func (d *decoder) decodeFields(node *yaml.Node, path string, into reflect.Value, set map[string]bool, depth int) {
	names := fieldNames(into.Type())
	var merges []*yaml.Node
	own := map[string]bool{}
	for i := 0; i+1 < len(node.Content) && !d.exhausted(); i += 2 {
		key, value := d.resolve(node.Content[i]), node.Content[i+1]
		switch {
		case key.Tag == mergeTag:
			if value = d.resolve(value); value.Kind == yaml.SequenceNode {
				merges = append(merges, value.Content...)
				d.nodes += len(value.Content)
			} else {
				merges = append(merges, value)
			}
			continue
		case key.Value == markField:
			d.lines[path] = key.Line
			d.problem(path, "marked to be mended: %.2000s. Then remove %s", d.resolve(value).Value, markField)
			continue
		case set[key.Value] && !own[key.Value]:
			continue
		}
		here := strings.TrimPrefix(fmt.Sprintf("%s.%.60s", path, key.Value), ".")
		d.lines[here] = key.Line
		switch field := slices.Index(names, key.Value); {
		case cutAtComma(node, i, field >= 0):
			d.problem(here, "inside { } a comma ends a value; put a value that holds one in quotes, such as \"1,100\"%s", d.hint(here))
			d.spoiled[path] = true // the value before it was cut short
		case own[key.Value]:
			d.problem(here, "the field stands twice")
		case field >= 0 && cutAtHash(key, value):
			set[key.Value], own[key.Value] = true, true
			d.problem(here, "YAML takes a # after a space for the start of a comment; put the whole value in quotes, or a space after the # of a comment")
		case field >= 0:
			set[key.Value], own[key.Value] = true, true
			d.decode(value, here, into.Field(field))
		default:
			d.problem(here, "unknown field; expected one of %s%s", strings.Join(names, ", "), d.hint(here))
		}
	}
	for _, merge := range merges {
		if merge = d.resolve(merge); d.exhausted() {
			return
		} else if merge.Kind != yaml.MappingNode || depth == maxMergeDepth {
			d.problem(path, "<< expects the alias of other fields, at most %d deep", maxMergeDepth)
		} else {
			d.decodeFields(merge, path, into, set, depth+1)
		}
	}
}

func fieldNames(object reflect.Type) []string {
	names := make([]string, object.NumField())
	for i := range names {
		names[i], _, _ = strings.Cut(object.Field(i).Tag.Get("json"), ",")
	}
	return slices.DeleteFunc(names, func(name string) bool { return name == "-" }) // such a field comes last
}

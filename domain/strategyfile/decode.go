package strategyfile

import (
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
	"golang.org/x/text/width"

	"github.com/tombola-engine/tombola/domain"
)

// maxNodes bounds the values in a file once its aliases are expanded.
const maxNodes = 200_000

var errTooBig = fmt.Errorf("the file expands to more than %d values or %d MiB of text", maxNodes, MaxBytes>>20)

// decoder fills a Strategy from parsed nodes. Unlike the library's own decoding
// it takes each value as it was typed, so 007 and 101:1 stay text and weights
// keep their digits, and it goes on after a problem and remembers every line.
type decoder struct {
	lines    map[string]int
	spoiled  map[string]bool // paths that already have a problem
	problems []domain.Problem
	nodes    int
	bytes    int
}

func (d *decoder) exhausted() bool { return d.nodes > maxNodes || d.bytes > MaxBytes }

func (d *decoder) problem(path, format string, args ...any) {
	d.spoiled[path] = true
	d.problems = append(d.problems, domain.Problem{Path: path, Line: d.lines[path], Message: fmt.Sprintf(format, args...)})
}

// place gives the compiler's problems their lines. One in a value that could
// not be read would only repeat the first.
func (d *decoder) place(problems []domain.Problem) {
	for _, problem := range problems {
		repeats := d.spoiled[""]
		for path := problem.Path; path != ""; path = path[:max(strings.LastIndexAny(path, ".["), 0)] {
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

func (d *decoder) decode(node *yaml.Node, path string, into reflect.Value) {
	if d.lines[path] == 0 {
		d.lines[path] = node.Line
	}
	if node = d.resolve(node); d.exhausted() {
		return
	}
	if node.Tag == "!!null" {
		// `stock:` with its number forgotten must not mean unlimited.
		if into.Kind() == reflect.Pointer && node.Value == "" && node.Column > 0 {
			d.problem(path, "the value is missing; give one or remove the field")
		}
		return
	}
	if into.Kind() == reflect.Pointer {
		into.Set(reflect.New(into.Type().Elem()))
		into = into.Elem()
	}
	switch kind := into.Kind(); {
	case kind == reflect.Struct && node.Kind == yaml.MappingNode:
		d.decodeFields(node, path, into, map[string]bool{}, 0)
	case kind == reflect.Struct:
		d.problem(path, "expected the fields %s", strings.Join(fieldNames(into.Type()), ", "))
	case kind == reflect.Slice && node.Kind == yaml.SequenceNode:
		for i := 0; i < len(node.Content) && !d.exhausted(); i++ {
			into.Set(reflect.Append(into, reflect.Zero(into.Type().Elem())))
			d.decode(node.Content[i], fmt.Sprintf("%s[%d]", path, i), into.Index(i))
		}
	case kind == reflect.Slice:
		d.problem(path, "expected a list")
	case node.Kind != yaml.ScalarNode:
		d.problem(path, "expected a single value; if this is text, put it in quotes")
	default:
		d.decodeScalar(node.Value, path, into)
	}
}

func (d *decoder) decodeScalar(text, path string, into reflect.Value) {
	plain := strings.TrimSpace(width.Fold.String(text))
	switch into.Kind() {
	case reflect.Int64:
		number, err := strconv.ParseInt(strings.TrimSuffix(plain, ".0"), 10, 64)
		if err != nil {
			d.problem(path, "%.60q is not a whole number; expected plain digits such as 1000", text)
		}
		into.SetInt(number)
	case reflect.Bool:
		truth, err := strconv.ParseBool(plain)
		if err != nil {
			d.problem(path, "%.60q is neither true nor false", text)
		}
		into.SetBool(truth)
	default:
		into.SetString(text)
	}
}

// maxMergeDepth stops a mapping that merges itself.
const maxMergeDepth = 16

// decodeFields fills a struct. Fields in set were given already and win over
// those that a merge (<<) brings.
func (d *decoder) decodeFields(node *yaml.Node, path string, into reflect.Value, set map[string]bool, depth int) {
	names := fieldNames(into.Type())
	var merges []*yaml.Node
	for i := 0; i+1 < len(node.Content) && !d.exhausted(); i += 2 {
		key, value := d.resolve(node.Content[i]), node.Content[i+1]
		here := strings.TrimPrefix(fmt.Sprintf("%s.%.60s", path, key.Value), ".")
		field := slices.Index(names, key.Value)
		switch {
		case key.Tag == "!!merge":
			if value = d.resolve(value); value.Kind == yaml.SequenceNode {
				merges = append(merges, value.Content...)
			} else {
				merges = append(merges, value)
			}
			continue
		case set[key.Value] && depth > 0, path == "" && isAnnotation(node, key.Value):
			continue
		}
		d.lines[here] = key.Line
		switch {
		case set[key.Value]:
			d.problem(here, "the field stands twice")
		case field >= 0:
			set[key.Value] = true
			d.decode(value, here, into.Field(field))
		case node.Style == yaml.FlowStyle && value.Tag == "!!null" && i > 0:
			d.problem(here, "inside { } a comma ends a value, and a colon needs a space after it; put a value that holds a comma in quotes, such as \"1,100\"")
		default:
			d.problem(here, "unknown field; expected one of %s", strings.Join(names, ", "))
		}
	}
	for _, merge := range merges {
		if merge = d.resolve(merge); merge.Kind != yaml.MappingNode || depth == maxMergeDepth {
			d.problem(path, "<< expects the alias of other fields, at most %d deep", maxMergeDepth)
		} else if !d.exhausted() {
			d.decodeFields(merge, path, into, set, depth+1)
		}
	}
}

func fieldNames(object reflect.Type) []string {
	names := make([]string, object.NumField())
	for i := range names {
		names[i], _, _ = strings.Cut(object.Field(i).Tag.Get("json"), ",")
	}
	return names
}

// isAnnotation tells the top-level fields that are not the strategy's own: an
// editor's schema, and the pair that the API adds, so that what it gave can be
// edited and sent back. A state on its own is refused, since it would do nothing.
func isAnnotation(top *yaml.Node, key string) bool {
	has := func(name string) bool {
		return slices.ContainsFunc(top.Content, func(n *yaml.Node) bool { return n.Value == name })
	}
	return key == "$schema" || key == "state" && has("version") || key == "version" && has("state")
}

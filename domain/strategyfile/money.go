package strategyfile

import (
	"fmt"
	"reflect"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/tombola-engine/tombola/domain/strategy"
)

// decodeBudget reads a bare number, or one for each unit.
func (d *decoder) decodeBudget(node *yaml.Node, path string, into *strategy.Budget) {
	budget := strategy.Budget{}
	*into = budget
	if node.Kind != yaml.MappingNode {
		budget[""] = d.digits(node, path)
		return
	}
	if len(node.Content) > 2*strategy.MaxUnits {
		d.problem(path, "there are %d units; the limit is %d", len(node.Content)/2, strategy.MaxUnits)
		return
	}
	for i := 0; i+1 < len(node.Content); i += 2 {
		key, value := d.resolve(node.Content[i]), node.Content[i+1]
		unit := unquote(key.Value)
		here := fmt.Sprintf("%s.%.64s", path, unit)
		d.lines[here] = key.Line
		switch _, twice := budget[unit]; {
		case cutAtComma(node, i, false):
			d.problem(path, "inside { } a comma ends a value; write an amount in plain digits, such as 50000%s", d.hint(here))
		case twice:
			d.problem(here, "the unit stands twice")
		default:
			budget[unit] = d.digits(value, here)
		}
	}
}

// decodePayment reads a bare number, or a range.
func (d *decoder) decodePayment(node *yaml.Node, path string, into *strategy.Payment) {
	if node.Kind == yaml.MappingNode {
		d.decodeFields(node, path, reflect.ValueOf(into).Elem(), map[string]bool{}, 0)
		if stepRestsOnJSONZeros(node) {
			d.problem(path, `programs add and drop the zeros that end a JSON number, and here they would set the steps; remove them, or write a string such as "1.00"`)
		}
		return
	}
	if into.Fixed = d.digits(node, path); strategy.IsRange(string(into.Fixed)) {
		d.problem(path, "%.60q could be one number or a range; write a number in plain digits, or a range as {min: 1, max: 100}", strings.TrimSpace(node.Value))
	}
}

// stepRestsOnJSONZeros tells a range such as 1.0 to 100.0, which a program may have written for 1 to 100.
func stepRestsOnJSONZeros(ends *yaml.Node) bool {
	written, meant := 0, 0
	for _, end := range ends.Content {
		_, fraction, _ := strings.Cut(end.Value, ".")
		if written = max(written, len(fraction)); end.Tag == "" { // only JSON's numbers have no tag
			fraction = strings.TrimRight(fraction, "0")
		}
		meant = max(meant, len(fraction))
	}
	return written > meant
}

func (d *decoder) digits(node *yaml.Node, path string) (digits strategy.Digits) {
	d.decode(node, path, reflect.ValueOf(&digits).Elem())
	return digits
}

package strategy

import (
	"cmp"
	"errors"
	"math"
	"reflect"
	"slices"

	"github.com/expr-lang/expr/ast"
	"github.com/expr-lang/expr/vm/runtime"
)

// strictness makes a missing or mistyped attribute an error. Left alone, the
// language finds `attributes.level != 3` true when level is absent or "3".
type strictness struct{ patterns map[string]*pattern }

func (s strictness) Visit(node *ast.Node) {
	call := func(name string, arguments ...ast.Node) ast.Node {
		return &ast.CallNode{Callee: &ast.IdentifierNode{Value: name}, Arguments: arguments}
	}
	switch n := (*node).(type) {
	case *ast.MemberNode:
		if owner, ok := n.Node.(*ast.IdentifierNode); !ok || owner.Value == "attributes" {
			ast.Patch(node, call("present", n))
		}
	case *ast.BinaryNode:
		switch n.Operator {
		case "==":
			ast.Patch(node, call("alike", n.Left, n.Right))
		case "!=":
			ast.Patch(node, &ast.UnaryNode{Operator: "not", Node: call("alike", n.Left, n.Right)})
		case "%":
			ast.Patch(node, call("remainder", n.Left, n.Right))
		case "in":
			ast.Patch(node, call("among", n.Left, n.Right))
		case "matches":
			ast.Patch(node, call("matching", n.Left, &ast.ConstantNode{Value: s.patterns[n.Right.(*ast.ConstantNode).Value.(string)]}))
		}
	}
}

var errUndecided = errors.New("an attribute is missing or of the wrong type")

func present(values ...any) (any, error) {
	if values[0] == nil {
		return nil, errUndecided
	}
	return values[0], nil
}

func alike(values ...any) (any, error) {
	left, right := asJSON(values[0]), asJSON(values[1])
	if reflect.TypeOf(left) != reflect.TypeOf(right) {
		return nil, errUndecided
	}
	return sameValue(left, right), nil
}

// sameValue copies nothing, so it costs no more than reading the smaller value.
func sameValue(left, right any) bool {
	if list, isList := left.([]any); isList {
		other, isList := right.([]any)
		return isList && slices.EqualFunc(list, other, sameValue)
	}
	return reflect.DeepEqual(asJSON(left), asJSON(right))
}

func among(values ...any) (any, error) {
	list, isList := values[1].([]any)
	if !isList {
		return nil, errUndecided
	}
	var mismatch error
	for _, item := range list {
		same, err := alike(values[0], item)
		if same == true {
			return true, nil
		}
		mismatch = cmp.Or(mismatch, err)
	}
	return false, mismatch
}

// remainder stands in for %, which takes no float, while every number in JSON is one.
func remainder(values ...any) (any, error) {
	dividend, isNumber := asJSON(values[0]).(float64)
	divisor, _ := asJSON(values[1]).(float64)
	if !isNumber || divisor == 0 {
		return nil, errUndecided
	}
	return math.Mod(dividend, divisor), nil
}

// matching stands in for matches, which would compile its pattern anew in each condition.
func matching(values ...any) (any, error) {
	text, isText := values[0].(string)
	if !isText && !runtime.IsNil(values[0]) {
		return nil, errUndecided
	}
	return isText && values[1].(*pattern).MatchString(text), nil
}

func asJSON(value any) any {
	if whole, ok := value.(int); ok {
		return float64(whole)
	}
	return value
}

package strategy

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strings"
	"sync"

	"github.com/expr-lang/expr"
	"github.com/expr-lang/expr/ast"
	"github.com/expr-lang/expr/file"
	"github.com/expr-lang/expr/parser"
	"github.com/expr-lang/expr/vm"
)

// A condition has no loops and builds no collections, so these bound its cost.
const (
	maxConditionBytes = 4096
	maxConditionNodes = 500
)

// facts is what a condition can read.
type facts struct {
	Attributes map[string]any `expr:"attributes"`
	UserID     string         `expr:"user_id"`
	Player     playerFacts    `expr:"player"`
	Time       timeFacts      `expr:"time"`
}

type playerFacts struct {
	Draws      int `expr:"draws"`
	DrawsToday int `expr:"draws_today"`
	Wins       int `expr:"wins"`
}

// timeFacts are in the strategy's zone.
type timeFacts struct {
	Year    int `expr:"year"`
	Month   int `expr:"month"`
	Day     int `expr:"day"`
	Weekday int `expr:"weekday"` // 1 is Monday, 7 is Sunday
	Hour    int `expr:"hour"`
	Minute  int `expr:"minute"`
	Unix    int `expr:"unix"`
}

// factNames puts the operator's words in the language's messages.
var factNames = strings.NewReplacer("type strategy.playerFacts", "player", "type strategy.timeFacts", "time", "strategy.playerFacts", "player", "strategy.timeFacts", "time")

// condition is a compiled rule_expr.
type condition struct{ program *vm.Program }

func compileCondition(source string) (*condition, error) {
	const form = "expected a condition such as attributes.level >= 3"
	if strings.TrimSpace(source) == "" || len(source) > maxConditionBytes {
		return nil, fmt.Errorf("it must be 1 to %d bytes long; %s", maxConditionBytes, form)
	}
	tree, err := parser.Parse(source)
	if err == nil {
		var allowed vocabulary
		ast.Walk(&tree.Node, &allowed)
		err = allowed.err
	}
	var program *vm.Program
	if err == nil {
		// The checks go in after a plain compilation has had its say on the types.
		_, err = expr.Compile(source, expr.Env(&facts{}), expr.AsBool(), expr.MaxNodes(maxConditionNodes))
	}
	if err == nil {
		program, err = expr.Compile(source, expr.Env(&facts{}), expr.Patch(strictness{}),
			expr.Function("present", present), expr.Function("alike", alike), expr.Function("among", among), expr.Function("remainder", remainder))
	}
	if located, ok := errors.AsType[*file.Error](err); ok {
		err = fmt.Errorf("%s at column %d", factNames.Replace(located.Message), located.Column+1)
	}
	if err != nil {
		return nil, fmt.Errorf("%w; %s", err, form)
	}
	return &condition{program}, nil
}

type evaluator struct {
	machine vm.VM
	facts   facts
}

var evaluators = sync.Pool{New: func() any { return new(evaluator) }}

// test gives Met, Unmet or Undecided.
func (c *condition) test(d *draw) Reason {
	e := evaluators.Get().(*evaluator)
	defer evaluators.Put(e)
	at := d.At.In(d.plan.Zone)
	year, month, day := at.Date()
	hour, minute, _ := at.Clock()
	e.facts = facts{
		Attributes: d.Attributes,
		UserID:     d.User,
		Player:     playerFacts{Draws: int(d.player.Draws), DrawsToday: int(d.player.today)},
		Time:       timeFacts{year, int(month), day, (int(at.Weekday())+6)%7 + 1, hour, minute, int(at.Unix())},
	}
	for _, w := range d.player.wins {
		e.facts.Player.Wins += int(w.count)
	}
	result, err := e.machine.Run(c.program, &e.facts)
	holds, isBool := result.(bool)
	switch {
	case err != nil || !isBool:
		return Undecided
	case holds:
		return Met
	}
	return Unmet
}

// vocabulary refuses the parts of the language that loop, allocate without
// bound, read the clock or paper over a missing attribute.
type vocabulary struct{ err error }

var allowedFunctions = []string{"len", "abs", "floor", "ceil", "round", "lower", "upper", "trim"}

func (v *vocabulary) Visit(node *ast.Node) {
	allowed := true
	switch n := (*node).(type) {
	case *ast.IdentifierNode:
		allowed = n.Value != "$env"
	case *ast.IntegerNode, *ast.FloatNode, *ast.BoolNode, *ast.StringNode, *ast.UnaryNode, *ast.ArrayNode, *ast.ConditionalNode:
	case *ast.MemberNode:
		allowed = !n.Optional
	case *ast.BinaryNode:
		_, literal := n.Right.(*ast.StringNode)
		allowed = n.Operator != ".." && n.Operator != "??" && (n.Operator != "matches" || literal) &&
			(n.Operator != "in" || n.Right.String() != "attributes")
	case *ast.BuiltinNode:
		allowed = slices.Contains(allowedFunctions, n.Name)
	default:
		allowed = false
	}
	if !allowed && v.err == nil {
		v.err = fmt.Errorf("%s is not allowed here: a condition may use comparisons, arithmetic, and, or, not, in, lists and the functions %s",
			quote((*node).String()), strings.Join(allowedFunctions, ", "))
	}
}

// strictness makes a missing or mistyped attribute an error. Left alone, the
// language finds `attributes.level != 3` true when level is absent or "3".
type strictness struct{}

func (strictness) Visit(node *ast.Node) {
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
	return reflect.DeepEqual(left, right), nil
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

func asJSON(value any) any {
	switch value := value.(type) {
	case int:
		return float64(value)
	case []any:
		list := make([]any, len(value))
		for i, item := range value {
			list[i] = asJSON(item)
		}
		return list
	}
	return value
}

package strategy

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/expr-lang/expr/ast"
	"github.com/expr-lang/expr/file"

	"github.com/tombola-engine/tombola/domain"
)

var allowedFunctions = []string{"len", "abs", "floor", "ceil", "round", "lower", "upper", "trim"}

// inputBytes is the most that a draw brings under each name that holds text.
var inputBytes = map[string]int64{"attributes": 4096, "user_id": domain.MaxIDBytes}

// bytesPerStep is how many bytes are copied or searched in the time of one step.
const bytesPerStep = 16

// termChecker goes once through a parsed condition, before the language does.
//
// It refuses the parts that loop, allocate without bound, read the clock or paper
// over a missing attribute. It also puts a variable wherever the parser has used
// one node twice, in `a ?: b` and `a < b < c`: every later pass would visit that
// node twice, and so take twice as long for each level of nesting.
type termChecker struct {
	patterns     *Patterns
	exactNumbers bool // refuse a number that JSON would round

	terms     int
	steps     int64
	variables int
	err       *file.Error
}

// visit gives the most bytes that a term's value can hold.
func (t *termChecker) visit(node *ast.Node) (size int64) {
	t.terms++
	switch n := (*node).(type) {
	case *ast.BoolNode:
	case *ast.IntegerNode:
		t.checkNumber(n, float64(n.Value))
	case *ast.FloatNode:
		t.checkNumber(n, n.Value)
	case *ast.StringNode:
		size = int64(len(n.Value))
	case *ast.IdentifierNode:
		if n.Value == "$env" {
			t.forbid(n, n.Value)
		}
		size = inputBytes[n.Value]
	case *ast.MemberNode:
		size = t.visit(&n.Node)
		t.visit(&n.Property)
	case *ast.UnaryNode:
		t.visit(&n.Node)
	case *ast.ArrayNode:
		for i := range n.Nodes {
			size += t.visit(&n.Nodes[i]) + 1
		}
	case *ast.BuiltinNode:
		size = t.visitFunction(n)
	case *ast.ConditionalNode:
		size = t.visitChoice(node, n)
	case *ast.BinaryNode:
		if comparisons := chainedComparisons(n); comparisons != nil {
			t.visit(&comparisons[0].Left)
			ast.Patch(node, t.visitChain(comparisons))
		} else {
			size = t.visitOperator(n)
		}
	default:
		t.forbid(n, nameOfTerm(n))
	}
	return size
}

func (t *termChecker) visitFunction(n *ast.BuiltinNode) int64 {
	if !slices.Contains(allowedFunctions, n.Name) {
		t.forbid(n, n.Name)
		return 0
	}
	var text, cutset int64
	for i := range n.Arguments {
		if size := t.visit(&n.Arguments[i]); i == 0 {
			text = size
		} else {
			cutset = size
		}
	}
	if n.Name != "lower" && n.Name != "upper" && n.Name != "trim" {
		return 0
	}
	t.steps += text * (1 + cutset/bytesPerStep)
	return text
}

// visitChoice turns `a ?: b` into `let v = a; v ? v : b`.
func (t *termChecker) visitChoice(node *ast.Node, n *ast.ConditionalNode) int64 {
	shared := n.Cond == n.Exp1
	t.visit(&n.Cond)
	if !shared {
		return max(t.visit(&n.Exp1), t.visit(&n.Exp2))
	}
	let := t.bind(&n.Cond, &n.Exp1)
	let.Expr = n
	ast.Patch(node, let)
	return t.visit(&n.Exp2)
}

// chainedComparisons finds a < b and b < c in what the parser makes of a < b < c.
func chainedComparisons(n *ast.BinaryNode) []*ast.BinaryNode {
	before, _ := n.Left.(*ast.BinaryNode)
	last, _ := n.Right.(*ast.BinaryNode)
	if n.Operator != "&&" || before == nil || last == nil {
		return nil
	}
	if before.Right == last.Left {
		return []*ast.BinaryNode{before, last}
	}
	if previous, ok := before.Right.(*ast.BinaryNode); ok && previous.Right == last.Left {
		return append(chainedComparisons(before), last)
	}
	return nil
}

// visitChain turns `a < b < c` into `let v = b; a < v && v < c`.
func (t *termChecker) visitChain(comparisons []*ast.BinaryNode) ast.Node {
	first := comparisons[0]
	t.terms += 2
	if t.visit(&first.Right); len(comparisons) == 1 {
		return first
	}
	let := t.bind(&first.Right, &comparisons[1].Left)
	let.Expr = &ast.BinaryNode{Operator: "&&", Left: first, Right: t.visitChain(comparisons[1:])}
	return let
}

// bind declares a variable for the node that stands in both places.
func (t *termChecker) bind(first, second *ast.Node) *ast.VariableDeclaratorNode {
	t.terms++
	t.variables++
	let := &ast.VariableDeclaratorNode{Name: "#" + strconv.Itoa(t.variables), Value: *first}
	ast.Patch(first, &ast.IdentifierNode{Value: let.Name})
	ast.Patch(second, &ast.IdentifierNode{Value: let.Name})
	return let
}

func (t *termChecker) visitOperator(n *ast.BinaryNode) (size int64) {
	left, right := t.visit(&n.Left), t.visit(&n.Right)
	switch n.Operator {
	case "..", "??":
		t.forbid(n, n.Operator)
	case "+":
		size = left + right
		t.steps += size / bytesPerStep
	case "==", "!=":
		t.steps += min(left, right)
	case "in":
		if name, ok := n.Right.(*ast.IdentifierNode); ok && name.Value == "attributes" {
			t.forbid(n, "in attributes")
		}
		t.steps += right
	case "matches":
		t.steps += left * t.visitPattern(n)
	}
	return size
}

// visitPattern gives the steps that a match can take for each byte of its text.
func (t *termChecker) visitPattern(n *ast.BinaryNode) int64 {
	source, fixed := n.Right.(*ast.StringNode)
	if !fixed {
		t.fail(n, "matches needs a fixed pattern in quotes")
	}
	if t.err != nil {
		return 0
	}
	compiled, err := t.patterns.compile(source.Value)
	if err != nil {
		t.fail(n, err.Error())
		return 0
	}
	// The type check would compile a string again, but leaves a constant alone.
	ast.Patch(&n.Right, &ast.ConstantNode{Value: source.Value})
	return compiled.instructions
}

const inexactNumber = "a number past 9007199254740991 would be rounded, so write it in quotes and send the attribute as a string"

func (t *termChecker) checkNumber(n ast.Node, value float64) {
	if t.exactNumbers && math.Abs(value) > MaxID {
		t.fail(n, inexactNumber)
	}
}

func (t *termChecker) forbid(n ast.Node, name string) {
	t.fail(n, fmt.Sprintf("%s is not allowed here: a condition may use comparisons, arithmetic, and, or, not, in, lists and the functions %s",
		quote(name), strings.Join(allowedFunctions, ", ")))
}

func (t *termChecker) fail(n ast.Node, message string) {
	t.err = cmp.Or(t.err, &file.Error{Location: n.Location(), Message: message})
}

// nameOfTerm does not print the term, which would visit its shared nodes twice.
func nameOfTerm(node ast.Node) string {
	switch n := node.(type) {
	case *ast.NilNode:
		return "nil"
	case *ast.ChainNode:
		return "?."
	case *ast.SliceNode:
		return "[:]"
	case *ast.MapNode:
		return "{ }"
	case *ast.BytesNode:
		return "b''"
	case *ast.VariableDeclaratorNode:
		return "let"
	case *ast.SequenceNode:
		return ";"
	case *ast.CallNode:
		if name, ok := n.Callee.(*ast.IdentifierNode); ok {
			return name.Value + "()"
		}
	}
	return "()"
}

package strategy

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/expr-lang/expr"
	"github.com/expr-lang/expr/ast"
	"github.com/expr-lang/expr/vm"
	"github.com/stretchr/testify/require"
)

// strictButForPatterns leaves matches to the language.
type strictButForPatterns struct{}

func (strictButForPatterns) Visit(node *ast.Node) {
	if n, ok := (*node).(*ast.BinaryNode); !ok || n.Operator != "matches" {
		strictness{}.Visit(node)
	}
}

// compileUnchanged is what a condition means: the language's own reading of it.
func compileUnchanged(source string) (*vm.Program, error) {
	if _, err := expr.Compile(source, expr.Env(&facts{}), expr.AsBool(), expr.MaxNodes(maxConditionNodes)); err != nil {
		return nil, err
	}
	return expr.Compile(source, expr.Env(&facts{}), expr.Patch(strictButForPatterns{}),
		expr.Function("present", present), expr.Function("alike", alike), expr.Function("among", among), expr.Function("remainder", remainder))
}

// grammar expands B to a truth, N to a number and S to a text; the first four forms of each are leaves.
var grammar = map[rune][]string{
	'B': {"true", "false", "attributes.b", "attributes.x", "(B ?: B)", "(N < N <= N)", "(N >= N > N < N)", "(S <= S < S)", "(B and B)", "(B || B)",
		"(not B)", "(B ? B : B)", "(N == N)", "(S != S)", "(N in [N, N])", "(S not in attributes.list)", "([N, S] == attributes.list)",
		`(S matches "^a|(?i)B$")`, `(S not matches "^[a-c]*$")`, "(N < N < N && B)"},
	'N': {"0", "player.draws", "attributes.n", "attributes.x", "2.5", "(N + N)", "(N % N)", "abs(N)", "len(S)", "(B ? N : N)", "(B ?: N)", "(-N)"},
	'S': {`"ab"`, "user_id", "attributes.s", "attributes.x", "(S + S)", "upper(S)", "trim(S, S)", "(B ? S : attributes)", "(B ?: S)"},
}

func generate(random *rand.Rand, kind rune, depth int) string {
	forms := grammar[kind]
	if depth == 0 {
		forms = forms[:4]
	}
	var source strings.Builder
	form := forms[random.IntN(len(forms))]
	for i, r := range form {
		if grammar[r] != nil && strings.Count(form[:i], `"`)%2 == 0 {
			source.WriteString(generate(random, r, depth-1))
		} else {
			source.WriteRune(r)
		}
	}
	return source.String()
}

func verdictOf(program *vm.Program, attributes string) string {
	env := facts{UserID: "ada", Player: playerFacts{Draws: 2}}
	if attributes != "" {
		_ = json.Unmarshal([]byte(attributes), &env.Attributes)
	}
	if result, err := vm.Run(program, &env); err == nil && (result == true || result == false) {
		return fmt.Sprint(result)
	}
	return "undecided"
}

var sampleAttributes = []string{
	``, `{"b":true,"n":1,"s":"abc","list":[0,"ab"],"x":true}`, `{"b":false,"n":3,"s":"xb","list":["ab","ada"],"x":2}`,
	`{"b":false,"n":-1,"s":"","list":[],"x":"b"}`, `{"b":true,"n":"1","s":5,"x":false}`,
}

func TestRewritingAConditionKeepsItsMeaning(t *testing.T) {
	random, seen := rand.New(rand.NewPCG(1, 2)), map[string]int{}
	for range 3000 {
		source := generate(random, 'B', 3)
		want, refusal := compileUnchanged(source)
		got, err := new(conditionSet).compile(source, false)
		if refusal != nil {
			require.Error(t, err, source)
			seen["refused"]++
			continue
		}
		require.NoError(t, err, source)
		for _, attributes := range sampleAttributes {
			verdict := verdictOf(want, attributes)
			require.Equal(t, verdict, verdictOf(got.program, attributes), "%s on %s", source, attributes)
			seen[verdict]++
		}
	}
	for _, kind := range []string{"refused", "true", "false", "undecided"} {
		require.Greater(t, seen[kind], 100, kind)
	}
}

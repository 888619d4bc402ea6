package strategy_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tombola-engine/tombola/domain"
	"github.com/tombola-engine/tombola/domain/strategy"
)

// withConditions has trees that each ask a row of conditions.
func withConditions(trees, each int, condition func(i int) string) strategy.Strategy {
	s := strategy.Strategy{ID: 1, Awards: []strategy.Award{{ID: 1, Title: "Mug", Weight: "1", Tree: "t0"}}}
	for i := range trees {
		tree := strategy.Tree{ID: fmt.Sprint("t", i), Root: "n0"}
		for j := range each {
			tree.Nodes = append(tree.Nodes, strategy.Node{Key: fmt.Sprint("n", j), Rule: strategy.RuleExpr, Value: condition(i*each + j), Allow: fmt.Sprint("n", j+1)})
		}
		tree.Nodes[each-1].Allow = ""
		s.Trees = append(s.Trees, tree)
	}
	return s
}

func withCondition(condition string) strategy.Strategy {
	return withConditions(1, 1, func(int) string { return condition })
}

func storedAsEdition1(t *testing.T, s strategy.Strategy) strategy.Version {
	rules, err := json.Marshal(map[string]any{"strategy": s, "edition": 1})
	require.NoError(t, err)
	return strategy.Version{Number: 1, Rules: rules}
}

func inABundle(version strategy.Version) strategy.Version {
	version.Patterns = strategy.NewSharedPatterns()
	return version
}

func onlyProblem(t *testing.T, s strategy.Strategy) string {
	t.Helper()
	_, err := strategy.Compile(s)
	var refused *domain.Error
	require.ErrorAs(t, err, &refused)
	require.Len(t, refused.Problems, 1)
	return refused.Problems[0].String()
}

func nested(depth int, form, innermost string) string {
	for range depth {
		innermost = strings.ReplaceAll(form, "X", innermost)
	}
	return innermost
}

// At these depths, work that doubled with each level would never end.
func TestDeeplyNestedConditionsCompileAndHold(t *testing.T) {
	for _, condition := range []string{
		nested(200, "(X ?: false)", "attributes.n == 1"),
		"attributes.n == 1" + strings.Repeat(" ?: false", 200),
		nested(60, "(0 < X < 2 ? 1 : 0)", "attributes.n") + " == 1",
		nested(35, "((0 < X <= 1 < 2 ?: false) ? 1 : 0)", "attributes.n") + " == 1",
		nested(300, "trim(X)", `attributes.n == 1 ? "a" : ""`) + ` == "a"`,
	} {
		r := newRig(t, guardedBy("rule_expr", condition, ""))
		assert.EqualValues(t, 1, r.wonWith("ada", `{"n":1}`), condition)
		assert.EqualValues(t, 2, r.wonWith("ada", `{"n":5}`), condition)
	}
	deep := nested(100, "(X ?: false)", "true")
	for _, form := range []string{"X ?? true", "all([1], X)", "f(X)", "{a: X}", "1 in X", "user_id matches X"} {
		assert.Contains(t, onlyProblem(t, withCondition(strings.ReplaceAll(form, "X", deep))), "at column", form)
	}
}

func TestPatternsThatAreDearToCompileAreRefused(t *testing.T) {
	for _, pattern := range []string{
		"(?:" + strings.Repeat("x", 3000) + "){1000}",
		strings.Repeat(".{0,1000}", 400),
		"(?i)" + strings.Repeat(`[B-\x{1e942}]`, 200),
		"(?i)" + strings.Repeat("[B-\U0001e942]", 200),
	} {
		s := withCondition("user_id matches `" + pattern + "`")
		assert.Contains(t, onlyProblem(t, s), "is too large")
	}
	huge := withCondition("user_id matches `(?:" + strings.Repeat("x", 3000) + "){1000}`")
	_, err := inABundle(storedAsEdition1(t, huge)).Plan()
	assert.ErrorContains(t, err, "is too large")
}

func TestAStoredVersionFromBeforeTheLimitsGoesOnDrawing(t *testing.T) {
	t.Parallel()
	s := withConditions(2000, 1, func(i int) string { return fmt.Sprintf(`attributes.name matches "^[\\pL\\pN ]{1,64}%d$"`, i) })
	plan, err := storedAsEdition1(t, s).Plan()
	require.NoError(t, err)
	assert.EqualValues(t, 1, rigOf(t, plan).wonWith("ada", `{"name":"ada0"}`))
	assert.Contains(t, plan.Notices()[0].Message, "is too large")
}

func TestAStrategysConditionsAreLimitedTogether(t *testing.T) {
	t.Parallel()
	const name = `attributes.name matches "^[\\pL\\pN ]{1,64}%s$" and attributes.level > %d`
	_, err := strategy.Compile(withConditions(2000, 3, func(i int) string { return fmt.Sprintf(name, "", i) }))
	require.NoError(t, err, "thousands of ordinary conditions")
	_, err = strategy.Compile(withConditions(2000, 1, func(i int) string { return fmt.Sprintf(name, fmt.Sprint(i), 0) }))
	assert.ErrorContains(t, err, "with the strategy's other patterns")

	long := strings.Repeat("attributes.n == 1 or ", 80)
	_, err = strategy.Compile(withConditions(2000, 5, func(int) string { return long + "false" }))
	require.NoError(t, err, "one condition in many places counts once")
	assert.Contains(t, onlyProblem(t, withConditions(2000, 5, func(i int) string { return fmt.Sprint(long, "1 < ", i) })), "over 400000 terms in all")
}

func TestVersionsThatAreKeptTogetherShareTheirPatternsAndALimit(t *testing.T) {
	compileAll := func(ending func(version int) int) error {
		shared := strategy.NewSharedPatterns()
		for i := range 40 {
			version := storedAsEdition1(t, withCondition(fmt.Sprintf(`user_id matches "%s%d"`, strings.Repeat(".{0,1000}", 20), ending(i))))
			version.Patterns = shared
			if _, err := version.Plan(); err != nil {
				return err
			}
		}
		return nil
	}
	assert.NoError(t, compileAll(func(version int) int { return version % 3 }))
	assert.ErrorContains(t, compileAll(func(version int) int { return version }), "is too large")
}

func TestConditionsThatAreDearToTestAreRefused(t *testing.T) {
	joined := "attributes.a" + strings.Repeat(" + attributes.a", 40)
	for name, s := range map[string]strategy.Strategy{
		"a long pattern":  withCondition(`attributes.a matches "` + strings.Repeat("(a?){900}", 3) + `"`),
		"a long text":     withCondition(`(` + joined + `) matches ".{0,100}x"`),
		"many passes":     withCondition(nested(100, "upper(lower(X))", joined) + ` == ""`),
		"a long cut":      withCondition(`trim(` + joined + `, attributes.a) == ""`),
		"many in one row": withConditions(1, 60, func(int) string { return `attributes.a matches ".{0,100}x"` }),
	} {
		assert.Contains(t, onlyProblem(t, s), "trees[0]: its conditions could take", name)
		_, err := inABundle(storedAsEdition1(t, s)).Plan()
		assert.NoError(t, err, "%s in an older version", name)
	}
	gate := withCondition("true")
	gate.Chain = []strategy.Link{{Rule: strategy.RuleExpr, Value: `(` + joined + `) matches "` + strings.Repeat(".{0,1000}", 5) + `"`}}
	_, err := inABundle(storedAsEdition1(t, gate)).Plan()
	assert.ErrorContains(t, err, "chain: its conditions could take")
	_, err = storedAsEdition1(t, gate).Plan()
	assert.NoError(t, err)
}

func TestANumberThatJSONWouldRoundIsRefusedFromEdition2(t *testing.T) {
	for _, number := range []string{"1327626826290202781", "9007199254740992", "-9007199254740993", "0x7fffffffffffffff", "1.3e18"} {
		s := withCondition("attributes.shop in [1, " + number + "]")
		assert.Contains(t, onlyProblem(t, s), "send the attribute as a string")
		old, err := storedAsEdition1(t, s).Plan()
		require.NoError(t, err)
		assert.Equal(t, "now_refused", old.Notices()[0].Code)
	}
	assert.Contains(t, onlyProblem(t, withCondition("attributes.shop == 99999999999999999999")), "send the attribute as a string")
	_, err := strategy.Compile(withCondition(`attributes.n == -9007199254740991 or attributes.shop == "1327626826290202781"`))
	assert.NoError(t, err)
}

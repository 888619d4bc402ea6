package strategy_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tombola-engine/tombola/domain/strategy"
)

const adultTrees = `
trees:
  - {id: adults, root: age, nodes: [{key: age, rule: rule_expr, value: attributes.age >= 18, allow: lock}, {key: lock, rule: rule_lock, value: "0"}]}
  - {id: consoling, root: rule_luck_award, nodes: [{key: rule_luck_award, value: "3"}]}
  - {id: gone, root: rule_stock, nodes: [{key: rule_stock, allow: rule_luck_award}, {key: rule_luck_award, value: "1"}]}`

func TestNoPathGivesAnAwardPastItsCondition(t *testing.T) {
	const whisky = "{id: 1, title: Whisky, weight: 0.000001, tree: adults%s}"
	for path, file := range map[string]string{
		"tier":        `chain: [{rule: rule_weight, value: "0:1"}]`,
		"pool":        `chain: [{rule: rule_expr, value: "true", awards: [1]}]`,
		"blacklist":   `chain: [{rule: rule_blacklist, value: "1:minor,adult,unknown"}]`,
		"fallback":    "fallback_award: 1",
		"consolation": "",
		"pity":        "",
	} {
		more := map[string]string{"pity": ", pity: 1"}[path]
		tree := map[string]string{"consolation": ", tree: gone"}[path]
		r := newRig(t, fmt.Sprintf("%s\nawards: ["+whisky+", {id: 2, title: Gone, weight: 1000000, stock: 0%s}, {id: 3, title: Pen, weight: 0}]%s", file, more, tree, adultTrees))
		assert.EqualValues(t, 1, r.wonWith("adult", `{"age":18}`), path)
		assert.Zero(t, r.wonWith("minor", `{"age":15}`), path)
		assert.Zero(t, r.wonWith("unknown", ``), path)
		assert.True(t, r.plan.Standings(r.turn("minor", `{"age":15}`))[0].Locked, path)
	}
}

func TestATierStillSkipsALock(t *testing.T) {
	r := newRig(t, `chain: [{rule: rule_weight, value: "0:1"}]
awards: [{id: 1, title: Whisky, weight: 1, tree: adults}, {id: 3, title: Pen, weight: 0}]`+
		strings.NewReplacer(`value: "0"`, `value: "99"`, `value: "1"`, `value: "3"`).Replace(adultTrees))
	assert.EqualValues(t, 1, r.wonWith("adult", `{"age":18}`))
	assert.Equal(t, "rule_weight=reached pick@1=picked stock@1=excluded", r.outcome("minor", `{"age":15}`).Path.String())
}

func TestAConditionThatCannotBeDecidedEndsOnTheFallback(t *testing.T) {
	r := newRig(t, `
fallback_award: 3
awards: [{id: 1, title: Pen, weight: 1, tree: t}, {id: 2, title: Phone, weight: 0}, {id: 3, title: Thanks, weight: 0}]
trees: [{id: t, root: q, nodes: [{key: q, rule: rule_expr, value: attributes.risky == true, take_over: rule_luck_award}, {key: rule_luck_award, value: "2"}]}]`)
	assert.Equal(t, []int64{1, 2, 3, 3}, []int64{
		r.wonWith("a", `{"risky":true}`), r.wonWith("b", `{"risky":false}`), r.wonWith("c", ``), r.wonWith("d", `{"risky":"no"}`),
	})
}

// guardedStrategy has awards that each need some level, and reaches them in every way that the rules allow.
func guardedStrategy(dice *rand.Rand) (s strategy.Strategy, needs map[int64]int) {
	const awards = 5
	some := func() int64 { return 1 + dice.Int64N(awards) }
	s, needs = strategy.Strategy{ID: 1, FallbackAward: dice.Int64N(awards + 1)}, map[int64]int{}
	for id := int64(1); id <= awards; id++ {
		award := strategy.Award{ID: id, Title: "A", Weight: strategy.Decimal(fmt.Sprint(1 + dice.IntN(5))), Tree: fmt.Sprint("t", id)}
		if dice.IntN(3) == 0 {
			award.Stock = new(dice.Int64N(20))
		}
		if dice.IntN(3) == 0 {
			award.Pity = new(2 + dice.Int64N(4))
		}
		lock := strategy.Node{Key: "lock", Rule: strategy.RuleLock, Value: fmt.Sprint(dice.IntN(4)), Allow: "level", TakeOver: []string{"", "luck", "stock"}[dice.IntN(3)]}
		needs[id] = dice.IntN(4)
		level := strategy.Node{Key: "level", Rule: strategy.RuleExpr, Value: fmt.Sprint("attributes.level >= ", needs[id]), Allow: "stock", TakeOver: "luck"}
		if dice.IntN(2) == 0 { // the same question the other way round
			level.Value, level.Allow, level.TakeOver = fmt.Sprint("attributes.level < ", needs[id]), "luck", "stock"
		}
		root := "lock"
		if dice.IntN(2) == 0 && level.Allow == "stock" {
			root, level.Allow, lock.Allow = "level", "lock", "stock"
		}
		s.Awards = append(s.Awards, award)
		s.Trees = append(s.Trees, strategy.Tree{ID: award.Tree, Root: root, Nodes: []strategy.Node{
			lock, level, {Key: "stock", Rule: strategy.RuleStock, Allow: "luck"}, {Key: "luck", Rule: strategy.RuleLuckAward, Value: fmt.Sprint((id+dice.Int64N(awards-1))%awards + 1)},
		}})
	}
	links := []strategy.Link{
		{Rule: strategy.RuleBlacklist, Value: fmt.Sprint(some(), ":p0,p1,p2")},
		{Rule: strategy.RuleWeight, Value: fmt.Sprintf("%d:1,2,3 9:%d", 1+dice.IntN(5), some())},
		{Rule: strategy.RuleWeight, Value: fmt.Sprint("1:", some()), Attribute: "level"},
		{Rule: strategy.RuleExpr, Value: "player.draws % 2 == 0", Awards: []int64{some()}},
		{Rule: strategy.RuleExpr, Value: "player.draws != 3"},
	}
	dice.Shuffle(len(links), func(i, j int) { links[i], links[j] = links[j], links[i] })
	s.Chain = links[:dice.IntN(len(links))]
	return s, needs
}

func TestNoGeneratedStrategyGivesAnAwardToAPlayerWhomItsConditionExcludes(t *testing.T) {
	dice, lastSteps, excluded := rand.New(rand.NewPCG(1, 2)), map[string]int{}, 0
	for range 300 {
		s, needs := guardedStrategy(dice)
		plan, err := strategy.Compile(s)
		require.NoError(t, err)
		r := rigOf(t, plan)
		for player := range 8 {
			for range 12 {
				level, attributes := dice.IntN(5)-1, ""
				if level >= 0 {
					attributes = fmt.Sprintf(`{"level":%d}`, level)
				}
				out := r.outcome(fmt.Sprint("p", player), attributes)
				excluded += strings.Count(out.Path.String(), "=excluded")
				if out.Prize != nil {
					require.GreaterOrEqual(t, level, needs[out.Prize.ID], "%s in %+v", out.Path, s)
					lastSteps[out.Path[len(out.Path)-1].Rule]++
				}
			}
		}
	}
	assert.Greater(t, excluded, 1000)
	for _, rule := range []string{strategy.RuleStock, strategy.RuleLuckAward, strategy.StepStock, strategy.StepFallback} {
		assert.Greater(t, lastSteps[rule], 100, "wins by %s", rule)
	}
}

func TestAConditionThatSetsTheAmountHoldsOnEveryPath(t *testing.T) {
	r := newRig(t, `
chain: [{rule: rule_weight, value: "1:1"}]
awards: [{id: 1, title: Cash, weight: 1, amount: 1000, tree: t}]
trees: [{id: t, root: q, nodes: [{key: q, rule: rule_expr, value: attributes.vip, take_over: rule_luck_award}, {key: rule_luck_award, value: "1:1"}]}]`)
	for _, way := range []string{"the tree", "the tier"} {
		assert.Equal(t, "1000", r.outcome("ada", `{"vip":true}`).Amount.String(), way)
		assert.Equal(t, "1", r.outcome("bob", `{"vip":false}`).Amount.String(), way)
	}
}

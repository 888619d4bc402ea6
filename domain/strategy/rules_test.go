package strategy_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tombola-engine/tombola/domain/strategy"
	"github.com/tombola-engine/tombola/domain/strategyfile"
)

// guardedBy has award 1 picked every time, behind one node, with award 2 as its consolation.
func guardedBy(rule, value, award string) string {
	return fmt.Sprintf(`
timezone: Asia/Shanghai
awards:
  - {id: 1, title: Prize, weight: 1, tree: t, %s}
  - {id: 2, title: Points, weight: 0}
trees:
  - id: t
    root: guard
    nodes:
      - {key: guard, rule: %s, value: %q, allow: rule_stock, take_over: rule_luck_award}
      - {key: rule_stock, allow: rule_luck_award}
      - {key: rule_luck_award, value: "2:1,100"}`, award, rule, value)
}

func TestATreeLocksThenPaysThenConsoles(t *testing.T) {
	r := newRig(t, guardedBy("rule_lock", "2", "stock: 1"))
	var paths []string
	for range 4 {
		paths = append(paths, r.outcome("ada", "").Path.String())
	}
	assert.Equal(t, []string{
		"pick@1=picked guard=locked rule_luck_award@2=given",
		"pick@1=picked guard=locked rule_luck_award@2=given",
		"pick@1=picked guard=unlocked rule_stock@1=given",
		"pick@1=picked guard=unlocked rule_stock@1=sold_out rule_luck_award@2=given",
	}, paths)
	assert.Equal(t, "1,100", r.outcome("ada", "").Value.Text)
}

func TestADailyLockClosesAgainAtTheStrategysMidnight(t *testing.T) {
	r := newRig(t, guardedBy("rule_lock", "1:day", ""))
	r.at("2027-02-01T15:59:59Z")
	assert.Equal(t, []int64{2, 1}, r.run("ada", 2))
	r.at("2027-02-01T16:00:00Z")
	assert.Equal(t, []int64{2, 1}, r.run("ada", 2))
}

func TestEveryPathToAnAwardGoesThroughItsStock(t *testing.T) {
	const awards = "awards:\n  - {id: 1, title: Scarce, weight: %s, stock: 3, %s}\n  - {id: 2, title: Other, weight: 1000000000, %s}\n"
	const tree = `trees: [{id: t, root: n, nodes: [%s]}]`
	for name, file := range map[string]string{
		"no tree":     `awards: [{id: 1, title: Scarce, weight: 1, stock: 3}]`,
		"a lone lock": `awards: [{id: 1, title: Scarce, weight: 1, stock: 3, tree: t}]` + "\n" + fmt.Sprintf(tree, `{key: n, rule: rule_lock, value: "0"}`),
		"blacklist":   fmt.Sprintf(awards, "0", "", "") + `chain: [{rule: rule_blacklist, value: "1:ada"}]`,
		"tier":        fmt.Sprintf(awards, "1", "", "") + `chain: [{rule: rule_weight, value: "0:1"}]`,
		"condition":   fmt.Sprintf(awards, "0", "", "") + `chain: [{rule: rule_expr, value: "true", awards: [1]}]`,
		"fallback":    fmt.Sprintf(awards, "0", "", "stock: 0") + `fallback_award: 1`,
		"pity":        fmt.Sprintf(awards, "1", "pity: 1", ""),
		"consolation": fmt.Sprintf(awards, "0", "", "stock: 0, tree: t") + fmt.Sprintf(tree, `{key: n, rule: rule_stock, allow: rule_luck_award}, {key: rule_luck_award, value: "1"}`),
	} {
		won := newRig(t, file).run("ada", 10)
		assert.Equal(t, []int64{1, 1, 1}, won[:3], name)
		assert.NotContains(t, won[3:], int64(1), name)
	}
}

type brokenStock struct{ strategy.Plenty }

var errStockDown = errors.New("stock is down")

func (brokenStock) Take(*strategy.Prize, int64) (int64, error) { return 0, errStockDown }

func TestAFailingStoreIsAnErrorAndNeverAConsolation(t *testing.T) {
	r := newRig(t, guardedBy("rule_lock", "0", "stock: 5"))
	var out strategy.Outcome
	require.ErrorIs(t, r.plan.Play(r.turn("ada", ""), brokenStock{}, &out), errStockDown)
	assert.Nil(t, out.Prize)
	assert.Zero(t, r.players["ada"].Draws)
}

const threeAwards = `
awards:
  - {id: 1, title: Usual, weight: 1000000000}
  - {id: 2, title: Better, weight: 1}
  - {id: 3, title: Best, weight: 1}
`

func TestTheHighestTierReachedApplies(t *testing.T) {
	r := newRig(t, threeAwards+`chain: [{rule: rule_weight, value: "4:3 2:2"}]`)
	assert.Equal(t, []int64{1, 1, 2, 2, 3, 3}, r.run("ada", 6))
}

func TestATierOnAnAttributeNeedsANumberUnlessItIsFromZero(t *testing.T) {
	for lowest, without := range map[int]int64{0: 2, 1: 1} {
		r := newRig(t, threeAwards+fmt.Sprintf(`chain: [{rule: rule_weight, attribute: spent, value: "%d:2 5000:3"}]`, lowest))
		for attributes, award := range map[string]int64{
			`{"spent":4999.5}`: 2, `{"spent":5000}`: 3, `{"spent":-1}`: without, `{"spent":"9000"}`: without, `{"spent":null}`: without, `{}`: without,
		} {
			assert.Equal(t, award, r.wonWith("ada", attributes), "from %d: %s", lowest, attributes)
		}
	}
}

func TestTheChainRunsInItsConfiguredOrder(t *testing.T) {
	const blacklist, tier = `{rule: rule_blacklist, value: "2:ada"}`, `{rule: rule_weight, value: "0:3"}`
	listedFirst := newRig(t, threeAwards+"chain: ["+blacklist+", "+tier+"]")
	assert.Equal(t, []int64{2, 3}, []int64{listedFirst.wonWith("ada", ""), listedFirst.wonWith("ADA", "")})
	assert.EqualValues(t, 3, newRig(t, threeAwards+"chain: ["+tier+", "+blacklist+"]").wonWith("ada", ""))
}

func TestTheBudgetStopsAtTheTopOfARange(t *testing.T) {
	r := newRig(t, `
budget: 100
fallback_award: 2
awards: [{id: 1, title: Cash, weight: 1, value: "1,10"}, {id: 2, title: Thanks, weight: 0}]`)
	assert.EqualValues(t, 2, r.run("ada", 101)[100])
	assert.Greater(t, r.spent[""], strategy.Amount(90e6))
	assert.LessOrEqual(t, r.spent[""], strategy.Amount(100e6))
}

func TestConditions(t *testing.T) {
	for _, test := range []struct {
		condition  string
		met, unmet []string
	}{
		{`attributes.level >= 3`, []string{`{"level":3}`, `{"level":3.5}`}, []string{`{"level":2}`, `{"level":"9"}`, `{"level":[9]}`, `{"level":null}`, `{}`, ``}},
		{`attributes.level != 3`, []string{`{"level":4}`}, []string{`{"level":3}`, `{"level":"3"}`, `{"level":true}`, `{}`}},
		{`not (attributes.level == 3)`, []string{`{"level":4}`}, []string{`{"level":3}`, `{"level":"3"}`, `{}`}},
		{`not attributes.banned`, []string{`{"banned":false}`}, []string{`{"banned":true}`, `{"banned":0}`, `{"banned":"no"}`, `{}`}},
		{`attributes.vip`, []string{`{"vip":true}`}, []string{`{"vip":false}`, `{"vip":1}`, `{"vip":"true"}`, `{}`}},
		{`attributes.country not in ["XX", "YY"]`, []string{`{"country":"NZ"}`}, []string{`{"country":"XX"}`, `{"country":7}`, `{}`}},
		{`attributes.level in [1, 2]`, []string{`{"level":2}`}, []string{`{"level":3}`, `{"level":"2"}`, `{}`}},
		{`"gold" in attributes.tags`, []string{`{"tags":["new","gold"]}`}, []string{`{"tags":["new"]}`, `{"tags":"gold"}`, `{}`}},
		{`attributes.vip or attributes.level > 5`, []string{`{"vip":true}`, `{"vip":false,"level":6}`}, []string{`{"vip":false}`, `{}`}},
		{`attributes.order.total * 2 > 99`, []string{`{"order":{"total":50}}`}, []string{`{"order":{}}`, `{"order":5}`, `{}`}},
		{`not (attributes.mail endsWith "@spam.example")`, []string{`{"mail":"a@b.example"}`}, []string{`{"mail":"a@spam.example"}`, `{"mail":1}`, `{}`}},
		{`attributes.n % 10 == 0 and player.draws % 2 == 0`, []string{`{"n":20}`}, []string{`{"n":21}`, `{"n":"20"}`, `{}`}},
		{`attributes.pair != [1, 2]`, []string{`{"pair":[2,1]}`}, []string{`{"pair":[1,2]}`, `{"pair":1}`, `{}`}},
		{`1 < attributes.level < 4`, []string{`{"level":2}`}, []string{`{"level":4}`, `{}`}},
		{`time.hour == 20 and time.weekday == 1 and user_id startsWith "p" and player.wins == 0`, []string{``}, nil},
		{`time.hour == 12 or player.draws > 0 or player.draws_today > 0`, nil, []string{``}},
	} {
		tree := newRig(t, "fallback_award: 2"+guardedBy("rule_expr", test.condition, ""))
		gate := newRig(t, fmt.Sprintf("timezone: Asia/Shanghai\nfallback_award: 2\nchain: [{rule: rule_expr, value: %q}]%s", test.condition, threeAwards))
		for i, attributes := range slices.Concat(test.met, test.unmet) {
			award := int64(2)
			if i < len(test.met) {
				award = 1
			}
			assert.Equal(t, award, tree.wonWith(fmt.Sprint("p", i), attributes), "tree: %s on %s", test.condition, attributes)
			assert.Equal(t, award, gate.wonWith(fmt.Sprint("p", i), attributes), "chain: %s on %s", test.condition, attributes)
		}
	}
}

func TestAMissingAttributeDoesNotWinByTheOtherEdge(t *testing.T) {
	r := newRig(t, strings.Replace(guardedBy("rule_expr", "attributes.banned", ""),
		"allow: rule_stock, take_over: rule_luck_award", "allow: rule_luck_award, take_over: rule_stock", 1))
	assert.EqualValues(t, 1, r.wonWith("ada", `{"banned":false}`))
	assert.EqualValues(t, 2, r.wonWith("ada", `{"banned":true}`))
	assert.Zero(t, r.wonWith("ada", `{}`), "nor does it get the consolation")
}

func TestUnboundedOrMeaninglessConditionsAreRefused(t *testing.T) {
	for _, condition := range []string{
		``, `attributes.level >=`, `level > 3`, `player.drwas > 1`, `player.draws + 1`, `player.draws == "1"`,
		`len(1..1000000000) > 0`, `all(attributes.list, # > 0)`, `repeat("x", 999999999) == ""`, `now().Year() > 1`,
		`attributes.level ?? true`, `attributes.level == nil`, `"x" matches attributes.pattern`, `let x = 1; x > 0`, `"n" in attributes`,
		strings.Repeat("1+", 600) + "1 > 0",
	} {
		_, err := strategyfile.Read(strings.NewReader(guardedBy("rule_expr", condition, "")), 1)
		assert.ErrorContains(t, err, "trees[0].nodes[0].value", condition)
	}
}

func TestContradictorySettingsAreRefused(t *testing.T) {
	for file, place := range map[string]string{
		`awards: [{id: 1, title: A, weight: 1}, {id: 2, title: B, weight: 0, pity: 5}]`:                                    "awards[1].pity",
		`awards: [{id: 1, title: A, weight: 1, stock: 5, release: even}]`:                                                  "awards[0].release",
		"starts_at: 2027-02-01\nends_at: 2027-02-02\nawards: [{id: 1, title: A, weight: 1, release: even}]":                "awards[0].release",
		"starts_at: 2027-02-02T00:00:00Z\nends_at: 2027-02-01T00:00:00Z\nawards: [{id: 1, title: A, weight: 1}]":           "ends_at",
		"budget: 5\nawards: [{id: 1, title: A, weight: 1}]":                                                                "budget",
		"timezone: Mars/Olympus\nawards: [{id: 1, title: A, weight: 1}]":                                                   "timezone",
		"limits: {day: -1}\nawards: [{id: 1, title: A, weight: 1}]":                                                        "limits.day",
		"chain: [{rule: rule_weight, attribute: a, value: '0:1'}, {rule: rule_expr, value: 'true'}]" + threeAwards:         "chain[1].rule",
		"ends_at:\nawards: [{id: 1, title: A, weight: 1}]":                                                                 "ends_at",
		`awards: [{id: 1, title: A, weight: 1, max_per_user: 0}]`:                                                          "awards[0].max_per_user",
		"chain: [{rule: rule_weight, value: '1:2'}]\nawards: [{id: 1, title: A, weight: 1}, {id: 2, title: B, weight: 0}]": "chain[0].value",
	} {
		_, err := strategyfile.Read(strings.NewReader(file), 1)
		assert.ErrorContains(t, err, place+":", file)
	}
}

func TestStandingCountsOneLockBehindAnother(t *testing.T) {
	r := newRig(t, `
awards: [{id: 1, title: Prize, weight: 1, tree: t}]
trees: [{id: t, root: a, nodes: [{key: a, rule: rule_lock, value: "2", allow: b}, {key: b, rule: rule_lock, value: "5"}]}]`)
	for toGo := int64(5); toGo >= 0; toGo-- {
		assert.Equal(t, strategy.Standing{Locked: toGo > 0, DrawsToGo: toGo}, r.plan.Standings(r.turn("ada", ""))[0])
		assert.Equal(t, toGo == 0, r.wonWith("ada", "") == 1)
	}
}

func TestStandingFollowsGatesAndTiersButNoBlacklist(t *testing.T) {
	r := newRig(t, `
fallback_award: 1
chain:
  - {rule: rule_blacklist, value: "1:eve"}
  - {rule: rule_expr, value: attributes.level >= 3}
  - {rule: rule_weight, value: "2:2"}
awards:
  - {id: 1, title: Points, weight: 1}
  - {id: 2, title: Locked, weight: 1, tree: t}
  - {id: 3, title: Usual, weight: 1, pity: 9}
trees: [{id: t, root: rule_lock, nodes: [{key: rule_lock, value: "50"}]}]`)
	standings := func(user string, level int) []strategy.Standing {
		return r.plan.Standings(r.turn(user, fmt.Sprintf(`{"level":%d}`, level)))
	}
	assert.Equal(t, []strategy.Standing{{}, {Locked: true}, {Locked: true}}, standings("ada", 1))
	assert.Equal(t, []strategy.Standing{{}, {Locked: true, DrawsToGo: 2}, {PityWithin: 9}}, standings("ada", 3))
	assert.Equal(t, standings("ada", 3), standings("eve", 3))
	r.run("ada", 2)
	assert.Equal(t, []strategy.Standing{{}, {}, {Locked: true, DrawsToGo: 6, PityWithin: 7}}, standings("ada", 3))
}

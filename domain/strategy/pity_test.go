package strategy_test

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tombola-engine/tombola/domain/strategy"
	"github.com/tombola-engine/tombola/domain/strategyfile"
)

func drawsThatGave(award int64, won []int64) (numbers []int) {
	for i, id := range won {
		if id == award {
			numbers = append(numbers, i+1)
		}
	}
	return numbers
}

func TestPityCountsFromTheLastWin(t *testing.T) {
	r := newRig(t, `
chain: [{rule: rule_expr, value: "player.draws == 19", awards: [2]}]
awards: [{id: 1, title: Usual, weight: 1000000000}, {id: 2, title: Rare, weight: 1, pity: 90}]`)
	assert.Equal(t, []int{20, 110, 200}, drawsThatGave(2, r.run("ada", 250)))
}

func TestPityOpensNoLockAndPassesNoBlacklist(t *testing.T) {
	r := newRig(t, `
chain: [{rule: rule_blacklist, value: "3:eve"}]
awards:
  - {id: 1, title: Usual, weight: 1000000000}
  - {id: 2, title: Rare, weight: 1, pity: 2, tree: t, max_per_user: 2}
  - {id: 3, title: Points, weight: 0}
trees: [{id: t, root: rule_lock, nodes: [{key: rule_lock, value: "3", take_over: rule_luck_award}, {key: rule_luck_award, value: "3"}]}]`)
	assert.Equal(t, []int64{1, 1, 1, 2, 1, 2, 1, 1, 1}, r.run("ada", 9))
	assert.Equal(t, slices.Repeat([]int64{3}, 6), r.run("eve", 6))
}

// rare is a strategy in which only pity and a link of its own give award 2.
func rare(link, weight string) string {
	return fmt.Sprintf("chain: [%s]\nawards: [{id: 1, title: Usual, weight: 1000000000}, {id: 2, title: Rare, weight: %s, pity: 3}]", link, weight)
}

func TestPityPassesATierOnDrawsButNoCondition(t *testing.T) {
	const (
		members  = `{rule: rule_expr, value: "attributes.level >= 3", awards: [2]}`
		suspects = `{rule: rule_expr, value: "attributes.level < 3", awards: [1]}`
		regulars = `{rule: rule_weight, value: "1:1"}`
		spenders = `{rule: rule_weight, attribute: level, value: "0:1 3:1,2"}`
	)
	for _, test := range []struct {
		link, weight, attributes string
		pitied                   bool
	}{
		{members, "0", `{"level":1}`, false},
		{members, "0", `{"level":"9"}`, false},
		{members, "0", ``, false},
		{members, "1", ``, true},
		{suspects, "1", `{"level":1}`, false},
		{suspects, "1", `{"level":3}`, true},
		{spenders, "1", `{"level":1}`, false},
		{spenders, "1", ``, false},
		{spenders, "1", `{"level":3}`, true},
		{regulars, "1", ``, true},
		{members + ", " + regulars, "0", ``, false},
		{regulars + ", " + spenders, "1", ``, false},
		{regulars + ", " + spenders, "1", `{"level":3}`, true},
	} {
		r := newRig(t, rare(test.link, test.weight))
		standing := r.plan.Standings(r.turn("ada", test.attributes))[1]
		won := []int64{r.wonWith("ada", test.attributes), r.wonWith("ada", test.attributes), r.wonWith("ada", test.attributes)}
		if test.pitied {
			assert.Equal(t, []int64{1, 1, 2}, won, test)
			assert.Equal(t, strategy.Standing{PityWithin: 3}, standing, test)
		} else {
			assert.Equal(t, []int64{1, 1, 1}, won, test)
			assert.Equal(t, strategy.Standing{Locked: true}, standing, test)
		}
	}
}

func TestAVersionKeepsTheEditionThatItWasAssembledUnder(t *testing.T) {
	r := newRig(t, rare(`{rule: rule_weight, attribute: level, value: "0:1 3:1,2"}`, "1"))
	under := func(edition int) (*strategy.Plan, error) {
		rules, err := json.Marshal(map[string]any{"strategy": r.plan.Strategy, "edition": edition})
		require.NoError(t, err)
		return strategy.Version{Rules: rules}.Plan()
	}
	first, err := under(0)
	require.NoError(t, err)
	next := r.assemble(r.plan, first)
	assert.Equal(t, strategy.Standing{PityWithin: 3}, first.Standings(r.turn("ada", ""))[1])
	assert.Equal(t, strategy.Standing{Locked: true}, next.Standings(r.turn("ada", ""))[1])
	assert.Contains(t, fmt.Sprint(strategy.Diff(first, next)), "edition: 0 -> 2")
	_, err = under(99)
	assert.ErrorContains(t, err, "from a newer release")
}

func TestTheWheelCountsDownToPityThroughLocksAndOtherPities(t *testing.T) {
	for name, file := range map[string]string{
		"a lock that a tier skips": `
chain: [{rule: rule_weight, value: "2:1,2"}]
awards: [{id: 1, title: Usual, weight: 1000000000}, {id: 2, title: Rare, weight: 1, pity: 3, tree: t}]
trees: [{id: t, root: rule_lock, nodes: [{key: rule_lock, value: "8"}]}]`,
		"pities that fall due together": `
awards:
  - {id: 1, title: Usual, weight: 1000000000}
  - {id: 2, title: Rare, weight: 1, pity: 5}
  - {id: 3, title: Rarer, weight: 1, pity: 10}
  - {id: 4, title: Rarest, weight: 1, pity: 10}`,
	} {
		r := newRig(t, file)
		var promised, won []int64
		for range 60 {
			promised = append(promised, r.plan.Standings(r.turn("ada", ""))[1].PityWithin)
			won = append(won, r.wonWith("ada", ""))
		}
		for n := range 50 {
			assert.EqualValues(t, slices.Index(won[n:], 2)+1, promised[n], "%s: after %d draws", name, n)
		}
	}
}

func TestTheWheelNamesNoDrawOfTomorrowBehindADailyLock(t *testing.T) {
	r := newRig(t, `
limits: {day: 3}
awards: [{id: 1, title: Usual, weight: 1000000000}, {id: 2, title: Rare, weight: 1, pity: 4, tree: t}]
trees: [{id: t, root: rule_lock, nodes: [{key: rule_lock, value: "2:day"}]}]`)
	assert.Zero(t, r.plan.Standings(r.turn("ada", ""))[1].PityWithin)
	r.run("ada", 3)
	r.at("2027-02-02T12:00:00Z")
	assert.EqualValues(t, 3, r.plan.Standings(r.turn("ada", ""))[1].PityWithin)
	assert.Equal(t, []int64{1, 1, 2}, r.run("ada", 3))
}

func TestAPityThatNoDrawCouldKeepIsRefused(t *testing.T) {
	const usual = "awards:\n  - {id: 1, title: A, weight: 1"
	for file, why := range map[string]string{
		"fallback_award: 2\n" + usual + "}\n  - {id: 2, title: B, weight: 0, pity: 5}":                                        "no pick can land on it",
		"chain: [{rule: rule_blacklist, value: '2:eve'}]\n" + usual + "}\n  - {id: 2, title: B, weight: 0, pity: 5}":          "no pick can land on it",
		"chain: [{rule: rule_weight, attribute: a, value: '0:1'}]\n" + usual + "}\n  - {id: 2, title: B, weight: 1, pity: 5}": "no pick can land on it",
		"budget: 50\n" + usual + "}\n  - {id: 2, title: B, weight: 1, pity: 5, value: '1,100'}":                               "the whole budget",
		usual + ", pity: 1}\n  - {id: 2, title: B, weight: 1, pity: 1}":                                                       "award 1 is due on every draw",
	} {
		_, err := strategyfile.Read(strings.NewReader(file), 1)
		assert.ErrorContains(t, err, "awards[1].pity: award 2 has pity but cannot be reached: "+why)
	}
	gifts := newRig(t, usual+", pity: 1, max_per_user: 1}\n  - {id: 2, title: B, weight: 1, pity: 1}")
	assert.Equal(t, []int64{1, 2, 2}, gifts.run("ada", 3))
}

func TestPityCountsFromTheVersionThatGaveIt(t *testing.T) {
	version := func(pity string) *strategy.Plan {
		return newRig(t, "awards: [{id: 1, title: Pen, weight: 999999999}, {id: 2, title: Hero, weight: 0.000001"+pity+"}]").plan
	}
	r := newRig(t, "awards: [{id: 1, title: Pen, weight: 1}]")
	r.plan = r.assemble(r.plan, nil)
	// next publishes a version, and stores the player as a commit would.
	next := func(pity string) {
		r.plan = r.assemble(version(pity), r.plan)
		stored, err := strategy.DecodePlayer(r.players["ada"].Encode())
		require.NoError(t, err)
		r.players["ada"] = &stored
	}
	r.run("ada", 95)
	next(", pity: 4")
	assert.EqualValues(t, 4, r.plan.Standings(r.turn("ada", ""))[1].PityWithin)
	assert.Equal(t, []int64{1, 1}, r.run("ada", 2))
	next(", pity: 5")
	assert.Equal(t, []int64{1, 1, 2, 1}, r.run("ada", 4), "a later version carries the count on")
	assert.Equal(t, []int64{1, 1, 1, 1, 2}, r.run("new", 5))
	next("")
	r.run("ada", 9)
	next(", pity: 3")
	next(", pity: 3")
	assert.Equal(t, []int64{1, 1, 2}, r.run("ada", 3), "pity that comes back starts again")
	assert.EqualValues(t, 2, r.players["ada"].Wins(2))
}

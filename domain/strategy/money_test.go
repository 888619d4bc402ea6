package strategy_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tombola-engine/tombola/domain/strategy"
	"github.com/tombola-engine/tombola/domain/strategyfile"
)

func refusal(t *testing.T, file string) string {
	t.Helper()
	_, err := strategyfile.Read(strings.NewReader(file), 1)
	require.Error(t, err, file)
	return err.Error()
}

func TestWhatAnAwardPaysSurvivesItsVersion(t *testing.T) {
	for fields, pays := range map[string]string{
		`amount: 50, unit: CNY`:                    "50 CNY",
		`amount: "1_000.50"`:                       "1000.5",
		`amount: {min: 1, max: 100}, unit: points`: "1 to 100 points in steps of 1",
		`amount: {min: 1.00, max: 5}`:              "1 to 5 in steps of 0.01",
		`value: "2,500"`:                           "2 to 500 in steps of 1",
		`value: "50"`:                              `no amount; the text "50"`,
		`amount: 5, value: VOUCHER`:                `5; the text "VOUCHER"`,
		`cost: 4999, unit: CNY`:                    "no amount; costs 4999 CNY",
	} {
		r := newRig(t, "awards: [{id: 1, title: A, weight: 1, "+fields+"}]")
		assert.Equal(t, pays, r.assemble(r.plan, nil).Terms()[0].String())
		written, err := strategyfile.Write(r.plan.Strategy)
		require.NoError(t, err)
		assert.Equal(t, pays, newRig(t, string(written)).plan.Terms()[0].String())
	}
}

func TestMoneyThatWouldNotBeCountedIsRefused(t *testing.T) {
	with := func(budget, first string) string {
		return fmt.Sprintf(`{budget: %s, awards: [{id: 1, title: A, weight: 1, %s}, {id: 2, title: B, weight: 1, value: "1,10"}]}`, budget, first)
	}
	for _, value := range []string{"50", "9.95", "¥50", "50元", "50 EUR", "1-100", "５０", "100 points"} {
		assert.Contains(t, refusal(t, with("100", fmt.Sprintf("value: %q", value))), "write it as amount", value)
	}
	for file, says := range map[string]string{
		with("100", "amount: 5, unit: CNY"):                            `pays in "CNY", which the budget does not name`,
		with("100", "cost: 5, unit: CNY"):                              `pays in "CNY"`,
		with("{CNY: 100}", "amount: 5, unit: CNY"):                     "award 2 pays in no unit",
		with("100", `amount: 5, value: "1,2"`):                         "keep amount",
		with("100", "amount: {min: 5, max: 1}"):                        "backwards",
		with("100", "amount: -5"):                                      "negative",
		with("{}", "amount: 5"):                                        "no unit is named",
		`awards: [{id: 1, title: A, weight: 1, value: 50, unit: CNY}]`: "write it as amount",
		`{budget: {CNY: 1, USD: 1}, awards: [{id: 1, title: A, weight: 1, amount: 1, unit: CNY}]}`:                               `no award pays in "USD"`,
		`awards: [{id: 1, title: A, weight: 1, amount: 1, unit: CNY}, {id: 2, title: A, weight: 1, amount: 1, unit: cny}]`:       "spell the unit one way",
		`{budget: 9, chain: [{rule: rule_blacklist, value: "1(50):eve"}], awards: [{id: 1, title: A, weight: 1, value: "1,2"}]}`: "give award 1 an amount",
	} {
		assert.Contains(t, refusal(t, file), says)
	}
	for _, fields := range []string{`value: "50", cost: 0`, "value: SAVE50", "value: 10OFF"} {
		assert.Zero(t, newRig(t, with("100", fields)).plan.Prize(1).Pays.High, fields)
	}
}

func TestEachUnitHasItsOwnBudgetAndCostsCountAgainstIt(t *testing.T) {
	r := newRig(t, `
budget: {CNY: 120, points: unlimited, gems: 3}
awards:
  - {id: 1, title: Cash, weight: 1, amount: 30, cost: 10, unit: CNY}
  - {id: 2, title: Points, weight: 1, amount: {min: 1, max: 100}, unit: points}
  - {id: 3, title: Sword, weight: 1, cost: 2, unit: gems}`)
	wins := map[int64]int{}
	for _, award := range r.run("ada", 300) {
		wins[award]++
	}
	assert.Equal(t, 3, wins[1])
	assert.Greater(t, wins[2], 70)
	assert.Equal(t, 1, wins[3])
}

func TestARuleMayPayAnAwardAnotherAmount(t *testing.T) {
	for value, amount := range map[string]string{"1": "50", "1(5)": "5", "1(7,7)": "7", "1(SORRY)": "50"} {
		r := newRig(t, fmt.Sprintf(`{chain: [{rule: rule_blacklist, value: "%s:eve"}], awards: [{id: 1, title: A, weight: 1, amount: 50}]}`, value))
		assert.Equal(t, amount, r.outcome("eve", "").Amount.String(), value)
	}
}

func TestAnOlderEditionNamesWhatHasChangedForIt(t *testing.T) {
	codes := func(file string) (codes []string) {
		s, err := strategyfile.Sketch([]byte(file), 1)
		require.NoError(t, err)
		rules, err := json.Marshal(map[string]any{"strategy": s, "edition": 1})
		require.NoError(t, err)
		notices, err := strategy.Version{Rules: rules}.Notices()
		require.NoError(t, err)
		for _, notice := range notices {
			codes = append(codes, notice.Code)
		}
		return codes
	}
	const adults = `
awards: [{id: 1, title: A, weight: 1, tree: t}, {id: 2, title: B, weight: 1}]
trees: [{id: t, root: q, nodes: [{key: q, rule: rule_expr, value: attributes.age >= 18, take_over: rule_luck_award}, {key: rule_luck_award, value: "2"}]}]`
	assert.Empty(t, codes("fallback_award: 2"+adults))
	assert.Equal(t, []string{"undecided_condition"}, codes(adults))
	assert.Equal(t, []string{"guard_skipped"}, codes(`fallback_award: 2
chain: [{rule: rule_weight, value: "5:1"}]`+adults))
	assert.Equal(t, []string{"now_refused"}, codes(`{budget: 9, awards: [{id: 1, title: A, weight: 1, value: "50"}, {id: 2, title: B, weight: 1, value: "1,2"}]}`))
}

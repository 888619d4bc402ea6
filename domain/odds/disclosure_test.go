package odds_test

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tombola-engine/tombola/domain/odds"
)

// disclosed gives a file's disclosure, and the same as JSON.
func disclosed(t *testing.T, file string) (odds.Disclosure, string) {
	t.Helper()
	plan := compile(t, file)
	table, err := odds.TableOf(plan)
	require.NoError(t, err)
	disclosure := odds.Disclose(plan, table, "", "", odds.English)
	whole, err := json.Marshal([]odds.Disclosure{disclosure, odds.Disclose(plan, table, "", "", odds.Chinese)})
	require.NoError(t, err)
	return disclosure, string(whole)
}

func TestDisclosureGivesEachConsolationsOwnValue(t *testing.T) {
	d, whole := disclosed(t, `
chain: [{rule: rule_blacklist, value: "1(7,777):eve"}]
awards: [{id: 1, title: Cash, weight: 1, value: "50,100"}, {id: 2, title: B, weight: 99, stock: 5, tree: t}]
trees:
  - id: t
    root: rule_lock
    nodes:
      - {key: rule_lock, value: "3", allow: later, take_over: rule_luck_award}
      - {key: later, rule: rule_lock, value: "5", allow: rule_stock, take_over: voucher}
      - {key: rule_stock, allow: gone}
      - {key: rule_luck_award, value: "1:0.01,0.05"}
      - {key: voucher, rule: rule_luck_award, value: "1:VOUCHER"}
      - {key: gone, rule: rule_luck_award, value: "1:2,3"}`)
	small := odds.Payout{AmountFrom: "0.01", AmountTo: "0.05", AmountStep: "0.01"}
	assert.ElementsMatch(t, []odds.Payout{small, {}, {AmountFrom: "2", AmountTo: "3", AmountStep: "1"}}, d.Awards[0].Consolations)
	assert.Equal(t, []odds.Consolation{{AwardID: 1, Payout: small, Chance: 0.99, Exact: "99/100"}}, d.Odds.Stages[0].Consolations)
	for _, phrase := range []string{
		"Pays from 50 to 100", "As a consolation it can pay from 2 to 3",
		"From draw 1: Cash 100% (99% of draws as a consolation that pays from 0.01 to 0.05 in steps of 0.01).",
		"From draw 4: Cash 100% (99% of draws as a consolation that pays a different, fixed value).",
		"From draw 6: Cash 1%, B 99%.",
	} {
		assert.Contains(t, d.Text, phrase)
	}
	assert.NotRegexp(t, `777|VOUCHER|%!`, whole)
}

func TestDisclosureLeavesOutWhatOnlyTheBlacklistGives(t *testing.T) {
	d, whole := disclosed(t, `
chain: [{rule: rule_blacklist, value: "4242:eve"}, {rule: rule_blacklist, value: "5:mallory"}]
fallback_award: 3
awards:
  - {id: 1, title: A, weight: 1, stock: 1, tree: t}
  - {id: 4242, title: Crumb, weight: 0}
  - {id: 3, title: Fallback, weight: 0}
  - {id: 4, title: Tier, weight: 1}
  - {id: 5, title: Consolation, weight: 0, value: "7,777"}
trees: [{id: t, root: rule_stock, nodes: [{key: rule_stock, allow: rule_luck_award}, {key: rule_luck_award, value: "5:1,2"}]}]`)
	assert.Len(t, d.Awards, 4)
	assert.Len(t, d.Odds.Stages[0].Awards, 4)
	assert.NotRegexp(t, `4242|Crumb|777`, whole)
}

func TestGroupsFollowTheTiersThatComeBeforeThem(t *testing.T) {
	const awards = `, awards: [{id: 1, title: A, weight: 1}, {id: 2, title: B, weight: 1}]}`
	const draws, level, condition = `{rule: rule_weight, value: "2:1"}`, `{rule: rule_weight, value: "3:2", attribute: level}`, `{rule: rule_expr, value: "attributes.vip", awards: [1]}`
	for chain, lines := range map[string]string{
		draws + "," + level:     "With level of 3 or more, from draw 1: B 100%.\nWith level of 3 or more, from draw 3: A 100%.\nWhere",
		level + "," + draws:     "From draw 3: A 100%.\nWith level of 3 or more: B 100%.\nWhere",
		level + "," + condition: "Meeting condition 1: A 100%.\nWith level of 3 or more: B 100%.\nWhere",
	} {
		d, _ := disclosed(t, "{chain: ["+chain+"]"+awards)
		assert.Contains(t, d.Text, lines)
	}
}

func TestABudgetThatOnlyTheBlacklistSpendsStillHasOdds(t *testing.T) {
	disclosure, whole := disclosed(t, `
budget: 10
chain: [{rule: rule_blacklist, value: "1(0.01,1)：mallory"}]
awards: [{id: 1, title: Mug, weight: 1}]`)
	assert.Contains(t, disclosure.Text, "From draw 1: Mug 100%.")
	assert.NotContains(t, whole, "0.01")
}

func TestDisclosurePromisesNoConsolationInATier(t *testing.T) {
	const file = `
awards: [{id: 1, title: Mug, weight: 1, stock: 1, tree: t}, {id: 2, title: Pen, weight: 1}]
trees: [{id: t, root: rule_stock, nodes: [{key: rule_stock, allow: rule_luck_award}, {key: rule_luck_award, value: "2"}]}]
`
	const caveat = "there are no consolations, and such a draw wins nothing"
	tiered, _ := disclosed(t, file+`chain: [{rule: rule_weight, value: "5:1"}]`)
	assert.Contains(t, tiered.Text, caveat)
	plain, _ := disclosed(t, file+`chain: [{rule: rule_weight, value: "5:2"}]`)
	assert.NotContains(t, plain.Text, caveat)
}

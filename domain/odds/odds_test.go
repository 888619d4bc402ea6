package odds_test

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tombola-engine/tombola/domain/odds"
	"github.com/tombola-engine/tombola/domain/strategy"
	"github.com/tombola-engine/tombola/domain/strategyfile"
)

func compile(t *testing.T, file string) *strategy.Plan {
	t.Helper()
	plan, err := strategyfile.Read(strings.NewReader(file), 1)
	require.NoError(t, err)
	return plan
}

const staged = `
starts_at: 2027-02-01
ends_at: 2027-02-15T00:00
webhook: https://shop.example/hook?token=hush
fallback_award: 1
limits: {day: 3}
chain:
  - {rule: rule_blacklist, value: "1:mallory"}
  - {rule: rule_expr, value: 'user_id != "trudy"'}
  - {rule: rule_weight, value: "5:3", attribute: level}
  - {rule: rule_weight, value: "10:2,3"}
awards:
  - {id: 1, title: Points, chance: 50%, value: "0.5,2"}
  - {id: 2, title: Mug, chance: 20%, stock: 10, tree: lock, release: random, value: VOUCHER-77}
  - {id: 3, title: Phone, chance: 10%, tree: vip, pity: 2, max_per_user: 1}
  - {id: 4, title: Gone, chance: 5%, stock: 0}
trees:
  - {id: lock, root: rule_lock, nodes: [{key: rule_lock, value: "3"}]}
  - {id: vip, root: rule_expr, nodes: [{key: rule_expr, value: 'user_id in ["victor"]'}]}
`

func TestTableHasAColumnForEachChangeOfOdds(t *testing.T) {
	table, err := odds.TableOf(compile(t, staged))
	require.NoError(t, err)
	var columns []string
	for _, stage := range table.Stages {
		column := stage.Label + ":"
		for _, outcome := range stage.Awards {
			column += " " + outcome.Exact
		}
		columns = append(columns, column)
	}
	assert.Equal(t, []string{
		"From draw 1, award conditions met: 3/4 0 1/10 0 3/20",
		"From draw 4, award conditions met: 11/20 1/5 1/10 0 3/20",
		"From draw 11, award conditions met: 0 2/3 1/3 0",
		"From draw 1, award conditions not met: 17/20 0 0 0 3/20",
		"From draw 4, award conditions not met: 13/20 1/5 0 0 3/20",
		"From draw 11, award conditions not met: 1/3 2/3 0 0",
		"With level of 5 or more: 0 0 1 0",
		"With level of 5 or more, award conditions not met: 1 0 0 0",
		"Not meeting condition 1: 1 0 0 0",
	}, columns)
}

func TestTableOfHundredsOfLocksSaysThatItIsCut(t *testing.T) {
	var awards, trees string
	for i := 1; i <= 300; i++ {
		awards += fmt.Sprintf("- {id: %d, title: A, weight: 1, tree: t%[1]d}\n", i)
		trees += fmt.Sprintf("- {id: t%d, root: rule_lock, nodes: [{key: rule_lock, value: '%[1]d:day'}]}\n", i)
	}
	table, err := odds.TableOf(compile(t, "awards:\n"+awards+"trees:\n"+trees))
	require.NoError(t, err)
	assert.True(t, table.Truncated)
}

func TestDisclosureStatesTheTermsAndNoSecret(t *testing.T) {
	plan := compile(t, staged)
	table, err := odds.TableOf(plan)
	require.NoError(t, err)
	for lang, phrases := range map[odds.Lang][]string{
		odds.English: {"3 a day", "Mug: 10 in all", "from 0.5 to 2 in steps of 0.1", "Draw 2 in a row", "At most 1", "secret random moments", "Points 75%, Phone 10% and guaranteed within 2 draws, no win 15%", "RULES", "SECRET"},
		odds.Chinese: {"每天 3 次", "Mug：共 10 份", "第 2 次必得", "未中奖 15%"},
	} {
		disclosure := odds.Disclose(plan, table, "RULES", "SECRET", lang)
		for _, phrase := range phrases {
			assert.Contains(t, disclosure.Text, phrase)
		}
		whole, err := json.Marshal(disclosure)
		require.NoError(t, err)
		assert.NotRegexp(t, `mallory|trudy|victor|blacklist|hush|shop\.example|VOUCHER|%!`, string(whole))
	}
}

const rare = `
chain: [{rule: rule_weight, value: "5:2,3"}]
awards: [{id: 1, title: A, weight: 7000}, {id: 2, title: B, weight: 2999}, {id: 3, title: C, weight: 1}]`

func landed(pool string, award, draws int64) odds.Tally {
	return odds.Tally{Pool: pool, Picked: award, Award: award, Draws: draws}
}

func TestObserveTellsDriftFromLuckAndSellOuts(t *testing.T) {
	plan := compile(t, rare)
	for name, c := range map[string]struct {
		verdict string
		tallies []odds.Tally
	}{
		"nothing yet":                      {"no_rolls", nil},
		"only the blacklist":               {"no_rolls", []odds.Tally{{Award: 1, Draws: 500}}},
		"a sell-out":                       {"consistent", []odds.Tally{landed("default", 1, 7000), landed("default", 2, 10), {Pool: "default", Picked: 2, Award: 1, Draws: 2990}}},
		"one early jackpot":                {"consistent", []odds.Tally{landed("default", 1, 14), landed("default", 2, 5), landed("default", 3, 1)}},
		"a busy tier":                      {"consistent", []odds.Tally{landed("default", 1, 70), landed("default", 2, 30), landed("chain[0]:5", 2, 2999), landed("chain[0]:5", 3, 1)}},
		"a billion fair rolls":             {"consistent", []odds.Tally{landed("default", 1, 700_010_000), landed("default", 2, 299_890_000), landed("default", 3, 100_000)}},
		"30% paid as 29%":                  {"drift", []odds.Tally{landed("default", 1, 71000), landed("default", 2, 28990), landed("default", 3, 10)}},
		"four jackpots in 100":             {"drift", []odds.Tally{landed("default", 1, 67), landed("default", 2, 29), landed("default", 3, 4)}},
		"a jackpot that never comes":       {"drift", []odds.Tally{landed("default", 1, 140000), landed("default", 2, 60000)}},
		"an award that is not in the pool": {"drift", []odds.Tally{landed("chain[0]:5", 1, 1)}},
		"a pool that does not exist":       {"drift", []odds.Tally{landed("other", 1, 1)}},
	} {
		observed := odds.Observe(plan, c.tallies)
		assert.Equal(t, c.verdict, observed.Verdict, "%s: p = %g", name, observed.PValue)
	}
}

func TestObserveSeesManyAwardsThatEachStrayALittle(t *testing.T) {
	file, tallies := "awards:\n", []odds.Tally{}
	for id := int64(1); id <= 100; id++ {
		file += fmt.Sprintf("- {id: %d, title: A, weight: 1}\n", id)
		tallies = append(tallies, landed("default", id, 950+id%2*100)) // 1.6 standard deviations each
	}
	assert.Equal(t, "drift", odds.Observe(compile(t, file), tallies).Verdict)
}

func TestFairCampaignsRaiseNoMoreAlarmsThanThePValueSays(t *testing.T) {
	plan, random := compile(t, rare), rand.New(rand.NewPCG(1, 2))
	const campaigns = 3000
	under := 0
	for range campaigns {
		counts := map[int64]int64{}
		for range 1 + random.IntN(600) {
			counts[plan.Pools[0].At(random.Uint64N(plan.Pools[0].Total())).ID]++
		}
		if odds.Observe(plan, []odds.Tally{landed("default", 1, counts[1]), landed("default", 2, counts[2]), landed("default", 3, counts[3])}).PValue < 0.05 {
			under++
		}
	}
	assert.Less(t, under, campaigns/20)
	assert.Positive(t, under)
}

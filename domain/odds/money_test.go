package odds_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tombola-engine/tombola/domain/odds"
)

func disclosureOf(t *testing.T, file string) (odds.Disclosure, string) {
	plan := compile(t, file)
	table, err := odds.TableOf(plan)
	require.NoError(t, err)
	disclosure := odds.Disclose(plan, table, "RULES", "SECRET", odds.English)
	whole, err := json.Marshal(disclosure)
	require.NoError(t, err)
	return disclosure, string(whole)
}

func TestDisclosureGivesAmountsByUnitAndNoCost(t *testing.T) {
	d, whole := disclosureOf(t, `
budget: {CNY: 14997, points: 800}
awards:
  - {id: 1, title: Points, weight: 9, amount: 50, unit: points}
  - {id: 2, title: Phone, weight: 1, stock: 3, cost: 4999, unit: CNY}`)
	assert.Contains(t, d.Text, "Pays 50 points.")
	assert.Contains(t, d.Text, "Phone: 3 in all. Given while the budget lasts.")
	assert.Equal(t, map[string]string{"points": "800"}, d.Budgets)
	assert.NotRegexp(t, "4999|14997|CNY", whole)
}

func TestDisclosureSaysWhatDecidesAWinThatTheRollDoesNot(t *testing.T) {
	const dates = "starts_at: 2027-02-01\nends_at: 2027-02-15 00:00\n"
	d, _ := disclosureOf(t, dates+"awards: [{id: 1, title: Car, chance: 100%, stock: 2, release: random}]")
	assert.NotContains(t, d.Text, "100%")
	assert.Contains(t, d.Text, "Car only to the first draw after one of its units is released")
	assert.Equal(t, odds.ByRelease, d.Odds.Stages[0].Awards[0].DecidedBy)

	d, _ = disclosureOf(t, dates+"awards: [{id: 1, title: Car, chance: 5%, stock: 2, release: even}]")
	assert.Contains(t, d.Text, "Car 5% while a released unit waits and otherwise 0%")

	d, _ = disclosureOf(t, "awards: [{id: 1, title: Pen, chance: 0.000001%, pity: 1}]")
	assert.NotContains(t, d.Text, "0.000001%")
	assert.NotContains(t, d.Text, "99.99", "no draw comes to the roll")
	assert.Contains(t, d.Text, "Pen guaranteed on every draw")
	for _, outcome := range d.Odds.Stages[0].Awards {
		assert.Equal(t, odds.ByPity, outcome.DecidedBy)
	}
}

func TestDisclosureGrowsInStepWithTheStrategy(t *testing.T) {
	var awards, trees strings.Builder
	for i := 1; i <= 2000; i++ {
		fmt.Fprintf(&awards, "- {id: %d, title: A, weight: 1, tree: t%[1]d}\n", i)
		fmt.Fprintf(&trees, "- {id: t%d, root: rule_lock, nodes: [{key: rule_lock, value: '%[1]d'}]}\n", i)
	}
	d, whole := disclosureOf(t, "awards:\n"+awards.String()+"trees:\n"+trees.String())
	assert.Less(t, len(whole), 2<<20)
	assert.Contains(t, d.Awards[1999].Text, "opens after 2000 draws")
}

package raffle_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	st "github.com/tombola-engine/tombola/app/servertest"
	"github.com/tombola-engine/tombola/infrastructure/throwaway"
	"github.com/tombola-engine/tombola/trigger/httpapi"
)

const twoUnits = `
budget: {CNY: 20096, points: 3000, gems: unlimited}
awards:
  - {id: 1, title: Cash, weight: 9, amount: 50, unit: CNY}
  - {id: 2, title: Points, weight: 20, amount: {min: 1.0, max: 100}, unit: points}
  - {id: 3, title: Phone, weight: 1, stock: 30, cost: 4999, unit: CNY}
  - {id: 4, title: Gems, weight: 1, amount: 3, unit: gems}`

func TestEachBudgetHoldsInARushOnTwoInstances(t *testing.T) {
	t.Parallel()
	site := st.NewSite(t)
	a, b := site.Start(), site.Start(st.NoWorker)
	a.Apply(1, twoUnits)
	wins := st.Crowd(1, 1600, a, b)
	cash := 50*wins[1] + 4999*wins[3]
	assert.LessOrEqual(t, cash, 20096)
	assert.Greater(t, cash, 20096-50)
	points := a.Number("SELECT SUM(amount) FROM draw WHERE award_id = 2")
	assert.LessOrEqual(t, points, int64(3000e6))
	assert.Greater(t, points, int64(2900e6))
	assert.Positive(t, wins[4])
	a.AuditIsClean()
	a.Verifies(1)
}

func TestMoneyComesBackFromTheRowsAsItWasSaved(t *testing.T) {
	t.Parallel()
	i := st.Start(t)
	i.Apply(1, twoUnits)
	for _, path := range []string{"", "/file", "/versions/1"} {
		body := i.Admin(http.MethodGet, st.Path(1, path), nil).OK().Body
		assert.Contains(t, string(body), `"1.0"`, path)
		if path != "/versions/1" {
			preview := st.As[httpapi.Preview](i.Admin(http.MethodPost, st.Path(1, "/preview"), body))
			assert.Empty(t, preview.Changes)
			assert.Equal(t, "1 to 100 points in steps of 0.1", preview.Pays[1].String())
		}
	}
}

func TestAPlayerSeesTheUnitAndNeverTheCost(t *testing.T) {
	t.Parallel()
	i := st.Start(t)
	i.Apply(1, `{budget: {CNY: 7654321, points: 9}, fallback_award: 2, awards: [
  {id: 1, title: Phone, weight: 1, stock: 1, cost: 7654321, unit: CNY}, {id: 2, title: Points, weight: 0, amount: 5, unit: points}]}`)
	draws := i.Draws(1, httpapi.DrawRequest{UserID: "ada", RequestID: "r", Count: new(int64(2))})
	assert.Equal(t, []string{"", "", "5", "points"}, []string{draws[0].Amount, draws[0].Unit, draws[1].Amount, draws[1].Unit})
	assert.Equal(t, draws, i.Draws(1, httpapi.DrawRequest{UserID: "ada", RequestID: "r", Count: new(int64(2))}))
	for _, path := range []string{"/draws?user_id=ada", "/awards", "/disclosure"} {
		assert.NotRegexp(t, `\b7654321\b|CNY`, string(i.Call(throwaway.DrawKey, http.MethodGet, st.Path(1, path), nil).OK().Body), path)
	}
}

func TestEarlierPaymentsCountUnderTheUnitThatAnAwardGains(t *testing.T) {
	t.Parallel()
	i := st.Start(t)
	i.Apply(1, "awards: [{id: 1, title: Cash, weight: 1, amount: 10}]")
	require.Equal(t, 7, st.Crowd(1, 7, i)[1])
	const inCNY = "{budget: {CNY: 100}, awards: [{id: 1, title: Cash, weight: 1, amount: 10, unit: CNY}]}"
	i.Apply(1, inCNY)
	assert.Equal(t, 3, st.Crowd(1, 9, i)[1])

	// Another unit, or none, would start the budget again.
	renamed := i.Admin(http.MethodPut, st.Path(1, ""), strings.ReplaceAll(inCNY, "CNY", "RMB")).Refused(http.StatusUnprocessableEntity, "invalid_strategy")
	assert.Contains(t, renamed.Problems[0].Message, "has paid 100 CNY")
	i.Admin(http.MethodPost, st.Path(1, "/rollback"), `{"version":1}`).Refused(http.StatusUnprocessableEntity, "invalid_strategy")

	i.Apply(1, strings.NewReplacer("id: 1", "id: 2", "100", "120").Replace(inCNY))
	assert.Equal(t, 2, st.Crowd(1, 9, i)[2], "what a dropped award paid still counts")
	i.Verifies(1)
}

func TestAWinOfAGuardedAwardThroughATierIsExplained(t *testing.T) {
	t.Parallel()
	i := st.Start(t)
	i.Apply(1, `
chain: [{rule: rule_weight, value: "5:1"}]
awards: [{id: 1, title: Whisky, weight: 1, tree: adults}]
trees: [{id: adults, root: rule_expr, nodes: [{key: rule_expr, value: attributes.age >= 18}]}]`)
	draws := i.Draws(1, httpapi.DrawRequest{UserID: "minor", Count: new(int64(16)), Attributes: map[string]any{"age": 15}})
	assert.Zero(t, i.Number("SELECT COUNT(*) FROM draw WHERE award_id > 0"))
	explanation := i.Admin(http.MethodGet, st.Path(1, fmt.Sprint("/draws/", draws[15].ID, "/explanation")), nil).OK()
	assert.Contains(t, string(explanation.Body), "does not meet the conditions in its tree")
	i.Verifies(1)
}

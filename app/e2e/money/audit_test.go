package money_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	st "github.com/tombola-engine/tombola/app/servertest"
	"github.com/tombola-engine/tombola/trigger/httpapi"
)

func auditSays(t *testing.T, i *st.Instance, says string) {
	t.Helper()
	for _, path := range []string{"/v1/audit", st.Path(1, "/audit")} {
		audit := st.As[httpapi.Audit](i.Admin(http.MethodGet, path, nil))
		assert.False(t, audit.Clean, says)
		require.Len(t, audit.Money.Findings, 1, says)
		assert.Contains(t, strings.Join(audit.Money.Findings[0].Differences, "\n"), says)
	}
}

func TestTheAuditFindsAnyStoredFigureThatTheWinsDoNotBearOut(t *testing.T) {
	t.Parallel()
	i := st.Start(t, st.NoWorker)
	i.Apply(1, mixed)
	move(i, win(i, "a", 1), "deliver").OK()
	win(i, "b", 3)
	move(i, win(i, "c", 2), "void").OK()
	win(i, "unflushed", 1)
	// Each change is made with +, and undone with -.
	for change, says := range map[string]string{
		"award_stock SET paid = paid %s 1000000 WHERE award_id = 1":                   "award 1: award_stock.paid is 51, where its wins come to 50",
		"award_stock SET returned = returned %s 1 WHERE award_id = 2":                 "award 2: award_stock.returned is 2, where the records hold 1",
		"award_stock SET unslotted = unslotted %s 1 WHERE award_id = 2":               "award 2: award_stock.unslotted is 2",
		"strategy_budget SET spent = spent %s 1":                                      "strategy_budget.spent is 5099.000001 CNY, where the wins come to 5099 CNY",
		"win_sum SET low = low %s 1 WHERE starts_at < 0 AND award_id = 3":             "award 3: win_sum for won in all is 1 wins worth 4999.000001",
		"win_sum SET wins = wins %s 1 WHERE starts_at > 0 AND state = 'delivered'":    "award 1: win_sum for delivered from 20",
		"win_sum SET starts_at = starts_at %s 86400000 WHERE starts_at > 0":           "where the records hold 0 wins worth 0",
		"draw_tally SET draws = draws %s 1 WHERE award_id = 2":                        "award 2: draw_tally for version 1",
		"draw_minute SET draws = draws %s 1":                                          "draw_minute.draws from 20",
		"draw_minute SET wins = wins %s 1":                                            "draw_minute.wins from 20",
		"draw SET amount = amount %s 2000000 WHERE user_id = 'unflushed'":             "the wins come to 5101 CNY, past the budget of 5100 CNY",
		"draw_outcome SET cost = cost %s 1 WHERE cost > 0 AND award_title = 'Phone' ": "award 3: award_stock.paid is 4999, where its wins come to 4999.000001",
	} {
		i.AuditIsClean()
		i.Exec("UPDATE " + fmt.Sprintf(change, "+"))
		auditSays(t, i, says)
		i.Exec("UPDATE " + fmt.Sprintf(change, "-"))
	}
	i.Exec("UPDATE award_stock SET unit = 'USD' WHERE award_id = 2")
	auditSays(t, i, `award 2: award_stock.unit is "USD", where it pays in "points"`)
	i.Exec("UPDATE win SET stage = 'pending' WHERE stage = 'delivered'")
	auditSays(t, i, "award 1: win_sum for delivered in all is 1 wins worth 50, where the records hold 0 wins worth 0")
	i.Exec("DELETE FROM win_sum")
	auditSays(t, i, "award 3: win_sum for won in all is 0 wins worth 0")
}

func TestABudgetSetBelowWhatIsSpentIsNoDifference(t *testing.T) {
	t.Parallel()
	i := st.Start(t, st.NoWorker)
	const awards = "awards: [{id: 1, title: Cash, weight: 1, amount: 10}]\n"
	i.Apply(1, awards)
	i.Draws(1, httpapi.DrawRequest{UserID: "a", Count: new(int64(5))})
	i.Apply(1, awards+"budget: 20")
	assert.Zero(t, st.Won(i.Draw(1, "b")))
	i.AuditIsClean()
}

func TestDrawsAndMovesInFlightAreNoDifference(t *testing.T) {
	t.Parallel()
	i := st.Start(t)
	i.Apply(1, "{budget: {CNY: 100000}, awards: [{id: 1, title: Cash, weight: 1, amount: 2, cost: 1, unit: CNY}]}")
	st.Together(300, func(n int) {
		switch draw := i.Draw(1, fmt.Sprint("p", n)); n % 10 {
		case 0:
			assert.Empty(t, st.As[httpapi.Audit](i.Admin(http.MethodGet, st.Path(1, "/audit"), nil)).Money.Findings)
		case 1:
			got := reportBy(i, "award")
			assert.Equal(t, fmt.Sprint(3*(got.Rows[0].Pending+got.Rows[0].Delivered)), got.Units[0].Total)
		case 2:
			assert.Equal(t, http.StatusOK, move(i, draw, "void").Status)
		default:
			assert.Equal(t, http.StatusOK, move(i, draw, "deliver").Status)
		}
	})
	row := reportBy(i, "award").Rows[0]
	assert.Equal(t, []any{int64(60), int64(210), int64(30), "810"}, []any{row.Pending, row.Delivered, row.Voided, row.Total})
	i.AuditIsClean()
}

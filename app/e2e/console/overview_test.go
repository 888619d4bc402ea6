package console_test

import (
	"fmt"
	"net/http"
	"net/url"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tombola-engine/tombola/app/servertest"
	"github.com/tombola-engine/tombola/domain/overview"
	"github.com/tombola-engine/tombola/trigger/httpapi"
)

func glanceAfter(t *testing.T, i *servertest.Instance, id, draws int64) (glance overview.Glance) {
	servertest.Eventually(t, "the flush", func() bool {
		glance = servertest.As[overview.Glance](i.Admin(http.MethodGet, servertest.Path(id, "/overview"), nil))
		return glance.Draws == draws
	})
	return glance
}

func TestTheOverviewCountsTrafficAndWarns(t *testing.T) {
	t.Parallel()
	i := servertest.Start(t)
	i.SetClock("2027-03-01T10:00:10Z")
	i.Apply(1, `{ends_at: 2027-03-02 09:00, budget: 100, awards: [{id: 1, title: Cash, weight: 1, stock: 20, value: "5,5"},
  {id: 2, title: None, weight: 0, stock: 0}, {id: 3, title: Coupon, weight: 0, codes: true}]}`)
	i.Apply(2, `{awards: [{id: 1, title: Rare, weight: 1, stock: 2}]}`)
	draw := func(id, count int64) { i.Draws(id, httpapi.DrawRequest{UserID: "ada", Count: &count}) }
	draw(1, 3)
	i.SetClock("2027-03-01T10:02:10Z")
	draw(1, 6)
	i.SetClock("2027-03-01T10:03:30Z")
	draw(1, 9)
	draw(2, 5)

	glance := glanceAfter(t, i, 1, 18)
	assert.Equal(t, []int64{3, 0, 6, 9}, glance.Recent[26:])
	assert.InDelta(t, 15/1.5, glance.DrawsPerMinute, 0.01)
	assert.Equal(t, []any{int64(2), int64(20), "90"}, []any{*glance.StockLeft, *glance.StockTotal, glance.Paid})
	assert.Equal(t, []overview.Warning{
		{Code: "budget_low"}, {Code: "no_codes", Awards: []int64{3}}, {Code: "sold_out", Awards: []int64{2}}, {Code: "low_stock", Awards: []int64{1}}, {Code: "ending_soon"},
	}, glance.Warnings)
	var series []string
	for _, point := range servertest.As[httpapi.TrafficSeries](i.Admin(http.MethodGet, servertest.Path(1, "/series?step=2&points=3"), nil)).Points {
		series = append(series, fmt.Sprint(point.At.Format("15:04 "), point.Draws))
	}
	assert.Equal(t, []string{"09:58 0", "10:00 3", "10:02 15"}, series)
	assert.EqualValues(t, 2, glanceAfter(t, i, 2, 5).Wins)

	// A dropped award's stock no longer counts, and a draft's never did.
	i.Apply(2, `{awards: [{id: 7, title: Plenty, weight: 1}]}`)
	i.Admin(http.MethodPut, servertest.Path(2, ""), `{ends_at: 2027-01-01 00:00, awards: [{id: 7, title: Plenty, weight: 1, stock: 0}]}`).OK()
	glance = glanceAfter(t, i, 2, 5)
	assert.Nil(t, glance.StockLeft)
	assert.Empty(t, glance.Warnings)

	i.Advance(24 * time.Hour)
	assert.Equal(t, []overview.Warning{{Code: "ended"}}, glanceAfter(t, i, 1, 18).Warnings)
	i.Admin(http.MethodPost, servertest.Path(1, "/close"), nil).OK()
	assert.Empty(t, glanceAfter(t, i, 1, 18).Warnings)
	i.Admin(http.MethodGet, servertest.Path(3, "/overview"), nil).Refused(http.StatusNotFound, "strategy_not_found")
}

func TestTheOverviewSearchesAndPages(t *testing.T) {
	t.Parallel()
	i := servertest.Start(t, servertest.NoWorker)
	for n, name := range []string{"100% fun", "1000 fans", "春节 wheel", "Spring Wheel!"} {
		i.Admin(http.MethodPut, servertest.Path(int64(n+1), ""), fmt.Sprintf(`{name: %q, awards: [{id: 1, title: A, weight: 1}]}`, name)).OK()
	}
	i.Admin(http.MethodPost, servertest.Path(2, "/assemble"), nil).OK()
	for query, expected := range map[string]string{
		"": "[4 3 2 1] ", "limit=3": "[4 3 2] 2", "limit=3&cursor=2": "[1] ", "state=draft": "[4 3 1] ", "state=open": "[2] ",
		"search=100%25": "[1] ", "search=_": "[] ", "search=!": "[4] ", "search=WHEEL": "[4 3] ", "search=3": "[3] ", "search=" + url.QueryEscape("春节"): "[3] ",
	} {
		page := servertest.As[httpapi.Overview](i.Admin(http.MethodGet, "/v1/overview?"+query, nil))
		var ids []int64
		for _, glance := range page.Strategies {
			ids = append(ids, glance.ID)
		}
		assert.Equal(t, expected, fmt.Sprint(ids, " ", page.NextCursor), query)
	}
}

func TestAWheelHasAPlaceForNoWinWhenItNeedsOne(t *testing.T) {
	t.Parallel()
	i := servertest.Start(t, servertest.NoWorker)
	var id int64
	for file, mayMiss := range map[string]bool{
		`{awards: [{id: 1, title: A, weight: 1}]}`:                                                            false,
		`{awards: [{id: 1, title: A, chance: "99%"}]}`:                                                        true,
		`{awards: [{id: 1, title: A, weight: 1, stock: 1}]}`:                                                  true,
		`{fallback_award: 2, awards: [{id: 1, title: A, weight: 1, stock: 1}, {id: 2, title: B, weight: 0}]}`: false,
		`{fallback_award: 1, budget: 5, awards: [{id: 1, title: A, weight: 1, value: "1,2"}]}`:                true,
		`{chain: [{rule: rule_expr, value: "player.draws > 0"}], awards: [{id: 1, title: A, weight: 1}]}`:     true,
	} {
		id++
		i.Apply(id, file)
		require.Equal(t, mayMiss, servertest.As[httpapi.Wheel](i.Admin(http.MethodGet, servertest.Path(id, "/awards"), nil)).MayMiss, file)
	}
}

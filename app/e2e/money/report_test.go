package money_test

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"strconv"
	"testing"
	"time"

	"github.com/shopspring/decimal"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	st "github.com/tombola-engine/tombola/app/servertest"
	"github.com/tombola-engine/tombola/domain/delivery"
	"github.com/tombola-engine/tombola/domain/overview"
	"github.com/tombola-engine/tombola/domain/report"
	"github.com/tombola-engine/tombola/infrastructure/throwaway"
	"github.com/tombola-engine/tombola/trigger/httpapi"
)

// wished is a chain that gives each player the award that they ask for, of the first three.
const wished = `
chain:
  - {rule: rule_expr, value: "attributes.award == 1", awards: [1]}
  - {rule: rule_expr, value: "attributes.award == 2", awards: [2]}
  - {rule: rule_expr, value: "attributes.award == 3", awards: [3]}
`

const mixed = wished + `
budget: {CNY: 5100, points: unlimited}
awards:
  - {id: 1, title: Cash, weight: 1, amount: 50, unit: CNY}
  - {id: 2, title: Points, weight: 1, amount: 7, unit: points}
  - {id: 3, title: Phone, weight: 1, stock: 3, cost: 4999, unit: CNY}
  - {id: 4, title: Mug, weight: 1, stock: 9}
`

func win(i *st.Instance, user string, award int) httpapi.Draw {
	return i.Draws(1, httpapi.DrawRequest{UserID: user, Attributes: map[string]any{"award": award}})[0]
}

func move(i *st.Instance, draw httpapi.Draw, verb string) st.Response {
	return i.Admin(http.MethodPost, st.Path(1, fmt.Sprint("/wins/", draw.ID, "/", verb)), nil)
}

func claim(i *st.Instance, user string, draw httpapi.Draw, details string) st.Response {
	return i.Admin(http.MethodPost, st.Path(1, fmt.Sprint("/wins/", draw.ID, "/claim")), fmt.Sprintf(`{"user_id": %q, "details": %s}`, user, details))
}

func reportBy(i *st.Instance, by string) report.Report {
	return st.As[report.Report](i.Admin(http.MethodGet, st.Path(1, "/report?by="+by), nil))
}

// flushed gives the overview once it has counted every draw. Saving a strategy's state flushes it.
func flushed(i *st.Instance) overview.Glance {
	i.Admin(http.MethodPost, st.Path(1, "/pause"), nil).OK()
	i.Admin(http.MethodPost, st.Path(1, "/resume"), nil).OK()
	return st.As[overview.Glance](i.Admin(http.MethodGet, st.Path(1, "/overview"), nil))
}

func TestPointsAndCashAreNeverAddedTogether(t *testing.T) {
	t.Parallel()
	i := st.Start(t, st.NoWorker)
	i.Apply(1, mixed)
	move(i, win(i, "a", 1), "deliver").OK()
	win(i, "b", 2)
	win(i, "c", 2)
	win(i, "d", 3)

	got := reportBy(i, "award")
	assert.Equal(t, []report.Row{
		{AwardID: 1, Title: "Cash", Unit: "CNY", Delivered: 1, Total: "50", Owed: "0"},
		{AwardID: 2, Title: "Points", Unit: "points", Pending: 2, Total: "14", Owed: "14"},
		{AwardID: 3, Title: "Phone", Unit: "CNY", Pending: 1, Total: "4999", Owed: "4999", Offered: new(int64(3)), Unwon: new(int64(2))},
		{AwardID: 4, Title: "Mug", Total: "0", Owed: "0", Offered: new(int64(9)), Unwon: new(int64(9))},
	}, got.Rows)
	assert.Equal(t, []report.Total{
		{Unit: "CNY", Total: "5049", Owed: "4999", Budget: "5100", BudgetUsed: "5049"}, {Unit: "points", Total: "14", Owed: "14"},
	}, got.Units)

	glance := flushed(i)
	assert.Equal(t, []string{"0", ""}, []string{glance.Paid, glance.Budget})
	assert.Equal(t, []overview.UnitMoney{{Unit: "CNY", Paid: "5049", Budget: "5100", BudgetUsed: "5049"}, {Unit: "points", Paid: "14"}}, glance.Units)
	assert.Equal(t, []overview.Warning{{Code: "budget_spent", Unit: "CNY"}}, glance.Warnings, "what is left buys no phone")
	i.AuditIsClean()
}

func TestASoldOutAwardDoesNotMakeItsBudgetSpent(t *testing.T) {
	t.Parallel()
	i := st.Start(t, st.NoWorker)
	i.Apply(1, `
budget: {CNY: 8000}
fallback_award: 2
awards: [{id: 1, title: Phone, weight: 1, stock: 1, cost: 4999, unit: CNY}, {id: 2, title: Cash, weight: 0, amount: 50, unit: CNY}]`)
	i.Draw(1, "a")
	assert.EqualValues(t, 2, st.Won(i.Draw(1, "b")))
	assert.Equal(t, []overview.Warning{{Code: "sold_out", Awards: []int64{1}}}, flushed(i).Warnings)
}

func TestAVoidedCodeIsNeitherOfferedNorUnwon(t *testing.T) {
	t.Parallel()
	i := st.Start(t, st.NoWorker)
	i.Apply(1, "awards: [{id: 1, title: Coupon, weight: 1, codes: true}]")
	i.Admin(http.MethodPost, st.Path(1, "/awards/1/codes"), "A1\nA2\nA3\nA4").OK()
	move(i, i.Draw(1, "a"), "void").OK()
	i.Draw(1, "b")
	row := reportBy(i, "award").Rows[0]
	assert.Equal(t, []int64{3, 2}, []int64{*row.Offered, *row.Unwon})
}

func TestOnlyWinsThatStandArePaid(t *testing.T) {
	t.Parallel()
	site := st.NewSite(t)
	site.SetClock("2027-03-01T10:00:00Z")
	i := site.Start(st.NoWorker)
	i.Apply(1, "{budget: 40, awards: [{id: 1, title: Cash, weight: 1, amount: 10, claim_within: 1h}]}")
	delivered, voided := i.Draw(1, "a"), i.Draw(1, "b")
	i.Draw(1, "c")
	claim(i, "a", delivered, "{}").OK()
	move(i, delivered, "deliver").OK()
	move(i, voided, "void").OK()
	site.Advance(time.Hour - time.Millisecond)
	assert.Equal(t, []report.Row{{AwardID: 1, Title: "Cash", Pending: 1, Delivered: 1, Voided: 1, Total: "20", Owed: "10"}}, reportBy(i, "award").Rows)

	site.Advance(time.Millisecond)
	check := func(when string) {
		got := reportBy(i, "award")
		assert.Equal(t, []report.Row{{AwardID: 1, Title: "Cash", Delivered: 1, Voided: 1, Lapsed: 1, Total: "10", Owed: "0"}}, got.Rows, when)
		assert.Equal(t, []report.Total{{Total: "10", Owed: "0", Budget: "40", BudgetUsed: "30"}}, got.Units, when)
		assert.Equal(t, []string{"delivered", "voided", "lapsed"}, column(t, i, "", "state"), when)
		assert.Equal(t, []string{"a"}, column(t, i, "wins_only=true", "user_id"), when)
		i.AuditIsClean()
	}
	check("before the worker has seen the win")
	site.Start()
	st.Eventually(t, "the win lapses", func() bool { return i.Number("SELECT COUNT(*) FROM win WHERE stage = 'lapsed'") == 1 })
	check("after the worker has lapsed it")
	glance := flushed(i)
	assert.Equal(t, []string{"10", "40"}, []string{glance.Paid, glance.Budget})
	assert.Equal(t, []overview.UnitMoney{{Paid: "10", Budget: "40", BudgetUsed: "30"}}, glance.Units)
}

func TestAStoredWinLapsesInTheReportAtItsDeadline(t *testing.T) {
	t.Parallel()
	site := st.NewSite(t)
	site.SetClock("2027-03-01T23:30:00Z")
	worker, i := site.Start(), site.Start(st.NoWorker)
	i.Apply(1, "awards: [{id: 1, title: Cash, weight: 1, amount: 10, cost: 0.5, stock: 5, claim_within: 1h}]")
	i.Draw(1, "a")
	st.Eventually(t, "its deadline is stored", func() bool { return i.Number("SELECT COUNT(*) FROM win") == 1 })
	worker.Stop()
	site.Advance(time.Hour - time.Millisecond)
	assert.Equal(t, []report.Row{{AwardID: 1, Day: "2027-03-01", Title: "Cash", Pending: 1, Total: "10.5", Owed: "10.5"}}, reportBy(i, "day").Rows)
	site.Advance(time.Millisecond)
	got := reportBy(i, "day")
	assert.Equal(t, []report.Row{{AwardID: 1, Day: "2027-03-01", Title: "Cash", Lapsed: 1, Total: "0", Owed: "0"}}, got.Rows)
	assert.EqualValues(t, 5, *got.Awards[0].Unwon)
}

// fromTheWins works out the rows by day from the list of wins, which knows nothing of the roll-ups.
func fromTheWins(i *st.Instance, zone *time.Location, costs map[int64]string) map[string]report.Row {
	rows := map[string]report.Row{}
	for _, w := range st.As[httpapi.WinFeed](i.Admin(http.MethodGet, st.Path(1, "/feed?limit=500"), nil)).Wins {
		day := w.CreatedAt.In(zone).Format(time.DateOnly)
		row := rows[fmt.Sprint(day, " ", w.AwardID)]
		add := func(sum string, counts bool) string {
			total := decimal.RequireFromString("0" + sum)
			if counts {
				total = decimal.Sum(total, decimal.RequireFromString("0"+w.Amount), decimal.RequireFromString("0"+costs[w.AwardID]))
			}
			return total.String()
		}
		*map[delivery.State]*int64{"pending": &row.Pending, "delivered": &row.Delivered, "voided": &row.Voided, "lapsed": &row.Lapsed}[w.State]++
		row.AwardID, row.Day, row.Title = w.AwardID, day, w.AwardTitle
		row.Total, row.Owed = add(row.Total, !w.State.Returned()), add(row.Owed, w.State == delivery.Pending)
		rows[fmt.Sprint(day, " ", w.AwardID)] = row
	}
	return rows
}

func TestTheReportIsTheSumOfTheWinsInAnyZone(t *testing.T) {
	t.Parallel()
	const awards = `
awards:
  - {id: 1, title: Cash, weight: 3, amount: {min: 0.01, max: 5000}}
  - {id: 2, title: Parcel, weight: 3, cost: 1234.567891, claim_within: 5h}
  - {id: 3, title: Sticker, weight: 1}
timezone: `
	// Each start is a day before the clocks change, in the zones where they do. In Havana they skip midnight, and repeat it.
	for n, c := range [][2]string{
		{"Asia/Kathmandu", "2027-03-01"}, {"Australia/Lord_Howe", "2027-04-02"}, {"Pacific/Chatham", "2027-09-24"},
		{"America/Havana", "2027-03-13"}, {"America/Havana", "2027-11-06"},
	} {
		t.Run(c[0], func(t *testing.T) {
			t.Parallel()
			site, random := st.NewSite(t), rand.New(rand.NewPCG(uint64(n), 1))
			site.SetClock(c[1] + "T00:00:00Z")
			i := site.Start(st.NoWorker)
			i.Apply(1, awards+c[0])
			zone, err := time.LoadLocation(c[0])
			require.NoError(t, err)
			var draws []httpapi.Draw
			for len(draws) < 100 {
				// The last moment of a day and the first of the next are both drawn in.
				step := time.Duration(random.IntN(90)) * time.Minute
				for ahead := time.Duration(0); ahead < step; ahead += time.Minute {
					if at := site.Now().Add(ahead); at.Add(time.Minute).In(zone).Day() != at.In(zone).Day() {
						site.Advance(ahead + time.Minute - time.Millisecond)
						draws, step = append(draws, i.Draw(1, strconv.Itoa(len(draws)))), time.Millisecond
						break
					}
				}
				site.Advance(step)
				draws = append(draws, i.Draw(1, strconv.Itoa(len(draws))))
				// Some moves are refused, since the win has ended. The last draws are left unflushed.
				switch which := random.IntN(len(draws)); random.IntN(5) {
				case 0:
					claim(i, strconv.Itoa(which), draws[which], "{}")
				case 1, 2:
					move(i, draws[which], "deliver")
				case 3:
					if len(draws) < 70 {
						move(i, draws[which], "void")
					}
				}
			}
			check := func(zone *time.Location) {
				byDay, rows := reportBy(i, "day"), map[string]report.Row{}
				for _, row := range byDay.Rows {
					rows[fmt.Sprint(row.Day, " ", row.AwardID)] = row
				}
				assert.Equal(t, fromTheWins(i, zone, map[int64]string{2: "1234.567891"}), rows)
				assert.Len(t, byDay.Rows, len(rows))
				byAward := reportBy(i, "award")
				assert.Equal(t, byAward.Rows, byDay.Awards)
				assert.Equal(t, byAward.Units, byDay.Units)
				i.AuditIsClean()
			}
			check(zone)
			i.Apply(1, awards+"America/St_Johns")
			zone, err = time.LoadLocation("America/St_Johns")
			require.NoError(t, err)
			check(zone)
		})
	}
}

func TestDroppedAwardsStayAndEarlierPaymentsTakeTheNewUnit(t *testing.T) {
	t.Parallel()
	i := st.Start(t, st.NoWorker)
	i.Apply(1, wished+`awards: [{id: 1, title: Cash, weight: 1, value: "5,5"}, {id: 2, title: Gems, weight: 1, amount: 3, unit: gems}, {id: 3, title: Mug, weight: 1, stock: 4}]`)
	win(i, "a", 1)
	win(i, "b", 2)
	i.Apply(1, "awards: [{id: 1, title: Red packet, weight: 1, amount: 6, unit: CNY}]")
	i.Draw(1, "c")
	got := reportBy(i, "award")
	assert.Equal(t, []report.Row{
		{AwardID: 1, Title: "Red packet", Unit: "CNY", Pending: 2, Total: "11", Owed: "11"},
		{AwardID: 2, Title: "Gems", Unit: "gems", Pending: 1, Total: "3", Owed: "3", Dropped: true},
		{AwardID: 3, Title: "Mug", Total: "0", Owed: "0", Offered: new(int64(4)), Unwon: new(int64(4)), Dropped: true},
	}, got.Rows)
	assert.Equal(t, []report.Total{{Unit: "CNY", Total: "11", Owed: "11"}, {Unit: "gems", Total: "3", Owed: "3"}}, got.Units)
	assert.Equal(t, []string{"CNY", "gems", "CNY"}, column(t, i, "", "unit"))
	assert.Equal(t, []overview.UnitMoney{{Unit: "CNY", Paid: "11"}, {Unit: "gems", Paid: "3"}}, flushed(i).Units)
	i.AuditIsClean()
}

func TestSumsPastTheLargestIntegerAreExact(t *testing.T) {
	t.Parallel()
	i := st.Start(t, st.NoWorker)
	i.Apply(1, "awards: [{id: 1, title: Cash, weight: 1, amount: 999999999999.999999, cost: 999999999999.999999}]")
	draws := i.Draws(1, httpapi.DrawRequest{UserID: "a", Count: new(int64(100))})
	assert.Equal(t, "199999999999999.9998", reportBy(i, "day").Rows[0].Total)
	for _, draw := range draws[:10] {
		move(i, draw, "void").OK()
	}
	assert.Equal(t, "179999999999999.99982", reportBy(i, "award").Rows[0].Total)
	assert.Equal(t, "179999999999999.99982", flushed(i).Paid)
	i.AuditIsClean()
}

func TestTheReportIsForAdminsAndPublishedStrategies(t *testing.T) {
	t.Parallel()
	i := st.Start(t, st.NoWorker)
	i.Admin(http.MethodGet, st.Path(1, "/report"), nil).Refused(http.StatusNotFound, "strategy_not_found")
	i.Apply(1, mixed)
	assert.Equal(t, http.StatusForbidden, i.Call(throwaway.DrawKey, http.MethodGet, st.Path(1, "/report"), nil).Status)
	i.Admin(http.MethodGet, st.Path(1, "/report?by=week"), nil).Refused(http.StatusUnprocessableEntity, "invalid_request")
	assert.Len(t, st.As[report.Report](i.Admin(http.MethodGet, st.Path(1, "/report"), nil)).Rows, 4)
	assert.Empty(t, reportBy(i, "day").Rows)
}

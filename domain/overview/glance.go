package overview

import (
	"math"
	"time"

	"github.com/tombola-engine/tombola/domain/raffle"
	"github.com/tombola-engine/tombola/domain/stock"
	"github.com/tombola-engine/tombola/domain/strategy"
)

// Glance is one strategy in the overview.
type Glance struct {
	raffle.Summary
	Scheduled      bool      `json:"scheduled,omitempty" doc:"Its first moment to draw is still to come."`
	StartsAt       time.Time `json:"starts_at,omitzero" required:"false"`
	EndsAt         time.Time `json:"ends_at,omitzero" required:"false"`
	Draws          int64     `json:"draws"`
	Wins           int64     `json:"wins"`
	DrawsPerMinute float64   `json:"draws_per_minute" doc:"The mean over the last whole minute and the running one."`
	Recent         []int64   `json:"recent" doc:"Draws in each of the last 30 minutes, oldest first."`
	StockLeft      *int64    `json:"stock_left" doc:"Over the live awards that can run out. Null when there is none."`
	StockTotal     *int64    `json:"stock_total"`
	Paid           string    `json:"paid" doc:"The sum of the amounts won, as an exact decimal."`
	Budget         string    `json:"budget,omitempty"`
	Warnings       []Warning `json:"warnings"`
}

// Warning is something that an operator should look at.
type Warning struct {
	Code   string  `json:"code" enum:"ended,ending_soon,budget_spent,budget_low,no_codes,sold_out,low_stock"`
	Awards []int64 `json:"awards,omitempty" doc:"The awards that it is about."`
}

const (
	endingSoon = 24 * time.Hour
	lowShare   = 10 // stock or budget is low from one part in this many
)

// terms is the little that the overview needs of a live version.
type terms struct {
	version, assembledAt int64
	startsAt, endsAt     time.Time
	budget               *strategy.Amount
	dearest              strategy.Amount // the most that one draw may pay
	awards               map[int64]bool
}

func termsOf(plan *strategy.Plan, assembled time.Time) terms {
	t := terms{
		version: plan.Version, assembledAt: assembled.UnixMilli(),
		startsAt: plan.StartsAt, endsAt: plan.EndsAt, awards: map[int64]bool{},
	}
	if budget, limited := plan.Budgets[""]; limited {
		t.budget = &budget
	}
	for _, prize := range plan.Prizes {
		t.dearest = max(t.dearest, prize.Pays.High)
		if prize.Finite() {
			t.awards[prize.ID] = true
		}
	}
	return t
}

func glanceAt(now time.Time, f Figures, live terms, minutes []Traffic) Glance {
	g := Glance{
		Summary: f.Summary, Scheduled: now.Before(live.startsAt), StartsAt: live.startsAt, EndsAt: live.endsAt,
		Draws: f.Draws, Wins: f.Wins, Paid: f.Paid.String(), Warnings: []Warning{},
	}
	for _, minute := range minutes {
		g.Recent = append(g.Recent, minute.Draws)
	}
	whole, running := minutes[len(minutes)-2], minutes[len(minutes)-1]
	g.DrawsPerMinute = math.Round(10*float64(whole.Draws+running.Draws)/now.Sub(whole.At).Minutes()) / 10
	if live.budget != nil {
		g.Budget = live.budget.String()
	}

	var left, total int64
	short := map[string][]int64{}
	for _, shelf := range f.Shelves {
		if live.awards[shelf.Award] { // an award that was dropped keeps its shelf
			units := shelf.Gone() + shelf.Left()
			left, total = left+shelf.Left(), total+units
			code := shortage(shelf, units)
			short[code] = append(short[code], shelf.Award)
		}
	}
	if len(live.awards) > 0 {
		g.StockLeft, g.StockTotal = &left, &total
	}
	if f.State != raffle.Closed {
		g.Warnings = live.warnings(now, f.Paid, short)
	}
	return g
}

// shortage is the code of the warning that a shelf earns, or empty.
func shortage(shelf stock.Shelf, total int64) string {
	switch left := shelf.Left(); {
	case left <= 0 && shelf.NeedsCodes && shelf.Slots(0) == shelf.Codes && (shelf.Stock == nil || total < *shelf.Stock):
		return "no_codes"
	case left <= 0:
		return "sold_out"
	case left*lowShare <= total:
		return "low_stock"
	}
	return ""
}

// warnings lists the gravest first. Once a strategy has ended, all that is left to do is to close it.
func (t terms) warnings(now time.Time, paid strategy.Amount, short map[string][]int64) []Warning {
	if !t.endsAt.IsZero() && !now.Before(t.endsAt) {
		return []Warning{{Code: "ended"}}
	}
	warnings := []Warning{}
	switch {
	case t.budget == nil:
	case *t.budget-paid < max(t.dearest, 1):
		warnings = append(warnings, Warning{Code: "budget_spent"})
	case *t.budget-paid <= *t.budget/lowShare:
		warnings = append(warnings, Warning{Code: "budget_low"})
	}
	for _, code := range []string{"no_codes", "sold_out", "low_stock"} {
		if short[code] != nil {
			warnings = append(warnings, Warning{Code: code, Awards: short[code]})
		}
	}
	if !t.endsAt.IsZero() && t.endsAt.Sub(now) <= endingSoon {
		warnings = append(warnings, Warning{Code: "ending_soon"})
	}
	return warnings
}

package overview

import (
	"maps"
	"math"
	"slices"
	"time"

	"github.com/tombola-engine/tombola/domain/raffle"
	"github.com/tombola-engine/tombola/domain/report"
	"github.com/tombola-engine/tombola/domain/stock"
	"github.com/tombola-engine/tombola/domain/strategy"
)

// Glance is one strategy in the overview.
type Glance struct {
	raffle.Summary
	Scheduled      bool        `json:"scheduled,omitempty" doc:"Its first moment to draw is still to come."`
	StartsAt       time.Time   `json:"starts_at,omitzero" required:"false"`
	EndsAt         time.Time   `json:"ends_at,omitzero" required:"false"`
	Draws          int64       `json:"draws"`
	Wins           int64       `json:"wins"`
	DrawsPerMinute float64     `json:"draws_per_minute" doc:"The mean over the last whole minute and the running one."`
	Recent         []int64     `json:"recent" doc:"Draws in each of the last 30 minutes, oldest first."`
	StockLeft      *int64      `json:"stock_left" doc:"Over the live awards that can run out. Null when there is none."`
	StockTotal     *int64      `json:"stock_total"`
	Paid           string      `json:"paid" doc:"As in units, for the amounts that name no unit."`
	Budget         string      `json:"budget,omitempty" doc:"Of the amounts that name no unit."`
	Units          []UnitMoney `json:"units" doc:"Each unit that is paid or has been."`
	Warnings       []Warning   `json:"warnings"`
}

// UnitMoney is the money of one unit, in exact decimals.
type UnitMoney struct {
	Unit       string `json:"unit" doc:"Empty for the amounts that name none."`
	Paid       string `json:"paid" doc:"The amounts and costs of the wins that stand."`
	Budget     string `json:"budget,omitempty"`
	BudgetUsed string `json:"budget_used,omitempty" doc:"Beside budget. Wins that were voided or have lapsed count here."`
}

// Warning is something that an operator should look at.
type Warning struct {
	Code   string  `json:"code" enum:"ended,old_rules,ending_soon,budget_spent,budget_low,no_codes,sold_out,low_stock"`
	Awards []int64 `json:"awards,omitempty" doc:"The awards that it is about."`
	Unit   string  `json:"unit,omitempty" doc:"The unit whose budget it is about."`
}

const (
	endingSoon = 24 * time.Hour
	lowShare   = 10 // stock or budget is low from one part in this many
)

// terms is the little that the overview needs of a live version.
type terms struct {
	version, assembledAt int64
	startsAt, endsAt     time.Time
	oldRules             bool // a changed rule affects it
	units                []string
	budgets              map[string]strategy.Amount
	prices               []price
	awards               map[int64]bool
}

// price is the most that one win of an award may take from its unit's budget.
type price struct {
	award int64
	unit  string
	most  strategy.Amount
}

func termsOf(plan *strategy.Plan, assembled time.Time) terms {
	t := terms{
		version: plan.Version, assembledAt: assembled.UnixMilli(),
		startsAt: plan.StartsAt, endsAt: plan.EndsAt, awards: map[int64]bool{},
		oldRules: len(plan.Notices()) > 0, units: plan.Units, budgets: plan.Budgets,
	}
	for _, prize := range plan.Prizes {
		for _, value := range plan.Payouts()[prize] {
			most, _ := prize.Spends(value)
			t.prices = append(t.prices, price{prize.ID, prize.Unit, most})
		}
		if prize.Finite() {
			t.awards[prize.ID] = true
		}
	}
	return t
}

func glanceAt(now time.Time, f Figures, live terms, minutes []Traffic) Glance {
	g := Glance{
		Summary: f.Summary, Scheduled: now.Before(live.startsAt), StartsAt: live.startsAt, EndsAt: live.endsAt,
		Draws: f.Draws, Wins: f.Wins, Units: live.unitMoney(f.Money), Warnings: []Warning{},
	}
	for _, minute := range minutes {
		g.Recent = append(g.Recent, minute.Draws)
	}
	whole, running := minutes[len(minutes)-2], minutes[len(minutes)-1]
	g.DrawsPerMinute = math.Round(10*float64(whole.Draws+running.Draws)/now.Sub(whole.At).Minutes()) / 10
	unitless := live.moneyIn("", f.Money[""])
	g.Paid, g.Budget = unitless.Paid, unitless.Budget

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
		g.Warnings = live.warnings(now, f.Money, short)
	}
	return g
}

func (t terms) unitMoney(money map[string]Money) []UnitMoney {
	units := slices.AppendSeq(slices.Clone(t.units), maps.Keys(money))
	slices.Sort(units)
	list := []UnitMoney{}
	for _, unit := range slices.Compact(units) {
		list = append(list, t.moneyIn(unit, money[unit]))
	}
	return list
}

func (t terms) moneyIn(unit string, money Money) UnitMoney {
	shown := UnitMoney{Unit: unit, Paid: money.Spent.Sub(money.Returned).String()}
	if budget, limited := t.budgets[unit]; limited {
		shown.Budget, shown.BudgetUsed = budget.String(), money.Spent.String()
	}
	return shown
}

// dearest leaves out the awards that are gone, since no budget keeps those from anybody.
func (t terms) dearest(gone []int64) map[string]strategy.Amount {
	byUnit := map[string]strategy.Amount{}
	for _, price := range t.prices {
		if price.most > byUnit[price.unit] && !slices.Contains(gone, price.award) {
			byUnit[price.unit] = price.most
		}
	}
	return byUnit
}

// budgetWarnings puts the budgets that are spent before those that are low.
func (t terms) budgetWarnings(money map[string]Money, dearest map[string]strategy.Amount) []Warning {
	spent, low := []Warning{}, []Warning{}
	for _, unit := range slices.Sorted(maps.Keys(t.budgets)) {
		switch left := report.Decimal(t.budgets[unit]).Sub(money[unit].Spent); {
		case left.LessThan(report.Decimal(max(dearest[unit], 1))):
			spent = append(spent, Warning{Code: "budget_spent", Unit: unit})
		case left.LessThanOrEqual(report.Decimal(t.budgets[unit] / lowShare)):
			low = append(low, Warning{Code: "budget_low", Unit: unit})
		}
	}
	return append(spent, low...)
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
func (t terms) warnings(now time.Time, money map[string]Money, short map[string][]int64) []Warning {
	if !t.endsAt.IsZero() && !now.Before(t.endsAt) {
		return []Warning{{Code: "ended"}}
	}
	warnings := t.budgetWarnings(money, t.dearest(slices.Concat(short["sold_out"], short["no_codes"])))
	if t.oldRules {
		warnings = slices.Insert(warnings, 0, Warning{Code: "old_rules"})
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

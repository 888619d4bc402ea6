// Package report says what a strategy has cost and what it still owes, and
// audits those figures against the draws.
package report

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"github.com/shopspring/decimal"

	"github.com/tombola-engine/tombola/domain/delivery"
	"github.com/tombola-engine/tombola/domain/raffle"
	"github.com/tombola-engine/tombola/domain/stock"
	"github.com/tombola-engine/tombola/domain/strategy"
)

// Grouping is what a report has a row for.
type Grouping string

// A row by day is one award's wins of that day.
const (
	ByAward Grouping = "award"
	ByDay   Grouping = "day"
)

// Report is every committed win of a strategy, as of one moment.
type Report struct {
	StrategyID int64     `json:"strategy_id"`
	Timezone   string    `json:"timezone" doc:"Of the days: the live version's."`
	AsOf       time.Time `json:"as_of"`
	Rows       []Row     `json:"rows" doc:"By award: every award that was ever assembled, won or not. By day: each award that was won on each day."`
	Awards     []Row     `json:"awards,omitempty" doc:"Beside rows by day, the rows by award."`
	Units      []Total   `json:"units" doc:"Each unit that is paid or has been."`
}

// Row is the wins of one award, over the strategy's life or on the day that they were drawn.
type Row struct {
	AwardID   int64  `json:"award_id"`
	Day       string `json:"day,omitempty" format:"date"`
	Title     string `json:"title"`
	Unit      string `json:"unit" doc:"Empty for an award that names none."`
	Pending   int64  `json:"pending" doc:"Claimed or not."`
	Delivered int64  `json:"delivered"`
	Voided    int64  `json:"voided"`
	Lapsed    int64  `json:"lapsed"`
	Total     string `json:"total" doc:"The amounts and costs of the wins that stand, as an exact decimal."`
	Owed      string `json:"owed" doc:"The part of total that is pending."`
	Offered   *int64 `json:"offered,omitempty" doc:"By award: the units on offer over its life. Absent for an unlimited award."`
	Unwon     *int64 `json:"unwon,omitempty" doc:"Of those, the ones with no win that stands."`
	Dropped   bool   `json:"dropped,omitempty" doc:"The live version no longer has the award."`
}

// Total is the money of one unit.
type Total struct {
	Unit       string `json:"unit"`
	Total      string `json:"total"`
	Owed       string `json:"owed"`
	Budget     string `json:"budget,omitempty" doc:"Absent for a unit with no limit."`
	BudgetUsed string `json:"budget_used,omitempty" doc:"Beside budget. Wins that were voided or have lapsed count here."`
}

// Service makes reports and audits them.
type Service struct {
	Store  Store
	Engine *raffle.Engine
	Desk   *delivery.Desk
}

// Report counts every committed draw of a strategy.
func (s *Service) Report(ctx context.Context, id int64, by Grouping) (Report, error) {
	live, err := s.Engine.Live(id)
	if err != nil {
		return Report{}, err
	}
	now := s.Engine.Now().Truncate(time.Millisecond)
	var zone *time.Location
	if by == ByDay {
		zone = live.Plan.Zone
	}
	wins, err := s.Store.WinSums(ctx, id, zone, now)
	if err != nil {
		return Report{}, err
	}
	lapsed, err := s.lapsedAmong(ctx, id, wins.NewWins, now)
	if err != nil {
		return Report{}, err
	}
	awards, err := s.describe(ctx, live.Plan, wins)
	if err != nil {
		return Report{}, err
	}
	sums := slices.Concat(wins.Sums, lapsed)
	report := Report{
		StrategyID: id, Timezone: live.Plan.Zone.String(), AsOf: now.UTC(),
		Rows: awardRows(sums, awards, wins.Shelves), Units: totals(sums, awards, live.Plan),
	}
	if by == ByDay {
		report.Rows, report.Awards = dayRows(sums, awards, zone), report.Rows
	}
	return report, nil
}

// lapsedAmong goes by the clock, as a win's own state does.
func (s *Service) lapsedAmong(ctx context.Context, id int64, wins []NewWin, now time.Time) (lapsed []Sum, err error) {
	for _, win := range wins {
		deadline, err := s.Desk.ClaimBy(ctx, &raffle.Record{Strategy: id, Version: win.Version, Award: win.Award, At: win.At})
		if err != nil {
			return nil, err
		}
		if !deadline.IsZero() && !now.Before(deadline) {
			lapsed = append(lapsed, Sum{At: win.At, Award: win.Award, State: delivery.Lapsed, Wins: 1, Money: Decimal(win.Money)})
		}
	}
	return lapsed, nil
}

// describe gives each award a row with no figures. One that was dropped keeps
// the title of the last version that had it.
func (s *Service) describe(ctx context.Context, live *strategy.Plan, wins WinSums) (map[int64]Row, error) {
	awards := make(map[int64]Row, len(wins.Shelves))
	for version := wins.Version; version > 0 && len(awards) < len(wins.Shelves); version-- {
		plan := live
		if version != live.Version {
			var err error
			if plan, err = s.Engine.Plan(ctx, live.Strategy.ID, version); err != nil {
				return nil, err
			}
		}
		for _, shelf := range wins.Shelves {
			if _, known := awards[shelf.Award]; !known && plan.Prize(shelf.Award) != nil {
				awards[shelf.Award] = Row{Title: plan.Prize(shelf.Award).Title, Unit: shelf.Unit, Dropped: version < wins.Version}
			}
		}
	}
	return awards, nil
}

func awardRows(sums []Sum, awards map[int64]Row, shelves []stock.Shelf) []Row {
	byAward := groupBy(sums, func(sum Sum) int64 { return sum.Award })
	rows := make([]Row, len(shelves))
	for i, shelf := range shelves {
		rows[i] = byAward[shelf.Award].row(shelf.Award, awards)
		if shelf.Finite() {
			offered := shelf.Gone() + shelf.Left()
			rows[i].Offered, rows[i].Unwon = &offered, new(offered-rows[i].Pending-rows[i].Delivered)
		}
	}
	return rows
}

func dayRows(sums []Sum, awards map[int64]Row, zone *time.Location) []Row {
	type cell struct {
		day   string
		award int64
	}
	rows := []Row{}
	for at, figures := range groupBy(sums, func(sum Sum) cell { return cell{DayOf(sum.At, zone), sum.Award} }) {
		row := figures.row(at.award, awards)
		row.Day = at.day
		rows = append(rows, row)
	}
	slices.SortFunc(rows, func(a, b Row) int { return cmp.Or(cmp.Compare(a.Day, b.Day), cmp.Compare(a.AwardID, b.AwardID)) })
	return rows
}

func totals(sums []Sum, awards map[int64]Row, live *strategy.Plan) []Total {
	byUnit := groupBy(sums, func(sum Sum) string { return awards[sum.Award].Unit })
	maps.DeleteFunc(byUnit, func(_ string, f figures) bool { return f.spent.IsZero() })
	units := slices.AppendSeq(slices.Clone(live.Units), maps.Keys(byUnit))
	slices.Sort(units)
	list := []Total{}
	for _, unit := range slices.Compact(units) {
		total := Total{Unit: unit, Total: byUnit[unit].standing.String(), Owed: byUnit[unit].owed.String()}
		if budget, limited := live.Budgets[unit]; limited {
			total.Budget, total.BudgetUsed = budget.String(), byUnit[unit].spent.String()
		}
		list = append(list, total)
	}
	return list
}

// figures is what some sums come to. A win is pending until a sum says how it ended.
type figures struct {
	pending, delivered, voided, lapsed int64
	spent, standing, owed              decimal.Decimal
}

func (f figures) plus(sum Sum) figures {
	switch sum.State {
	case Won:
		f.pending += sum.Wins
		f.spent, f.standing, f.owed = f.spent.Add(sum.Money), f.standing.Add(sum.Money), f.owed.Add(sum.Money)
		return f
	case delivery.Delivered:
		f.delivered += sum.Wins
	case delivery.Voided:
		f.voided += sum.Wins
	case delivery.Lapsed:
		f.lapsed += sum.Wins
	}
	f.pending, f.owed = f.pending-sum.Wins, f.owed.Sub(sum.Money)
	if sum.State.Returned() {
		f.standing = f.standing.Sub(sum.Money)
	}
	return f
}

func (f figures) row(award int64, awards map[int64]Row) Row {
	row := awards[award]
	row.AwardID, row.Total, row.Owed = award, f.standing.String(), f.owed.String()
	row.Pending, row.Delivered, row.Voided, row.Lapsed = f.pending, f.delivered, f.voided, f.lapsed
	return row
}

func groupBy[Key comparable](sums []Sum, keyOf func(Sum) Key) map[Key]figures {
	groups := map[Key]figures{}
	for _, sum := range sums {
		key := keyOf(sum)
		groups[key] = groups[key].plus(sum)
	}
	return groups
}

package simulation

import (
	"slices"
	"time"

	"gonum.org/v1/gonum/stat"
)

// millionths is an Amount's unit.
const millionths = 1e6

// Forecast is what the runs of a scenario came to.
type Forecast struct {
	StrategyID int64  `json:"strategy_id"`
	Name       string `json:"name"`
	Scenario
	StartsAt  time.Time       `json:"starts_at"`
	EndsAt    time.Time       `json:"ends_at"`
	Made      int64           `json:"draws_made" doc:"In each run."`
	Refused   int64           `json:"draws_refused" doc:"In each run, for limits or because the strategy had ended."`
	Awards    []AwardForecast `json:"awards"`
	NoWin     Spread          `json:"no_win"`
	Paid      Spread          `json:"paid" doc:"The sum of the amounts and costs that name no unit, as are paid_by_run, budget, budget_out and the timeline's paid."`
	PaidByRun []float64       `json:"paid_by_run"`
	Budget    string          `json:"budget,omitempty"`
	BudgetOut *RunOut         `json:"budget_out,omitempty" doc:"When the budget first refused an amount. Absent if it never did."`
	Timeline  []Point         `json:"timeline"`
	Units     []UnitForecast  `json:"units" doc:"Each unit in which some award pays or costs."`
}

// UnitForecast is what the runs paid in one unit, costs included.
type UnitForecast struct {
	Unit      string    `json:"unit" doc:"Empty for the amounts that name none."`
	Paid      Spread    `json:"paid"`
	PaidByRun []float64 `json:"paid_by_run"`
	Budget    string    `json:"budget,omitempty"`
	BudgetOut *RunOut   `json:"budget_out,omitempty" doc:"When the budget first refused a win. Absent if it never did."`
	Timeline  []float64 `json:"timeline" doc:"The mean paid up to each point of the forecast's timeline."`
}

// AwardForecast is what the runs gave of one award.
type AwardForecast struct {
	AwardID int64   `json:"award_id"`
	Title   string  `json:"title"`
	Stock   *int64  `json:"stock" doc:"Null for unlimited."`
	Wins    Spread  `json:"wins"`
	Share   float64 `json:"share" doc:"Of the draws made, from 0 to 1."`
	Paid    Spread  `json:"paid" doc:"Amounts and costs, in the award's unit."`
	Unit    string  `json:"unit,omitempty"`
	SoldOut *RunOut `json:"sold_out,omitempty" doc:"When its last unit went. Absent if it never did."`
}

// Spread is one figure over the runs.
type Spread struct {
	Mean   float64 `json:"mean"`
	StdDev float64 `json:"std_dev"`
	Min    float64 `json:"min"`
	P5     float64 `json:"p5"`
	Median float64 `json:"median"`
	P95    float64 `json:"p95"`
	Max    float64 `json:"max"`
}

// RunOut is when something ran out, over the runs in which it did.
type RunOut struct {
	Runs     int       `json:"runs"`
	Earliest time.Time `json:"earliest"`
	Median   time.Time `json:"median"`
	Latest   time.Time `json:"latest"`
}

// Point is the mean of the runs up to one moment.
type Point struct {
	At   time.Time `json:"at"`
	Wins []float64 `json:"wins" doc:"In the order of awards."`
	Paid float64   `json:"paid"`
}

func (s *simulator) forecast(runs []run) Forecast {
	plan := s.plan
	// Limits and dates do not depend on luck, so every run refuses the same draws.
	f := Forecast{
		StrategyID: plan.Strategy.ID, Name: plan.Strategy.Name, Scenario: s.Scenario,
		StartsAt: s.start.In(plan.Zone), EndsAt: s.start.Add(s.span).In(plan.Zone), Made: s.Draws - runs[0].refused, Refused: runs[0].refused,
		NoWin: spreadOf(each(runs, func(r *run) float64 { return float64(r.noWin) })),
		Units: make([]UnitForecast, len(plan.Units)),
	}
	unitless := s.unitForecast("", make([]unitRun, len(runs)))
	for i, unit := range plan.Units {
		if f.Units[i] = s.unitForecast(unit, each(runs, func(r *run) unitRun { return r.units[i] })); unit == "" {
			unitless = f.Units[i]
		}
	}
	f.Paid, f.PaidByRun, f.Budget, f.BudgetOut = unitless.Paid, unitless.PaidByRun, unitless.Budget, unitless.BudgetOut
	for i, prize := range plan.Prizes {
		award := AwardForecast{
			AwardID: prize.ID, Title: prize.Title, Stock: prize.Stock, Unit: prize.Unit,
			Wins:    spreadOf(each(runs, func(r *run) float64 { return float64(r.prizes[i].wins) })),
			Paid:    spreadOf(each(runs, func(r *run) float64 { return r.prizes[i].paid / millionths })),
			SoldOut: s.runOut(each(runs, func(r *run) time.Time { return r.prizes[i].soldOutAt })),
		}
		award.Share = award.Wins.Mean / float64(max(f.Made, 1))
		f.Awards = append(f.Awards, award)
	}
	for i, wins := range s.winsUpTo {
		f.Timeline = append(f.Timeline, Point{
			At:   f.StartsAt.Add(s.span / points * time.Duration(i+1)).Round(time.Millisecond),
			Wins: each(wins, func(sum *int64) float64 { return float64(*sum) / float64(s.Runs) }),
			Paid: unitless.Timeline[i],
		})
	}
	return f
}

func (s *simulator) unitForecast(unit string, runs []unitRun) UnitForecast {
	paidUpTo := func(point int) []float64 {
		return each(runs, func(r *unitRun) float64 { return r.paidUpTo[point] / millionths })
	}
	f := UnitForecast{Unit: unit, PaidByRun: paidUpTo(points - 1), BudgetOut: s.runOut(each(runs, func(r *unitRun) time.Time { return r.overBudgetAt }))}
	f.Paid = spreadOf(f.PaidByRun)
	if budget, limited := s.plan.Budgets[unit]; limited {
		f.Budget = budget.String()
	}
	for point := range points {
		f.Timeline = append(f.Timeline, stat.Mean(paidUpTo(point), nil))
	}
	return f
}

func each[Item, Figure any](items []Item, figure func(*Item) Figure) []Figure {
	figures := make([]Figure, len(items))
	for i := range items {
		figures[i] = figure(&items[i])
	}
	return figures
}

func spreadOf(figures []float64) Spread {
	sorted := slices.Sorted(slices.Values(figures))
	at := func(share float64) float64 { return stat.Quantile(share, stat.Empirical, sorted, nil) }
	spread := Spread{Mean: stat.Mean(sorted, nil), Min: at(0), P5: at(0.05), Median: at(0.5), P95: at(0.95), Max: at(1)}
	if spread.Min < spread.Max {
		spread.StdDev = stat.StdDev(sorted, nil)
	}
	return spread
}

func (s *simulator) runOut(moments []time.Time) *RunOut {
	if moments = slices.DeleteFunc(moments, time.Time.IsZero); len(moments) == 0 {
		return nil
	}
	slices.SortFunc(moments, time.Time.Compare)
	at := func(i int) time.Time { return moments[i].In(s.plan.Zone) }
	return &RunOut{Runs: len(moments), Earliest: at(0), Median: at((len(moments) - 1) / 2), Latest: at(len(moments) - 1)}
}

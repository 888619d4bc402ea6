package simulation_test

import (
	"context"
	"math"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tombola-engine/tombola/domain/simulation"
	"github.com/tombola-engine/tombola/domain/strategy"
	"github.com/tombola-engine/tombola/domain/strategyfile"
)

func planOf(tb testing.TB, file string) *strategy.Plan {
	tb.Helper()
	plan, err := strategyfile.Read(strings.NewReader(file), 1)
	require.NoError(tb, err)
	return plan
}

func scenario(players, draws int64, days float64, runs int64) simulation.Scenario {
	return simulation.Scenario{Players: players, Draws: draws, Days: days, Runs: runs, Seed: 1, Arrival: simulation.InTurn, PerVisit: 1}
}

func forecast(t *testing.T, file string, s simulation.Scenario) simulation.Forecast {
	t.Helper()
	f, err := simulation.Run(t.Context(), planOf(t, file), s, simulation.Options{Workers: 2})
	require.NoError(t, err)
	return f
}

const campaign = `
starts_at: 2027-02-01
ends_at: 2027-02-11T00:00
awards:
  - {id: 1, title: Cash, chance: 15%, value: "1,3"}
  - {id: 2, title: Mug, chance: 20%, stock: 500}
  - {id: 3, title: Paced, chance: 30%, stock: 10, release: even}`

func TestForecastFollowsOddsStockAndRelease(t *testing.T) {
	const draws, runs = 5000, 30
	f := forecast(t, campaign, scenario(100, draws, 0, runs))
	cash, mug, paced := f.Awards[0], f.Awards[1], f.Awards[2]
	deviation := math.Sqrt(draws * 0.15 * 0.85)
	assert.InDelta(t, 750, cash.Wins.Mean, 5*deviation/math.Sqrt(runs))
	assert.InEpsilon(t, deviation, cash.Wins.StdDev, 0.5)
	assert.InEpsilon(t, 2*cash.Wins.Mean, f.Paid.Mean, 0.02)
	assert.Nil(t, cash.SoldOut)
	assert.Equal(t, simulation.Spread{Mean: 500, Min: 500, P5: 500, Median: 500, P95: 500, Max: 500}, mug.Wins)
	assert.Equal(t, runs, mug.SoldOut.Runs)
	assert.WithinDuration(t, f.StartsAt.AddDate(0, 0, 5), mug.SoldOut.Median, 6*time.Hour)
	assert.WithinRange(t, paced.SoldOut.Earliest, f.StartsAt.AddDate(0, 0, 9), f.StartsAt.AddDate(0, 0, 9).Add(time.Hour))
	assert.InDelta(t, draws, cash.Wins.Mean+510+f.NoWin.Mean, 1e-6)
	assert.InDelta(t, 5, f.Timeline[len(f.Timeline)/2-1].Wins[2], 1e-9)
}

func TestSeedDecidesTheForecastOnAnyNumberOfCores(t *testing.T) {
	s := scenario(50, 5000, 0, 4)
	s.Arrival = simulation.AtRandom
	var played atomic.Int64
	alone, err := simulation.Run(t.Context(), planOf(t, campaign), s, simulation.Options{Played: func(n int64) { played.Add(n) }})
	require.NoError(t, err)
	assert.EqualValues(t, 20000, played.Load())
	assert.Equal(t, alone, forecast(t, campaign, s))
	s.Seed++
	assert.NotEqual(t, alone.PaidByRun, forecast(t, campaign, s).PaidByRun)
}

func TestLimitsDatesAndBudgetHold(t *testing.T) {
	f := forecast(t, `{timezone: Asia/Shanghai, starts_at: 2027-02-01, ends_at: 2027-02-04T00:00, limits: {day: 2}, budget: 100,
awards: [{id: 1, title: Cash, weight: 1, value: "5,5"}]}`, scenario(10, 400, 4, 2))
	assert.EqualValues(t, 10*2*3, f.Made)
	assert.EqualValues(t, 340, f.Refused)
	assert.Equal(t, []float64{100, 100}, f.PaidByRun)
	assert.Equal(t, "2027-02-02T00:00:00+08:00", f.BudgetOut.Median.Format(time.RFC3339))
}

func TestVisitsReachADailyLock(t *testing.T) {
	const file = `{awards: [{id: 1, title: A, weight: 1, tree: t}], trees: [{id: t, root: rule_lock, nodes: [{key: rule_lock, value: "2:day"}]}]}`
	s := scenario(100, 300, 5, 1)
	assert.Zero(t, forecast(t, file, s).Awards[0].Wins.Max)
	s.PerVisit = 3
	assert.InDelta(t, 100, forecast(t, file, s).Awards[0].Wins.Max, 0)
}

func TestRunStopsWhenCancelledAndRefusesBadScenarios(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	_, err := simulation.Run(ctx, planOf(t, campaign), scenario(1, simulation.MaxDraws, 1, 1000), simulation.Options{Played: func(int64) { cancel() }})
	require.ErrorIs(t, err, context.Canceled)
	for field, s := range map[string]simulation.Scenario{
		"players": scenario(0, 1, 1, 1), "draws": scenario(1, -1, 1, 1), "days": scenario(1, 1, math.NaN(), 1), "runs": scenario(1, 1, 1, 1001),
	} {
		_, err := simulation.Run(t.Context(), planOf(t, campaign), s, simulation.Options{})
		assert.ErrorContains(t, err, field+" is ")
	}
}

func TestEachUnitIsForecastApartWithItsCosts(t *testing.T) {
	f := forecast(t, `
budget: {CNY: 100, points: unlimited}
fallback_award: 2
awards:
  - {id: 1, title: Gift, weight: 1, amount: 5, cost: 20, unit: CNY}
  - {id: 2, title: Points, weight: 0, amount: 3, unit: points}`, scenario(10, 60, 1, 2))
	require.Len(t, f.Units, 2)
	cash, points := f.Units[0], f.Units[1]
	assert.Equal(t, []any{"CNY", []float64{100, 100}, "100", 25.0}, []any{cash.Unit, cash.PaidByRun, cash.Budget, cash.Timeline[0]})
	assert.Equal(t, f.StartsAt.Add(4*24*time.Minute), cash.BudgetOut.Median, "the fifth draw")
	assert.Equal(t, []any{"points", 168.0, ""}, []any{points.Unit, points.Paid.Mean, points.Budget})
	assert.Nil(t, points.BudgetOut)
	assert.Equal(t, []any{"CNY", 100.0}, []any{f.Awards[0].Unit, f.Awards[0].Paid.Mean})
	assert.Equal(t, []float64{0, 0}, f.PaidByRun, "nothing is paid without a unit")
	assert.Nil(t, f.BudgetOut)
}

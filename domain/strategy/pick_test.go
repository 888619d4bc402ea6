package strategy_test

import (
	"fmt"
	"math"
	"math/big"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tombola-engine/tombola/domain/strategy"
)

func oddsFile(field string, odds ...string) string {
	file := "awards:\n"
	for i, value := range odds {
		file += fmt.Sprintf("  - {id: %d, title: A, %s: %q}\n", i+1, field, value)
	}
	return file
}

// sharesOfEveryRoll tries each roll once, so the shares are the sampler's own and no estimate.
func sharesOfEveryRoll(pool *strategy.Pool) map[int64]string {
	hits := map[int64]int64{}
	for roll := range pool.Total() {
		if prize := pool.At(roll); prize != nil {
			hits[prize.ID]++
		} else {
			hits[0]++
		}
	}
	shares := map[int64]string{}
	for award, count := range hits {
		shares[award] = big.NewRat(count, int64(pool.Total())).RatString()
	}
	return shares
}

func TestEveryRollAddsUpToTheConfiguredShares(t *testing.T) {
	for _, test := range []struct {
		field  string
		odds   []string
		shares map[int64]string
	}{
		{"weight", []string{"15", "85"}, map[int64]string{1: "3/20", 2: "17/20"}},
		{"weight", []string{"85", "15"}, map[int64]string{1: "17/20", 2: "3/20"}},
		{"weight", []string{"30", "70"}, map[int64]string{1: "3/10", 2: "7/10"}},
		{"weight", []string{"70", "30"}, map[int64]string{1: "7/10", 2: "3/10"}},
		{"weight", []string{"0.0003", "0.9997"}, map[int64]string{1: "3/10000", 2: "9997/10000"}},
		{"weight", []string{"0.9997", "0.0003"}, map[int64]string{1: "9997/10000", 2: "3/10000"}},
		{"weight", []string{"0.000001", "0.999999"}, map[int64]string{1: "1/1000000", 2: "999999/1000000"}},
		{"weight", []string{"0.02", "0.03"}, map[int64]string{1: "2/5", 2: "3/5"}}, // a shortfall of weights is no chance of losing
		{"weight", []string{"0", "1", "1"}, map[int64]string{2: "1/2", 3: "1/2"}},
		{"chance", []string{"33.4%", "33.3%", "33.3%"}, map[int64]string{1: "167/500", 2: "333/1000", 3: "333/1000"}},
		{"chance", []string{"20%", "20%", "20%"}, map[int64]string{1: "1/5", 2: "1/5", 3: "1/5", 0: "2/5"}},
	} {
		assert.Equal(t, test.shares, sharesOfEveryRoll(newRig(t, oddsFile(test.field, test.odds...)).plan.Pools[0]), test.odds)
	}
}

func TestTheLowestAndHighestRollSkipAWeightOfZero(t *testing.T) {
	pool := newRig(t, oddsFile("weight", "0", "1", "1", "0")).plan.Pools[0]
	assert.EqualValues(t, 2, pool.At(0).ID)
	assert.EqualValues(t, 3, pool.At(pool.Total()-1).ID)
}

func TestChancesPastOneHundredAreRefusedWithTheirSum(t *testing.T) {
	_, err := strategy.Compile(strategy.Strategy{ID: 1, Awards: []strategy.Award{{ID: 1, Title: "A", Chance: "60%"}, {ID: 2, Title: "B", Chance: "50%"}}})
	require.ErrorContains(t, err, "110%")
}

func withinFiveSigma(t *testing.T, hits, trials int, chance float64) {
	t.Helper()
	assert.InDelta(t, float64(trials)*chance, hits, 5*math.Sqrt(float64(trials)*chance*(1-chance)))
}

// Taking a 64-bit word modulo two thirds of its range would land in the lower half twice as often.
func TestRollsAreEvenWhereAPlainModuloIsNot(t *testing.T) {
	const sides, trials = math.MaxUint64 / 3 * 2, 20_000
	dice, low := strategy.NewDice([]byte("even")), 0
	for number := range int64(trials) {
		if dice.Roll(strategy.ForPick, number, "ada", sides) < sides/2 {
			low++
		}
	}
	withinFiveSigma(t, low, trials, 0.5)
}

func TestASoldOutShareGoesToTheFallbackAndNoOtherOddsMove(t *testing.T) {
	r := newRig(t, `
fallback_award: 3
awards:
  - {id: 1, title: Gone, weight: 50, stock: 0}
  - {id: 2, title: Other, weight: 15}
  - {id: 3, title: Fallback, weight: 35}`)
	const trials = 30_000
	wins := map[int64]int{}
	for i := range trials {
		wins[r.wonWith(fmt.Sprint(i), "")]++
	}
	withinFiveSigma(t, wins[2], trials, 0.15)
	assert.Equal(t, trials, wins[2]+wins[3])
}

func TestAmountsCoverTheirRangeEvenlyInItsOwnSteps(t *testing.T) {
	r := newRig(t, `awards: [{id: 1, title: Cash, weight: 1, value: "0.01,0.04"}]`)
	const trials = 8000
	paid := map[string]int{}
	for range trials {
		paid[r.outcome("ada", "").Amount.String()]++
	}
	require.Len(t, paid, 4)
	for _, amount := range []string{"0.01", "0.02", "0.03", "0.04"} {
		withinFiveSigma(t, paid[amount], trials, 0.25)
	}
}

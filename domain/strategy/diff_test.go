package strategy_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tombola-engine/tombola/domain/strategy"
	"github.com/tombola-engine/tombola/domain/strategyfile"
)

func TestDiffSeesEveryChangeOfOddsAndNoRescaling(t *testing.T) {
	weighted := func(a, b int) *strategy.Plan {
		file := fmt.Sprintf("awards: [{id: 1, title: A, weight: %d}, {id: 2, title: B, weight: %d}]", a, b)
		plan, err := strategyfile.Read(strings.NewReader(file), 1)
		require.NoError(t, err)
		return plan
	}
	assert.Empty(t, strategy.Diff(weighted(1, 2), weighted(10, 20)))
	assert.Equal(t, "[award 1 odds: 33.3333% -> 25% award 2 odds: 66.6667% -> 75%]", fmt.Sprint(strategy.Diff(weighted(1, 2), weighted(1, 3))))
	assert.Equal(t, "[award 1 odds: 1000001/3000004 -> 1000002/3000005 award 2 odds: 2000003/3000004 -> 2000003/3000005]",
		fmt.Sprint(strategy.Diff(weighted(1000001, 2000003), weighted(1000002, 2000003))))
}

func TestPercentNeverRoundsToImpossibleOrCertain(t *testing.T) {
	for chance, text := range map[float64]string{0: "0%", 1: "100%", 0.2: "20%", 1.0 / 3: "33.3333%", 1e-12: "0.0000000001%", 0.999999999: "99.9999999%"} {
		assert.Equal(t, text, strategy.Percent(chance))
	}
}

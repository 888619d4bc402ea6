package production_test

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tombola-engine/tombola/app/servertest"
	"github.com/tombola-engine/tombola/domain/stock"
)

func TestALookoutPassesOverIdleStrategiesAndMissesNoBusyOne(t *testing.T) {
	t.Parallel()
	const strategies, busy = 130, 120
	site := servertest.NewSite(t)
	proxy := proxyRedis(t, site)
	s := site.Start(servertest.NoWorker)
	for id := range int64(strategies) {
		s.Apply(id+1, "awards: [{id: 1, title: Points, weight: 1}]")
	}
	look := func(lookout *stock.Lookout, wanted int64) (shown []int64) {
		_, err := lookout.Find(t.Context(), func(among []int64) ([]int64, error) {
			shown = append(shown, among...)
			return slices.DeleteFunc(slices.Clone(among), func(id int64) bool { return id != wanted }), nil
		})
		require.NoError(t, err)
		return shown
	}

	s.Draw(busy, "ada") // takes no slot
	var lookout *stock.Lookout
	servertest.Eventually(t, "a first look takes in the busy one and not the rest", func() bool {
		lookout = stock.NewLookout(s.Engine.Stock)
		shown := look(lookout, busy)
		return slices.Contains(shown, busy) && len(shown) < strategies/2
	})

	s.EmptyRedis()
	seen := map[int64]bool{}
	for range 3 {
		shown := look(lookout, busy)
		assert.Contains(t, shown, int64(busy), "it stays in view while it has work")
		for _, id := range shown {
			seen[id] = true
		}
	}
	assert.Len(t, seen, strategies, "each has its turn")

	proxy.Stop()
	assert.Len(t, look(lookout, 0), strategies, "without Redis, any may be busy")
}

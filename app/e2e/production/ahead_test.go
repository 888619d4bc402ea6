package production_test

import (
	"fmt"
	"strconv"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tombola-engine/tombola/app/servertest"
	"github.com/tombola-engine/tombola/trigger/httpapi"
)

const plenty = 1_000_000

func pull(s *servertest.Instance, user string, count int64) {
	s.Draws(1, httpapi.DrawRequest{UserID: user, Count: &count})
}

// heldAhead is how many of the phones are locked in Redis and not won.
func heldAhead(t *testing.T, s *servertest.Instance) int64 {
	left, err := strconv.ParseInt(s.Redis.Get(t.Context(), s.RedisKeys(":left")[0]).Val(), 10, 64)
	require.NoError(t, err)
	return plenty - left - s.Number("SELECT COUNT(*) FROM draw WHERE slot > 0")
}

// rush draws until the instance holds slots that nobody has asked for yet.
func rush(t *testing.T, s *servertest.Instance) {
	servertest.Eventually(t, "slots are taken ahead", func() bool {
		servertest.Together(4, func(i int) { pull(s, fmt.Sprint("rush", i), 25) })
		return heldAhead(t, s) > 0
	})
}

func TestSlotsTakenAheadGoBackWithoutAWorker(t *testing.T) {
	t.Parallel()
	s := sell(t, 0, plenty)
	rush(t, s)
	servertest.Eventually(t, "they are put back", func() bool { return heldAhead(t, s) == 0 })

	leaving := s.Start(servertest.NoWorker)
	rush(t, leaving)
	leaving.Stop()
	assert.Zero(t, heldAhead(t, s))
	s.AuditIsClean()
}

func TestTheLastUnitsAreNeverTakenAhead(t *testing.T) {
	t.Parallel()
	const stock = 12_000
	first := sell(t, 0, stock)
	both := []*servertest.Instance{first, first.Start(servertest.NoWorker)}
	live, err := first.Engine.Live(1)
	require.NoError(t, err)
	var takers [stock + 1]atomic.Int64
	var contended atomic.Int64
	servertest.Together(stock, func(i int) {
		keeper := both[i%2].Engine.Stock
		hold := keeper.NewHold(keeper.Ticket())
		defer hold.Keep()
		slot, err := hold.Take(live.Shelves[phone], 0)
		assert.NoError(t, err)
		if takers[slot].Add(1); hold.Contended(phone, slot) {
			contended.Add(1)
		}
	})
	assert.Zero(t, contended.Load(), "Redis had no slot for some, while an instance held others")
	for slot := 1; slot <= stock; slot++ {
		require.EqualValues(t, 1, takers[slot].Load(), "slot %d", slot)
	}
}

func TestASlotTakenAheadIsNotGivenPastACutInStock(t *testing.T) {
	t.Parallel()
	s := sell(t, 0, plenty)
	rush(t, s)
	shelves, err := s.Engine.Shelves(t.Context(), 1)
	require.NoError(t, err)
	hold := s.Engine.Stock.NewHold(0)
	slot, err := hold.Take(&shelves[0], plenty-1) // all but the first unit are withheld, and that one is won
	require.NoError(t, err)
	assert.Zero(t, slot)
}

func TestARushOutlivesTheLossOfRedis(t *testing.T) {
	t.Parallel()
	first := sell(t, 0, plenty)
	both := []*servertest.Instance{first, first.Start(servertest.NoWorker)}
	rush(t, first)
	before := first.Number("SELECT COUNT(*) FROM draw")
	servertest.Together(200, func(i int) {
		if i%50 == 0 {
			first.EmptyRedis()
		}
		pull(both[i%2], fmt.Sprint("after", i), 10)
	})
	assert.Equal(t, before+2000, first.Number("SELECT COUNT(DISTINCT slot) FROM draw WHERE slot > 0"))
}

func TestARebuildStrandsNoSlotInHand(t *testing.T) {
	t.Parallel()
	s := sell(t, 0, plenty)
	rush(t, s)
	shelves, err := s.Engine.Shelves(t.Context(), 1)
	require.NoError(t, err)
	require.NoError(t, s.Engine.Stock.Rebuild(shelves[0]))
	servertest.Eventually(t, "they are put back", func() bool { return heldAhead(t, s) == 0 })
}

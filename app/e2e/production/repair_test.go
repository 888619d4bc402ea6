package production_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tombola-engine/tombola/app/servertest"
	"github.com/tombola-engine/tombola/domain/stock"
)

const rebuilds = `tombola_repairs_total{kind="rebuilt"}`

func sweep(t *testing.T, sweeper *stock.Sweeper, after time.Duration) {
	t.Helper()
	require.NoError(t, sweeper.Sweep(t.Context(), time.Now().Add(after)))
}

// snapshot gives a function that puts the phones' keys back as they are now.
func snapshot(t *testing.T, s *servertest.Instance) (restore func()) {
	saved := map[string]string{}
	for _, key := range s.RedisKeys(":award:*") {
		saved[key] = s.Redis.Get(t.Context(), key).Val()
	}
	require.Len(t, saved, 3)
	return func() {
		for key, value := range saved {
			require.NoError(t, s.Redis.Set(t.Context(), key, value, 0).Err())
		}
	}
}

func TestDrawsRepairRedisByThemselves(t *testing.T) {
	t.Parallel()
	for _, lost := range []string{"everything", "recent writes", ":left", ":total", ":slots"} {
		for _, marked := range []bool{false, true} {
			t.Run(fmt.Sprint(lost, " marked ", marked), func(t *testing.T) {
				t.Parallel()
				s := sell(t, 20, 100)
				rollBack := snapshot(t, s)
				servertest.Crowd(1, 20, s)
				if marked {
					sweep(t, stock.NewSweeper(s.Engine.Stock), 0)
					require.EqualValues(t, 40, s.Number("SELECT mark FROM award_stock"))
				}
				servertest.Crowd(1, 20, s)
				switch lost {
				case "everything":
					s.EmptyRedis()
				case "recent writes":
					rollBack()
				default:
					require.EqualValues(t, 1, s.Redis.Del(t.Context(), s.RedisKeys(lost)...).Val())
				}
				assert.EqualValues(t, phone, servertest.Won(s.Draw(1, "first")))
				assert.EqualValues(t, 1, metric(s, rebuilds))
				assert.Equal(t, 39, servertest.Crowd(1, 60, s)[phone])
				s.AuditIsClean()
			})
		}
	}
}

func TestOneConflictingRowDoesNotFailItsBatch(t *testing.T) {
	t.Parallel()
	s := sell(t, 10, 1000)
	slots, left := s.RedisKeys(":slots")[0], s.RedisKeys(":left")[0]
	for round := range 4 {
		require.NoError(t, s.Redis.SetBit(t.Context(), slots, 3, 0).Err())
		require.NoError(t, s.Redis.Incr(t.Context(), left).Err())
		servertest.Together(64, func(i int) {
			response := drawOnce(s, fmt.Sprint(round, "-", i), "1")
			assert.Contains(t, string(response.Body), `"award_title":"Phone"`)
		})
	}
	assert.EqualValues(t, 10+4*64, s.Number("SELECT MAX(slot) FROM draw"), "the others kept their slots")
	assert.Greater(t, metric(s, `tombola_batch_size_sum{stage="commit"}`), 10.0+4*64, "some commits lost")
	s.AuditIsClean()
}

func TestStrandedSlotsGoBackOnSale(t *testing.T) {
	t.Parallel()
	s := sell(t, 3, 10)
	sweeper := stock.NewSweeper(s.Engine.Stock)
	s.Strand(1, phone, 2)
	sweep(t, sweeper, 0)
	s.Strand(1, phone, 1)
	sweep(t, sweeper, 3*time.Second)
	left := func() string { return s.Redis.Get(t.Context(), s.RedisKeys(":left")[0]).Val() }
	require.Equal(t, "4", left(), "a slot whose commit may still be on its way stays locked")

	// A slot that was stranded while others were under suspicion does not wait for them.
	for after := 4 * time.Second; after <= 10*time.Second; after += stock.SweepEvery {
		sweep(t, sweeper, after)
	}
	assert.Equal(t, "7", left())
	assert.Equal(t, 7, servertest.Crowd(1, 10, s)[phone])
	assert.EqualValues(t, 3, metric(s, `tombola_repairs_total{kind="freed"}`))
	s.AuditIsClean()
}

func TestSlotsStrandedWithNoTraceAreFoundOnTheRound(t *testing.T) {
	t.Parallel()
	s := sell(t, 0, 2)
	s.Strand(1, phone, 2)
	require.EqualValues(t, 1, s.Redis.Del(t.Context(), s.RedisKeys(":busy")...).Val())
	sweeper := stock.NewSweeper(s.Engine.Stock)
	sweep(t, sweeper, 0)
	sweep(t, sweeper, 15*time.Second)
	assert.Equal(t, 2, servertest.Crowd(1, 5, s)[phone])
}

func TestTheSweepMakesUpForALostTask(t *testing.T) {
	t.Parallel()
	s := sell(t, 4, 10)
	s.EmptyRedis()
	const surplus = "SELECT award_count_surplus FROM strategy_award"
	require.EqualValues(t, 10, s.Number(surplus))
	assert.Positive(t, metric(s, "tombola_flush_lag_seconds"))

	sweep(t, stock.NewSweeper(s.Engine.Stock), 6*time.Second)
	assert.EqualValues(t, 6, s.Number(surplus))
	assert.Equal(t, "6", s.Redis.Get(t.Context(), s.RedisKeys(":left")[0]).Val())
	assert.EqualValues(t, 1, metric(s, `tombola_repairs_total{kind="late_flush"}`))
	assert.Zero(t, metric(s, "tombola_flush_lag_seconds"))
}

func TestARedisAheadOfARestoredDatabaseGivesItsSlotsBack(t *testing.T) {
	t.Parallel()
	s := sell(t, 10, 10)
	s.Exec("DELETE FROM draw WHERE slot > 6")
	sweeper := stock.NewSweeper(s.Engine.Stock)
	sweep(t, sweeper, 0)
	sweep(t, sweeper, 15*time.Second)
	assert.Equal(t, 4, servertest.Crowd(1, 10, s)[phone])
	s.AuditIsClean()
}

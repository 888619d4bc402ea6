package redisstore

import (
	"crypto/rand"
	"crypto/x509"
	"maps"
	"os"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/tombola-engine/tombola/domain/stock"
)

// onEachRedis runs a test on the embedded Redis, and on a real one if there is one.
func onEachRedis(t *testing.T, test func(*testing.T, *Store)) {
	t.Parallel()
	embedded := StartEmbedded()
	t.Cleanup(embedded.Close)
	t.Run("embedded", func(t *testing.T) { test(t, open(t, embedded.NewClient())) })
	if address := os.Getenv("TOMBOLA_TEST_REDIS"); address != "" {
		client, err := NewClient(address, nil)
		require.NoError(t, err)
		t.Run("real", func(t *testing.T) { test(t, open(t, client)) })
	}
}

func open(t *testing.T, client redis.UniversalClient) *Store {
	s := New(client, "test:"+rand.Text(), time.Now, func(string, int) {})
	t.Cleanup(func() {
		s.Close()
		assert.NoError(t, client.Close())
	})
	return s
}

func shelfOf(award, units int64) stock.Shelf {
	return stock.Shelf{Strategy: 1, Award: award, Stock: &units}
}

func takeOne(s *Store, shelf stock.Shelf, limit int64) (int64, error) {
	slots, err := s.Take(shelf, limit, 1)
	return append(slots, 0)[0], err
}

func TestScriptsAgreeWithASetOfLocks(t *testing.T) {
	onEachRedis(t, func(t *testing.T, s *Store) {
		ctx, award := t.Context(), int64(0)
		rapid.Check(t, func(t *rapid.T) {
			award++
			shelf, locked := shelfOf(award, rapid.Int64Range(1, 120).Draw(t, "stock")), map[int64]bool{}
			keys := s.awardKeys(shelf)
			require.NoError(t, s.Restore(ctx, shelf, nil))
			for range 15 {
				switch rapid.IntRange(0, 6).Draw(t, "step") {
				case 0:
					slot := rapid.Int64Range(1, *shelf.Stock).Draw(t, "freed")
					require.NoError(t, s.Free(ctx, shelf, []int64{slot, slot}))
					delete(locked, slot)
				case 1:
					*shelf.Stock += rapid.Int64Range(1, 9).Draw(t, "restocked")
				case 2:
					restored := shelf
					restored.Mark = rapid.Int64Range(0, *shelf.Stock-1).Draw(t, "mark")
					above := rapid.Int64Range(restored.Mark+1, *shelf.Stock).Draw(t, "above")
					require.NoError(t, s.Restore(ctx, restored, []int64{above}))
					for locked[above] = true; restored.Mark > 0; restored.Mark-- {
						locked[restored.Mark] = true
					}
				default:
					count := rapid.IntRange(1, 40).Draw(t, "count")
					slots, err := s.Take(shelf, *shelf.Stock, count)
					require.NoError(t, err)
					require.Len(t, slots, min(count, int(*shelf.Stock)-len(locked)))
					for _, slot := range slots {
						require.True(t, !locked[slot] && slot >= 1 && slot <= *shelf.Stock, "slot %d", slot)
						locked[slot] = true
					}
				}
			}
			shelf.Mark = rapid.Int64Range(0, 40).Draw(t, "inspected from")
			locks, err := s.Inspect(ctx, []stock.Shelf{shelf})
			require.NoError(t, err)
			want := stock.Locks{Total: locks[0].Total, Left: locks[0].Total - int64(len(locked)), Held: int64(len(locked)), FirstFree: 1}
			for _, slot := range slices.Sorted(maps.Keys(locked)) {
				if slot == want.FirstFree {
					want.FirstFree++
				}
				if slot > shelf.Mark {
					want.AboveMark = append(want.AboveMark, slot)
				}
			}
			require.Equal(t, want, locks[0])
			require.Zero(t, s.client.Exists(ctx, keys[3]).Val(), "the scratch key")
		})
	})
}

func TestNoSlotGoesAboveTheCeiling(t *testing.T) {
	onEachRedis(t, func(t *testing.T, s *Store) {
		shelf := shelfOf(1, 40)
		shelf.Strays = 3
		require.NoError(t, s.Restore(t.Context(), shelf, []int64{2, 38, 41, 50}))
		require.NoError(t, s.Free(t.Context(), shelf, []int64{38, 41, 50})) // Redis has lost the strays
		slots, err := s.Take(shelf, 40, 100)
		require.NoError(t, err)
		assert.Len(t, slots, 36)
		assert.EqualValues(t, 37, slices.Max(slots))
	})
}

func TestARaceGivesEachSlotUpToTheLimitOnce(t *testing.T) {
	onEachRedis(t, func(t *testing.T, s *Store) {
		shelf := shelfOf(1, 100)
		require.NoError(t, s.Restore(t.Context(), shelf, nil))
		slots := make([]int64, 300)
		var racing sync.WaitGroup
		for i := range slots {
			racing.Go(func() {
				var err error
				slots[i], err = takeOne(s, shelf, 63)
				assert.NoError(t, err)
			})
		}
		racing.Wait()
		slices.Sort(slots)
		for i, slot := range slots {
			assert.EqualValues(t, max(i-236, 0), slot)
		}
	})
}

func TestACounterSetByHandNeitherSellsTwiceNorSkipsNorSellsOut(t *testing.T) {
	onEachRedis(t, func(t *testing.T, s *Store) {
		for i, value := range []string{"0", "3", "-7", "100", "95", "1000000", "1.5", "9999999999999999"} {
			shelf := shelfOf(int64(i), 100)
			shelf.Mark = 10
			require.NoError(t, s.Restore(t.Context(), shelf, nil))
			left := s.awardKeys(shelf)[0]
			require.NoError(t, s.client.Set(t.Context(), left, value, 0).Err())
			slot, err := takeOne(s, shelf, 100)
			require.NoError(t, err, value)
			assert.EqualValues(t, 11, slot, value)
			assert.Equal(t, "89", s.client.Get(t.Context(), left).Val(), value)
		}
	})
}

func TestAMissingKeyIsNeverSoldOutOrFullStock(t *testing.T) {
	onEachRedis(t, func(t *testing.T, s *Store) {
		shelf := shelfOf(1, 5)
		for _, key := range s.awardKeys(shelf)[:3] {
			require.NoError(t, s.Restore(t.Context(), shelf, []int64{1}))
			require.NoError(t, s.client.Del(t.Context(), key).Err())
			require.NoError(t, s.Free(t.Context(), shelf, []int64{1}))
			_, err := takeOne(s, shelf, 5)
			assert.ErrorIs(t, err, stock.ErrMissing, key)
			locks, err := s.Inspect(t.Context(), []stock.Shelf{shelf})
			require.NoError(t, err)
			assert.True(t, locks[0].Missing, key)
		}
	})
}

func TestLargeStockStaysExactAndOutlivesTheScriptCache(t *testing.T) {
	onEachRedis(t, func(t *testing.T, s *Store) {
		shelf := shelfOf(1, 1_000_000_000)
		shelf.Mark = 1_000_000
		require.NoError(t, s.Restore(t.Context(), shelf, nil))
		require.NoError(t, s.client.ScriptFlush(t.Context()).Err())
		slot, err := takeOne(s, shelf, *shelf.Stock)
		require.NoError(t, err)
		assert.EqualValues(t, 1_000_001, slot)
		assert.Equal(t, "998999999", s.client.Get(t.Context(), s.awardKeys(shelf)[0]).Val())
	})
}

func TestAStrategyIsBusyUntilItRests(t *testing.T) {
	onEachRedis(t, func(t *testing.T, s *Store) {
		_, err := takeOne(s, shelfOf(1, 5), 5)
		require.ErrorIs(t, err, stock.ErrMissing)
		for _, step := range []struct {
			since time.Duration
			busy  int
		}{{-time.Hour, 1}, {time.Hour, 0}} {
			require.NoError(t, s.Rest(t.Context(), 1, time.Now().Add(step.since)))
			busy, err := s.Busy(t.Context())
			require.NoError(t, err)
			assert.Len(t, busy, step.busy)
		}
	})
}

func TestABadURLIsRefusedWithoutItsPassword(t *testing.T) {
	for address, cause := range map[string]string{
		"127.0.0.1:1?password=hunter2":                      "not of the form",
		"redis://:hunter2/x@127.0.0.1:1":                    "percent-encode",
		"redis://:%hunter2@127.0.0.1:1":                     "percent-encode",
		"redis://:hunter2@127.0.0.1:1/x":                    "database number",
		"redis://127.0.0.1:1?hunter2=1":                     "option",
		"redis+ring://:hunter2@127.0.0.1:1":                 "scheme",
		"redis+sentinel://127.0.0.1:1?password=hunter2":     "master_name",
		"redis+cluster://:hunter2@127.0.0.1:1?addr=hunter2": "option",
	} {
		_, err := NewClient(address, nil)
		require.ErrorContains(t, err, cause, address)
		assert.NotContains(t, err.Error(), "hunter2")
	}
	_, err := NewClient("redis://127.0.0.1:1", x509.NewCertPool())
	assert.ErrorContains(t, err, "rediss")
}

package production_test

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tombola-engine/tombola/app/servertest"
)

// gappy has sold the slots 1 to 5 and 26 to 35 of a hundred, and put back those between.
func gappy(t *testing.T) *servertest.Instance {
	t.Parallel()
	s := sell(t, 5, 8)
	s.Apply(1, phones(100))
	s.Strand(1, phone, 20)
	require.Equal(t, 10, servertest.Crowd(1, 10, s)[phone])
	shelves, err := s.Engine.Shelves(t.Context(), 1)
	require.NoError(t, err)
	for slot := int64(6); slot <= 25; slot++ {
		s.Engine.Stock.Return(shelves[0], []int64{slot})
	}
	require.EqualValues(t, 35, s.Number("SELECT MAX(slot) FROM draw"))
	return s
}

func TestARollbackStopsAtWhatWasWonThoughSlotsBelowAreFree(t *testing.T) {
	s := gappy(t)
	s.Admin(http.MethodPost, servertest.Path(1, "/rollback"), map[string]int{"version": 1}).OK()
	assert.EqualValues(t, 15, s.Number("SELECT stock FROM award_stock"))
	assert.Zero(t, servertest.Crowd(1, 10, s)[phone])
	s.AuditIsClean()

	for _, restock := range []struct{ to, more int }{{18, 3}, {30, 12}, {40, 10}} {
		s.Apply(1, phones(restock.to))
		s.EmptyRedis()
		assert.Equal(t, restock.more, servertest.Crowd(1, 20, s)[phone], "up to %d", restock.to)
		s.AuditIsClean()
	}
}

func TestACutHoldsWhenRedisForgetsTheSlotsAboveIt(t *testing.T) {
	s := gappy(t)
	s.Apply(1, phones(17))
	for slot := int64(26); slot <= 35; slot++ {
		require.NoError(t, s.Redis.SetBit(t.Context(), s.RedisKeys(":slots")[0], slot, 0).Err())
	}
	assert.Equal(t, 2, servertest.Crowd(1, 20, s)[phone])
}

func TestTheAuditStillSeesASlotPastTheStockOfItsOwnVersion(t *testing.T) {
	s := gappy(t)
	s.Exec("UPDATE award_stock SET stock = 30")
	assert.Contains(t, string(s.Admin(http.MethodGet, "/v1/audit", nil).OK().Body), "slot 35 is past the stock")
}

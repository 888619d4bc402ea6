package stock

import (
	"context"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// emptyRedis counts how often it is looked at.
type emptyRedis struct {
	Counters
	looks int
}

func (r *emptyRedis) Inspect(context.Context, []Shelf) ([]Locks, error) {
	r.looks++
	return []Locks{{Missing: true}}, nil
}

// oneWin is the records of an award that was won once.
type oneWin struct{ Ledger }

func (oneWin) Shelves(context.Context, int64) ([]Shelf, error) {
	return []Shelf{{Strategy: 1, Award: 1, Stock: new(int64(5)), Won: 1}}, nil
}

func (oneWin) SlotsAboveMark(context.Context, []Shelf) ([][]int64, error) { return [][]int64{{1}}, nil }

func TestTheAuditDoesNotWaitForAnAwardThatRedisLacks(t *testing.T) {
	redis := &emptyRedis{}
	_, stranded, err := NewKeeper(redis, oneWin{}, nil).watch(t.Context(), 1)
	require.NoError(t, err)
	assert.Empty(t, stranded)
	assert.Equal(t, 1, redis.looks)
}

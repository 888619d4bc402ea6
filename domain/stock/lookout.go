package stock

import (
	"context"
	"math"
	"slices"
	"time"
)

const (
	// inTurn is how many strategies a look takes in besides the busy ones.
	inTurn = 50
	// perProbe keeps a list of ids within what a query takes.
	perProbe = 500
	// busyPatience keeps a Redis that hangs from holding up work on SQL.
	busyPatience = 250 * time.Millisecond
)

// Lookout finds the strategies with new draws for a job that runs again and
// again, at a cost that does not grow with the idle ones. It looks at those that
// Redis lists as busy, those that it found last time, and a few more in turn,
// in case Redis forgot. It is for one goroutine.
type Lookout struct {
	keeper  *Keeper
	found   []int64
	visited int64 // how far the turn has come
}

// NewLookout makes a lookout for one job.
func NewLookout(keeper *Keeper) *Lookout { return &Lookout{keeper: keeper} }

// Find gives the strategies that probe picks from the lists that it is shown.
func (l *Lookout) Find(ctx context.Context, probe func(among []int64) ([]int64, error)) ([]int64, error) {
	candidates, err := l.candidates(ctx)
	if err != nil {
		return nil, err
	}
	var found []int64
	for among := range slices.Chunk(candidates, perProbe) {
		some, err := probe(among)
		if err != nil {
			l.found = candidates // they may be at rest by the time that SQL is back
			return nil, err
		}
		found = append(found, some...)
	}
	l.found = found
	return slices.Clone(found), nil
}

func (l *Lookout) candidates(ctx context.Context) ([]int64, error) {
	hurried, cancel := context.WithTimeout(ctx, busyPatience)
	defer cancel()
	busy, err := l.keeper.counters.Busy(hurried)
	if err != nil {
		return l.keeper.ledger.StrategiesAfter(ctx, 0, math.MaxInt32)
	}
	next, err := l.keeper.ledger.StrategiesAfter(ctx, l.visited, inTurn+1)
	if l.visited = 0; len(next) > inTurn {
		l.visited = next[inTurn-1]
	}
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(busy, l.found, next)))), err
}

// Package stock hands out the units of finite awards. A unit is a slot: its
// ordinal, from 1. SQL records who won each slot; Redis only settles who may try,
// and whatever it holds can be worked out again from the records.
package stock

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"golang.org/x/sync/singleflight"
)

// Locks is what Redis holds for one award.
type Locks struct {
	Missing     bool
	Total, Left int64
	Held        int64   // slots locked
	FirstFree   int64   // the lowest slot that is not
	AboveMark   []int64 // the locked slots above the shelf's mark, ascending
}

// ErrMissing means that Redis lacks a key of the award. It never means sold out.
var ErrMissing = errors.New("the award's stock is not in Redis")

// Counters is the fast, forgetful side of stock.
type Counters interface {
	// Take locks as many as count free slots, none higher than limit or the
	// ceiling, while fewer than limit are locked.
	Take(shelf Shelf, limit int64, count int) ([]int64, error)
	Free(ctx context.Context, shelf Shelf, slots []int64) error
	// Restore locks every slot up to the mark and the given ones above it. It
	// keeps the locks that are there and recounts what is left.
	Restore(ctx context.Context, shelf Shelf, aboveMark []int64) error
	Inspect(ctx context.Context, shelves []Shelf) ([]Locks, error)
	// Remove deletes all that it holds for some awards.
	Remove(ctx context.Context, shelves []Shelf) error
	// Busy lists the strategies that had draws since they were last set at rest.
	Busy(ctx context.Context) ([]int64, error)
	// Rest takes a strategy off that list, unless it had a draw after since.
	Rest(ctx context.Context, strategy int64, since time.Time) error
}

// Ledger is the durable side.
type Ledger interface {
	Shelves(ctx context.Context, strategy int64) ([]Shelf, error)
	// SlotsAboveMark gives each shelf's recorded slots above its mark, ascending.
	SlotsAboveMark(ctx context.Context, shelves []Shelf) ([][]int64, error)
	// Prove counts a shelf's recorded slots, and stores the count for commits to check.
	Prove(ctx context.Context, shelf Shelf) (Records, error)
	// SaveMarks raises each mark that the records bear out.
	SaveMarks(ctx context.Context, shelves []Shelf) error
	// Flush counts the new draws into the shelves and award_count_surplus.
	Flush(ctx context.Context, strategy int64) error
	// Unflushed gives, for those of some strategies that have new draws, when the oldest was made.
	Unflushed(ctx context.Context, among []int64) (map[int64]time.Time, error)
	// StrategiesAfter gives the next assembled strategies by id.
	StrategiesAfter(ctx context.Context, strategy int64, limit int) ([]int64, error)
	// RetiredAfter gives the next retired shelves, by strategy and award.
	RetiredAfter(ctx context.Context, after Shelf, limit int) ([]Shelf, error)
	Recount(ctx context.Context, strategy int64) ([]Recount, error)
}

// Repair is a kind of fault that the keeper mends by itself.
type Repair string

// The repairs, as metrics and logs name them.
const (
	Rebuilt   Repair = "rebuilt"    // Redis was empty, behind or miscounted
	Freed     Repair = "freed"      // a slot was taken and never recorded
	LateFlush Repair = "late_flush" // a task was lost
)

// Keeper gives out slots and keeps Redis in step with the records.
type Keeper struct {
	counters Counters
	ledger   Ledger
	repaired func(kind Repair, strategy int64, count int)
	rebuilds singleflight.Group
	ahead    ahead
	tickets  atomic.Int64
	holders  holders
	proofs   proofs
	lookUps  singleflight.Group
}

// NewKeeper makes a keeper that reports each repair.
func NewKeeper(counters Counters, ledger Ledger, repaired func(kind Repair, strategy int64, count int)) *Keeper {
	k := &Keeper{counters: counters, ledger: ledger, repaired: repaired, holders: holders{bySlot: map[slotID]*Hold{}}}
	k.ahead = ahead{counters: counters, putBack: k.Return, trays: map[shelfID]*tray{}}
	return k
}

// Close puts back the slots that were taken ahead of their draws.
func (k *Keeper) Close() { k.ahead.close() }

// patience bounds the store calls that a draw makes outside a batch.
const patience = 3 * time.Second

// lock locks one slot in Redis and gives it, or 0 when Redis has none up to a limit.
func (k *Keeper) lock(shelf Shelf, limit int64) (slot int64, prefetched bool, err error) {
	if slot := k.ahead.take(shelf, min(limit, shelf.Ceiling())); slot != 0 {
		return slot, true, nil
	}
	for rebuilds := 0; ; rebuilds++ {
		slots, err := k.counters.Take(shelf, limit, 1)
		if len(slots) > 0 {
			return slots[0], false, nil
		}
		if !errors.Is(err, ErrMissing) || rebuilds == 3 {
			return 0, false, err
		}
		if err := k.Rebuild(shelf); err != nil {
			return 0, false, err
		}
	}
}

// Return puts slots that were taken and will not be recorded back on sale. If
// it fails, the sweep frees them.
func (k *Keeper) Return(shelf Shelf, slots []int64) {
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	_ = k.counters.Free(ctx, shelf, slots)
}

// Rebuild locks in Redis every slot that the records hold. Its cost follows the
// slots above the mark, not the units sold. Callers that meet the same fault
// share one rebuild.
func (k *Keeper) Rebuild(shelf Shelf) error {
	_, err, _ := k.rebuilds.Do(fmt.Sprint(shelf.Strategy, "/", shelf.Award), func() (any, error) {
		ctx, cancel := context.WithTimeout(context.Background(), 10*patience)
		defer cancel()
		dropped := k.ahead.drop(shelf) // a Redis that lost their locks may have given them to others too
		views, err := k.look(ctx, shelf.Strategy, func(s Shelf) bool { return s.Award == shelf.Award })
		if err != nil {
			return nil, err
		}
		restored, err := k.mend(ctx, views)
		k.report(Rebuilt, shelf.Strategy, restored)
		for _, v := range views {
			k.Return(shelf, both(dropped, v.unrecorded()))
		}
		return nil, err
	})
	return err
}

// Warm readies a strategy's stock in Redis, and removes its retired awards from
// there. Slots that are locked stay locked.
func (k *Keeper) Warm(ctx context.Context, strategy int64) error {
	views, err := k.lookAtLive(ctx, strategy)
	if err == nil {
		_, err = k.mend(ctx, views)
	}
	return err
}

func (k *Keeper) report(kind Repair, strategy int64, count int) {
	if count > 0 {
		k.repaired(kind, strategy, count)
	}
}

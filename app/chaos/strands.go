package main

import (
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/tombola-engine/tombola/infrastructure/throwaway"
)

// strandWatch times the slots of the plentiful award that are locked in Redis
// and have no record, by reading both stores itself.
type strandWatch struct {
	mu       sync.Mutex
	latest   *strike
	forgotAt time.Time // when the last fault began that may have cost Redis its locks
	lookedAt time.Time
	recorded int64 // every slot up to this one has a record
	rewound  bool  // the database has lost records since
	locked   map[int64]strand
}

type strand struct {
	seen  time.Time
	cause *strike
}

func (w *strandWatch) blame(s *strike) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.latest = s; s.forgets {
		w.forgotAt = s.at
	}
}

func (w *strandWatch) rewind() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.rewound = true
}

// look does nothing while a store is down.
func (w *strandWatch) look(ctx context.Context, t *trial) {
	started := time.Now()
	bitmap, err := t.redis.Get(ctx, t.awardKey(plentiful, "slots")).Bytes()
	now := time.Now()
	var slot, at int64
	won := map[int64]time.Time{}
	if err != nil || t.each(ctx, "SELECT slot, created_at FROM draw WHERE strategy_id = ? AND award_id = ? AND slot > ?",
		[]any{&slot, &at}, func() { won[slot] = time.UnixMilli(at) }, crowdID, plentiful, w.recorded) != nil {
		return
	}

	w.mu.Lock()
	defer w.mu.Unlock()
	if w.rewound {
		w.rewound, w.recorded = false, 0
		return
	}
	locked := map[int64]strand{}
	for slot := w.recorded + 1; slot < int64(len(bitmap))*8 && w.latest != nil; slot++ {
		if bitmap[slot/8]&(0x80>>(slot%8)) != 0 && won[slot].IsZero() {
			if locked[slot] = w.locked[slot]; locked[slot].cause == nil {
				locked[slot] = strand{now, w.latest}
			}
		}
	}
	for slot, s := range w.locked {
		// Left out: a slot that its first holder recorded or put back, and one that Redis forgot.
		wasInFlight := !won[slot].IsZero() && won[slot].Before(s.seen) || w.lookedAt.Sub(s.seen) < time.Second
		if locked[slot].cause == nil && !wasInFlight && w.forgotAt.Before(s.seen) {
			t.results.freed(s.cause, now.Sub(s.cause.at))
		}
	}
	for !won[w.recorded+1].IsZero() {
		w.recorded++
	}
	w.locked, w.lookedAt = locked, started
}

// await returns once no slot that one fault, or with nil any, has stranded is still locked.
func (w *strandWatch) await(ctx context.Context, cause *strike) error {
	var from time.Time
	asked := time.Now()
	return throwaway.Await(ctx, func(context.Context) error {
		w.mu.Lock()
		defer w.mu.Unlock()
		if w.lookedAt.Before(asked) {
			return fmt.Errorf("the stores were last read at %s", w.lookedAt)
		}
		if from.IsZero() {
			from = time.Now()
		}
		for slot, s := range w.locked {
			if s.seen.Before(from) && (cause == nil || s.cause == cause) {
				return fmt.Errorf("slot %d, stranded by %s, never went back on sale", slot, s.cause.name)
			}
		}
		return nil
	})
}

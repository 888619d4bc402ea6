package stock

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"time"
)

const (
	// SweepEvery is how often a worker should sweep.
	SweepEvery = 2 * time.Second
	// overdue is the age at which a draw's flush task counts as lost.
	overdue = 5 * time.Second
	// grace is how long a slot may be locked without a record. Freeing one too
	// soon is harmless: if its holder commits after all, the unique key decides.
	grace = 6 * time.Second
	// roundEvery is the least time between two visits to an idle strategy.
	roundEvery = time.Minute
)

// Sweeper makes up for lost tasks, frees stranded slots and mends Redis. Its
// work follows the busy strategies. Any number may run at once, each in one
// goroutine.
type Sweeper struct {
	keeper    *Keeper
	lookout   *Lookout
	suspects  map[int64]suspicions // by strategy
	visited   int64                // how far the round of idle strategies has come
	nextRound time.Time
	cleared   bool // of the retired awards that were in Redis at the start
}

// suspicions is when each slot was first seen locked without a record.
type suspicions map[unit]time.Time

type unit struct{ award, slot int64 }

// NewSweeper makes a sweeper with nothing under suspicion.
func NewSweeper(keeper *Keeper) *Sweeper {
	return &Sweeper{keeper: keeper, lookout: NewLookout(keeper), suspects: map[int64]suspicions{}}
}

// Sweep does one pass. A store that is down does not hold up work on the other.
func (s *Sweeper) Sweep(ctx context.Context, now time.Time) error {
	ledger := s.keeper.ledger
	unflushed := map[int64]time.Time{}
	_, err := s.lookout.Find(ctx, func(among []int64) ([]int64, error) {
		some, err := ledger.Unflushed(ctx, among)
		maps.Copy(unflushed, some)
		return slices.Collect(maps.Keys(some)), err
	})
	if err != nil {
		return err
	}
	var failures []error
	due := map[int64]bool{}
	for strategy, oldest := range unflushed {
		due[strategy] = true
		if now.Sub(oldest).Abs() > overdue {
			failures = append(failures, ledger.Flush(ctx, strategy))
			s.keeper.report(LateFlush, strategy, 1)
		}
	}
	// One idle strategy a pass catches what left no trace, such as an edit by hand.
	if now.After(s.nextRound) {
		next, err := ledger.StrategiesAfter(ctx, s.visited, 1)
		if len(next) == 0 {
			s.visited, s.nextRound = 0, now.Add(roundEvery)
		} else if s.visited = next[0]; !due[s.visited] {
			due[s.visited] = true
			err = ledger.Flush(ctx, s.visited)
		}
		failures = append(failures, err)
	}

	busy, err := s.keeper.counters.Busy(ctx)
	if err != nil {
		return errors.Join(append(failures, err)...)
	}
	if !s.cleared {
		err := s.keeper.RemoveRetired(ctx)
		s.cleared, failures = err == nil, append(failures, err)
	}
	for _, strategy := range busy {
		due[strategy] = true
	}
	for strategy := range s.suspects {
		due[strategy] = true
	}
	for strategy := range due {
		failures = append(failures, s.reconcile(ctx, strategy, now))
	}
	return errors.Join(failures...)
}

func (s *Sweeper) reconcile(ctx context.Context, strategy int64, now time.Time) error {
	k := s.keeper
	views, err := k.lookAtLive(ctx, strategy)
	if err != nil {
		return err
	}
	faults, err := k.mend(ctx, views)
	if k.report(Rebuilt, strategy, faults); err != nil {
		return err
	}

	suspects := suspicions{}
	var advanced []Shelf
	for _, v := range views {
		var stranded []int64
		for _, slot := range v.unrecorded() {
			suspect := unit{v.Award, slot}
			if since := cmp.Or(s.suspects[strategy][suspect], now); now.Sub(since) < grace {
				suspects[suspect] = since
			} else {
				stranded = append(stranded, slot)
			}
		}
		if err := k.counters.Free(ctx, v.Shelf, stranded); err != nil {
			return err
		}
		k.report(Freed, strategy, len(stranded))

		shelf := v.Shelf
		for _, slot := range v.recorded {
			if slot == shelf.Mark+1 {
				shelf.Mark = slot
			}
		}
		if shelf.Mark > v.Mark {
			advanced = append(advanced, shelf)
		}
	}
	if err := k.ledger.SaveMarks(ctx, advanced); err != nil {
		return err
	}
	if len(suspects) > 0 {
		s.suspects[strategy] = suspects
		return nil
	}
	delete(s.suspects, strategy)
	return k.counters.Rest(ctx, strategy, now.Add(-overdue))
}

package stock

import (
	"slices"
	"sync"
	"time"
)

const (
	// refillEvery is how often a tray is fitted to the demand since the last time.
	refillEvery = 40 * time.Millisecond
	// brisk is the least such demand that is worth taking ahead for.
	brisk = 8
	// lastUnits are never taken ahead. They go one draw at a time, so that no
	// instance is told that an award is sold out while another holds some of it.
	lastUnits = 10_000
)

// reserve locks slots of plentiful awards a moment before they are won, which
// spares a rush its round trips to Redis. To everybody else such a slot is a
// draw in flight: if this process dies, the sweep frees it.
type reserve struct {
	counters Counters
	putBack  func(Shelf, []int64)
	mu       sync.Mutex
	trays    map[shelfID]*tray
	closed   bool
	tending  sync.WaitGroup
}

type shelfID struct{ strategy, award int64 }

// tray is the reserve of one award.
type tray struct {
	slots []int64 // ascending
	asked int     // since the last refill
	shelf Shelf   // as of the last draw
	limit int64   // likewise
}

// take gives a slot no higher than limit, or 0 if none is in reserve.
func (r *reserve) take(shelf Shelf, limit int64) (slot int64) {
	r.mu.Lock()
	defer r.mu.Unlock()
	id := shelfID{shelf.Strategy, shelf.Award}
	t := r.trays[id]
	if t == nil {
		if limit <= lastUnits || r.closed {
			return 0
		}
		t = &tray{}
		r.trays[id] = t
		r.tending.Go(func() { r.tend(id, t) })
	}
	t.asked, t.shelf, t.limit = t.asked+1, shelf, limit
	if len(t.slots) > 0 && t.slots[0] <= limit {
		slot, t.slots = t.slots[0], t.slots[1:]
	}
	return slot
}

// tend keeps twice the recent demand in a tray, for as long as that is brisk.
func (r *reserve) tend(id shelfID, t *tray) {
	for busy := true; busy; {
		time.Sleep(refillEvery)
		r.mu.Lock()
		shelf, limit, wanted := t.shelf, t.limit-lastUnits, 2*t.asked
		if busy = t.asked >= brisk && !r.closed; !busy {
			wanted = 0
			delete(r.trays, id)
		}
		allowed, _ := slices.BinarySearch(t.slots, limit+1) // fewer than all, if the stock was cut
		keep := min(wanted, allowed)
		surplus := t.slots[keep:]
		t.slots, t.asked = t.slots[:keep:keep], 0
		r.mu.Unlock()

		if len(surplus) > 0 {
			r.putBack(shelf, surplus)
		} else if wanted > keep && limit > 0 {
			fresh, _ := r.counters.Take(shelf, limit, wanted-keep) // a draw will meet the same fault, and mend or report it
			r.mu.Lock()
			t.slots = append(t.slots, fresh...)
			slices.Sort(t.slots)
			r.mu.Unlock()
		}
	}
}

// forget drops an award's reserve, which a Redis that lost its locks will give
// to others too. Those of the slots that are still locked are left to the sweep.
func (r *reserve) forget(shelf Shelf) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if t := r.trays[shelfID{shelf.Strategy, shelf.Award}]; t != nil {
		t.slots = nil
	}
}

// close puts everything back.
func (r *reserve) close() {
	r.mu.Lock()
	r.closed = true
	r.mu.Unlock()
	r.tending.Wait()
}

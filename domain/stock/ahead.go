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
	// lastUnits are never taken ahead. They go one draw at a time, so that the
	// trays are empty long before an award sells out.
	lastUnits = 10_000
)

// ahead locks slots of plentiful awards a moment before they are won, which
// spares a rush its round trips to Redis. To everybody else such a slot is a
// draw in flight: if this process dies, the sweep frees it.
type ahead struct {
	counters Counters
	putBack  func(Shelf, []int64)
	mu       sync.Mutex
	trays    map[shelfID]*tray
	closed   bool
	tending  sync.WaitGroup
}

type shelfID struct{ strategy, award int64 }

// tray is the slots in hand of one award.
type tray struct {
	slots []int64 // ascending
	asked int     // since the last refill
	shelf Shelf   // as of the last draw
	limit int64   // likewise
}

// take gives a slot no higher than limit, or 0 if none is in hand.
func (a *ahead) take(shelf Shelf, limit int64) (slot int64) {
	a.mu.Lock()
	defer a.mu.Unlock()
	id := shelfID{shelf.Strategy, shelf.Award}
	t := a.trays[id]
	if t == nil {
		if limit <= lastUnits || a.closed {
			return 0
		}
		t = &tray{}
		a.trays[id] = t
		a.tending.Go(func() { a.tend(id, t) })
	}
	t.asked, t.shelf, t.limit = t.asked+1, shelf, limit
	if len(t.slots) > 0 && t.slots[0] <= limit {
		slot, t.slots = t.slots[0], t.slots[1:]
	}
	return slot
}

// tend keeps twice the recent pace in a tray, for as long as that is brisk.
func (a *ahead) tend(id shelfID, t *tray) {
	for pace, busy := 0, true; busy; {
		time.Sleep(refillEvery)
		a.mu.Lock()
		pace = max(t.asked, pace*2/3) // draws come in waves, as their commits end
		shelf, limit, wanted := t.shelf, t.limit-lastUnits, 2*pace
		if busy = pace >= brisk && !a.closed; !busy {
			wanted = 0
			delete(a.trays, id)
		}
		allowed, _ := slices.BinarySearch(t.slots, limit+1) // fewer than all, if the stock was cut
		keep := min(wanted, allowed)
		surplus := t.slots[keep:]
		t.slots, t.asked = t.slots[:keep:keep], 0
		a.mu.Unlock()

		if len(surplus) > 0 {
			a.putBack(shelf, surplus)
		} else if wanted > keep && limit > 0 {
			fresh, _ := a.counters.Take(shelf, limit, wanted-keep) // a draw will meet the same fault, and mend or report it
			a.mu.Lock()
			t.slots = append(t.slots, fresh...)
			slices.Sort(t.slots)
			a.mu.Unlock()
		}
	}
}

// drop empties an award's tray, and gives what was in it.
func (a *ahead) drop(shelf Shelf) (slots []int64) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if t := a.trays[shelfID{shelf.Strategy, shelf.Award}]; t != nil {
		slots, t.slots = t.slots, nil
	}
	return slots
}

// close puts everything back.
func (a *ahead) close() {
	a.mu.Lock()
	a.closed = true
	a.mu.Unlock()
	a.tending.Wait()
}

package stock

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/tombola-engine/tombola/domain"
)

// ErrRetry means that a Hold has put its slots back, and that the request must be decided again.
var ErrRetry = errors.New("the request gave way to an older one")

// ErrOutdated means that a shelf does not fit the records, and must be read again.
var ErrOutdated = errors.New("the award's stock has changed")

// Hold is the slots that one attempt at a request has taken, and what its
// sell-outs take for granted. It ends with Keep or PutBack.
type Hold struct {
	Premises
	keeper *Keeper
	ticket int64
	taken  []takenSlot
	seen   map[int64]Records // by award; the last look at each

	// Under the lock of keeper.holders.
	listed []slotID
	ended  chan struct{} // made once somebody waits
}

type takenSlot struct {
	shelf     *Shelf
	slot      int64
	contended bool // Redis did not give it, so its lock there is somebody else's
}

// Premises is what the commit of some draws must find stored.
type Premises struct {
	// Won is, for each award that was sold out, how many of its slots must be recorded.
	Won map[int64]int64
	// UpTo is an id that none of those wins is above.
	UpTo int64
	// Returns has an entry for each award that was sold out or gave a unit that had come back.
	Returns []Returns
}

// Returns is how many of an award's units had come back when its shelf was read.
type Returns struct {
	Award, Count int64
	SoldOut      bool
}

// Holds reports whether the draws stand on the stored count. A return that was
// lost voids them all, and a new one only those that found the award sold out.
func (r Returns) Holds(stored int64) bool { return stored == r.Count || stored > r.Count && !r.SoldOut }

func (p *Premises) restOnReturns(shelf *Shelf, soldOut bool) {
	if seen := (Returns{shelf.Award, shelf.Returned, soldOut}); !slices.Contains(p.Returns, seen) {
		p.Returns = append(p.Returns, seen)
	}
}

// Ticket gives a request its place in line. It keeps it over all of its attempts.
func (k *Keeper) Ticket() int64 { return k.tickets.Add(1) }

// NewHold starts an attempt.
func (k *Keeper) NewHold(ticket int64) Hold { return Hold{keeper: k, ticket: ticket} }

// Take gives a slot, or 0 if the records show every unit on offer as won.
//
// Redis having none proves nothing: a resent script, a dead instance or a
// restored database leaves slots that are locked and not won. So the request then
// contends for such a slot, and the unique key picks one winner.
func (h *Hold) Take(shelf *Shelf, withheld int64) (int64, error) {
	k, limit := h.keeper, shelf.Slots(withheld)
	needed := limit - h.count(shelf) // a request's own slots count as won
	var timeout <-chan time.Time
	for {
		if h.soldOut(shelf, needed, k.proofs.of(shelf)) {
			return 0, nil
		}
		if _, emptyInRedis := h.seen[shelf.Award]; !emptyInRedis {
			if slot, prefetched, err := k.lock(*shelf, limit); slot != 0 || err != nil {
				if slot != 0 && !prefetched {
					k.holders.add(h, slotID{shelf.id(), slot})
				}
				return h.add(shelf, slot, limit, false), err
			}
		}
		// While the last unit is on its way from here, the records could only say to wait for it.
		holder := k.holders.of(slotID{shelf.id(), min(limit, shelf.Ceiling())}, h)
		if holder.ended == nil {
			records, err := h.records(shelf, limit)
			if err != nil || h.soldOut(shelf, needed, records.Proof) {
				return 0, err
			}
			if len(records.Free) == 0 {
				return 0, ErrOutdated
			}
			var slot int64
			if slot, holder = k.holders.addFirstFree(h, shelf.id(), records); slot != 0 {
				return h.add(shelf, slot, limit, true), nil
			}
		}
		if timeout == nil {
			timeout = time.After(patience)
		}
		delete(h.seen, shelf.Award)
		if err := h.await(holder, timeout); err != nil {
			return 0, err
		}
	}
}

func (h *Hold) count(shelf *Shelf) (own int64) {
	for _, t := range h.taken {
		if t.shelf.Award == shelf.Award {
			own++
		}
	}
	return own
}

// soldOut reports whether a proof covers the wins that are needed, and if so makes it a premise.
func (h *Hold) soldOut(shelf *Shelf, needed int64, proof Proof) bool {
	if proof.Won < needed {
		return false
	}
	h.restOnReturns(shelf, true)
	if needed > 0 {
		if h.Won == nil {
			h.Won = map[int64]int64{}
		}
		h.Won[shelf.Award], h.UpTo = max(h.Won[shelf.Award], needed), max(h.UpTo, proof.UpTo)
	}
	return true
}

func (h *Hold) add(shelf *Shelf, slot, limit int64, contended bool) int64 {
	if slot != 0 {
		h.taken = append(h.taken, takenSlot{shelf, slot, contended})
		if slot > min(limit, shelf.Ceiling())-shelf.Returned {
			h.restOnReturns(shelf, false)
		}
	}
	return slot
}

// records looks at an award once for all the draws of a request, and leaves out the request's own slots.
func (h *Hold) records(shelf *Shelf, limit int64) (records Records, err error) {
	records, known := h.seen[shelf.Award]
	if !known {
		if records, err = h.keeper.lookUp(shelf); err != nil {
			return records, err
		}
		if h.seen == nil {
			h.seen = map[int64]Records{}
		}
		h.seen[shelf.Award] = records
	}
	// After a cut or a new pace some wins lie above the limit, and each takes the place of a slot below it.
	below, _ := slices.BinarySearch(records.Free, min(limit, shelf.Ceiling())+1)
	records.Free = slices.DeleteFunc(slices.Clone(records.Free[:max(min(int64(below), limit-records.Won), 0)]), func(slot int64) bool {
		return slices.ContainsFunc(h.taken, func(t takenSlot) bool { return t.slot == slot && t.shelf.Award == shelf.Award })
	})
	return records, nil
}

// await waits until another request of this instance has won its slot or let it go.
// One that holds slots waits only for a younger one, so no two wait for each other.
func (h *Hold) await(other holder, timeout <-chan time.Time) (err error) {
	if other.ended == nil { // it has already
		select {
		case <-timeout:
			return domain.ErrOverloaded
		default:
			return nil
		}
	}
	if len(h.taken) > 0 && other.ticket < h.ticket {
		h.PutBack(nil)
		err = ErrRetry
	}
	select {
	case <-other.ended:
		return err
	case <-timeout:
		return domain.ErrOverloaded
	}
}

// LockContended follows the commit. A slot that was contended for may have been put
// back in Redis meanwhile, where it must not stay on offer. If this fails, the sweep locks it.
func (h *Hold) LockContended() {
	first := slices.IndexFunc(h.taken, func(t takenSlot) bool { return t.contended })
	if first < 0 {
		return
	}
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	views, err := h.keeper.look(ctx, h.taken[first].shelf.Strategy, func(s Shelf) bool {
		return slices.ContainsFunc(h.taken, func(t takenSlot) bool { return t.contended && t.shelf.Award == s.Award })
	})
	if err == nil {
		_, _ = h.keeper.mend(ctx, views)
	}
}

// Keep ends a hold whose draws are committed.
func (h *Hold) Keep() {
	h.taken = nil
	h.keeper.holders.remove(h)
}

// PutBack ends a hold whose draws are not committed, or may not be. Its slots go
// back on sale, but for those that somebody else turned out to have won.
func (h *Hold) PutBack(lost func(award, slot int64) bool) {
	slots := map[*Shelf][]int64{}
	for _, t := range h.taken {
		if !t.contended && (lost == nil || !lost(t.shelf.Award, t.slot)) {
			slots[t.shelf] = append(slots[t.shelf], t.slot)
		}
	}
	for shelf, taken := range slots {
		h.keeper.Return(*shelf, taken)
	}
	h.Keep()
}

// Contended reports whether a slot came from the records and not from Redis.
func (h *Hold) Contended(award, slot int64) bool {
	return slices.ContainsFunc(h.taken, func(t takenSlot) bool { return t.contended && t.shelf.Award == award && t.slot == slot })
}

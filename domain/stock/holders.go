package stock

import (
	"cmp"
	"sync"
)

type slotID struct {
	shelfID
	slot int64
}

// holders knows which request of this instance is on its way to commit each
// slot, so that the instance sends one contender for a slot and the rest wait.
type holders struct {
	mu     sync.Mutex
	bySlot map[slotID]*Hold
	// endedAt only spares a contest for a slot that has just been won, so it may forget.
	endedAt map[slotID]int64
	ends    int64
}

// holder is what a request needs to know of another that it waits for.
type holder struct {
	ticket int64
	ended  <-chan struct{}
}

func (l *holders) add(h *Hold, id slotID) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.addIfFree(h, id)
}

func (l *holders) addIfFree(h *Hold, id slotID) bool {
	if l.bySlot[id] != nil {
		return false
	}
	l.bySlot[id], h.listed = h, append(h.listed, id)
	return true
}

// of names the holder of a slot, unless that is nobody or h.
func (l *holders) of(id slotID, h *Hold) holder {
	l.mu.Lock()
	defer l.mu.Unlock()
	if other := l.bySlot[id]; other != nil && other != h {
		return other.asHolder()
	}
	return holder{}
}

func (h *Hold) asHolder() holder {
	if h.ended == nil {
		h.ended = make(chan struct{})
	}
	return holder{h.ticket, h.ended}
}

// now is how many holds have ended, for a look at the records to note as it begins.
func (l *holders) now() int64 {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.ends
}

// addFirstFree gives h the first free slot that no request here holds, or has held since
// the records were read. Failing that, it names the holder of the last, if any is held.
func (l *holders) addFirstFree(h *Hold, shelf shelfID, records Records) (int64, holder) {
	l.mu.Lock()
	defer l.mu.Unlock()
	var last *Hold
	for _, slot := range records.Free {
		id := slotID{shelf, slot}
		if l.endedAt[id] <= records.readAt && l.addIfFree(h, id) {
			return slot, holder{}
		}
		last = cmp.Or(l.bySlot[id], last)
	}
	if last == nil {
		return 0, holder{}
	}
	return 0, last.asHolder()
}

func (l *holders) remove(h *Hold) {
	if h.listed == nil { // only its own request writes it
		return
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.ends++; l.endedAt == nil || len(l.endedAt) > MaxFree {
		l.endedAt = map[slotID]int64{}
	}
	for _, id := range h.listed {
		delete(l.bySlot, id)
		l.endedAt[id] = l.ends
	}
	if h.ended != nil {
		close(h.ended)
	}
	h.listed, h.ended = nil, nil
}

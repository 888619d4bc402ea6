package stock

import "sync"

type slotID struct {
	shelfID
	slot int64
}

// holders knows which request of this instance is on its way to commit each
// slot, so that the instance sends one contender for a slot and the rest wait.
type holders struct {
	mu     sync.Mutex
	bySlot map[slotID]*Hold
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

// addFirstFree gives h the first of some slots that nobody holds. If all are held, it names the oldest holder.
func (l *holders) addFirstFree(h *Hold, shelf shelfID, slots []int64) (int64, holder) {
	l.mu.Lock()
	defer l.mu.Unlock()
	var oldest *Hold
	for _, slot := range slots {
		id := slotID{shelf, slot}
		if l.addIfFree(h, id) {
			return slot, holder{}
		}
		if other := l.bySlot[id]; oldest == nil || other.ticket < oldest.ticket {
			oldest = other
		}
	}
	if oldest == nil {
		return 0, holder{}
	}
	if oldest.ended == nil {
		oldest.ended = make(chan struct{})
	}
	return 0, holder{oldest.ticket, oldest.ended}
}

func (l *holders) remove(h *Hold) {
	if h.listed == nil { // only its own request writes it
		return
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, id := range h.listed {
		delete(l.bySlot, id)
	}
	if h.ended != nil {
		close(h.ended)
	}
	h.listed, h.ended = nil, nil
}

package sqlstore

import (
	"math/rand/v2"
	"sync"
	"time"
)

const (
	idEpoch     = 1767225600000 // 2026-01-01, in epoch milliseconds
	idTimeShift = 22
)

// idSource makes ids that rise with time, with no instance number to configure.
// Each millisecond starts at a random offset; the primary key catches the rare
// clash between two instances, and the loser takes new ids.
type idSource struct {
	mu   sync.Mutex
	last int64
}

// next reserves count ids higher than above, and gives the first.
func (s *idSource) next(now time.Time, count int, above int64) int64 {
	fresh := (now.UnixMilli()-idEpoch)<<idTimeShift + rand.Int64N(1<<(idTimeShift-1))
	s.mu.Lock()
	defer s.mu.Unlock()
	first := max(fresh, s.last+1)
	if above >= max(fresh, s.last) {
		// A stored id is ahead of the clock. Every instance that it pushes must land somewhere else.
		first = above + 1 + rand.Int64N(1<<18)
	}
	s.last = first + int64(count) - 1
	return first
}

// reset forgets the ids that were made by a wrong clock.
func (s *idSource) reset() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.last = 0
}

// timeOfID is about when an id was made, by the database's clock.
func timeOfID(id int64) time.Time { return time.UnixMilli(id>>idTimeShift + idEpoch) }

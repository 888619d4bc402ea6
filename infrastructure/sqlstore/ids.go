package sqlstore

import (
	"context"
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

// timeOfDraw is about when a draw was made. Ids never fall, so once a fast clock
// has made one they stay ahead of time for a while, and only the row can tell.
func (s *Store) timeOfDraw(ctx context.Context, strategy, id int64) (time.Time, error) {
	if made := timeOfID(id); !made.After(s.Now()) {
		return made, nil
	}
	stored, err := new(query).sql("SELECT created_at FROM draw WHERE strategy_id=").int(strategy).sql(" AND id=").int(id).numbers(ctx, s.read)
	if len(stored) == 0 {
		return s.Now(), err
	}
	return time.UnixMilli(stored[0]), err
}

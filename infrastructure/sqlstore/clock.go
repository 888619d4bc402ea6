package sqlstore

import (
	"context"
	"database/sql"
	"sync"
	"sync/atomic"
	"time"

	"gorm.io/gorm"

	"github.com/tombola-engine/tombola/domain/raffle"
)

const (
	// maxDrift is how far the clock that a draw was decided by may be from the database's.
	maxDrift = 2 * time.Second
	// readClockEvery bounds how long a step of the database's clock goes unnoticed.
	readClockEvery = time.Second
)

// clockReading is the database's time at one moment of the process's monotonic clock.
type clockReading struct {
	database, taken time.Time
	process         func() time.Time
}

// Now does not depend on what the process's wall clock shows.
func (r *clockReading) Now() time.Time { return r.at(r.process()) }

func (r *clockReading) at(moment time.Time) time.Time { return r.database.Add(moment.Sub(r.taken)) }

// databaseClock holds the last reading, and the goroutine that renews it.
type databaseClock struct {
	last     atomic.Pointer[clockReading]
	stop     context.CancelFunc
	renewing sync.WaitGroup
}

// Now is the database's time. It costs no round trip, and runs on while the database is down.
func (s *Store) Now() time.Time { return s.clock.last.Load().Now() }

// Clock is the reading that Now goes by at present.
func (s *Store) Clock() raffle.Clock { return s.clock.last.Load() }

// startClock takes the first reading, and more until stopClock.
func (s *Store) startClock(ctx context.Context) error {
	db := s.drawRead
	err := s.readClock(ctx, db)
	ctx, s.clock.stop = context.WithCancel(context.WithoutCancel(ctx))
	s.clock.renewing.Go(func() {
		for ticks := time.Tick(readClockEvery); ; {
			select {
			case <-ctx.Done():
				return
			case <-ticks:
			}
			reading, cancel := context.WithTimeout(ctx, maxDrift)
			_ = s.readClock(reading, db) // the last reading serves meanwhile
			cancel()
		}
	})
	return err
}

func (s *Store) stopClock() {
	s.clock.stop()
	s.clock.renewing.Wait()
}

// readClock corrects the clock no further than the reading proves it wrong, so
// that a slow answer does not make time jump.
func (s *Store) readClock(ctx context.Context, db *gorm.DB) error {
	process := s.options.ProcessClock
	var millis int64
	asked := process()
	// The table keeps a proxy from answering with a clock of its own.
	q := new(query).sql("SELECT MAX(" + s.dialect.nowMillis + ") FROM installation")
	if err := q.each(ctx, db, func(rows *sql.Rows) error { return rows.Scan(&millis) }); err != nil {
		return err
	}
	answered, read := process(), time.UnixMilli(millis)
	last := s.clock.last.Load()
	switch {
	case last == nil || last.at(answered).Before(read):
		s.clock.last.CompareAndSwap(last, &clockReading{read, answered, process})
	case last.at(asked).After(read.Add(time.Millisecond)):
		s.clock.last.CompareAndSwap(last, &clockReading{read, asked, process})
	}
	return nil
}

// clocksAgree adds the condition that the database's clock bears out those that some commits were decided by.
func (s *Store) clocksAgree(q *query, calls []*commitCall) {
	last := calls[0].In.Clock
	slowest := last.Now().UnixMilli()
	fastest := slowest
	for _, call := range calls {
		if call.In.Clock != last {
			last = call.In.Clock
			now := last.Now().UnixMilli()
			slowest, fastest = min(slowest, now), max(fastest, now)
		}
	}
	q.sql(" AND " + s.dialect.nowMillis + " BETWEEN ").int(fastest - maxDrift.Milliseconds()).sql(" AND ").int(slowest + maxDrift.Milliseconds())
}

// rejectDrifted reads the clock again, and gives a Conflict to each commit that
// was decided by a wrong one. It allows half of the drift, which leaves the
// other half for the statement's way to the database.
func (s *Store) rejectDrifted(ctx context.Context, calls []*commitCall) (rejected bool, err error) {
	if err := s.readClock(ctx, s.drawRead); err != nil {
		return false, err
	}
	for _, call := range calls {
		if call.In.Clock.Now().Sub(s.Now()).Abs() > maxDrift/2 {
			call.Err, rejected = &raffle.Conflict{}, true
		}
	}
	if rejected {
		s.ids.reset()
	}
	return rejected, nil
}

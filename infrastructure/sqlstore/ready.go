package sqlstore

import (
	"context"
	"database/sql"
	"fmt"
	"math/rand/v2"
	"sync/atomic"
	"time"

	"gorm.io/gorm"

	"github.com/tombola-engine/tombola/domain"
)

const (
	// commitVouchesFor is how long a commit spares the readiness check its own.
	commitVouchesFor = time.Second
	// failureStandsFor is how long a failed commit of draws outweighs the check, unless
	// another succeeds. It must end by itself, since an instance that is not ready gets no draws.
	failureStandsFor = 5 * time.Second
	// probePadding is more than the pages of a draw, so that a nearly full disk fails the check first.
	probePadding = 32 << 10
)

// commitResult is how a commit ended: nil, or a failure that was the database's fault.
type commitResult struct {
	err error
	at  time.Time
}

// lastCommit is the latest such result of any lane, or of the readiness check.
type lastCommit struct{ atomic.Pointer[commitResult] }

// watching makes a lane's sender keep the result of each group.
func (last *lastCommit) watching(send func(context.Context, []*commitCall) error) func(context.Context, []*commitCall) error {
	return func(ctx context.Context, calls []*commitCall) error {
		if err := send(ctx, calls); err != nil {
			return err
		}
		for _, call := range calls {
			if call.Err == nil || causeOf(call.Err) != "" {
				last.Store(&commitResult{call.Err, time.Now()})
				break
			}
		}
		return nil
	}
}

// Ping reports whether the database answers. It waits for no writer.
func (s *Store) Ping(ctx context.Context) error {
	return new(query).sql("SELECT id FROM installation").each(ctx, s.drawRead, func(*sql.Rows) error { return nil })
}

// Ready reports whether a draw could be committed. A cause that it knows is a domain.Error.
func (s *Store) Ready(ctx context.Context) error {
	err := s.checkReady(ctx)
	cause := causeOf(err)
	if cause == lacksPrivilege {
		s.closeIdle() // a session keeps the privileges that it began with
	}
	if cause != "" {
		return fmt.Errorf("%w: %w", notReady(cause), err)
	}
	return err
}

func notReady(cause string) error {
	return domain.Errorf(domain.Unavailable, "not_ready", "%s", cause)
}

func (s *Store) checkReady(ctx context.Context) error {
	if err := s.checkWritable(ctx); err != nil {
		return err
	}
	last := s.lastCommit.Load()
	if last != nil && last.err != nil && time.Since(last.at) < failureStandsFor {
		return last.err
	}
	if last != nil && last.err == nil && time.Since(last.at) < commitVouchesFor {
		return nil
	}
	err := s.atOnce(ctx, s.drawWrite, func(tx *gorm.DB) error { return s.writeProbe(ctx, tx) })
	if err == nil {
		s.lastCommit.CompareAndSwap(last, &commitResult{at: time.Now()})
	}
	return err
}

// checkWritable names what a failed write would not: the driver turns a
// read-only server's refusal into a broken connection.
func (s *Store) checkWritable(ctx context.Context) error {
	if s.dialect.embedded {
		return s.file.check()
	}
	var server, engine bool
	err := new(query).sql("SELECT @@global.read_only NOT IN ('0', 'OFF'), @@global.innodb_read_only").
		each(ctx, s.drawRead, func(rows *sql.Rows) error { return rows.Scan(&server, &engine) })
	switch {
	case engine:
		return notReady("innodb_read_only is on")
	case server:
		return notReady("read_only is on")
	}
	return err
}

// writeProbe needs the privileges of a draw, and changes one row of its own.
func (s *Store) writeProbe(ctx context.Context, tx *gorm.DB) error {
	statements := []string{
		"INSERT INTO draw SELECT * FROM draw WHERE 1=0",
		"INSERT INTO draw_outcome SELECT * FROM draw_outcome WHERE 1=0",
		"UPDATE strategy_head SET revision=revision WHERE 1=0",
		"UPDATE strategy_budget SET spent=spent WHERE 1=0",
		fmt.Sprint("INSERT INTO readiness_probe (id,token) VALUES (1,", rand.Int64(), ")", s.dialect.overwriting("id,token")),
	}
	if s.dialect.embedded {
		statements = append(statements, fmt.Sprint("UPDATE readiness_probe SET padding=zeroblob(", probePadding, ")"), "UPDATE readiness_probe SET padding=NULL")
	}
	for _, statement := range statements {
		if err := new(query).sql(statement).exec(ctx, tx); err != nil {
			return err
		}
	}
	return nil
}

func (p pools) closeIdle() {
	for _, db := range p.all() {
		pool := db.ConnPool.(*sql.DB)
		pool.SetMaxIdleConns(0)
		pool.SetMaxIdleConns(pool.Stats().MaxOpenConnections)
	}
}

// Package sqlstore is the record: one implementation on GORM for MySQL, MariaDB
// and the embedded SQLite.
package sqlstore

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"time"

	"golang.org/x/sync/semaphore"
	"gorm.io/gorm"
	"gorm.io/gorm/clause"

	"github.com/tombola-engine/tombola/domain/raffle"
	"github.com/tombola-engine/tombola/infrastructure/batch"
)

// Store is one database.
type Store struct {
	pools
	dialect dialect
	name    string
	ids     idSource
	clock   databaseClock
	now     func() time.Time // of the rules

	heads   *batch.Batcher[int64, raffle.Head]
	loads   *batch.Batcher[loadCall, raffle.Past]
	grants  *batch.Batcher[raffle.PlayerKey, int64]
	lanes   []*lane
	loans   laneLoans
	proving *semaphore.Weighted
	options Options

	lastCommit lastCommit
}

// pools keeps draws on connections of their own, so that no report starves them.
// SQLite has one writer, and its readers apart from that.
type pools struct {
	read, write         *gorm.DB
	drawRead, drawWrite *gorm.DB
	file                *sqliteFile // nil on MySQL
}

// Options is what a Store needs besides its address.
type Options struct {
	// Now is the clock of the rules. Default: the database's.
	Now func() time.Time
	// ProcessClock measures the time since the database's clock was read. Default: time.Now.
	ProcessClock func() time.Time
	ObserveBatch func(name string, size int)
	// AllowUnsafe accepts a MySQL server that does not sync its commits or has not been tested.
	AllowUnsafe bool
}

func newStore(ctx context.Context, pools pools, dialect dialect, options Options) (*Store, error) {
	s := &Store{pools: pools, dialect: dialect, now: options.Now, options: options, proving: semaphore.NewWeighted(provers)}
	if s.now == nil {
		s.now = s.Now
	}
	if options.ProcessClock == nil {
		s.options.ProcessClock = time.Now
	}
	s.heads = batch.New(s.batching("head"), s.readHeads)
	s.loads = batch.New(s.batching("load"), s.readPasts)
	s.grants = batch.New(s.batching("granted"), s.readGrants)
	if err := errors.Join(s.readName(ctx), s.startClock(ctx), s.openLanes(ctx)); err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return s, nil
}

func (s *Store) batching(name string) batch.Config {
	return batch.Config{Name: name, Size: 256, Observe: s.options.ObserveBatch}
}

func (s *Store) readName(ctx context.Context) error {
	row := map[string]any{"id": 1, "name": strconv.FormatUint(rand.Uint64()>>24, 36)}
	db := s.write.WithContext(ctx).Table("installation").Session(&gorm.Session{})
	if err := db.Clauses(keepExisting("id")).Create(row).Error; err != nil {
		return err
	}
	return db.Select("name").Where("id = 1").Scan(&s.name).Error
}

// Name tells this database from any other that shares its Redis.
func (s *Store) Name() string { return s.name }

// Close commits what has queued and closes the connections.
func (s *Store) Close() error {
	s.heads.Close()
	s.loads.Close()
	s.grants.Close()
	for _, lane := range s.lanes {
		lane.queue.Close()
	}
	s.stopClock()
	return s.closePools()
}

func (p pools) all() []*gorm.DB { return []*gorm.DB{p.read, p.drawRead, p.write, p.drawWrite} }

func (p pools) closePools() error {
	if p.file != nil {
		p.file.close()
	}
	var failures []error
	for _, db := range p.all() {
		if db != nil {
			failures = append(failures, db.ConnPool.(*sql.DB).Close())
		}
	}
	return errors.Join(failures...)
}

const maxDeadlocks = 5

// transact runs work in a transaction, again if it is chosen to end a deadlock.
// Sessions run at read committed, which takes no gap locks and lets work see all
// that was committed before it got its row locks.
func (s *Store) transact(ctx context.Context, work func(tx *gorm.DB) error) error {
	for deadlocks := 0; ; deadlocks++ {
		err := s.write.WithContext(ctx).Transaction(work)
		if !isDeadlock(err) || deadlocks == maxDeadlocks {
			return explainTooLarge(err)
		}
	}
}

// snapshot runs reads that must all see the same moment.
func (s *Store) snapshot(ctx context.Context, work func(tx *gorm.DB) error) error {
	return s.read.WithContext(ctx).Transaction(work, &sql.TxOptions{Isolation: s.dialect.repeatableRead, ReadOnly: true})
}

// rowsPerInsert stays under SQLite's limit on bound values.
const rowsPerInsert = 500

var forUpdate = clause.Locking{Strength: clause.LockingStrengthUpdate}

func columns(names ...string) []clause.Column {
	list := make([]clause.Column, len(names))
	for i, name := range names {
		list[i].Name = name
	}
	return list
}

// keepExisting leaves a row with the same key as it is, and locks it.
func keepExisting(key ...string) clause.OnConflict { return overwrite(key, key[0]) }

// overwrite sets some columns of a row with the same key.
func overwrite(key []string, set ...string) clause.OnConflict {
	return clause.OnConflict{Columns: columns(key...), DoUpdates: clause.AssignmentColumns(set)}
}

// addTo adds the new row's values to some columns of a row with the same key.
func (s *Store) addTo(key []string, sums ...string) clause.OnConflict {
	set := map[string]any{}
	for _, name := range sums {
		set[name] = gorm.Expr(name + " + " + fmt.Sprintf(s.dialect.insertedValue, name))
	}
	return clause.OnConflict{Columns: columns(key...), DoUpdates: clause.Assignments(set)}
}

// insert stores rows, of which there may be none.
func insert[Row any](tx *gorm.DB, rows []Row, clauses ...clause.Expression) error {
	for chunk := range slices.Chunk(rows, rowsPerInsert) {
		if err := tx.Clauses(clauses...).Create(chunk).Error; err != nil {
			return err
		}
	}
	return nil
}

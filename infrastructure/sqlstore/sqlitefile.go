package sqlstore

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"gorm.io/gorm/logger"
)

const (
	// firstCheckLimit bounds the check at the start, which keeps the write-ahead log
	// from being reused. Damage that it does not reach is found by the first query that does.
	firstCheckLimit = 10 * time.Second
	// recheckEvery is the pause between checks of a file that is corrupt.
	recheckEvery = 2 * time.Second
)

// sqliteFile watches the embedded database for damage. As the logger of its
// pools it is told of every failure, and logs nothing.
type sqliteFile struct {
	logger.Interface
	path     string
	opened   fs.FileInfo
	corrupt  atomic.Bool
	stop     context.CancelFunc
	checking sync.WaitGroup
}

// newSQLiteFile creates the file if there is none, for its owner alone: it holds the secrets of the rolls.
func newSQLiteFile(path string) (*sqliteFile, error) {
	file, err := os.OpenFile(path, os.O_CREATE|os.O_RDONLY, 0o600)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	if err := refuseForeignLog(file); err != nil {
		return nil, err
	}
	opened, err := file.Stat()
	return &sqliteFile{Interface: logger.Discard, path: path, opened: opened}, err
}

// refuseForeignLog keeps SQLite from replaying an earlier database's log into a
// backup that was copied beside it. A file that VACUUM INTO wrote has never had a log.
func refuseForeignLog(file *os.File) error {
	const writeVersion, withoutLog = 18, 1 // a byte of SQLite's header, and its value
	var header [writeVersion + 1]byte
	if _, err := file.ReadAt(header[:], 0); err != nil && !errors.Is(err, io.EOF) {
		return err
	}
	if log, err := os.Stat(file.Name() + "-wal"); err == nil && log.Size() > 0 && header[writeVersion] == withoutLog {
		return fmt.Errorf("%s-wal is left from another database and would corrupt this one; move it and %[1]s-shm away", file.Name())
	}
	return nil
}

// Trace is called after each statement.
func (f *sqliteFile) Trace(_ context.Context, _ time.Time, _ func() (string, int64), err error) {
	if err != nil && causeOf(err) == corrupt {
		f.corrupt.Store(true)
	}
}

func (f *sqliteFile) check() error {
	if now, err := os.Stat(f.path); err != nil || !os.SameFile(now, f.opened) {
		return notReady("the database file was moved or deleted; put it back, or restart")
	}
	if f.corrupt.Load() {
		return notReady(corrupt)
	}
	return nil
}

// watch checks the file once, and again for as long as it is corrupt, until close.
func (f *sqliteFile) watch(ctx context.Context, pools pools) {
	ctx, f.stop = context.WithCancel(context.WithoutCancel(ctx))
	verdict := func(ctx context.Context, check string) (text string) {
		pools.read.WithContext(ctx).Raw("PRAGMA " + check + "(1)").Scan(&text) // a failure leaves it empty, and goes to Trace
		return text
	}
	f.checking.Go(func() {
		first, cancel := context.WithTimeout(ctx, firstCheckLimit)
		defer cancel()
		if text := verdict(first, "quick_check"); text != "ok" && text != "" && first.Err() == nil {
			f.corrupt.Store(true)
		}
		for {
			select {
			case <-ctx.Done():
				return
			case <-time.After(recheckEvery):
			}
			if !f.corrupt.Load() {
				continue
			}
			pools.closeIdle() // and so forget the pages that were read
			if verdict(ctx, "integrity_check") == "ok" {
				f.corrupt.Store(false)
			}
		}
	})
}

func (f *sqliteFile) close() {
	if f.stop != nil {
		f.stop()
	}
	f.checking.Wait()
}

package main

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"syscall"
	"time"

	"github.com/tombola-engine/tombola/trigger/httpapi"
)

// losses is what the restores have taken from the database.
type losses struct {
	mu      sync.Mutex
	draws   map[int64]time.Time // by id: when the backup began that did not hold it
	windows []span              // from each backup to its restore
}

// span is the time between two moments of the run's own clock.
type span struct{ from, to time.Time }

// of reports whether a restore took an answer's draws, and when its backup began.
func (l *losses) of(answer []httpapi.Draw) (backup time.Time, lost bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if len(answer) > 0 {
		backup, lost = l.draws[answer[0].ID]
	}
	return backup, lost
}

// voids reports whether an answer no longer binds: its draws were lost, or it is
// a refusal that may have rested on lost ones.
func (l *losses) voids(a answer) bool {
	if _, lost := l.of(a.draws); len(a.draws) > 0 {
		return lost
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.ContainsFunc(l.windows, func(w span) bool { return a.from.Before(w.to) && a.to.After(w.from) })
}

// restoreDatabase goes back to a backup under load. Half of the time the processes
// are frozen meanwhile, so that they go on with what they had read before.
func (b *blow) restoreDatabase(ctx context.Context) error {
	frozen := b.dice.IntN(2) == 0
	signal := func(signal os.Signal) {
		for _, process := range append(slices.Clone(b.servers), b.worker) {
			if frozen {
				process.Signal(signal)
			}
		}
	}
	return b.fallBehind(ctx, func() { signal(syscall.SIGSTOP) }, func() { signal(syscall.SIGCONT) })
}

// restartBehind does it while no request is in flight, so that no draw meets an error.
func (b *blow) restartBehind(ctx context.Context) error {
	return b.fallBehind(ctx, b.requesting.Lock, b.requesting.Unlock)
}

// fallBehind copies the database's files, lets players draw, and restarts it from
// the copy between hold and release. Redis is left alone.
func (b *blow) fallBehind(ctx context.Context, hold, release func()) error {
	b.onlyDraws.Lock()
	defer b.onlyDraws.Unlock()
	var data string
	if err := b.db.QueryRowContext(ctx, "SELECT @@datadir").Scan(&data); err != nil {
		return err
	}
	data = filepath.Clean(data)
	backup, began := data+".backup", time.Now()
	b.mysql.Signal(syscall.SIGSTOP)
	time.Sleep(50 * time.Millisecond) // for the writes that the kernel already has
	err := os.CopyFS(backup, os.DirFS(data))
	if b.mysql.Signal(syscall.SIGCONT); err != nil {
		return err
	}
	if err := b.regulars.spendBudget(ctx); err != nil {
		return err
	}
	err = b.jackpots.aroundRestore(ctx, func() error {
		hold()
		defer release()
		// The proxy stays closed, so that both lists are read with nobody drawing.
		b.sqlProxy.Stop()
		before, err := b.drawIDs(ctx)
		if err != nil {
			return err
		}
		b.mysql.Kill()
		if err := errors.Join(os.RemoveAll(data), os.Rename(backup, data), b.mysql.Start()); err != nil {
			return err
		}
		after, err := b.drawIDs(ctx)
		if err != nil {
			return err
		}
		b.expect(len(after) < len(before), "the workload ran", "a restore lost no draw")
		b.lost.add(before, after, span{began, time.Now()})
		b.strands.rewind()
		return b.sqlProxy.Start()
	})
	if err != nil {
		return err
	}
	return b.regulars.spendBudget(ctx) // the restore has given it back
}

func (l *losses) add(before, after map[int64]bool, window span) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.windows = append(l.windows, window)
	for id := range before {
		if !after[id] {
			l.draws[id] = window.from
		}
	}
}

func (s *site) drawIDs(ctx context.Context) (map[int64]bool, error) {
	var id int64
	ids := map[int64]bool{}
	return ids, s.each(ctx, "SELECT id FROM draw", []any{&id}, func() { ids[id] = true })
}

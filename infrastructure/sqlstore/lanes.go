package sqlstore

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/tombola-engine/tombola/domain/raffle"
	"github.com/tombola-engine/tombola/infrastructure/batch"
)

// lane is a queue of commits with a sender of its own.
type lane struct {
	*Store
	queue *batch.Batcher[*raffle.Commit, struct{}]
	lock  string // how it reads a head
	skips bool   // one that is locked
}

// waitingLanes is how many strategies can wait for their heads without waiting for each other.
const waitingLanes = 8

// errHeadBusy sends a commit from the shared lane to a waiting one.
var errHeadBusy = errors.New("the strategy's head is locked")

// spareSenders let a database work on several groups at once when it falls
// behind, so that one group's sync does not leave it idle.
const spareSenders = 3

// waitingSpares is one, so that a budget's next group is at the head when the last lets go of it.
const waitingSpares = 1

// drawConnections has one for every sender, and for loads, heads and grants, so
// that lanes that wait never leave the others without.
const drawConnections = 1 + spareSenders + waitingLanes*(1+waitingSpares) + 3

// openLanes starts the shared lane, which never waits for a head, so that an
// edit of one strategy holds up no other; and after it the lanes that do.
func (s *Store) openLanes(ctx context.Context) error {
	locks := []string{""}
	if !s.dialect.embedded {
		var version string
		if err := s.read.WithContext(ctx).Raw("SELECT VERSION()").Scan(&version).Error; err != nil {
			return err
		}
		skipping := " FOR SHARE SKIP LOCKED"
		if strings.Contains(version, "MariaDB") {
			skipping = s.dialect.shareLock + " SKIP LOCKED"
		}
		locks = append([]string{skipping}, slices.Repeat([]string{s.dialect.shareLock}, waitingLanes)...)
	}
	for i, lock := range locks {
		l := &lane{Store: s, lock: lock, skips: i == 0 && !s.dialect.embedded}
		config := s.batching("commit")
		config.Size *= 4 // a single draw weighs four
		if l.skips {
			config.Spares = spareSenders
		} else if i > 0 {
			config.Spares = waitingSpares
		}
		l.queue = batch.New(config, l.commitAll)
		s.lanes = append(s.lanes, l)
	}
	return nil
}

// Commit stores the records of one request, in a group with others.
func (s *Store) Commit(commit *raffle.Commit) error {
	if !commit.Budgeted || s.dialect.embedded { // a budget takes the head for itself, and so has to wait
		if _, err := s.lanes[0].queue.Do(commit); !errors.Is(err, errHeadBusy) {
			return err
		}
	}
	_, err := s.lanes[1+commit.Strategy%waitingLanes].queue.Do(commit)
	return err
}

// divertBusy turns away the commits whose head the shared lane could not read.
func (l *lane) divertBusy(ctx context.Context, calls []*commitCall) (diverted bool, err error) {
	if !l.skips {
		return false, nil
	}
	var free []int64
	err = l.drawWrite.WithContext(ctx).Raw("SELECT strategy_id FROM strategy_head"+l.dialect.using("")+"WHERE strategy_id IN ?"+l.lock,
		slices.Compact(strategiesOf(calls))).Scan(&free).Error
	for _, call := range calls {
		if err == nil && !slices.Contains(free, call.In.Strategy) {
			call.Err, diverted = errHeadBusy, true
		}
	}
	return diverted, err
}

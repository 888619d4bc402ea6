package sqlstore

import (
	"context"
	"errors"
	"fmt"
	"slices"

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

// errHeadBusy sends a commit to a waiting lane.
var errHeadBusy = errors.New("the strategy's head is locked")

// spareSenders let a database work on several groups at once when it falls
// behind, so that one group's sync does not leave it idle.
const spareSenders = 3

// budgetSpares is one, so that the next group is at a budget's row when the last lets go of it.
const budgetSpares = 1

// The lanes, by their place in Store.lanes. SQLite has only the first.
const (
	sharedLane = iota
	budgetLane // apart, since its groups take turns at the rows of their budgets
	firstWaitingLane
)

// drawConnections has one for every sender, and for loads, heads, grants and
// stock, so that lanes that wait never leave the others without.
const drawConnections = 1 + spareSenders + 1 + budgetSpares + waitingLanes + 3 + provers

// openLanes starts two lanes that never wait for a head, so that an edit of one
// strategy holds up no other; and after them the lanes that do.
func (s *Store) openLanes(ctx context.Context) error {
	s.loans.byStrategy = map[int64]loan{}
	locks := []string{""}
	if !s.dialect.embedded {
		skipping := s.dialect.skipLocked
		if err := s.drawWrite.WithContext(ctx).Exec("SELECT 1 FROM strategy_head WHERE strategy_id = 0" + skipping).Error; err != nil {
			return fmt.Errorf("draws need SKIP LOCKED, which this database refuses: %w", err)
		}
		locks = append([]string{skipping, skipping}, slices.Repeat([]string{s.dialect.shareLock}, waitingLanes)...)
	}
	for i, lock := range locks {
		l := &lane{Store: s, lock: lock, skips: i < firstWaitingLane && !s.dialect.embedded}
		config := s.batching("commit")
		config.Size *= 4 // a single draw weighs four
		if l.skips {
			config.Spares = [...]int{sharedLane: spareSenders, budgetLane: budgetSpares}[i]
		}
		l.queue = batch.New(config, s.lastCommit.watching(l.commitAll))
		s.lanes = append(s.lanes, l)
	}
	return nil
}

// Commit stores the records of one request, in a group with others.
func (s *Store) Commit(commit *raffle.Commit) error {
	first := s.lanes[sharedLane]
	if commit.Charges != nil && !s.dialect.embedded {
		first = s.lanes[budgetLane]
	}
	if _, err := first.queue.Do(commit); !errors.Is(err, errHeadBusy) {
		return err
	}
	defer s.loans.giveBack(commit.Strategy)
	_, err := s.lanes[firstWaitingLane+s.loans.borrow(commit.Strategy)].queue.Do(commit)
	return err
}

// divertBusy turns away the commits whose head the lane could not read.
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

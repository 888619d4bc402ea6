package sqlstore

import (
	"context"
	"errors"
	"math/rand/v2"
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
}

// waitingLanes is how many strategies can wait for their heads without waiting for each other.
const waitingLanes = 8

// errHeadBusy sends a commit from the shared lane to a waiting one.
var errHeadBusy = errors.New("the strategy's head is locked")

// sharedLanes is two, so that a group of multiple draws is built while another is
// stored. Single draws keep to the first: halving their groups costs more than it gains.
const sharedLanes = 2

// openLanes starts the shared lanes, which never wait for a head, so that an
// edit of one strategy holds up no other; and after them the lanes that do.
func (s *Store) openLanes(ctx context.Context) error {
	locks := []string{""}
	if !s.dialect.embedded {
		var version string
		if err := s.read.WithContext(ctx).Raw("SELECT VERSION()").Scan(&version).Error; err != nil {
			return err
		}
		skipping := " FOR SHARE" + skipLocked
		if strings.Contains(version, "MariaDB") {
			skipping = s.dialect.shareLock + skipLocked
		}
		locks = append(slices.Repeat([]string{skipping}, sharedLanes), slices.Repeat([]string{s.dialect.shareLock}, waitingLanes)...)
	}
	for _, lock := range locks {
		l := &lane{Store: s, lock: lock}
		config := s.batching("commit")
		config.Size *= 4 // a single draw weighs four
		l.queue = batch.New(config, l.commitAll)
		s.lanes = append(s.lanes, l)
	}
	return nil
}

const skipLocked = " SKIP LOCKED"

// Commit stores the records of one request, in a group with others.
func (s *Store) Commit(commit *raffle.Commit) error {
	shared := s.lanes[0]
	if len(commit.Records) > 1 && !s.dialect.embedded {
		shared = s.lanes[rand.IntN(sharedLanes)]
	}
	if !commit.Budgeted || s.dialect.embedded { // a budget takes the head for itself, and so has to wait
		if _, err := shared.queue.Do(commit); !errors.Is(err, errHeadBusy) {
			return err
		}
	}
	_, err := s.lanes[sharedLanes+commit.Strategy%waitingLanes].queue.Do(commit)
	return err
}

// divertBusy turns away the commits whose head the shared lane could not read.
func (l *lane) divertBusy(ctx context.Context, calls []*commitCall) error {
	if !strings.HasSuffix(l.lock, skipLocked) {
		return nil
	}
	var free []int64
	err := l.drawWrite.WithContext(ctx).Raw("SELECT strategy_id FROM strategy_head"+l.dialect.using("")+"WHERE strategy_id IN ?"+l.lock,
		slices.Compact(strategiesOf(calls))).Scan(&free).Error
	for _, call := range calls {
		if err == nil && !slices.Contains(free, call.In.Strategy) {
			call.Err = errHeadBusy
		}
	}
	return err
}

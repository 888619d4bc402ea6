package sqlstore

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/tombola-engine/tombola/domain/raffle"
	"github.com/tombola-engine/tombola/infrastructure/batch"
)

type commitCall = batch.Call[*raffle.Commit, struct{}]

// maxCommitRounds bounds how often a group sheds its losers and tries again.
const maxCommitRounds = 8

func (l *lane) commitAll(ctx context.Context, calls []*commitCall) error {
	// Heads are then locked in one order, on every instance.
	l.commitGroup(ctx, slices.SortedStableFunc(slices.Values(calls), func(a, b *commitCall) int { return cmp.Compare(a.In.Strategy, b.In.Strategy) }))
	return nil
}

// commitGroup inserts a group whole. When a key or the fence refuses it, only
// the commits at fault are sent back, and the others go in without them.
func (l *lane) commitGroup(ctx context.Context, calls []*commitCall) {
	var err error
	for range maxCommitRounds {
		if ctx.Err() != nil {
			break
		}
		if err = l.insertGroup(ctx, calls); err == nil {
			return
		}
		if !isConstraint(err) && !isDeadlock(err) {
			fail(calls, err)
			return
		}
		if err = l.mendRefusal(ctx, calls); err != nil {
			break
		}
		if calls = standing(calls); len(calls) == 0 {
			return
		}
	}
	// Nothing was stored, so these may safely be tried again from the start.
	fail(calls, cmp.Or(errors.Join(ctx.Err(), err), error(&raffle.Conflict{})))
}

// mendRefusal deals with the first cause that it finds.
func (l *lane) mendRefusal(ctx context.Context, calls []*commitCall) error {
	if added, err := l.addOutcomes(ctx, calls); added || err != nil {
		return err
	}
	if diverted, err := l.divertBusy(ctx, calls); diverted || err != nil {
		return err
	}
	if rejected, err := l.rejectDrifted(ctx, calls); rejected || err != nil {
		return err
	}
	if rejected, err := l.rejectUngranted(ctx, calls); rejected || err != nil {
		return err
	}
	if rejected, err := l.rejectUnproved(ctx, calls); rejected || err != nil {
		return err
	}
	return l.findLosers(ctx, calls)
}

func standing(calls []*commitCall) []*commitCall {
	return slices.DeleteFunc(slices.Clone(calls), func(call *commitCall) bool { return call.Err != nil })
}

func fail(calls []*commitCall, err error) {
	for _, call := range calls {
		call.Err = cmp.Or(call.Err, err)
	}
}

func strategiesOf(calls []*commitCall) []int64 {
	ids := make([]int64, len(calls))
	for i, call := range calls {
		ids[i] = call.In.Strategy
	}
	return ids
}

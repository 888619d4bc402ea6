package sqlstore

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"gorm.io/gorm"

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
		if slices.ContainsFunc(calls, func(call *commitCall) bool { return call.In.Budgeted }) {
			err = l.insertWithinBudget(ctx, calls)
		} else {
			err = l.insertDraws(ctx, l.drawWrite, calls)
		}
		if err == nil {
			return
		}
		if !isConstraint(err) && !isDeadlock(err) {
			fail(calls, err)
			return
		}
		if err = l.divertBusy(ctx, calls); err == nil && !slices.ContainsFunc(calls, func(call *commitCall) bool { return errors.Is(call.Err, errHeadBusy) }) {
			err = l.findLosers(ctx, calls)
		}
		if err != nil {
			break
		}
		if calls = standing(calls); len(calls) == 0 {
			return
		}
	}
	// Nothing was stored, so these may safely be tried again from the start.
	fail(calls, cmp.Or(errors.Join(ctx.Err(), err), error(&raffle.Conflict{})))
}

func standing(calls []*commitCall) []*commitCall {
	return slices.DeleteFunc(slices.Clone(calls), func(call *commitCall) bool { return call.Err != nil })
}

func fail(calls []*commitCall, err error) {
	for _, call := range calls {
		call.Err = cmp.Or(call.Err, err)
	}
}

// insertDraws is one statement, and so one transaction and one round trip. The
// first row of each strategy takes its strategy_id from the head, under a shared
// lock: if the head has moved on, that is NULL and the statement fails.
func (l *lane) insertDraws(ctx context.Context, db *gorm.DB, calls []*commitCall) error {
	rows, lastID, columns := 0, int64(0), usualColumns
	for _, call := range calls {
		rows, lastID = rows+len(call.In.Records), max(lastID, call.In.LastID)
		for i := range call.In.Records {
			if hasExtras(&call.In.Records[i]) {
				columns = recordColumns
			}
		}
	}
	firstID := l.ids.next(rows, lastID)
	id := firstID

	q := &query{text: make([]byte, 0, 512+400*rows), inHex: !l.dialect.embedded}
	q.sql("INSERT INTO draw (" + columns + ",player) VALUES ")
	fenced := &raffle.Commit{}
	for _, call := range calls {
		commit := call.In
		for i := range commit.Records {
			q.sep(int(id-firstID), ",").sql("(")
			if commit.Strategy == fenced.Strategy && commit.Revision == fenced.Revision {
				q.int(commit.Strategy)
			} else {
				fenced = commit
				q.sql("(SELECT strategy_id FROM strategy_head WHERE strategy_id=").int(commit.Strategy).
					sql(" AND revision=").int(commit.Revision).sql(" AND sealed_id<").int(firstID).sql(l.lock + ")")
			}
			commit.Records[i].ID = id
			id++
			q.sql(",").values(&commit.Records[i], columns == recordColumns)
			if i == len(commit.Records)-1 {
				q.sql(",").bytes(commit.Player).sql(")")
			} else {
				q.sql(",NULL)")
			}
		}
	}
	return q.exec(ctx, db)
}

func strategiesOf(calls []*commitCall) []int64 {
	ids := make([]int64, len(calls))
	for i, call := range calls {
		ids[i] = call.In.Strategy
	}
	return ids
}

package sqlstore

import (
	"context"
	"slices"

	"gorm.io/gorm"
)

// run is the commits of a group that were decided under one revision of one strategy.
type run struct {
	strategy, revision int64
	calls              []*commitCall
	outcomes           []int64 // of each record in turn
}

// insertGroup stores commits, which are in order of strategy, in one round trip.
// What they take for granted is checked by a value that is NULL if it does not
// hold, which fails the statement and so the whole transaction.
func (l *lane) insertGroup(ctx context.Context, calls []*commitCall) error {
	runs := runsOf(calls)
	firstID := l.giveIDs(calls)
	if !slices.ContainsFunc(calls, func(call *commitCall) bool { return call.In.Budgeted }) {
		return l.insertion(runs, func(q *query, r run) {
			q.sql("(SELECT MAX(strategy_id) FROM strategy_head JOIN draw_outcome USING (strategy_id) WHERE ").fence(r, firstID).
				sql(" AND ").outcomesStored(r).sql(l.lock + ")")
		}).exec(ctx, l.drawWrite)
	}
	// A budget takes the head for itself, so that comes last: other groups wait only for the sync.
	return l.atOnce(ctx, l.drawWrite, func(tx *gorm.DB) error {
		err := l.insertion(runs, func(q *query, r run) {
			q.sql("(SELECT MAX(strategy_id) FROM draw_outcome WHERE ").outcomesStored(r).sql(")")
		}).exec(ctx, tx)
		for i := 0; err == nil && i < len(runs); i++ {
			err = spend(runs[i], firstID).exec(ctx, tx)
		}
		return err
	})
}

func runsOf(calls []*commitCall) []run {
	var runs []run
	for _, call := range calls {
		commit := call.In
		if last := len(runs) - 1; last < 0 || runs[last].strategy != commit.Strategy || runs[last].revision != commit.Revision {
			runs = append(runs, run{strategy: commit.Strategy, revision: commit.Revision})
		}
		r := &runs[len(runs)-1]
		r.calls = append(r.calls, call)
		for i := range commit.Records {
			r.outcomes = append(r.outcomes, outcomeID(&commit.Records[i]))
		}
	}
	return runs
}

func (l *lane) giveIDs(calls []*commitCall) (first int64) {
	rows, lastID := 0, int64(0)
	for _, call := range calls {
		rows, lastID = rows+len(call.In.Records), max(lastID, call.In.LastID)
	}
	first = l.ids.next(rows, lastID)
	id := first
	for _, call := range calls {
		for i := range call.In.Records {
			call.In.Records[i].ID = id
			id++
		}
	}
	return first
}

// insertion is the INSERT of a group. The first row of each run takes its
// strategy_id from what check writes.
func (l *lane) insertion(runs []run, check func(*query, run)) *query {
	rows, extras := 0, false
	for _, r := range runs {
		rows += len(r.outcomes)
		extras = extras || slices.ContainsFunc(r.calls, func(call *commitCall) bool { return hasExtras(call.In) })
	}
	q := &query{text: make([]byte, 0, 1024+224*rows), inHex: !l.dialect.embedded}
	if q.sql("INSERT INTO draw (" + usualColumns); extras {
		q.sql(extraColumns)
	}
	q.sql(") VALUES ")
	for i, r := range runs {
		check(q.sep(i, ",").sql("("), r)
		row := 0
		for _, call := range r.calls {
			for part := range call.In.Records {
				if row > 0 {
					q.sql(",(").int(r.strategy)
				}
				q.sql(",").values(call.In, part, r.outcomes[row], extras).sql(")")
				row++
			}
		}
	}
	return q
}

// fence holds for a head that has neither moved on nor been sealed past the new ids.
func (q *query) fence(r run, firstID int64) *query {
	return q.sql("revision=").int(r.revision).sql(" AND sealed_id<").int(firstID)
}

// outcomesStored ends a query of draw_outcome so that it has no row if one is missing.
func (q *query) outcomesStored(r run) *query {
	ids := slices.Compact(slices.Sorted(slices.Values(r.outcomes)))
	return q.sql("strategy_id=").int(r.strategy).sql(" AND outcome_id").inNumbers(ids).sql(" HAVING COUNT(*)=").int(int64(len(ids)))
}

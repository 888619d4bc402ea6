package sqlstore

import (
	"context"
	"slices"

	"gorm.io/gorm"
)

// cohort is the commits of a group that were decided under one revision of one strategy.
type cohort struct {
	strategy, revision int64
	calls              []*commitCall
	outcomes           []int64 // of each record in turn
}

// insertGroup stores commits, which are in order of strategy, in one round trip.
// What they take for granted is checked by a value that is NULL if it does not
// hold, which fails the statement and so the whole transaction.
func (l *lane) insertGroup(ctx context.Context, calls []*commitCall) error {
	cohorts := cohortsOf(calls)
	insertion := l.insertion(cohorts, l.giveIDs(calls))
	if !slices.ContainsFunc(calls, func(call *commitCall) bool { return call.In.Charges != nil }) {
		return insertion.exec(ctx, l.drawWrite)
	}
	// The budgets come first. Rows that waited for one would hold up their neighbours in each index.
	return l.atOnce(ctx, l.drawWrite, func(tx *gorm.DB) error {
		if err := l.charge(calls).exec(ctx, tx); err != nil {
			return err
		}
		return insertion.exec(ctx, tx)
	})
}

func cohortsOf(calls []*commitCall) []cohort {
	var cohorts []cohort
	for _, call := range calls {
		commit := call.In
		if last := len(cohorts) - 1; last < 0 || cohorts[last].strategy != commit.Strategy || cohorts[last].revision != commit.Revision {
			cohorts = append(cohorts, cohort{strategy: commit.Strategy, revision: commit.Revision})
		}
		c := &cohorts[len(cohorts)-1]
		c.calls = append(c.calls, call)
		for i := range commit.Records {
			c.outcomes = append(c.outcomes, outcomeID(&commit.Records[i]))
		}
	}
	return cohorts
}

func (l *lane) giveIDs(calls []*commitCall) (first int64) {
	rows, lastID := 0, int64(0)
	for _, call := range calls {
		rows, lastID = rows+len(call.In.Records), max(lastID, call.In.LastID)
	}
	first = l.ids.next(l.Now(), rows, lastID)
	id := first
	for _, call := range calls {
		for i := range call.In.Records {
			call.In.Records[i].ID = id
			id++
		}
	}
	return first
}

func (l *lane) insertion(cohorts []cohort, firstID int64) *query {
	rows, extras := 0, false
	for _, c := range cohorts {
		rows += len(c.outcomes)
		extras = extras || slices.ContainsFunc(c.calls, func(call *commitCall) bool { return hasExtras(call.In) })
	}
	q := &query{text: make([]byte, 0, 1024+224*rows), inHex: !l.dialect.embedded}
	if q.sql("INSERT INTO draw (" + usualColumns); extras {
		q.sql(extraColumns)
	}
	q.sql(") VALUES ")
	for i, c := range cohorts {
		l.fence(q.sep(i, ",").sql("("), c, firstID)
		row := 0
		for _, call := range c.calls {
			for part := range call.In.Records {
				if row > 0 {
					q.sql(",(").int(c.strategy)
				}
				q.sql(",").values(call.In, part, c.outcomes[row], extras).sql(")")
				row++
			}
		}
	}
	return q
}

// fence writes the strategy_id of a cohort's first row, read from the head under a
// shared lock. It is NULL if the head has moved on or is sealed past the new ids,
// if an outcome, a player's history or a sell-out is not stored, or if a clock has drifted.
func (l *lane) fence(q *query, c cohort, firstID int64) {
	outcomes := slices.Compact(slices.Sorted(slices.Values(c.outcomes)))
	q.sql("(SELECT MAX(strategy_id) FROM strategy_head JOIN draw_outcome USING (strategy_id) WHERE strategy_id=").int(c.strategy).
		sql(" AND revision=").int(c.revision).sql(" AND sealed_id<").int(firstID)
	l.clocksAgree(q, c.calls)
	l.historyIsStored(q, c.strategy, c.calls)
	stockIsAsSeen(q, c.strategy, c.calls)
	q.sql(" AND outcome_id").inNumbers(outcomes).sql(" HAVING COUNT(*)=").int(int64(len(outcomes))).sql(l.lock + ")")
}

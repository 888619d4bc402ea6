package sqlstore

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"slices"

	"gorm.io/gorm"

	"github.com/tombola-engine/tombola/domain/raffle"
	"github.com/tombola-engine/tombola/domain/strategy"
	"github.com/tombola-engine/tombola/infrastructure/batch"
)

type commitCall = batch.Call[*raffle.Commit, struct{}]

const (
	// A statement stays under SQLite's limit on bound values and MySQL's on packets.
	maxCommitRows  = 1500
	maxCommitBytes = 2 << 20
	// maxCommitRounds bounds how often a group sheds its losers and tries again.
	maxCommitRounds = 8
)

// Commit stores the records of one request, in a group with others.
func (s *Store) Commit(commit *raffle.Commit) error {
	_, err := s.commits.Do(commit)
	return err
}

func (s *Store) commitAll(ctx context.Context, calls []*commitCall) error {
	// Heads are then locked in one order, on every instance.
	calls = slices.SortedStableFunc(slices.Values(calls), func(a, b *commitCall) int { return cmp.Compare(a.In.Strategy, b.In.Strategy) })
	for len(calls) > 0 {
		size, rows, bytes := 0, 0, 0
		for size < len(calls) && rows < maxCommitRows && bytes < maxCommitBytes {
			commit := calls[size].In
			size, rows = size+1, rows+len(commit.Records)
			bytes += len(commit.Player)
			for i := range commit.Records {
				r := &commit.Records[i]
				bytes += len(r.Path) + len(r.Title) + len(r.Value) + len(r.Attributes)
			}
		}
		s.commitGroup(ctx, calls[:size])
		calls = calls[size:]
	}
	return nil
}

// commitGroup inserts a group whole. When a key or the fence refuses it, only
// the commits at fault are sent back, and the others go in without them.
func (s *Store) commitGroup(ctx context.Context, calls []*commitCall) {
	var err error
	for range maxCommitRounds {
		if ctx.Err() != nil {
			break
		}
		if slices.ContainsFunc(calls, func(call *commitCall) bool { return call.In.Budgeted }) {
			err = s.insertWithinBudget(ctx, calls)
		} else {
			err = s.insertDraws(ctx, s.drawWrite, calls)
		}
		if err == nil {
			return
		}
		if !isConstraint(err) && !isDeadlock(err) {
			fail(calls, err)
			return
		}
		if err = s.findLosers(ctx, calls); err != nil {
			break
		}
		calls = standing(calls)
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
func (s *Store) insertDraws(ctx context.Context, db *gorm.DB, calls []*commitCall) error {
	if len(calls) == 0 {
		return nil
	}
	rows, lastID := 0, int64(0)
	for _, call := range calls {
		rows, lastID = rows+len(call.In.Records), max(lastID, call.In.LastID)
	}
	firstID := s.ids.next(rows, lastID)
	id := firstID

	q := &query{text: make([]byte, 0, 512+140*rows), args: make([]any, 0, 8*rows)}
	q.sql("INSERT INTO draw (" + recordColumns + ",player) VALUES ")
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
					sql(" AND revision=").int(commit.Revision).sql(" AND sealed_id<").int(firstID).sql(s.dialect.shareLock + ")")
			}
			commit.Records[i].ID = id
			id++
			q.sql(",").values(&commit.Records[i])
			if i == len(commit.Records)-1 {
				q.sql(",").bind(commit.Player).sql(")")
			} else {
				q.sql(",NULL)")
			}
		}
	}
	return q.exec(ctx, db)
}

// insertWithinBudget spends for the whole group with one update a strategy.
func (s *Store) insertWithinBudget(ctx context.Context, calls []*commitCall) error {
	return s.drawWrite.WithContext(ctx).Transaction(func(tx *gorm.DB) error {
		heads, err := headsOf(tx.Clauses(forUpdate), strategiesOf(calls))
		if err != nil {
			return err
		}
		spent := map[int64]strategy.Amount{}
		for _, call := range calls {
			if commit := call.In; !commit.Budgeted {
				continue
			} else if sofar := max(spent[commit.Strategy], heads[commit.Strategy].Spent); sofar > commit.SpentAtMost {
				call.Err = &raffle.Conflict{Outdated: true}
			} else {
				spent[commit.Strategy] = sofar + commit.Pays
			}
		}
		for id, amount := range spent {
			if err := new(query).sql("UPDATE strategy_head SET spent=").int(int64(amount)).sql(" WHERE strategy_id=").int(id).exec(ctx, tx); err != nil {
				return err
			}
		}
		return s.insertDraws(ctx, tx, standing(calls))
	})
}

func strategiesOf(calls []*commitCall) []int64 {
	ids := make([]int64, len(calls))
	for i, call := range calls {
		ids[i] = call.In.Strategy
	}
	return ids
}

type slotKey struct{ strategy, award, slot int64 }

// findLosers gives a Conflict to each commit that can no longer go in. A known
// request needs no look of its own: whoever stored it took the draw number too.
func (s *Store) findLosers(ctx context.Context, calls []*commitCall) error {
	heads, err := headsOf(s.drawRead.WithContext(ctx), strategiesOf(calls))
	if err != nil {
		return err
	}
	players := make([]raffle.PlayerKey, len(calls))
	for i, call := range calls {
		players[i] = call.In.PlayerKey
	}
	latest, err := s.latestDraws(ctx, players)
	if err != nil {
		return err
	}
	won, err := s.wonSlots(ctx, calls)
	if err != nil {
		return err
	}

	for _, call := range calls {
		commit, head := call.In, heads[call.In.Strategy]
		commit.LastID = max(commit.LastID, head.SealedID)
		conflict := &raffle.Conflict{Outdated: call.Err != nil || head.Revision != commit.Revision}
		for part, r := range commit.Records {
			if won[slotKey{r.Strategy, r.Award, r.Slot}] {
				conflict.LostParts = append(conflict.LostParts, part)
			}
		}
		if conflict.Outdated || conflict.LostParts != nil || latest[commit.PlayerKey].number >= commit.Records[0].Number {
			call.Err = conflict
			continue
		}
		// A Redis that forgot may give one slot twice within a group, even within a request.
		for part, r := range commit.Records {
			if key := (slotKey{r.Strategy, r.Award, r.Slot}); won[key] {
				conflict.LostParts, call.Err = append(conflict.LostParts, part), conflict
			} else if r.Slot != 0 {
				won[key] = true
			}
		}
		latest[commit.PlayerKey] = latestDraw{number: commit.Records[0].Number}
	}
	return nil
}

func (s *Store) wonSlots(ctx context.Context, calls []*commitCall) (map[slotKey]bool, error) {
	var keys []slotKey
	for _, call := range calls {
		for _, r := range call.In.Records {
			if r.Slot != 0 {
				keys = append(keys, slotKey{r.Strategy, r.Award, r.Slot})
			}
		}
	}
	won := map[slotKey]bool{}
	for chunk := range slices.Chunk(keys, maxOrTerms) {
		q := new(query).sql("SELECT strategy_id, award_id, slot FROM draw" + s.dialect.using("draw_slot") + "WHERE ")
		for i, key := range chunk {
			q.sep(i, " OR ").sql("(strategy_id=").int(key.strategy).sql(" AND award_id=").int(key.award).sql(" AND slot=").int(key.slot).sql(")")
		}
		err := q.each(ctx, s.drawRead, func(rows *sql.Rows) error {
			var key slotKey
			err := rows.Scan(&key.strategy, &key.award, &key.slot)
			won[key] = true
			return err
		})
		if err != nil {
			return nil, err
		}
	}
	return won, nil
}

// maxOrTerms stays under SQLite's limit on the depth of an expression.
const maxOrTerms = 256

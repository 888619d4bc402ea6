package sqlstore

import (
	"context"
	"database/sql"
	"maps"
	"slices"

	"gorm.io/gorm"

	"github.com/tombola-engine/tombola/domain/raffle"
	"github.com/tombola-engine/tombola/domain/stock"
)

type sellOutRow struct{ StrategyID, AwardID, Won, Mark int64 }

func (sellOutRow) TableName() string { return "award_sellout" }

// provers is how many awards are looked up at once, on the connections of the draws.
const provers = 3

// Prove counts an award's recorded slots and stores the count, in one transaction:
// a database that falls behind loses the count with the wins.
func (s *Store) Prove(ctx context.Context, shelf stock.Shelf) (records stock.Records, err error) {
	if err := s.proving.Acquire(ctx, 1); err != nil {
		return records, err
	}
	defer s.proving.Release(1)
	err = s.drawWrite.WithContext(ctx).Transaction(func(tx *gorm.DB) error {
		stored, err := s.storedSellOut(ctx, tx, shelf)
		if err != nil {
			return err
		}
		counted, free, err := s.countSlots(ctx, tx, stored, shelf.Ceiling())
		if err != nil {
			return err
		}
		records.Won, records.Free = counted.Won, free
		if records.UpTo, err = s.newestID(ctx, tx, shelf.Strategy); err != nil || counted.Won <= stored.Won {
			return err
		}
		return new(query).sql("INSERT INTO award_sellout (strategy_id, award_id, won, mark) VALUES (").
			int(shelf.Strategy).sql(",").int(shelf.Award).sql(",").int(counted.Won).sql(",").int(counted.Mark).sql(")"+s.dialect.onConflict("strategy_id, award_id")+
			"won=CASE WHEN won>").int(counted.Won).sql(" THEN won ELSE ").int(counted.Won).sql(" END, mark=").int(counted.Mark).exec(ctx, tx)
	})
	return records, err
}

// storedSellOut takes the higher of the two marks.
func (s *Store) storedSellOut(ctx context.Context, tx *gorm.DB, shelf stock.Shelf) (sellOutRow, error) {
	row := sellOutRow{StrategyID: shelf.Strategy, AwardID: shelf.Award}
	q := new(query).sql("SELECT a.mark, COALESCE(s.mark, 0), COALESCE(s.won, 0) FROM award_stock a LEFT JOIN award_sellout s USING (strategy_id, award_id) WHERE strategy_id=").
		int(shelf.Strategy).sql(" AND award_id=").int(shelf.Award)
	err := q.each(ctx, tx, func(rows *sql.Rows) error {
		var swept int64
		err := rows.Scan(&swept, &row.Mark, &row.Won)
		row.Mark = max(row.Mark, swept)
		return err
	})
	return row, err
}

// countSlots reads the slots above a mark, and gives the lowest up to a ceiling that have no record.
func (s *Store) countSlots(ctx context.Context, tx *gorm.DB, from sellOutRow, ceiling int64) (counted sellOutRow, free []int64, err error) {
	counted, next := from, from.Mark+1
	counted.Won = from.Mark
	freeUpTo := func(last int64) {
		for ; next <= min(last, ceiling) && len(free) < stock.MaxFree; next++ {
			free = append(free, next)
		}
	}
	q := new(query).sql("SELECT slot FROM draw" + s.dialect.using("draw_slot") + "WHERE strategy_id=").int(from.StrategyID).
		sql(" AND award_id=").int(from.AwardID).sql(" AND slot>").int(from.Mark).sql(" ORDER BY slot")
	err = q.each(ctx, tx, func(rows *sql.Rows) error {
		var slot int64
		err := rows.Scan(&slot)
		if counted.Won++; slot == counted.Mark+1 {
			counted.Mark = slot
		}
		freeUpTo(slot - 1)
		next = slot + 1
		return err
	})
	freeUpTo(ceiling)
	return counted, free, err
}

// stockIsAsSeen adds the condition that the sell-outs and returned units that some commits of one strategy rest on are stored.
func stockIsAsSeen(q *query, strategy int64, calls []*commitCall) {
	var won map[int64]int64
	var revisions []int64
	for _, call := range calls {
		commit := call.In
		if commit.Stock.Returns != nil && !slices.Contains(revisions, commit.ReturnsRevision) {
			revisions = append(revisions, commit.ReturnsRevision)
			q.sql(" AND returns_revision=").int(commit.ReturnsRevision)
		}
		for award, needed := range commit.Stock.Won {
			if won == nil {
				won = map[int64]int64{}
			}
			won[award] = max(won[award], needed)
		}
	}
	if won == nil {
		return
	}
	awards := slices.Sorted(maps.Keys(won))
	q.sql(" AND (SELECT COUNT(*) FROM award_sellout WHERE strategy_id=").int(strategy).sql(" AND award_id").inNumbers(awards).sql(" AND won>=CASE award_id")
	for _, award := range awards {
		q.sql(" WHEN ").int(award).sql(" THEN ").int(won[award])
	}
	q.sql(" END)=").int(int64(len(awards)))
}

// renewReturns brings up to date each commit that the returns since its decision leave
// standing, so that voids of one award do not starve the draws that rest on another.
// The counts are read after the heads, so one that is newer only voids the next try.
func (s *Store) renewReturns(ctx context.Context, calls []*commitCall, heads map[int64]headRow) error {
	calls = slices.DeleteFunc(slices.Clone(calls), func(call *commitCall) bool {
		return call.In.Stock.Returns == nil || call.In.ReturnsRevision == heads[call.In.Strategy].ReturnsRevision
	})
	if len(calls) == 0 {
		return nil
	}
	var rows []shelfRow
	if err := s.drawRead.WithContext(ctx).Where("strategy_id IN ? AND returned > 0", slices.Compact(strategiesOf(calls))).Find(&rows).Error; err != nil {
		return err
	}
	returned := map[[2]int64]int64{}
	for _, row := range rows {
		returned[[2]int64{row.StrategyID, row.AwardID}] = row.Returned
	}
	for _, call := range calls {
		commit := call.In
		if !slices.ContainsFunc(commit.Stock.Returns, func(r stock.Returns) bool { return !r.Holds(returned[[2]int64{commit.Strategy, r.Award}]) }) {
			commit.ReturnsRevision = heads[commit.Strategy].ReturnsRevision
		}
	}
	return nil
}

// rejectUnproved gives a Conflict to each commit whose sell-outs are not stored.
func (s *Store) rejectUnproved(ctx context.Context, calls []*commitCall) (rejected bool, err error) {
	calls = slices.DeleteFunc(slices.Clone(calls), func(call *commitCall) bool { return call.In.Stock.Won == nil })
	if len(calls) == 0 {
		return false, nil
	}
	var rows []sellOutRow
	if err := s.drawRead.WithContext(ctx).Where("strategy_id IN ?", slices.Compact(strategiesOf(calls))).Find(&rows).Error; err != nil {
		return false, err
	}
	won := map[[2]int64]int64{}
	for _, row := range rows {
		won[[2]int64{row.StrategyID, row.AwardID}] = row.Won
	}
	for _, call := range calls {
		var unproved []int64
		for award, needed := range call.In.Stock.Won {
			if won[[2]int64{call.In.Strategy, award}] < needed {
				unproved = append(unproved, award)
			}
		}
		if unproved != nil {
			call.Err, rejected = &raffle.Conflict{Unproved: unproved}, true
		}
	}
	return rejected, nil
}

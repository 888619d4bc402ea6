package sqlstore

import (
	"context"
	"database/sql"
	"fmt"
	"math"
	"time"

	"gorm.io/gorm"
	"gorm.io/gorm/clause"

	"github.com/tombola-engine/tombola/domain/report"
	"github.com/tombola-engine/tombola/domain/strategy"
)

type flushRow struct {
	StrategyID int64 `gorm:"primaryKey;autoIncrement:false"`
	FlushedID  int64
}

func (flushRow) TableName() string { return "strategy_flush" }

type tallyRow struct {
	StrategyID, Version int64
	Pool                string
	Picked, AwardID     int64
	Draws               int64
}

func (tallyRow) TableName() string { return "draw_tally" }

type minuteRow struct{ StrategyID, StartsAt, Draws, Wins int64 }

func (minuteRow) TableName() string { return "draw_minute" }

// flushChunk bounds the draws that one transaction counts.
const flushChunk = 100_000

// Seal gives an id up to which a strategy's draws are complete for ever. The
// update waits for the commits in flight, and later ones must take higher ids,
// so a reader that follows the seal never skips a late commit.
func (s *Store) Seal(ctx context.Context, strategy int64) (int64, error) {
	newest, err := s.newestID(ctx, s.read, strategy)
	if err != nil {
		return 0, err
	}
	heads, err := headsOf(s.read.WithContext(ctx), []int64{strategy})
	if err != nil || heads[strategy].SealedID >= newest {
		return newest, err
	}
	return newest, seal(s.write.WithContext(ctx), strategy, newest)
}

func seal(db *gorm.DB, strategy, id int64) error {
	return db.Model(&headRow{}).Where("strategy_id = ? AND sealed_id < ?", strategy, id).Update("sealed_id", id).Error
}

func (s *Store) newestID(ctx context.Context, db *gorm.DB, strategy int64) (id int64, err error) {
	q := new(query).sql("SELECT id FROM draw" + s.dialect.using("") + "WHERE strategy_id=").int(strategy).sql(" ORDER BY id DESC LIMIT 1")
	err = q.each(ctx, db, func(rows *sql.Rows) error { return rows.Scan(&id) })
	return id, err
}

// Flush counts a strategy's new draws and brings award_count_surplus up to
// date. It works from the records, so it may run twice, late or not at all.
func (s *Store) Flush(ctx context.Context, strategy int64) error {
	sealed, err := s.Seal(ctx, strategy)
	for done := false; err == nil && !done; {
		var from flushRow
		if err := s.read.WithContext(ctx).Where("strategy_id = ?", strategy).Find(&from).Error; err != nil {
			return err
		}
		// Sealed draws never change, so they are counted before the lock is taken.
		counted, countErr := s.count(ctx, s.read, strategy, from.FlushedID, sealed)
		if countErr != nil {
			return countErr
		}
		err = s.transact(ctx, func(tx *gorm.DB) error {
			current, err := lockFlush(tx, strategy)
			if done = current.FlushedID >= sealed; err != nil || current.FlushedID != from.FlushedID {
				return err // another flush got there first
			}
			if err := s.checkSealed(ctx, tx, current, counted.upTo); err != nil {
				return err
			}
			done = counted.upTo >= sealed
			return s.saveCounts(tx, &current, counted)
		})
	}
	return err
}

func lockFlush(tx *gorm.DB, strategy int64) (row flushRow, err error) {
	err = tx.Clauses(forUpdate).Where("strategy_id = ?", strategy).Find(&row).Error
	return row, err
}

// counts is what a run of draws adds up to.
type counts struct {
	upTo    int64
	tallies []tallyRow
	minutes []minuteRow
	shelves []shelfRow
	sums    winSums
	payers  []report.Payer
}

// count adds up the draws after one id, up to another or to the end of a chunk.
// The rows that it gives may repeat a key.
func (s *Store) count(ctx context.Context, db *gorm.DB, strategy, after, upTo int64) (counts, error) {
	c := counts{upTo: max(after, upTo), sums: winSums{}}
	inRange := func(q *query) *query {
		return q.sql(" FROM draw" + s.dialect.using("") + "WHERE strategy_id=").int(strategy).sql(" AND id>").int(after).sql(" AND id<=").int(c.upTo)
	}
	if after >= upTo {
		return c, nil
	}
	if timeOfID(upTo).Sub(timeOfID(after)) > 5*time.Second { // fewer seconds hold no more than a few chunks
		chunkEnd := inRange(new(query).sql("SELECT id")).sql(" ORDER BY id LIMIT 1 OFFSET ").int(flushChunk)
		if err := chunkEnd.each(ctx, db, func(rows *sql.Rows) error { return rows.Scan(&c.upTo) }); err != nil {
			return c, err
		}
	}
	// Amounts are summed in two halves, since SQLite fails on a sum past 2^63.
	q := inRange(new(query).sql("SELECT version, pool, picked, award_id, starts_at, draws, draws * unslotted, high, low, cost, unit FROM (" +
		"SELECT strategy_id, outcome_id, award_id, created_at - created_at % 60000 starts_at, slot < 0 unslotted, COUNT(*) draws, " +
		"COALESCE(SUM(amount >> 30), 0) high, COALESCE(SUM(amount & 1073741823), 0) low")).sql(" GROUP BY 1, 2, 3, 4, 5) sums " + withOutcome)
	err := q.each(ctx, db, func(rows *sql.Rows) error {
		tally, minute := tallyRow{StrategyID: strategy}, minuteRow{StrategyID: strategy}
		var unslotted, high, low, cost int64
		var unit string
		if err := rows.Scan(&tally.Version, &tally.Pool, &tally.Picked, &tally.AwardID, &minute.StartsAt, &tally.Draws, &unslotted, &high, &low, &cost, &unit); err != nil {
			return err
		}
		paid := timesCapped(high, 1<<30).Plus(timesCapped(low, 1)).Plus(timesCapped(cost, tally.Draws))
		if minute.Draws = tally.Draws; tally.AwardID != 0 {
			minute.Wins = tally.Draws
			c.shelves = append(c.shelves, shelfRow{StrategyID: strategy, AwardID: tally.AwardID, Won: tally.Draws, Unslotted: unslotted, Paid: paid})
			c.sums.add(minute.StartsAt, tally.AwardID, report.Won, sumOf(tally.Draws, cost).plus(winSum{high: high, low: low}))
		}
		if paid > 0 {
			c.payers = append(c.payers, report.Payer{Version: tally.Version, Award: tally.AwardID, Unit: unit})
		}
		c.tallies, c.minutes = append(c.tallies, tally), append(c.minutes, minute)
		return nil
	})
	return c, err
}

// timesCapped multiplies millionths by a count above 0, and stops at the largest amount.
func timesCapped(millionths, count int64) strategy.Amount {
	if millionths > math.MaxInt64/count {
		return math.MaxInt64
	}
	return strategy.Amount(millionths * count)
}

// saveCounts moves a locked flush row past some counted draws.
func (s *Store) saveCounts(tx *gorm.DB, flush *flushRow, c counts) error {
	if c.upTo > flush.FlushedID {
		flush.FlushedID = c.upTo
		if err := insert(tx, c.tallies, s.addTo([]string{"strategy_id", "version", "pool", "picked", "award_id"}, "draws")); err != nil {
			return err
		}
		if err := insert(tx, c.minutes, s.addTo([]string{"strategy_id", "starts_at"}, "draws", "wins")); err != nil {
			return err
		}
		sums, added := s.addTo(shelfKey, "won", "unslotted"), fmt.Sprintf(s.dialect.insertedValue, "paid")
		sums.DoUpdates = append(sums.DoUpdates, clause.Assignments(map[string]any{
			"paid": gorm.Expr("CASE WHEN paid > ? - "+added+" THEN ? ELSE paid + "+added+" END", int64(math.MaxInt64), int64(math.MaxInt64)),
		})...)
		if err := insert(tx, c.shelves, sums); err != nil {
			return err
		}
		if err := s.saveSums(tx, flush.StrategyID, c.sums); err != nil {
			return err
		}
		if err := insert(tx, []flushRow{*flush}, overwrite([]string{"strategy_id"}, "flushed_id")); err != nil {
			return err
		}
	}
	return refreshSurplus(tx, flush.StrategyID)
}

func refreshSurplus(tx *gorm.DB, strategy int64) error {
	return tx.Exec(`UPDATE strategy_award SET award_count_surplus = award_count + COALESCE((
		SELECT s.returned - s.won FROM award_stock s WHERE s.strategy_id = strategy_award.strategy_id AND s.award_id = strategy_award.award_id), 0)
		WHERE strategy_id = ?`, strategy).Error
}

// Unflushed costs one index probe a strategy. Without a list it looks at them all.
func (s *Store) Unflushed(ctx context.Context, among []int64) (map[int64]time.Time, error) {
	q := new(query).sql("SELECT f.strategy_id, f.flushed_id FROM strategy_flush f WHERE f.flushed_id < (SELECT d.id FROM draw d" + s.dialect.using("") +
		"WHERE d.strategy_id = f.strategy_id ORDER BY d.strategy_id DESC, d.id DESC LIMIT 1)")
	if among != nil {
		q.sql(" AND f.strategy_id").inNumbers(among)
	}
	var behind []flushRow
	err := q.each(ctx, s.read, func(rows *sql.Rows) error {
		var row flushRow
		err := rows.Scan(&row.StrategyID, &row.FlushedID)
		behind = append(behind, row)
		return err
	})
	oldest := map[int64]time.Time{}
	for i := 0; err == nil && i < len(behind); i++ {
		q := new(query).sql("SELECT id FROM draw" + s.dialect.using("") + "WHERE strategy_id=").int(behind[i].StrategyID).
			sql(" AND id>").int(behind[i].FlushedID).sql(" ORDER BY id LIMIT 1")
		var first []int64
		if first, err = q.numbers(ctx, s.read); err == nil && len(first) > 0 {
			oldest[behind[i].StrategyID], err = s.timeOfDraw(ctx, behind[i].StrategyID, first[0])
		}
	}
	return oldest, err
}

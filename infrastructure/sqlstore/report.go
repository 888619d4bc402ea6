package sqlstore

import (
	"context"
	"database/sql"
	"time"

	"gorm.io/gorm"

	"github.com/tombola-engine/tombola/domain/delivery"
	"github.com/tombola-engine/tombola/domain/report"
)

// WinSums reads win_sum, and of the draws only those that the worker has yet to reach.
func (s *Store) WinSums(ctx context.Context, id int64, zone *time.Location, now time.Time) (wins report.WinSums, err error) {
	err = s.snapshot(ctx, func(tx *gorm.DB) error {
		heads, err := headsOf(tx, []int64{id})
		if err != nil {
			return err
		}
		wins.Version = heads[id].Version
		if wins.Shelves, err = shelvesOf(tx, id); err != nil {
			return err
		}
		keep := func(key sumKey, sum winSum) { wins.Sums = append(wins.Sums, key.with(sum)) }
		if err := storedSums(ctx, tx, id, zone, keep); err != nil {
			return err
		}
		overdue := s.sumStoredWins(id, "win_deadline", "'"+string(delivery.Lapsed)+"'").sql(" AND w.lapses_at<=").int(now.UnixMilli()).sql(byPeriod)
		if err := overdue.eachSum(ctx, tx, keep); err != nil {
			return err
		}
		if wins.NewWins, err = s.unfollowedWins(ctx, tx, id); err != nil {
			return err
		}
		return s.countUnflushed(ctx, tx, id, func(c counts) {
			for key, sum := range c.sums {
				if (key.startsAt == wholeLife) == (zone == nil) {
					keep(key, sum)
				}
			}
			for _, row := range c.shelves {
				if i, found := findShelf(wins.Shelves, row.AwardID); found {
					wins.Shelves[i].Won += row.Won
					wins.Shelves[i].Unslotted += row.Unslotted
				}
			}
		})
	})
	return wins, err
}

// storedSums gives the sums of the whole life, or with a zone those of each day
// that has any. The database adds up a day's periods, so that few rows travel.
func storedSums(ctx context.Context, tx *gorm.DB, id int64, zone *time.Location, use func(sumKey, winSum)) error {
	between := func(from, before int64) error {
		return new(query).sql("SELECT MIN(starts_at), award_id, state, SUM(wins), SUM(high), SUM(low) FROM win_sum WHERE strategy_id=").int(id).
			sql(" AND starts_at>=").int(from).sql(" AND starts_at<").int(before).sql(" GROUP BY award_id, state").eachSum(ctx, tx, use)
	}
	if zone == nil {
		return between(wholeLife, 0)
	}
	for from := int64(0); ; {
		next, err := new(query).sql("SELECT starts_at FROM win_sum WHERE strategy_id=").int(id).sql(" AND starts_at>=").int(from).
			sql(" ORDER BY starts_at LIMIT 1").numbers(ctx, tx)
		if err != nil || len(next) == 0 {
			return err
		}
		from = report.DayEnd(time.UnixMilli(next[0]), zone).UnixMilli()
		if err := between(next[0], from); err != nil {
			return err
		}
	}
}

// unfollowedWins gives the wins past the cursor of claims that have no row yet.
func (s *Store) unfollowedWins(ctx context.Context, tx *gorm.DB, id int64) (wins []report.NewWin, err error) {
	cursor, err := cursorOf(tx, id, delivery.ForClaims)
	if err != nil || cursor.At >= cursor.Until {
		return nil, err
	}
	q := new(query).sql("SELECT created_at, version, award_id, COALESCE(amount, 0) + cost FROM draw" + s.dialect.using("") + withOutcome + "WHERE strategy_id=").int(id).
		sql(" AND id>").int(cursor.At).sql(" AND id<=").int(cursor.Until).ofAwards(cursor.Awards).
		sql(" AND (SELECT 1 FROM win w WHERE w.strategy_id = draw.strategy_id AND w.draw_id = draw.id) IS NULL")
	err = q.each(ctx, tx, func(rows *sql.Rows) error {
		var win report.NewWin
		var drawnAt int64
		err := rows.Scan(&drawnAt, &win.Version, &win.Award, &win.Money)
		win.At = time.UnixMilli(drawnAt)
		wins = append(wins, win)
		return err
	})
	return wins, err
}

func flushedID(tx *gorm.DB, id int64) (int64, error) {
	var flush flushRow
	err := tx.Where("strategy_id = ?", id).Find(&flush).Error
	return flush.FlushedID, err
}

// countUnflushed counts what the next flush would, and stores nothing.
func (s *Store) countUnflushed(ctx context.Context, tx *gorm.DB, id int64, use func(counts)) error {
	flushed, err := flushedID(tx, id)
	if err != nil {
		return err
	}
	newest, err := s.newestID(ctx, tx, id)
	if err != nil {
		return err
	}
	return s.countInChunks(ctx, tx, id, flushed, newest, use)
}

func (s *Store) countInChunks(ctx context.Context, tx *gorm.DB, id, after, upTo int64, use func(counts)) error {
	for after < upTo {
		counted, err := s.count(ctx, tx, id, after, upTo)
		if err != nil {
			return err
		}
		use(counted)
		after = counted.upTo
	}
	return nil
}

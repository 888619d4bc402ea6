package sqlstore

import (
	"cmp"
	"context"
	"database/sql"
	"slices"

	"gorm.io/gorm"

	"github.com/tombola-engine/tombola/domain/raffle"
	"github.com/tombola-engine/tombola/domain/stock"
	"github.com/tombola-engine/tombola/domain/strategy"
)

type shelfRow struct {
	StrategyID, AwardID                   int64
	Stock                                 *int64
	NeedsCodes, Retired                   bool
	Codes, Won, Unslotted, Returned, Mark int64
	Unit                                  string
	Paid                                  strategy.Amount
}

func (shelfRow) TableName() string { return "award_stock" }

var shelfKey = []string{"strategy_id", "award_id"}

func shelvesOf(db *gorm.DB, strategy int64) ([]stock.Shelf, error) {
	var rows []shelfRow
	err := db.Where("strategy_id = ?", strategy).Order("award_id").Find(&rows).Error
	shelves := make([]stock.Shelf, len(rows))
	for i, row := range rows {
		shelves[i] = row.shelf()
	}
	return shelves, err
}

func (r shelfRow) shelf() stock.Shelf {
	return stock.Shelf{
		Strategy: r.StrategyID, Award: r.AwardID, Stock: r.Stock, NeedsCodes: r.NeedsCodes,
		Codes: r.Codes, Won: r.Won, Unslotted: r.Unslotted, Returned: r.Returned, Mark: r.Mark, Retired: r.Retired,
		Unit: r.Unit, Paid: r.Paid,
	}
}

// saveShelves writes some columns of each shelf, and adds the shelves that are new.
func saveShelves(tx *gorm.DB, shelves []stock.Shelf, set ...string) error {
	rows := make([]shelfRow, len(shelves))
	for i, s := range shelves {
		rows[i] = shelfRow{StrategyID: s.Strategy, AwardID: s.Award, Stock: s.Stock, NeedsCodes: s.NeedsCodes, Mark: s.Mark, Unit: s.Unit}
	}
	return insert(tx, rows, overwrite(shelfKey, set...))
}

// Shelves gives a strategy's stock as of its last flush.
func (s *Store) Shelves(ctx context.Context, strategy int64) ([]stock.Shelf, error) {
	return shelvesOf(s.read.WithContext(ctx), strategy)
}

// AllShelves gives the finite stock of every strategy that is not closed.
func (s *Store) AllShelves(ctx context.Context) ([]stock.Shelf, error) {
	var rows []shelfRow
	err := s.read.WithContext(ctx).Where("(stock IS NOT NULL OR needs_codes) AND strategy_id IN (SELECT strategy_id FROM strategy_head WHERE state <> ?)",
		raffle.Closed).Find(&rows).Error
	shelves := make([]stock.Shelf, len(rows))
	for i, row := range rows {
		shelves[i] = row.shelf()
	}
	return shelves, err
}

// LiveShelves adds the draws since the last flush.
func (s *Store) LiveShelves(ctx context.Context, strategy int64) (shelves []stock.Shelf, err error) {
	err = s.snapshot(ctx, func(tx *gorm.DB) error {
		var flush flushRow
		if err := tx.Where("strategy_id = ?", strategy).Find(&flush).Error; err != nil {
			return err
		}
		if shelves, err = shelvesOf(tx, strategy); err != nil {
			return err
		}
		q := new(query).sql("SELECT award_id, COUNT(*), SUM(slot < 0) FROM draw" + s.dialect.using("") + "WHERE strategy_id=").int(strategy).
			sql(" AND id>").int(flush.FlushedID).sql(" GROUP BY award_id")
		return q.each(ctx, tx, func(rows *sql.Rows) error {
			var award, won, unslotted int64
			err := rows.Scan(&award, &won, &unslotted)
			if i, found := findShelf(shelves, award); found {
				shelves[i].Won += won
				shelves[i].Unslotted += unslotted
			}
			return err
		})
	})
	return shelves, err
}

func findShelf(ordered []stock.Shelf, award int64) (int, bool) {
	return slices.BinarySearchFunc(ordered, award, func(s stock.Shelf, id int64) int { return cmp.Compare(s.Award, id) })
}

// SlotsAboveMark reads only the slots above each mark. The shelves belong to one
// strategy and are in award order.
func (s *Store) SlotsAboveMark(ctx context.Context, shelves []stock.Shelf) ([][]int64, error) {
	slots := make([][]int64, len(shelves))
	for chunk := range slices.Chunk(shelves, maxOrTerms) {
		q := anyOf(s, "SELECT award_id, slot FROM draw"+s.dialect.using("draw_slot")+"WHERE ", chunk, func(q *query, shelf stock.Shelf) {
			q.sql("strategy_id=").int(shelf.Strategy).sql(" AND award_id=").int(shelf.Award).sql(" AND slot>").int(shelf.Mark)
		})
		var award, slot int64
		err := q.each(ctx, s.read, func(rows *sql.Rows) error {
			err := rows.Scan(&award, &slot)
			if i, found := findShelf(shelves, award); found {
				slots[i] = append(slots[i], slot)
			}
			return err
		})
		if err != nil {
			return nil, err
		}
	}
	for _, list := range slots {
		slices.Sort(list)
	}
	return slots, nil
}

// SaveMarks may set back a mark that another worker raised, which costs the
// next look a few more rows and nothing else.
func (s *Store) SaveMarks(ctx context.Context, shelves []stock.Shelf) error {
	if len(shelves) == 0 {
		return nil
	}
	return s.transact(ctx, func(tx *gorm.DB) error {
		if _, err := lockFlush(tx, shelves[0].Strategy); err != nil {
			return err
		}
		if err := s.checkMarks(ctx, tx, shelves); err != nil {
			return err
		}
		return saveShelves(tx, shelves, "mark")
	})
}

// StrategiesAfter gives the next assembled strategies by id.
func (s *Store) StrategiesAfter(ctx context.Context, strategy int64, limit int) ([]int64, error) {
	return new(query).sql("SELECT strategy_id FROM strategy_head WHERE version>0 AND strategy_id>").int(strategy).
		sql(" ORDER BY strategy_id LIMIT ").int(int64(limit)).numbers(ctx, s.read)
}

// Recount reads every record of a strategy, from one snapshot.
func (s *Store) Recount(ctx context.Context, strategy int64) (recounts []stock.Recount, err error) {
	err = s.snapshot(ctx, func(tx *gorm.DB) error {
		var flush flushRow
		var awards []awardRow
		for _, into := range []any{&flush, &awards} {
			if err := tx.Where("strategy_id = ?", strategy).Find(into).Error; err != nil {
				return err
			}
		}
		shelves, err := shelvesOf(tx, strategy)
		if err != nil {
			return err
		}
		recounts = make([]stock.Recount, len(shelves))
		for i, shelf := range shelves {
			recounts[i].Shelf = shelf
		}
		for _, award := range awards {
			if i, found := findShelf(shelves, award.AwardID); found {
				recounts[i].Count, recounts[i].Surplus = award.AwardCount, award.AwardCountSurplus
			}
		}
		q := new(query).sql("SELECT award_id, COUNT(*), SUM(id<=").int(flush.FlushedID).sql("), SUM(slot<0), MAX(slot) FROM draw" +
			s.dialect.using("draw_slot") + "WHERE strategy_id=").int(strategy).sql(" AND award_id>0 GROUP BY award_id")
		err = q.each(ctx, tx, func(rows *sql.Rows) error {
			var award, recorded, flushed, unslotted, highest int64
			err := rows.Scan(&award, &recorded, &flushed, &unslotted, &highest)
			i, found := findShelf(shelves, award)
			if !found { // records of an award that was never assembled: the audit must show them
				i, recounts = len(recounts), append(recounts, stock.Recount{Strategy: strategy, Award: award, Stock: new(int64)})
			}
			recounts[i].Recorded, recounts[i].Flushed, recounts[i].Unslotted, recounts[i].HighestSlot = recorded, flushed, unslotted, max(highest, 0)
			return err
		})
		for i := 0; err == nil && i < len(recounts); i++ {
			r := &recounts[i]
			if r.Finite() && r.HighestSlot > r.Slots(0) {
				r.HighestSlot, err = s.highestOfLiveVersion(ctx, tx, r.Shelf)
			}
			if err == nil && r.NeedsCodes {
				r.Pool, err = s.recountPool(ctx, tx, r.Shelf)
			}
		}
		return err
	})
	return recounts, err
}

// highestOfLiveVersion gives the highest slot past the stock that was won since the stock was set, or 0.
func (s *Store) highestOfLiveVersion(ctx context.Context, tx *gorm.DB, shelf stock.Shelf) (slot int64, err error) {
	q := new(query).sql("SELECT COALESCE(MAX(slot), 0) FROM draw" + s.dialect.using("draw_slot") + withOutcome + "WHERE strategy_id=").int(shelf.Strategy).
		sql(" AND award_id=").int(shelf.Award).sql(" AND slot>").int(shelf.Slots(0)).
		sql(" AND version=(SELECT version FROM strategy_head WHERE strategy_id=").int(shelf.Strategy).sql(")")
	err = q.each(ctx, tx, func(rows *sql.Rows) error { return rows.Scan(&slot) })
	return slot, err
}

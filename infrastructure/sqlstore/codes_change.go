package sqlstore

import (
	"context"
	"database/sql"
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/tombola-engine/tombola/domain/coupon"
	"github.com/tombola-engine/tombola/domain/stock"
)

// setCodeCount is the only writer of award_stock.codes. It follows Settle, and
// its revision voids the draws that were decided on the old count.
func (e *edit) setCodeCount(pool coupon.Pool, count int64) error {
	if err := insert(e.tx, []shelfRow{{StrategyID: pool.Strategy, AwardID: pool.Award, Codes: count}}, overwrite(shelfKey, "codes")); err != nil {
		return err
	}
	if err := e.noteSupply(true, pool.Award); err != nil {
		return err
	}
	return e.revise(map[string]any{})
}

// Add appends the codes that no pool has. Imports into one strategy take turns;
// between strategies the unique key decides, and the loser looks again.
func (c *Codes) Add(ctx context.Context, pool coupon.Pool, codes []string) (known map[string]coupon.Holding, err error) {
	for range maxRaces {
		err = c.store.edit(ctx, pool.Strategy, func(e *edit) (err error) {
			if known, err = c.store.findCodes(ctx, e.tx, codes); err != nil {
				return err
			}
			if err := e.deleteLeftOvers(codes, known); err != nil {
				return err
			}
			return e.addCodes(pool, slices.DeleteFunc(slices.Clone(codes), func(code string) bool {
				holding, found := known[code]
				return found && !holding.LeftOver()
			}))
		})
		if !isConstraint(err) {
			break
		}
	}
	return known, err
}

// deleteLeftOvers takes codes from closed strategies, whose counts stay as they were at the close.
func (e *edit) deleteLeftOvers(codes []string, known map[string]coupon.Holding) error {
	byStrategy := map[int64][]string{}
	for _, code := range codes {
		if holding := known[code]; holding.LeftOver() {
			byStrategy[holding.Strategy] = append(byStrategy[holding.Strategy], code)
		}
	}
	for closed, codes := range byStrategy {
		for chunk := range slices.Chunk(codes, rowsPerInsert) {
			// Naming the strategy spares a code that another import has moved since the
			// look. The +0 keeps the planner on the key of the codes.
			q := new(query).sql("DELETE FROM coupon_code WHERE strategy_id+0=").int(closed).sql(" AND code").in(chunk)
			if err := q.exec(e.ctx, e.tx); err != nil {
				return err
			}
		}
	}
	return nil
}

// addCodes settles last, so draws do not wait for the rows.
func (e *edit) addCodes(pool coupon.Pool, codes []string) error {
	saved, err := e.Saved()
	if err != nil {
		return err
	}
	shelves, err := shelvesOf(e.tx, e.id)
	if err != nil {
		return err
	}
	shelf, err := pool.CheckOpen(saved, shelves)
	if err != nil || len(codes) == 0 {
		return err
	}
	slots, err := e.slotsWithoutCode(pool, shelf.Codes, len(codes))
	if err != nil {
		return err
	}
	if err := e.insertCodes(pool, slots, codes); err != nil {
		return err
	}
	if err := e.stopWithdrawals(pool); err != nil {
		return err
	}
	total := shelf.Codes + int64(len(codes))
	if err := e.Log("import codes", []string{fmt.Sprintf("award %d: %d codes added, %d in all", pool.Award, len(codes), total)}); err != nil {
		return err
	}
	if _, err := e.Settle(); err != nil {
		return err
	}
	return e.setCodeCount(pool, total)
}

// slotsWithoutCode gives the lowest such slots of a pool that has total codes. A
// withdrawal leaves gaps below won codes, so it walks down from the highest code
// to the first whose slot is the number of those that remain.
func (e *edit) slotsWithoutCode(pool coupon.Pool, total int64, wanted int) ([]int64, error) {
	taken, gapless := map[int64]bool{}, total
	for below, found := int64(math.MaxInt64), false; !found; {
		page, err := new(query).sql("SELECT slot FROM coupon_code WHERE").inPool(pool).sql(" AND slot<").int(below).
			sql(" ORDER BY slot DESC LIMIT ").int(rowsPerInsert).numbers(e.ctx, e.tx)
		if err != nil {
			return nil, err
		}
		found = len(page) == 0
		for _, below = range page {
			if found = below <= gapless; found {
				break
			}
			taken[below], gapless = true, gapless-1
		}
	}
	slots := make([]int64, 0, wanted)
	for slot := gapless + 1; len(slots) < wanted; slot++ {
		if !taken[slot] {
			slots = append(slots, slot)
		}
	}
	return slots, nil
}

func (e *edit) insertCodes(pool coupon.Pool, slots []int64, codes []string) error {
	return insertRows(e.ctx, e.tx, "coupon_code (strategy_id,award_id,slot,code)", "", codes, func(q *query, code string) {
		q.int(pool.Strategy).sql(",").int(pool.Award).sql(",").int(slots[0]).sql(",").bind(code)
		slots = slots[1:]
	})
}

// Withdraw moves the pool's last unwon codes into the slots that fall free.
func (c *Codes) Withdraw(ctx context.Context, pool coupon.Pool, codes []string) (found map[string]coupon.Holding, err error) {
	err = c.withdrawal(ctx, pool, func(e *edit, shelf stock.Shelf) (int, error) {
		if found, err = c.store.findCodes(ctx, e.tx, codes); err != nil {
			return 0, err
		}
		leaving := map[int64]bool{}
		for _, holding := range found {
			if holding.Pool == pool && !holding.Won {
				leaving[holding.Slot] = true
			}
		}
		slots, last, err := e.takeLastCodes(pool, shelf, len(leaving))
		if err != nil {
			return 0, err
		}
		count := len(leaving)
		var moving []string
		for i, slot := range slices.Backward(slots) {
			if !leaving[slot] {
				moving = append(moving, last[i])
			}
			delete(leaving, slot)
		}
		if len(moving) != len(leaving) {
			return 0, fmt.Errorf("award %d of strategy %d has more unwon codes in coupon_code than award_stock counts", pool.Award, pool.Strategy)
		}
		gaps := slices.Sorted(maps.Keys(leaving))
		if err := e.deleteCodes(pool, gaps); err != nil {
			return 0, err
		}
		return count, e.insertCodes(pool, gaps, moving)
	})
	return found, err
}

// withdrawal runs remove, which counts the codes that it took out, while no draw
// can commit: a code that it finds unwon stays so.
func (c *Codes) withdrawal(ctx context.Context, pool coupon.Pool, remove func(*edit, stock.Shelf) (int, error)) error {
	return c.store.edit(ctx, pool.Strategy, func(e *edit) error {
		saved, err := e.Saved()
		if err != nil {
			return err
		}
		shelves, err := e.Settle()
		if err != nil {
			return err
		}
		shelf, err := pool.CheckWithdrawal(saved, shelves)
		if err != nil {
			return err
		}
		count, err := remove(e, shelf)
		if err != nil || count == 0 {
			return err
		}
		total := shelf.Codes - int64(count)
		if err := e.Log("withdraw codes", []string{fmt.Sprintf("award %d: %d codes withdrawn, %d in all", pool.Award, count, total)}); err != nil {
			return err
		}
		return e.setCodeCount(pool, total)
	})
}

// takeLastCodes deletes the unwon codes in the highest slots, and gives them, highest first.
func (e *edit) takeLastCodes(pool coupon.Pool, shelf stock.Shelf, most int) (slots []int64, codes []string, err error) {
	// Asking for no more than there are ends the search above the bulk of the won codes.
	limit := max(min(int64(most), coupon.SizeOf(shelf).Left), 0)
	q := new(query).sql("SELECT slot, code FROM coupon_code c WHERE").inPool(pool).sql(" AND NOT " + e.store.codeIsWon() + " ORDER BY slot DESC LIMIT ").int(limit)
	err = q.each(e.ctx, e.tx, func(rows *sql.Rows) error {
		var slot int64
		var code string
		err := rows.Scan(&slot, &code)
		slots, codes = append(slots, slot), append(codes, code)
		return err
	})
	if err != nil {
		return nil, nil, err
	}
	return slots, codes, e.deleteCodes(pool, slots)
}

func (e *edit) deleteCodes(pool coupon.Pool, slots []int64) error {
	for chunk := range slices.Chunk(slots, rowsPerInsert) {
		if err := new(query).sql("DELETE FROM coupon_code WHERE").inPool(pool).sql(" AND slot").inNumbers(chunk).exec(e.ctx, e.tx); err != nil {
			return err
		}
	}
	return nil
}

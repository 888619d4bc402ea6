package sqlstore

import (
	"context"
	"database/sql"
	"fmt"
	"slices"

	"gorm.io/gorm"

	"github.com/tombola-engine/tombola/domain/coupon"
	"github.com/tombola-engine/tombola/domain/raffle"
	"github.com/tombola-engine/tombola/infrastructure/batch"
)

// Codes keeps the pools of coupon codes.
type Codes struct {
	store   *Store
	lookups *batch.Batcher[[]coupon.Place, []string]
}

// NewCodes starts the batcher of lookups.
func NewCodes(store *Store) *Codes {
	return &Codes{store, batch.New(store.batching("code"), func(ctx context.Context, calls []*batch.Call[[]coupon.Place, []string]) error {
		var places []coupon.Place
		for _, call := range calls {
			places = append(places, call.In...)
		}
		codes, err := codesAt(ctx, store.drawRead, places)
		for _, call := range calls {
			call.Out, codes = codes[:len(call.In)], codes[len(call.In):]
		}
		return err
	})}
}

// Close answers what has queued.
func (c *Codes) Close() { c.lookups.Close() }

// At gives the code of each place, or "" for a place without one.
func (c *Codes) At(places []coupon.Place) ([]string, error) { return c.lookups.Do(places) }

// codesAt gives the code of each place, or "" for a place without one.
func codesAt(ctx context.Context, db *gorm.DB, places []coupon.Place) ([]string, error) {
	slots := map[coupon.Pool][]int64{}
	for _, place := range places {
		slots[place.Pool] = append(slots[place.Pool], place.Slot)
	}
	codes, found := make([]string, len(places)), make(map[coupon.Place]string, len(places))
	for pool, list := range slots {
		for chunk := range slices.Chunk(list, rowsPerInsert) {
			q := new(query).sql("SELECT slot, code FROM coupon_code WHERE strategy_id=").int(pool.Strategy).sql(" AND award_id=").int(pool.Award).sql(" AND slot").inNumbers(chunk)
			err := q.each(ctx, db, func(rows *sql.Rows) error {
				place, code := coupon.Place{Pool: pool}, ""
				err := rows.Scan(&place.Slot, &code)
				found[place] = code
				return err
			})
			if err != nil {
				return codes, err
			}
		}
	}
	for i, place := range places {
		codes[i] = found[place]
	}
	return codes, nil
}

// Add appends the codes that no pool has. Imports into one strategy take turns;
// between strategies the unique key decides, and the loser looks again.
func (c *Codes) Add(ctx context.Context, pool coupon.Pool, codes []string) (known map[string]coupon.Pool, err error) {
	for range maxRaces {
		err = c.store.edit(ctx, pool.Strategy, func(e *edit) (err error) {
			if known, err = e.knownCodes(codes); err != nil {
				return err
			}
			return e.addCodes(pool, slices.DeleteFunc(slices.Clone(codes), func(code string) bool { return known[code] != coupon.Pool{} }))
		})
		if !isConstraint(err) {
			break
		}
	}
	return known, err
}

// knownCodes gives the pool of each code that has one. It first takes a code
// from a closed strategy where nobody won it, as nobody ever will.
func (e *edit) knownCodes(codes []string) (map[string]coupon.Pool, error) {
	known := map[string]coupon.Pool{}
	for chunk := range slices.Chunk(codes, rowsPerInsert) {
		leftOver := map[int64][]string{} // by strategy
		q := new(query).sql("SELECT c.code, c.strategy_id, c.award_id, EXISTS (SELECT 1 FROM strategy_head h WHERE h.strategy_id=c.strategy_id AND h.state=").
			bind(string(raffle.Closed)).sql(") AND NOT EXISTS (SELECT 1 FROM draw d" + e.store.dialect.using("draw_slot") +
			"WHERE d.strategy_id=c.strategy_id AND d.award_id=c.award_id AND d.slot=c.slot) FROM coupon_code c WHERE c.code").in(chunk)
		err := q.each(e.ctx, e.tx, func(rows *sql.Rows) error {
			var code string
			var pool coupon.Pool
			var free bool
			err := rows.Scan(&code, &pool.Strategy, &pool.Award, &free)
			if free {
				leftOver[pool.Strategy] = append(leftOver[pool.Strategy], code)
			} else {
				known[code] = pool
			}
			return err
		})
		if err != nil {
			return nil, err
		}
		for closed, codes := range leftOver {
			// Naming the strategy spares a code that another import has moved since the
			// look. The +0 keeps the planner on the key of the codes.
			q := new(query).sql("DELETE FROM coupon_code WHERE strategy_id+0=").int(closed).sql(" AND code").in(codes)
			if err := q.exec(e.ctx, e.tx); err != nil {
				return nil, err
			}
		}
	}
	return known, nil
}

// addCodes takes the head last, so draws wait only for the commit.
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
	total := shelf.Codes
	err = insertRows(e.ctx, e.tx, "coupon_code (strategy_id,award_id,slot,code)", "", codes, func(q *query, code string) {
		total++
		q.int(pool.Strategy).sql(",").int(pool.Award).sql(",").int(total).sql(",").bind(code)
	})
	if err != nil {
		return err
	}
	if err := e.Log("import codes", []string{fmt.Sprintf("award %d: %d codes added, %d in all", pool.Award, len(codes), total)}); err != nil {
		return err
	}
	if err := e.lockHead(); err != nil {
		return err
	}
	if err := insert(e.tx, []shelfRow{{StrategyID: pool.Strategy, AwardID: pool.Award, Codes: total}}, overwrite(shelfKey, "codes")); err != nil {
		return err
	}
	return e.revise(map[string]any{})
}

package sqlstore

import (
	"context"
	"database/sql"
	"slices"

	"gorm.io/gorm"

	"github.com/tombola-engine/tombola/domain/coupon"
	"github.com/tombola-engine/tombola/domain/raffle"
	"github.com/tombola-engine/tombola/domain/stock"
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
			q := new(query).sql("SELECT slot, code FROM coupon_code WHERE").inPool(pool).sql(" AND slot").inNumbers(chunk)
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

// Find changes nothing.
func (c *Codes) Find(ctx context.Context, codes []string) (map[string]coupon.Holding, error) {
	return c.store.findCodes(ctx, c.store.read, codes)
}

func (s *Store) findCodes(ctx context.Context, db *gorm.DB, codes []string) (map[string]coupon.Holding, error) {
	found := map[string]coupon.Holding{}
	for chunk := range slices.Chunk(codes, rowsPerInsert) {
		q := new(query).sql("SELECT c.code, c.strategy_id, c.award_id, c.slot, " + s.codeIsWon() +
			", EXISTS (SELECT 1 FROM strategy_head h WHERE h.strategy_id=c.strategy_id AND h.state=").bind(string(raffle.Closed)).
			sql(") FROM coupon_code c WHERE c.code").in(chunk)
		err := q.each(ctx, db, func(rows *sql.Rows) error {
			var code string
			var h coupon.Holding
			err := rows.Scan(&code, &h.Strategy, &h.Award, &h.Slot, &h.Won, &h.Closed)
			found[code] = h
			return err
		})
		if err != nil {
			return nil, err
		}
	}
	return found, nil
}

// codeIsWon is a condition on the coupon_code c. An award whose codes were turned
// off has slots that gave none. Given EXISTS, a planner may read all of its draws.
func (s *Store) codeIsWon() string {
	return "((SELECT 1 FROM draw d" + s.dialect.using("draw_slot") + "WHERE d.strategy_id=c.strategy_id AND d.award_id=c.award_id AND d.slot=c.slot) IS NOT NULL" +
		" AND (SELECT s.needs_codes FROM award_stock s WHERE s.strategy_id=c.strategy_id AND s.award_id=c.award_id))"
}

func (s *Store) recountPool(ctx context.Context, tx *gorm.DB, shelf stock.Shelf) (count stock.PoolRecount, err error) {
	var held int64
	q := new(query).sql("SELECT COUNT(*), COALESCE(SUM(" + s.codeIsWon() + "), 0), EXISTS (SELECT 1 FROM strategy_head h WHERE h.strategy_id=").int(shelf.Strategy).
		sql(" AND h.state=").bind(string(raffle.Closed)).sql(") FROM coupon_code c WHERE").inPool(coupon.Pool{Strategy: shelf.Strategy, Award: shelf.Award})
	err = q.each(ctx, tx, func(rows *sql.Rows) error { return rows.Scan(&held, &count.Won, &count.Closed) })
	count.Unwon = held - count.Won
	return count, err
}

// inPool finishes a query of coupon_code that ends in WHERE.
func (q *query) inPool(pool coupon.Pool) *query {
	return q.sql(" strategy_id=").int(pool.Strategy).sql(" AND award_id=").int(pool.Award)
}

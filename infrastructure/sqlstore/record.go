package sqlstore

import (
	"context"
	"database/sql"
	"math"
	"time"

	"gorm.io/gorm"

	"github.com/tombola-engine/tombola/domain/raffle"
	"github.com/tombola-engine/tombola/domain/strategy"
)

const (
	usualColumns = "strategy_id,id,user_id,number,request_id,part,version,award_id,slot,position,award_title,pool,picked,path,created_at"
	// extraColumns are left out of an INSERT that has nothing for them, since the server parses every value.
	extraColumns  = ",award_value,amount,attributes"
	recordColumns = usualColumns + extraColumns
)

func hasExtras(r *raffle.Record) bool { return r.Value != "" || r.Amount != nil || r.Attributes != "" }

// storedSlot is a record's place in draw_slot. One that took no slot sorts by
// its id, below every real slot.
func storedSlot(r *raffle.Record) int64 {
	if r.Slot == 0 {
		return math.MinInt64 + r.ID
	}
	return r.Slot
}

// values writes a record's columns from id on, in the order of recordColumns.
func (q *query) values(r *raffle.Record, extras bool) {
	q.int(r.ID).sql(",").string(r.User).sql(",").int(r.Number).sql(",").string(r.RequestID).sql(",").int(int64(r.Part))
	q.sql(",").int(r.Version).sql(",").int(r.Award).sql(",").int(storedSlot(r)).sql(",").int(int64(r.Position))
	q.sql(",").string(r.Title).sql(",").string(r.Pool).sql(",").int(r.Picked).sql(",").string(r.Path).sql(",").int(r.At.UnixMilli())
	if !extras {
		return
	}
	if q.sql(",").string(r.Value).sql(","); r.Amount == nil {
		q.sql("NULL")
	} else {
		q.int(int64(*r.Amount))
	}
	q.sql(",").string(r.Attributes)
}

func scanRecord(rows *sql.Rows) (raffle.Record, error) {
	var r raffle.Record
	var amount sql.NullInt64
	var at int64
	err := rows.Scan(&r.Strategy, &r.ID, &r.User, &r.Number, &r.RequestID, &r.Part, &r.Version, &r.Award, &r.Slot, &r.Position,
		&r.Title, &r.Pool, &r.Picked, &r.Path, &at, &r.Value, &amount, &r.Attributes)
	if amount.Valid {
		r.Amount = new(strategy.Amount(amount.Int64))
	}
	r.Slot, r.At = max(r.Slot, 0), time.UnixMilli(at)
	return r, err
}

// selectRecords starts a query for whole records, up to its WHERE. An empty
// index is the primary key.
func (s *Store) selectRecords(index string) *query {
	return new(query).sql("SELECT " + recordColumns + " FROM draw" + s.dialect.using(index) + "WHERE ")
}

func (q *query) records(ctx context.Context, db *gorm.DB) ([]raffle.Record, error) {
	var records []raffle.Record
	err := q.each(ctx, db, func(rows *sql.Rows) error {
		record, err := scanRecord(rows)
		records = append(records, record)
		return err
	})
	return records, err
}

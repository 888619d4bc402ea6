package sqlstore

import (
	"context"
	"database/sql"
	"math"
	"slices"
	"time"

	"gorm.io/gorm"

	"github.com/tombola-engine/tombola/domain/raffle"
	"github.com/tombola-engine/tombola/domain/strategy"
)

const (
	usualColumns = "strategy_id,id,user_id,number,request_id,part,award_id,slot,created_at,outcome_id,player"
	// extraColumns are left out of an INSERT that has nothing for them, since the server parses every value.
	extraColumns = ",amount,attributes"
)

func hasExtras(commit *raffle.Commit) bool {
	return slices.ContainsFunc(commit.Records, func(r raffle.Record) bool { return r.Amount != nil || r.Attributes != "" })
}

// storedSlot is a record's place in draw_slot. One that took no slot sorts by
// its id, below every real slot.
func storedSlot(r *raffle.Record) int64 {
	if r.Slot == 0 {
		return math.MinInt64 + r.ID
	}
	return r.Slot
}

// values writes one part of a commit, from id on, in the order of the columns.
func (q *query) values(commit *raffle.Commit, part int, outcome int64, extras bool) *query {
	r := &commit.Records[part]
	q.int(r.ID).sql(",").string(r.User).sql(",").int(r.Number).sql(",").string(r.RequestID).sql(",").int(int64(r.Part))
	q.sql(",").int(r.Award).sql(",").int(storedSlot(r)).sql(",").int(r.At.UnixMilli()).sql(",").int(outcome)
	if q.sql(","); part < len(commit.Records)-1 {
		q.sql("NULL")
	} else {
		q.bytes(commit.Player)
	}
	if !extras {
		return q
	}
	if q.sql(","); r.Amount == nil {
		q.sql("NULL")
	} else {
		q.int(int64(*r.Amount))
	}
	return q.sql(",").string(r.Attributes)
}

// selectRecords starts a query for whole records, up to its WHERE. An empty
// index is the primary key.
func (s *Store) selectRecords(index string) *query {
	return new(query).sql("SELECT strategy_id,id,user_id,number,request_id,part,award_id,slot,created_at,amount,attributes," +
		"version,position,award_title,award_value,pool,picked,path,unit,cost FROM draw" + s.dialect.using(index) + withOutcome + "WHERE ")
}

func (q *query) records(ctx context.Context, db *gorm.DB) ([]raffle.Record, error) {
	var records []raffle.Record
	err := q.each(ctx, db, func(rows *sql.Rows) error {
		var r raffle.Record
		var amount sql.NullInt64
		var at int64
		err := rows.Scan(&r.Strategy, &r.ID, &r.User, &r.Number, &r.RequestID, &r.Part, &r.Award, &r.Slot, &at, &amount, &r.Attributes,
			&r.Version, &r.Position, &r.Title, &r.Value, &r.Pool, &r.Picked, &r.Path, &r.Unit, &r.Cost)
		if amount.Valid {
			r.Amount = new(strategy.Amount(amount.Int64))
		}
		r.Slot, r.At = max(r.Slot, 0), time.UnixMilli(at)
		records = append(records, r)
		return err
	})
	return records, err
}

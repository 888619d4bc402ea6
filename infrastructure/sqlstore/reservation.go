package sqlstore

import (
	"context"
	"database/sql"
	"slices"
	"strconv"
	"strings"
	"time"

	"gorm.io/gorm"

	"github.com/tombola-engine/tombola/domain/deadletter"
	"github.com/tombola-engine/tombola/domain/inventory"
)

const reservationColumns = "order_id,state,items,ttl_seconds,created_at,ended_at,attempts"

// encodeItems needs no escapes, since an id holds no line break.
func encodeItems(lines []inventory.Line) string {
	text := make([]byte, 0, 64)
	for _, line := range lines {
		text = append(append(append(strconv.AppendInt(text, line.Quantity, 10), ' '), line.SKU...), '\n')
	}
	return string(text)
}

func decodeItems(text string) (lines []inventory.Line) {
	for item := range strings.Lines(text) {
		number, sku, _ := strings.Cut(strings.TrimSuffix(item, "\n"), " ")
		quantity, _ := strconv.ParseInt(number, 10, 64) // a broken one is 0, which fails this order's moves and no other's
		lines = append(lines, inventory.Line{SKU: sku, Quantity: quantity})
	}
	return lines
}

// reservations reads the rows of a query for reservationColumns.
func (q *query) reservations(ctx context.Context, db *gorm.DB, take func(inventory.Reservation)) error {
	return q.each(ctx, db, func(rows *sql.Rows) error {
		var r inventory.Reservation
		var items string
		var ttl, created int64
		var ended sql.NullInt64
		if err := rows.Scan(&r.ID, &r.State, &items, &ttl, &created, &ended, &r.Attempts); err != nil {
			return err
		}
		r.Lines, r.TTL, r.CreatedAt = decodeItems(items), time.Duration(ttl)*time.Second, time.UnixMilli(created)
		if ended.Valid {
			r.EndedAt = time.UnixMilli(ended.Int64)
		}
		take(r)
		return nil
	})
}

func (i *Inventory) reservationsOf(ctx context.Context, db *gorm.DB, orders []string) (map[string]*inventory.Reservation, error) {
	found := make(map[string]*inventory.Reservation, len(orders))
	for chunk := range slices.Chunk(orders, rowsPerInsert) {
		q := new(query).sql("SELECT " + reservationColumns + " FROM " + i.store.dialect.byPrimaryKey("reservation") + "WHERE order_id").in(chunk)
		if err := q.reservations(ctx, db, func(r inventory.Reservation) { found[r.ID] = &r }); err != nil {
			return nil, err
		}
	}
	return found, nil
}

// writeReservations inserts in key order, so that two instances with the same
// new orders wait for each other in one direction only.
func (i *Inventory) writeReservations(ctx context.Context, tx *gorm.DB, book *inventory.Book) error {
	slices.SortFunc(book.Opened, func(a, b *inventory.Reservation) int { return strings.Compare(a.ID, b.ID) })
	err := insertRows(ctx, tx, "reservation ("+reservationColumns+",due_at)", "", book.Opened, func(q *query, r *inventory.Reservation) {
		q.bind(r.ID).sql(",'").sql(string(r.State)).sql("',").bind(encodeItems(r.Lines)).sql(",").int(int64(r.TTL / time.Second)).sql(",").int(r.CreatedAt.UnixMilli())
		if r.State == inventory.Frozen {
			q.sql(",NULL,0,").int(r.DueAt().UnixMilli())
		} else {
			q.sql(",").int(r.EndedAt.UnixMilli()).sql(",0,NULL")
		}
	})
	if err != nil {
		return err
	}
	ended := map[inventory.State][]string{}
	for _, r := range book.Ended {
		ended[r.State] = append(ended[r.State], r.ID)
		if r.Attempts > 0 { // it may have been given up on
			if err := tx.Where("kind = ? AND work_key = ?", inventory.DeadLetterKind, r.ID).Delete(&deadLetterRow{}).Error; err != nil {
				return err
			}
		}
	}
	for state, orders := range ended {
		for chunk := range slices.Chunk(orders, rowsPerInsert) {
			q := new(query).sql("UPDATE " + i.store.dialect.byPrimaryKey("reservation") + "SET due_at=NULL, state=").bind(string(state)).
				sql(", ended_at=").int(book.Now.UnixMilli()).sql(" WHERE order_id").in(chunk)
			if err := q.exec(ctx, tx); err != nil {
				return err
			}
		}
	}
	return nil
}

// Reservation reads one order.
func (i *Inventory) Reservation(ctx context.Context, order string) (inventory.Reservation, error) {
	found, err := i.reservationsOf(ctx, i.store.read, []string{order})
	if err != nil {
		return inventory.Reservation{}, err
	}
	if found[order] == nil {
		return inventory.Reservation{}, inventory.ReservationNotFound(order)
	}
	return *found[order], nil
}

// Due costs one index probe when nothing is.
func (i *Inventory) Due(ctx context.Context, now time.Time, limit int) (due []inventory.Reservation, err error) {
	q := new(query).sql("SELECT " + reservationColumns + " FROM reservation" + i.store.dialect.using("reservation_due") + "WHERE due_at<=").int(now.UnixMilli()).
		sql(" AND state='frozen' ORDER BY due_at LIMIT ").int(int64(limit))
	err = q.reservations(ctx, i.store.read, func(r inventory.Reservation) { due = append(due, r) })
	return due, err
}

// Postpone counts failed attempts, each once however many workers met it. Each
// takes a transaction of its own, since it holds no SKU to keep its locks in order.
func (i *Inventory) Postpone(ctx context.Context, failures []inventory.Failure) error {
	for _, f := range failures {
		due := sql.NullInt64{Int64: f.RetryAt.UnixMilli(), Valid: !f.RetryAt.IsZero()}
		err := i.store.transact(ctx, func(tx *gorm.DB) error {
			counted := tx.Exec("UPDATE reservation SET attempts = ?, due_at = ? WHERE order_id = ? AND state = 'frozen' AND attempts < ?",
				f.Attempts, due, f.Order, f.Attempts)
			if counted.Error != nil || counted.RowsAffected == 0 || due.Valid {
				return counted.Error
			}
			return i.store.bury(tx, deadletter.Letter{Kind: inventory.DeadLetterKind, Key: f.Order, Attempts: f.Attempts, LastError: f.Err.Error()})
		})
		if err != nil {
			return err
		}
	}
	return nil
}

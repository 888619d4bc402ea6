package sqlstore

import (
	"cmp"
	"context"
	"database/sql"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/pressly/goose/v3"
	"gorm.io/gorm"

	"github.com/tombola-engine/tombola/domain"
	"github.com/tombola-engine/tombola/domain/inventory"
)

// moveUnits freezes, deducts and releases units for awards, in the caller's
// transaction and in the order given. Moves of no units are skipped. A SKU that
// is short or unknown gives a *domain.Error and nothing is written.
//
// Call it once in a transaction, and last: it takes the SKUs' rows in order, and
// reservations of those SKUs wait until the commit.
func (s *Store) moveUnits(ctx context.Context, tx *gorm.DB, moves ...inventory.Move) error {
	moves = slices.DeleteFunc(slices.Clone(moves), func(m inventory.Move) bool { return m.Quantity == 0 })
	skus, keys := make([]string, len(moves)), make([]inventory.Key, len(moves))
	for i, m := range moves {
		skus[i], keys[i] = m.SKU, m.Key()
	}
	book, err := s.openBook(ctx, tx, skus)
	if err != nil {
		return err
	}
	if book.Holds, err = holdsOf(ctx, tx, keys); err != nil {
		return err
	}
	for _, m := range moves {
		if err := book.Hold(m, domain.Actor(ctx)); err != nil {
			return err
		}
	}
	if err := s.writeMoves(ctx, tx, book); err != nil {
		return err
	}
	var rows []holdRow
	for key, hold := range book.Holds {
		rows = append(rows, holdRow{key.SKU, key.Reference, hold.Frozen, hold.Deducted})
	}
	return insert(tx, rows, overwrite([]string{"sku", "reference"}, "frozen", "deducted"))
}

type holdRow struct {
	SKU              string `gorm:"column:sku"`
	Reference        string
	Frozen, Deducted int64
}

func (holdRow) TableName() string { return "sku_hold" }

// holdsOf gives the frozen and deducted units of some awards.
func holdsOf(ctx context.Context, db *gorm.DB, keys []inventory.Key) (map[inventory.Key]inventory.Balance, error) {
	holds := map[inventory.Key]inventory.Balance{}
	return holds, eachKeyed(ctx, db, "SELECT sku, reference, frozen, deducted FROM sku_hold", "reference", keys, func(rows *sql.Rows) error {
		var key inventory.Key
		var hold inventory.Balance
		err := rows.Scan(&key.SKU, &key.Reference, &hold.Frozen, &hold.Deducted)
		holds[key] = hold
		return err
	})
}

// eachKeyed reads rows by a primary key of the SKU and one more column.
func eachKeyed(ctx context.Context, db *gorm.DB, from, column string, keys []inventory.Key, scan func(*sql.Rows) error) error {
	for chunk := range slices.Chunk(keys, maxOrTerms) {
		q := new(query).sql(from + " WHERE ")
		for i, key := range chunk {
			q.sep(i, " OR ").sql("(sku=").bind(key.SKU).sql(" AND " + column + "=").bind(key.Reference).sql(")")
		}
		if err := q.each(ctx, db, scan); err != nil {
			return err
		}
	}
	return nil
}

// in writes a list for IN. Keep it to rowsPerInsert: MariaDB turns a list of a
// thousand into a join, which reads the rows in no set order.
func (q *query) in(ids []string) *query {
	q.sql(" IN (")
	for i, id := range ids {
		q.sep(i, ",").bind(id)
	}
	return q.sql(")")
}

// onMySQL gives SQL that SQLite, with its one writer, has no use for.
func (d dialect) onMySQL(text string) string {
	if d.goose != goose.DialectMySQL {
		return " "
	}
	return text
}

// byPrimaryKey keeps MySQL from scanning a small table, where it would wait for
// the locks of rows that were not asked for.
func (d dialect) byPrimaryKey(table string) string { return table + d.onMySQL(d.primaryHint) }

const skuColumns = "sku,available,frozen,deducted,damaged,moves"

// openBook locks some SKUs, in the one order that every transaction uses.
func (s *Store) openBook(ctx context.Context, tx *gorm.DB, skus []string) (*inventory.Book, error) {
	slices.Sort(skus)
	skus = slices.Compact(skus)
	book := &inventory.Book{SKUs: make(map[string]*inventory.SKU, len(skus))}
	for chunk := range slices.Chunk(skus, rowsPerInsert) {
		q := new(query).sql("SELECT " + skuColumns + " FROM " + s.dialect.byPrimaryKey("sku") + "WHERE sku").in(chunk).
			sql(" ORDER BY sku" + s.dialect.onMySQL(" FOR UPDATE"))
		locked, err := q.skus(ctx, tx)
		if err != nil {
			return nil, err
		}
		for i := range locked {
			book.SKUs[locked[i].ID] = &locked[i]
		}
	}
	book.Now = s.now().Truncate(time.Millisecond) // after the wait for the locks, in which a TTL may pass
	return book, nil
}

// writeMoves stores a book's ledger lines, then each moved SKU once. A new SKU
// had no row to lock; if two transactions create it, the key of its first line
// refuses one of them.
func (s *Store) writeMoves(ctx context.Context, tx *gorm.DB, book *inventory.Book) error {
	slices.SortFunc(book.Entries, func(a, b inventory.Entry) int {
		return cmp.Or(strings.Compare(a.SKU, b.SKU), cmp.Compare(a.Number, b.Number))
	})
	var moved []*inventory.SKU
	err := insertRows(ctx, tx, "sku_ledger ("+entryColumns+")", "", book.Entries, func(q *query, e inventory.Entry) {
		q.bind(e.SKU).sql(",").int(e.Number).sql(",'").sql(string(e.Kind)).sql("',").int(e.Quantity).sql(",'").sql(string(e.Source)).sql("',").
			bind(e.Reference).sql(",").bind(e.Actor).sql(",").int(e.At.UnixMilli())
		if sku := book.SKUs[e.SKU]; sku.Moves == e.Number {
			moved = append(moved, sku)
		}
	})
	if err != nil {
		return err
	}
	return insertRows(ctx, tx, "sku ("+skuColumns+")", s.dialect.overwriting(skuColumns), moved, func(q *query, sku *inventory.SKU) {
		q.bind(sku.ID).sql(",").int(sku.Available).sql(",").int(sku.Frozen).sql(",").int(sku.Deducted).sql(",").int(sku.Damaged).sql(",").int(sku.Moves)
	})
}

const entryColumns = "sku,number,move,quantity,source,reference,actor,created_at"

// insertRows is insert for a hot path: values writes one row, and tail ends each statement.
func insertRows[Row any](ctx context.Context, tx *gorm.DB, into, tail string, rows []Row, values func(*query, Row)) error {
	for chunk := range slices.Chunk(rows, rowsPerInsert) {
		q := &query{text: make([]byte, 0, 512+64*len(chunk)), args: make([]any, 0, 3*len(chunk))}
		q.sql("INSERT INTO " + into + " VALUES ")
		for i, row := range chunk {
			values(q.sep(i, ",").sql("("), row)
			q.sql(")")
		}
		if err := q.sql(tail).exec(ctx, tx); err != nil {
			return err
		}
	}
	return nil
}

// overwriting ends an INSERT so that it replaces a row whose key is the first of the columns.
func (d dialect) overwriting(columns string) string {
	names := strings.Split(columns, ",")
	set := names[1:]
	for i, name := range set {
		set[i] = name + "=" + fmt.Sprintf(d.insertedValue, name)
	}
	if d.goose == goose.DialectMySQL {
		return " ON DUPLICATE KEY UPDATE " + strings.Join(set, ",")
	}
	return " ON CONFLICT (" + names[0] + ") DO UPDATE SET " + strings.Join(set, ",")
}

package sqlstore

import (
	"cmp"
	"context"
	"database/sql"
	"slices"
	"strings"
	"time"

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
	if book.Holds, err = s.holdsOf(ctx, tx, keys); err != nil {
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
func (s *Store) holdsOf(ctx context.Context, db *gorm.DB, keys []inventory.Key) (map[inventory.Key]inventory.Balance, error) {
	holds := map[inventory.Key]inventory.Balance{}
	return holds, s.eachKeyed(ctx, db, "SELECT sku, reference, frozen, deducted FROM sku_hold", "reference", keys, func(rows *sql.Rows) error {
		var key inventory.Key
		var hold inventory.Balance
		err := rows.Scan(&key.SKU, &key.Reference, &hold.Frozen, &hold.Deducted)
		holds[key] = hold
		return err
	})
}

// eachKeyed reads rows by a primary key of the SKU and one more column.
func (s *Store) eachKeyed(ctx context.Context, db *gorm.DB, from, column string, keys []inventory.Key, scan func(*sql.Rows) error) error {
	for chunk := range slices.Chunk(keys, maxOrTerms) {
		q := anyOf(s, from+" WHERE ", chunk, func(q *query, key inventory.Key) {
			q.sql("sku=").bind(key.SKU).sql(" AND " + column + "=").bind(key.Reference)
		})
		if err := q.each(ctx, db, scan); err != nil {
			return err
		}
	}
	return nil
}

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

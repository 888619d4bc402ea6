package sqlstore

import (
	"context"
	"database/sql"
	"time"
	"unicode"

	"gorm.io/gorm"

	"github.com/tombola-engine/tombola/domain/inventory"
)

func selectSKUs() *query { return new(query).sql("SELECT " + skuColumns + " FROM sku WHERE ") }

func (q *query) skus(ctx context.Context, db *gorm.DB) ([]inventory.SKU, error) {
	skus := []inventory.SKU{}
	err := q.each(ctx, db, func(rows *sql.Rows) error {
		var sku inventory.SKU
		err := rows.Scan(&sku.ID, &sku.Available, &sku.Frozen, &sku.Deducted, &sku.Damaged, &sku.Moves)
		skus = append(skus, sku)
		return err
	})
	return skus, err
}

// SKU reads one balance.
func (i *Inventory) SKU(ctx context.Context, id string) (inventory.SKU, error) {
	found, err := selectSKUs().sql("sku=").bind(id).skus(ctx, i.store.read)
	if err != nil {
		return inventory.SKU{}, err
	}
	if len(found) == 0 {
		return inventory.SKU{}, inventory.SKUNotFound(id)
	}
	return found[0], nil
}

// SKUs lists, in byte order, the SKUs above one that start with a prefix.
func (i *Inventory) SKUs(ctx context.Context, prefix, after string, limit int) ([]inventory.SKU, error) {
	return skusAfter(ctx, i.store.read, prefix, after, limit)
}

func skusAfter(ctx context.Context, db *gorm.DB, prefix, after string, limit int) ([]inventory.SKU, error) {
	q := selectSKUs()
	if after < prefix {
		q.sql("sku>=").bind(prefix)
	} else {
		q.sql("sku>").bind(after)
	}
	if prefix != "" {
		q.sql(" AND sku<=").bind(prefix + string(unicode.MaxRune))
	}
	return q.sql(" ORDER BY sku LIMIT ").int(int64(limit)).skus(ctx, db)
}

// Ledger lists a SKU's lines from beyond a number, up or down. With sku in the
// ORDER BY as well, MariaDB would sort the whole ledger for each page.
func (i *Inventory) Ledger(ctx context.Context, sku string, from int64, newestFirst bool, limit int) ([]inventory.Entry, error) {
	q := new(query).sql("SELECT " + entryColumns + " FROM " + i.store.dialect.byPrimaryKey("sku_ledger") + "WHERE sku=").bind(sku)
	if newestFirst {
		q.sql(" AND number<").int(from).sql(" ORDER BY number DESC")
	} else {
		q.sql(" AND number>").int(from).sql(" ORDER BY number")
	}
	entries := []inventory.Entry{}
	err := q.sql(" LIMIT ").int(int64(limit)).each(ctx, i.store.read, func(rows *sql.Rows) error {
		var e inventory.Entry
		var at int64
		err := rows.Scan(&e.SKU, &e.Number, &e.Kind, &e.Quantity, &e.Source, &e.Reference, &e.Actor, &at)
		e.At = time.UnixMilli(at).UTC()
		entries = append(entries, e)
		return err
	})
	if err == nil && len(entries) == 0 {
		_, err = i.SKU(ctx, sku)
	}
	return entries, err
}

const auditPage = 2000

// Recount reads every holder, balance and ledger line from one snapshot.
func (i *Inventory) Recount(ctx context.Context, auditor *inventory.Auditor) error {
	return i.store.snapshot(ctx, func(tx *gorm.DB) error {
		q := new(query).sql("SELECT " + reservationColumns + " FROM reservation WHERE state IN ('frozen', 'deducted')")
		if err := q.reservations(ctx, tx, auditor.Reservation); err != nil {
			return err
		}
		err := new(query).sql("SELECT sku, frozen, deducted FROM sku_hold").each(ctx, tx, func(rows *sql.Rows) error {
			var sku string
			var units inventory.Balance
			err := rows.Scan(&sku, &units.Frozen, &units.Deducted)
			auditor.Hold(sku, units)
			return err
		})
		for after, more := "", true; err == nil && more; {
			after, more, err = i.recountPage(ctx, tx, auditor, after)
		}
		return err
	})
}

// recountPage takes the ledger by range, not by SKU, so it also meets lines whose SKU is gone.
func (i *Inventory) recountPage(ctx context.Context, tx *gorm.DB, auditor *inventory.Auditor, after string) (last string, more bool, err error) {
	page, err := skusAfter(ctx, tx, "", after, auditPage)
	if err != nil {
		return "", false, err
	}
	q := new(query).sql("SELECT sku, number, move, quantity FROM " + i.store.dialect.byPrimaryKey("sku_ledger") + "WHERE sku>").bind(after)
	if more = len(page) == auditPage; more {
		last = page[auditPage-1].ID
		q.sql(" AND sku<=").bind(last)
	}
	err = q.sql(" ORDER BY sku, number").each(ctx, tx, func(rows *sql.Rows) error {
		var number int64
		var m inventory.Move
		err := rows.Scan(&m.SKU, &number, &m.Kind, &m.Quantity)
		auditor.Line(number, m)
		return err
	})
	auditor.Compare(page)
	return last, more, err
}

package sqlstore

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"reflect"

	"gorm.io/gorm"
)

// together runs the statements that write makes in one round trip, where the
// server allows it. write must read nothing, and learns nothing of their results.
func (s *Store) together(ctx context.Context, tx *gorm.DB, write func(*gorm.DB) error) error {
	if s.dialect.embedded {
		return write(tx)
	}
	held, holding := &heldStatements{ConnPool: tx.Statement.ConnPool, tx: tx}, tx.WithContext(ctx)
	holding.Statement.ConnPool = held
	if err := write(holding); err != nil {
		return err
	}
	return held.send(ctx)
}

// atOnce is a whole transaction sent together, so that no lock is held across a round trip.
func (s *Store) atOnce(ctx context.Context, db *gorm.DB, write func(*gorm.DB) error) error {
	if s.dialect.embedded {
		return db.WithContext(ctx).Transaction(write)
	}
	return db.WithContext(ctx).Connection(func(conn *gorm.DB) error {
		err := s.together(ctx, conn, func(tx *gorm.DB) error {
			if err := errors.Join(new(query).sql("BEGIN").exec(ctx, tx), write(tx)); err != nil {
				return err
			}
			return new(query).sql("COMMIT").exec(ctx, tx)
		})
		if err != nil && new(query).sql("ROLLBACK").exec(ctx, conn) != nil {
			// Back in the pool, its open transaction would swallow the next commit.
			_ = conn.Statement.ConnPool.(*sql.Conn).Raw(func(any) error { return driver.ErrBadConn })
		}
		return err
	})
}

// maxHeldBytes keeps a round trip, with its values escaped, within a packet of 1 MB.
// Only a statement that goes alone may be longer than a packet.
const maxHeldBytes = 400 << 10

type heldStatements struct {
	gorm.ConnPool
	tx *gorm.DB
	query
	bytes int
}

func (h *heldStatements) ExecContext(ctx context.Context, text string, args ...any) (sql.Result, error) {
	size := sizeOf(text, args)
	if h.bytes+size > maxHeldBytes {
		if err := h.send(ctx); err != nil {
			return nil, err
		}
	}
	h.sep(len(h.text), ";").sql(text)
	h.args, h.bytes = append(h.args, args...), h.bytes+size
	return driver.RowsAffected(0), nil
}

// sizeOf estimates a statement with its values in place.
func sizeOf(text string, args []any) int {
	const perValue = 20 // a number, or the quotes around text
	size := len(text) + perValue*len(args)
	for _, arg := range args {
		if value := reflect.Indirect(reflect.ValueOf(arg)); value.Kind() == reflect.String || value.Kind() == reflect.Slice {
			size += value.Len()
		}
	}
	return size
}

func (h *heldStatements) send(ctx context.Context) error {
	if len(h.text) == 0 {
		return nil
	}
	statements := h.query
	h.query, h.bytes = query{}, 0
	return statements.exec(ctx, h.tx)
}

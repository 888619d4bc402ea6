package sqlstore

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"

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

// maxHeldValues keeps the round trip well under the server's limit on a packet.
const maxHeldValues = 4000

type heldStatements struct {
	gorm.ConnPool
	tx *gorm.DB
	query
}

func (h *heldStatements) ExecContext(ctx context.Context, text string, args ...any) (_ sql.Result, err error) {
	h.sep(len(h.text), ";").sql(text)
	if h.args = append(h.args, args...); len(h.args) > maxHeldValues {
		err = h.send(ctx)
	}
	return driver.RowsAffected(0), err
}

func (h *heldStatements) send(ctx context.Context) error {
	if len(h.text) == 0 {
		return nil
	}
	statements := h.query
	h.query = query{}
	return statements.exec(ctx, h.tx)
}

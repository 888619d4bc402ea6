package sqlstore

import (
	"context"

	"gorm.io/gorm"

	"github.com/tombola-engine/tombola/domain/delivery"
	"github.com/tombola-engine/tombola/domain/strategy"
)

type cursorRow struct {
	StrategyID            int64
	Purpose               delivery.Purpose
	FromID, AtID, UntilID int64
	Awards                []int64 `gorm:"serializer:json"`
}

func (cursorRow) TableName() string { return "win_cursor" }

func cursorOf(db *gorm.DB, id int64, purpose delivery.Purpose) (delivery.Cursor, error) {
	var row cursorRow
	err := db.Where("purpose = ? AND strategy_id = ?", purpose, id).Find(&row).Error
	return delivery.Cursor{From: row.FromID, At: row.AtID, Until: row.UntilID, Awards: row.Awards}, err
}

// Cursor is zero for a strategy that never had the purpose.
func (s *Store) Cursor(ctx context.Context, id int64, purpose delivery.Purpose) (delivery.Cursor, error) {
	return cursorOf(s.read.WithContext(ctx), id, purpose)
}

// Advance never moves a cursor back.
func (s *Store) Advance(ctx context.Context, id int64, purpose delivery.Purpose, to int64) error {
	return s.write.WithContext(ctx).Model(&cursorRow{}).Where("purpose = ? AND strategy_id = ? AND at_id < ?", purpose, id, to).Update("at_id", to).Error
}

// behind selects some columns of the cursors c that have draws past them. It is
// one statement, with one index probe for each cursor that has not ended.
func (s *Store) behind(columns string, purpose delivery.Purpose) *query {
	return new(query).sql("SELECT " + columns + " FROM win_cursor c WHERE c.purpose=").bind(string(purpose)).
		sql(" AND c.at_id < c.until_id AND c.at_id < (SELECT d.id FROM draw d" + s.dialect.using("") + "WHERE d.strategy_id = c.strategy_id ORDER BY d.strategy_id DESC, d.id DESC LIMIT 1)")
}

// Behind lists those of some strategies that have draws past their cursor.
func (s *Store) Behind(ctx context.Context, purpose delivery.Purpose, among []int64) ([]int64, error) {
	return s.behind("c.strategy_id", purpose).sql(" AND c.strategy_id").inNumbers(among).numbers(ctx, s.read)
}

// Follow writes nothing for a strategy that has never had claims or a webhook.
func (e *edit) Follow(plan *strategy.Plan) error {
	for _, purpose := range []delivery.Purpose{delivery.ForClaims, delivery.ForWebhook} {
		before, err := cursorOf(e.tx.Clauses(forUpdate), e.id, purpose)
		if err != nil {
			return err
		}
		after := before.Under(plan, purpose, e.flush.FlushedID) // Settle has counted and sealed every draw
		if before.Until == 0 && after.Until == 0 {
			continue
		}
		row := cursorRow{e.id, purpose, after.From, after.At, after.Until, after.Awards}
		if err := insert(e.tx, []cursorRow{row}, overwrite([]string{"purpose", "strategy_id"}, "from_id", "at_id", "until_id", "awards")); err != nil {
			return err
		}
	}
	if plan == nil { // the events of a closed strategy still go to its last URL
		return nil
	}
	known, err := receiverOf(e.tx, e.id)
	if err == nil && known.URL != plan.Strategy.Webhook {
		_, err = e.store.changeReceiver(e.tx, e.id, func(r *delivery.Receiver) { r.Aim(plan.Strategy.Webhook) })
	}
	return err
}

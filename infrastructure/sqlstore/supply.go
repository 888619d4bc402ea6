package sqlstore

import (
	"context"

	"github.com/tombola-engine/tombola/domain/stock"
)

// noteSupply writes down some awards' returned units and codes as they now stand,
// for the draws to come. Where that changes what is on offer, the caller holds the head.
func (e *edit) noteSupply(sealing bool, awards ...int64) error {
	newest, err := e.store.newestID(e.ctx, e.tx, e.id)
	if err == nil && sealing {
		err = seal(e.tx, e.id, newest)
	}
	if err != nil {
		return err
	}
	if err := e.tx.Exec("DELETE FROM award_supply WHERE strategy_id = ? AND award_id IN ? AND after_id = ?", e.id, awards, newest).Error; err != nil {
		return err
	}
	return e.tx.Exec("INSERT INTO award_supply SELECT strategy_id, award_id, ?, returned, codes FROM award_stock WHERE strategy_id = ? AND award_id IN ?", newest, e.id, awards).Error
}

// SupplyChanges lists what bears on a strategy's draws up to an id, by award and then in order.
func (s *Store) SupplyChanges(ctx context.Context, strategy, upTo int64) (changes []stock.SupplyChange, err error) {
	err = s.read.WithContext(ctx).Table("award_supply").Select("award_id AS award, after_id, returned, codes").
		Where("strategy_id = ? AND after_id <= ?", strategy, upTo).Order("award_id, after_id").Scan(&changes).Error
	return changes, err
}

package sqlstore

import (
	"context"

	"gorm.io/gorm"

	"github.com/tombola-engine/tombola/domain/stock"
)

// retireAllBut marks which of a strategy's awards no draw can win.
func retireAllBut(tx *gorm.DB, strategy int64, live []stock.Shelf) error {
	err := tx.Model(&shelfRow{}).Where("strategy_id = ?", strategy).Update("retired", true).Error
	if err != nil {
		return err
	}
	return saveShelves(tx, live, "retired")
}

// RetiredAfter gives the next retired shelves, by strategy and award.
func (s *Store) RetiredAfter(ctx context.Context, after stock.Shelf, limit int) ([]stock.Shelf, error) {
	var rows []shelfRow
	err := s.read.WithContext(ctx).Where("retired AND strategy_id >= ? AND (strategy_id > ? OR award_id > ?)", after.Strategy, after.Strategy, after.Award).
		Order("strategy_id, award_id").Limit(limit).Find(&rows).Error
	shelves := make([]stock.Shelf, len(rows))
	for i, row := range rows {
		shelves[i] = row.shelf()
	}
	return shelves, err
}

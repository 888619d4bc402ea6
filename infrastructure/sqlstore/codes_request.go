package sqlstore

import (
	"context"

	"gorm.io/gorm"

	"github.com/tombola-engine/tombola/domain/coupon"
	"github.com/tombola-engine/tombola/domain/stock"
)

type withdrawalRow struct {
	StrategyID, AwardID int64
	RequestID           string
	Withdrawn           int64
	State               coupon.RequestState
}

func (withdrawalRow) TableName() string { return "code_withdrawal" }

// Progress changes nothing.
func (c *Codes) Progress(ctx context.Context, pool coupon.Pool, requestID string) (coupon.Progress, error) {
	return progressOf(c.store.read.WithContext(ctx), pool, requestID)
}

func progressOf(db *gorm.DB, pool coupon.Pool, requestID string) (coupon.Progress, error) {
	var rows []withdrawalRow
	err := db.Where("strategy_id = ? AND award_id = ? AND request_id = ?", pool.Strategy, pool.Award, requestID).Find(&rows).Error
	if len(rows) == 0 {
		return coupon.Progress{State: coupon.Unfinished}, err
	}
	return coupon.Progress{Withdrawn: rows[0].Withdrawn, State: rows[0].State}, err
}

// WithdrawLast moves no code. It stores the request's progress in the same transaction.
func (c *Codes) WithdrawLast(ctx context.Context, pool coupon.Pool, requestID string, most int) (progress coupon.Progress, err error) {
	err = c.withdrawal(ctx, pool, func(e *edit, shelf stock.Shelf) (int, error) {
		if progress, err = progressOf(e.tx, pool, requestID); err != nil || progress.State != coupon.Unfinished {
			return 0, err
		}
		slots, _, err := e.takeLastCodes(pool, shelf, most)
		if err != nil {
			return 0, err
		}
		if progress.Withdrawn += int64(len(slots)); coupon.SizeOf(shelf).Left <= int64(most) || len(slots) < most {
			progress.State = coupon.Finished
		}
		row := withdrawalRow{pool.Strategy, pool.Award, requestID, progress.Withdrawn, progress.State}
		return len(slots), insert(e.tx, []withdrawalRow{row}, overwrite([]string{"strategy_id", "award_id", "request_id"}, "withdrawn", "state"))
	})
	return progress, err
}

// stopWithdrawals goes with every import, whose codes an unfinished request could not tell from the older ones.
func (e *edit) stopWithdrawals(pool coupon.Pool) error {
	return e.tx.Model(&withdrawalRow{}).Where("strategy_id = ? AND award_id = ? AND state = ?", pool.Strategy, pool.Award, coupon.Unfinished).
		Update("state", coupon.Stopped).Error
}

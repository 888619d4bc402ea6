package sqlstore

import (
	"context"
	"database/sql"
	"math"
	"slices"
	"time"

	"gorm.io/gorm"

	"github.com/tombola-engine/tombola/domain/delivery"
)

type receiverRow struct {
	StrategyID        int64 `gorm:"primaryKey;autoIncrement:false"`
	URL               string
	Secret, OldSecret string
	OldSecretUntil    int64
	Failures, Pauses  int
	PausedUntil       int64
	LastError         string
	Holder            string
	HeldUntil         int64
	Gone              bool
}

func (receiverRow) TableName() string { return "webhook_receiver" }

func receiverOf(db *gorm.DB, strategy int64) (delivery.Receiver, error) {
	var r receiverRow
	err := db.Where("strategy_id = ?", strategy).Find(&r).Error
	return delivery.Receiver{
		URL: r.URL, Secret: r.Secret, OldSecret: r.OldSecret, OldSecretUntil: moment(r.OldSecretUntil), Holder: r.Holder, HeldUntil: moment(r.HeldUntil),
		Failures: r.Failures, Pauses: r.Pauses, PausedUntil: moment(r.PausedUntil), LastError: r.LastError, Gone: r.Gone,
	}, err
}

// Receiver is zero for a strategy that has none.
func (s *Store) Receiver(ctx context.Context, strategy int64) (delivery.Receiver, error) {
	return receiverOf(s.read.WithContext(ctx), strategy)
}

// ChangeReceiver locks a receiver, making it with a new secret if there is none.
func (s *Store) ChangeReceiver(ctx context.Context, strategy int64, action string, change func(*delivery.Receiver), details ...string) (r delivery.Receiver, err error) {
	err = s.transact(ctx, func(tx *gorm.DB) error {
		if r, err = s.changeReceiver(tx, strategy, change); err != nil || action == "" {
			return err
		}
		return s.log(ctx, tx, strategy, action, details)
	})
	return r, err
}

func (s *Store) changeReceiver(tx *gorm.DB, strategy int64, change func(*delivery.Receiver)) (delivery.Receiver, error) {
	if err := insert(tx, []receiverRow{{StrategyID: strategy, Secret: delivery.NewSecret()}}, keepExisting("strategy_id")); err != nil {
		return delivery.Receiver{}, err
	}
	r, err := receiverOf(tx, strategy)
	if err != nil {
		return r, err
	}
	if change(&r); r.Hurry {
		r.Hurry = false
		now := s.Now().UnixMilli()
		if err := tx.Exec("UPDATE webhook_event SET due_at = ? WHERE strategy_id = ? AND due_at > ?", now, strategy, now).Error; err != nil {
			return r, err
		}
	}
	return r, tx.Select("*").Updates(&receiverRow{
		strategy, r.URL, r.Secret, r.OldSecret, millis(r.OldSecretUntil),
		r.Failures, r.Pauses, millis(r.PausedUntil), errorText(r.LastError), r.Holder, millis(r.HeldUntil), r.Gone,
	}).Error
}

// Callable lists the strategies that are behind or have events due, and whose receiver is not paused, gone or held.
func (s *Store) Callable(ctx context.Context, behind []int64, now time.Time) ([]int64, error) {
	due, err := s.withEventsDue(ctx, now)
	if err != nil {
		return nil, err
	}
	var callable []int64
	for chunk := range slices.Chunk(append(due, behind...), rowsPerInsert) {
		some, err := new(query).sql("SELECT strategy_id FROM webhook_receiver WHERE strategy_id").inNumbers(chunk).
			sql(" AND url<>'' AND gone=0 AND paused_until<").int(now.UnixMilli()).
			sql(" AND held_until NOT BETWEEN ").int(now.UnixMilli()).sql(" AND ").int(now.Add(delivery.LongestHold).UnixMilli()).numbers(ctx, s.read)
		if err != nil {
			return nil, err
		}
		callable = append(callable, some...)
	}
	return callable, nil
}

// withEventsDue probes a page of receivers at a time, and starts each page at one that has events.
func (s *Store) withEventsDue(ctx context.Context, now time.Time) (due []int64, err error) {
	const page = 50
	events := " FROM webhook_event e" + s.dialect.using("webhook_event_due")
	for after, read := int64(0), page; err == nil && read == page; {
		read = 0
		q := new(query).sql("SELECT r.strategy_id, (SELECT e.due_at" + events + "WHERE e.strategy_id=r.strategy_id ORDER BY e.strategy_id, e.due_at LIMIT 1) " +
			"FROM webhook_receiver r WHERE r.strategy_id>=(SELECT e.strategy_id" + events + "WHERE e.strategy_id>").int(after).
			sql(" ORDER BY e.strategy_id LIMIT 1) ORDER BY r.strategy_id LIMIT ").int(page)
		err = q.each(ctx, s.read, func(rows *sql.Rows) error {
			var first sql.NullInt64
			err := rows.Scan(&after, &first)
			if read++; first.Valid && first.Int64 <= now.UnixMilli() {
				due = append(due, after)
			}
			return err
		})
	}
	return due, err
}

// Untried lists the draws whose events have had no attempt, oldest first.
func (s *Store) Untried(ctx context.Context, strategy int64, limit int) ([]int64, error) {
	return s.eventsDue(ctx, strategy, 0, 0, limit)
}

// DueAgain lists the draws whose events have failed and waited, the longest due first.
func (s *Store) DueAgain(ctx context.Context, strategy int64, now time.Time, limit int) ([]int64, error) {
	return s.eventsDue(ctx, strategy, 1, now.UnixMilli(), limit)
}

func (s *Store) eventsDue(ctx context.Context, strategy, from, to int64, limit int) ([]int64, error) {
	q := new(query).sql("SELECT draw_id FROM webhook_event" + s.dialect.using("webhook_event_due") + "WHERE strategy_id=").int(strategy)
	if from == to {
		q.sql(" AND due_at=").int(from).sql(" ORDER BY draw_id")
	} else {
		q.sql(" AND due_at BETWEEN ").int(from).sql(" AND ").int(to).sql(" ORDER BY due_at, draw_id")
	}
	return q.sql(" LIMIT ").int(int64(limit)).numbers(ctx, s.read)
}

// Unsent gives, for each strategy with a URL and events for it, about when the
// oldest of their draws was made.
func (s *Store) Unsent(ctx context.Context) (map[int64]time.Time, error) {
	const aimed = " AND strategy_id IN (SELECT strategy_id FROM webhook_receiver WHERE url<>'')"
	pairs := func(q *query) (map[int64]int64, error) {
		draws := map[int64]int64{}
		return draws, q.each(ctx, s.read, func(rows *sql.Rows) error {
			var strategy, draw int64
			err := rows.Scan(&strategy, &draw)
			draws[strategy] = draw
			return err
		})
	}
	cursors, err := pairs(s.behind("c.strategy_id, c.at_id", delivery.ForWebhook).sql(aimed))
	if err != nil {
		return nil, err
	}
	oldest := map[int64]time.Time{}
	for strategy, at := range cursors {
		next, err := s.drawAt(ctx, delivery.Span{Strategy: strategy, After: at, UpTo: math.MaxInt64}, 0)
		if err != nil {
			return nil, err
		}
		for _, draw := range next {
			if oldest[strategy], err = s.timeOfDraw(ctx, strategy, draw); err != nil {
				return nil, err
			}
		}
	}
	queued, err := pairs(new(query).sql("SELECT r.strategy_id, COALESCE((SELECT e.draw_id FROM webhook_event e WHERE e.strategy_id=r.strategy_id " +
		"ORDER BY e.strategy_id, e.draw_id LIMIT 1), 0) FROM webhook_receiver r WHERE r.url<>''"))
	for strategy, draw := range queued {
		if draw == 0 {
			continue
		}
		made, err := s.timeOfDraw(ctx, strategy, draw)
		if err != nil {
			return nil, err
		}
		if known, found := oldest[strategy]; !found || made.Before(known) {
			oldest[strategy] = made
		}
	}
	return oldest, err
}

package sqlstore

import (
	"context"
	"database/sql"
	"fmt"
	"slices"
	"strings"
	"time"

	"gorm.io/gorm"

	"github.com/tombola-engine/tombola/domain/delivery"
)

// millis and moment keep the zero time as 0.
func millis(at time.Time) int64 {
	if at.IsZero() {
		return 0
	}
	return at.UnixMilli()
}

func moment(millis int64) time.Time {
	if millis == 0 {
		return time.Time{}
	}
	return time.UnixMilli(millis)
}

// ofWins writes the condition for the rows of some wins, no more than rowsPerInsert.
func (q *query) ofWins(wins []*delivery.Win) *query {
	q.sql(" WHERE strategy_id=").int(wins[0].Strategy).sql(" AND draw_id IN (")
	for i, w := range wins {
		q.sep(i, ",").int(w.ID)
	}
	return q.sql(")")
}

// ReadProgress fills in wins of one strategy, each with the event that it had at the same moment.
func (s *Store) ReadProgress(ctx context.Context, wins []*delivery.Win) error {
	if !slices.ContainsFunc(wins, func(w *delivery.Win) bool { return w.Webhook }) {
		return s.readProgress(ctx, s.read, wins, "")
	}
	return s.snapshot(ctx, func(tx *gorm.DB) error { return s.readProgress(ctx, tx, wins, "") })
}

func (s *Store) readProgress(ctx context.Context, db *gorm.DB, wins []*delivery.Win, lock string) error {
	byDraw := make(map[int64]*delivery.Win, len(wins))
	for _, w := range wins {
		byDraw[w.ID] = w
	}
	for chunk := range slices.Chunk(wins, rowsPerInsert) {
		var announced []*delivery.Win
		q := new(query).sql("SELECT draw_id, stage, claimed_at, details, ended_at, reason, announced, owes FROM " + s.dialect.byPrimaryKey("win")).
			ofWins(chunk).sql(" ORDER BY draw_id" + lock)
		err := q.each(ctx, db, func(rows *sql.Rows) error {
			var draw, claimedAt, endedAt int64
			var p delivery.Progress
			if err := rows.Scan(&draw, &p.State, &claimedAt, &p.Details, &endedAt, &p.Reason, &p.Announced, &p.Owes); err != nil {
				return err
			}
			if p.ClaimedAt, p.EndedAt = moment(claimedAt), moment(endedAt); p.State == delivery.State(delivery.ClaimedStage) {
				p.State = delivery.Pending
			}
			if byDraw[draw].Progress, byDraw[draw].Stored = p, true; p.Announced && p.State != delivery.Delivered {
				announced = append(announced, byDraw[draw])
			}
			return nil
		})
		if err == nil && len(announced) > 0 {
			q := new(query).sql("SELECT draw_id, type, attempts, due_at FROM " + s.dialect.byPrimaryKey("webhook_event")).ofWins(announced)
			err = q.each(ctx, db, func(rows *sql.Rows) error {
				var draw, dueAt int64
				var event delivery.Event
				if err := rows.Scan(&draw, &event.Type, &event.Attempts, &dueAt); err != nil {
					return err
				}
				event.DueAt = moment(dueAt)
				byDraw[draw].Event = event
				return nil
			})
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// onWinKey ends an INSERT so that it sets some columns of a win's existing row.
func (d dialect) onWinKey(columns ...string) string {
	tail := d.overwriting("strategy_id," + strings.Join(columns, ","))
	return strings.Replace(tail, "(strategy_id)", "(strategy_id,draw_id)", 1)
}

// writeWins adds the wins that are new, and sets some columns of the others.
func (s *Store) writeWins(ctx context.Context, tx *gorm.DB, wins []*delivery.Win, set ...string) error {
	const into = "win (strategy_id,draw_id,award_id,stage,lapses_at,claimed_at,details,ended_at,reason,announced,owes)"
	return insertRows(ctx, tx, into, s.dialect.onWinKey(set...), wins, func(q *query, w *delivery.Win) {
		q.int(w.Strategy).sql(",").int(w.ID).sql(",").int(w.Award).sql(",'" + string(w.Stage()) + "',")
		if w.Unclaimed() {
			q.int(w.ClaimBy().UnixMilli())
		} else {
			q.sql("NULL")
		}
		q.sql(",").int(millis(w.ClaimedAt)).sql(",").bindText(w.Details).sql(",").int(millis(w.EndedAt)).sql(",").bindText(w.Reason)
		q.sql(fmt.Sprintf(",%t,'%s'", w.Announced, w.Owes))
	})
}

// bindText spares the driver the empty strings, which most are.
func (q *query) bindText(text string) *query {
	if text == "" {
		return q.sql("''")
	}
	return q.bind(text)
}

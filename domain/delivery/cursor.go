package delivery

import (
	"context"
	"math"
	"slices"

	"github.com/tombola-engine/tombola/domain/strategy"
)

// Cursor follows a strategy's draws. Every win of its awards with From < id <= At
// is stored, and none past Until concerns it.
type Cursor struct {
	From, At, Until int64
	Awards          []int64 // none for any
}

const endless = math.MaxInt64

// Under gives the cursor for a plan that governs the draws past sealed. The plan
// is nil for a strategy that closes.
func (c Cursor) Under(plan *strategy.Plan, purpose Purpose, sealed int64) Cursor {
	var awards []int64
	needed := plan != nil && purpose == ForWebhook && plan.Strategy.Webhook != ""
	if plan != nil && purpose == ForClaims {
		for _, prize := range plan.Prizes {
			if prize.ClaimFor > 0 {
				needed, awards = true, append(awards, prize.ID)
			}
		}
	}
	switch {
	case !needed:
		c.Until = min(c.Until, sealed)
	case c.At >= c.Until: // nothing is left behind, so the draws since then are skipped
		c = Cursor{From: sealed, At: sealed, Until: endless, Awards: awards}
	default:
		c.Until, c.Awards = endless, slices.Compact(slices.Sorted(slices.Values(append(awards, c.Awards...))))
	}
	return c
}

// sealedSpan ends a span at a seal. Sealing makes draws wait for one commit, so
// a reader that is still behind the last seal makes no new one; old reports that.
func (d *Desk) sealedSpan(ctx context.Context, span Span) (_ Span, old bool, err error) {
	sealed, err := d.Store.SealedID(ctx, span.Strategy)
	if old = sealed > span.After; err == nil && !old {
		sealed, err = d.Store.Seal(ctx, span.Strategy)
	}
	span.UpTo = min(span.UpTo, sealed)
	return span, old, err
}

// follow stores up to limit wins past a cursor, with a change, and moves the
// cursor on. It reports whether more may be waiting. The change is made again
// after a crash, or by a worker that follows at the same time.
func (d *Desk) follow(ctx context.Context, id int64, purpose Purpose, limit int, change func(*Win)) (more bool, err error) {
	cursor, err := d.Store.Cursor(ctx, id, purpose)
	if err != nil || cursor.At >= cursor.Until {
		return false, err
	}
	span, oldSeal, err := d.sealedSpan(ctx, Span{Strategy: id, Awards: cursor.Awards, After: cursor.At, UpTo: cursor.Until, Limit: limit})
	if err != nil || span.Empty() {
		return false, err
	}
	// The cursor is read again: it must know the awards of every version up to the seal.
	if cursor, err = d.Store.Cursor(ctx, id, purpose); err != nil {
		return false, err
	}
	span.Awards = cursor.Awards
	records, rest, err := d.Store.ScanWins(ctx, span)
	if err != nil {
		return false, err
	}
	wins, err := d.winsOf(ctx, records)
	if err != nil {
		return false, err
	}
	if err := d.Store.ChangeWins(ctx, Change{Wins: wins, Apply: always(change)}); err != nil {
		return false, err
	}
	return oldSeal || !rest.Empty(), d.Store.Advance(ctx, id, purpose, rest.After)
}

// always makes a change that cannot be refused fit for Change.Apply.
func always(change func(*Win)) func(*Win) error {
	return func(w *Win) error {
		change(w)
		return nil
	}
}

func unchanged(*Win) {}

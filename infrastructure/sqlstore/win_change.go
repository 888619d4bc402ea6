package sqlstore

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"gorm.io/gorm"

	"github.com/tombola-engine/tombola/domain"
	"github.com/tombola-engine/tombola/domain/deadletter"
	"github.com/tombola-engine/tombola/domain/delivery"
	"github.com/tombola-engine/tombola/domain/raffle"
	"github.com/tombola-engine/tombola/domain/strategy"
)

// ChangeWins locks in the order flush row, wins, sums, head, shelves, SKUs. Only an
// edit takes the head before a win, and the flush row keeps those apart.
func (s *Store) ChangeWins(ctx context.Context, change delivery.Change) error {
	if len(change.Wins) == 0 {
		return nil
	}
	change.Wins = slices.SortedFunc(slices.Values(change.Wins), func(a, b *delivery.Win) int { return cmp.Compare(a.ID, b.ID) })
	asGiven := make([]delivery.Win, len(change.Wins))
	for i, w := range change.Wins {
		asGiven[i] = *w
	}
	work := func(tx *gorm.DB, e *edit) error {
		for i, w := range change.Wins { // after a deadlock, they start again
			*w = asGiven[i]
		}
		return (&winChange{Change: change, store: s, ctx: ctx, tx: tx, edit: e, sums: winSums{}}).run()
	}
	if change.Returns {
		return s.edit(ctx, change.Wins[0].Strategy, func(e *edit) error { return work(e.tx, e) })
	}
	return s.transact(ctx, func(tx *gorm.DB) error { return work(tx, nil) })
}

// winChange is a delivery.Change inside its transaction.
type winChange struct {
	delivery.Change
	store *Store
	ctx   context.Context
	tx    *gorm.DB
	edit  *edit // with Returns

	changed, returned []*delivery.Win
	queued, unqueued  []*delivery.Win
	dead              []deadletter.Letter
	sums              winSums
}

func (c *winChange) run() error {
	for _, step := range []func() error{c.lock, c.apply, c.log, c.saveEvents, c.count, c.putBack, c.save} {
		if err := step(); err != nil {
			return err
		}
	}
	return nil
}

// lock gives each win a row first, since only a row can be locked.
func (c *winChange) lock() error {
	if slices.ContainsFunc(c.Wins, func(w *delivery.Win) bool { return !w.Stored }) {
		if err := c.store.writeWins(c.ctx, c.tx, c.Wins, "draw_id"); err != nil {
			return err
		}
	}
	return c.store.readProgress(c.ctx, c.tx, c.Wins, c.store.dialect.onMySQL(" FOR UPDATE"))
}

func (c *winChange) apply() error {
	for _, w := range c.Wins {
		before := w.Progress
		if err := c.Apply(w); err != nil {
			return err
		}
		switch {
		case w.Event == before.Event:
		case w.Event.Type == "":
			c.unqueued = append(c.unqueued, w)
		default:
			c.queued = append(c.queued, w)
		}
		if w.State != before.State {
			c.sums.move(w, before.State)
		}
		if w.State.Returned() && w.State != before.State {
			c.returned = append(c.returned, w)
		}
		if before.Event = w.Event; w.Progress != before || w.Owes != "" {
			c.changed = append(c.changed, w)
		}
		if c.Dead != nil {
			if letter, dead := c.Dead(w); dead {
				c.dead = append(c.dead, letter)
			}
		}
	}
	return nil
}

func (c *winChange) log() error {
	if c.Action == "" || len(c.changed) == 0 {
		return nil
	}
	lines, keys := make([]string, len(c.changed)), make([]string, len(c.changed))
	for i, w := range c.changed {
		lines[i], keys[i] = strings.TrimSuffix(fmt.Sprintf("win %d of award %d: %s", w.ID, w.Award, w.Reason), ": "), w.Key()
	}
	if err := c.tx.Where("kind = ? AND work_key IN ?", delivery.WebhookLetter, keys).Delete(&deadLetterRow{}).Error; err != nil {
		return err
	}
	return c.store.log(c.ctx, c.tx, c.Wins[0].Strategy, c.Action, lines)
}

func (c *winChange) saveEvents() error {
	for chunk := range slices.Chunk(c.unqueued, rowsPerInsert) {
		if err := new(query).sql("DELETE FROM webhook_event").ofWins(chunk).exec(c.ctx, c.tx); err != nil {
			return err
		}
	}
	tail := c.store.dialect.onWinKey("type", "attempts", "due_at")
	err := insertRows(c.ctx, c.tx, "webhook_event (strategy_id,draw_id,type,attempts,due_at)", tail, c.queued, func(q *query, w *delivery.Win) {
		q.int(w.Strategy).sql(",").int(w.ID).sql(",'" + string(w.Event.Type) + "',").int(int64(w.Event.Attempts)).sql(",").int(millis(w.Event.DueAt))
	})
	if err != nil {
		return err
	}
	return c.store.bury(c.tx, c.dead...)
}

func (c *winChange) count() error { return c.store.saveSums(c.tx, c.Wins[0].Strategy, c.sums) }

// putBack gives each returned win's award a new slot.
func (c *winChange) putBack() error {
	if len(c.returned) == 0 {
		return nil
	}
	if slices.ContainsFunc(c.returned, func(w *delivery.Win) bool { return w.SKU != "" }) {
		onSale, err := c.edit.planOnSale()
		if err != nil {
			return err
		}
		for _, w := range c.returned {
			w.Restock(onSale)
		}
	}
	returns := map[int64]int64{}
	for _, w := range c.returned {
		returns[w.Award]++
	}
	return c.edit.addReturns(returns)
}

// planOnSale is the live plan, or nil once the strategy is closed.
func (e *edit) planOnSale() (*strategy.Plan, error) {
	heads, err := headsOf(e.tx, []int64{e.id})
	if err != nil || heads[e.id].State == raffle.Closed {
		return nil, err
	}
	version, err := e.Version(heads[e.id].Version)
	if err != nil {
		return nil, err
	}
	return version.Plan()
}

// addReturns voids only those draws in flight that found an award sold out, or won a unit that had come back before.
func (e *edit) addReturns(byAward map[int64]int64) error {
	shelves, err := shelvesOf(e.tx, e.id)
	if err != nil {
		return err
	}
	var rows []shelfRow
	finite := false
	for _, shelf := range shelves {
		if count := byAward[shelf.Award]; count > 0 {
			rows, finite = append(rows, shelfRow{StrategyID: e.id, AwardID: shelf.Award, Returned: count}), finite || shelf.Stock != nil
		}
	}
	if finite {
		if err := e.updateHead(map[string]any{}, "returns_revision"); err != nil {
			return err
		}
	}
	if err := insert(e.tx, rows, e.store.addTo(shelfKey, "returned")); err != nil {
		return err
	}
	if err := e.noteSupply(finite, slices.Collect(maps.Keys(byAward))...); err != nil {
		return err
	}
	return refreshSurplus(e.tx, e.id)
}

// save moves the wins' units as it stores them. If the inventory refuses, which
// takes an edit by hand, the wins still end, and their moves become dead letters.
func (c *winChange) save() error {
	owing := slices.DeleteFunc(slices.Clone(c.changed), func(w *delivery.Win) bool { return w.Owes == "" })
	if len(owing) > 0 {
		refusal := c.store.moveUnits(c.ctx, c.tx, delivery.Moves(owing)...)
		if refusal != nil && domain.KindOf(refusal) == 0 {
			return refusal
		}
		var letters []deadletter.Letter
		for _, w := range owing {
			if refusal == nil {
				w.Owes = ""
			} else {
				letters = append(letters, deadletter.Letter{Kind: delivery.UnitLetter, Key: w.Key(), Attempts: 1, LastError: refusal.Error()})
			}
		}
		if err := c.store.bury(c.tx, letters...); err != nil {
			return err
		}
	}
	return c.store.writeWins(c.ctx, c.tx, c.changed, "stage", "lapses_at", "claimed_at", "details", "ended_at", "reason", "announced", "owes")
}

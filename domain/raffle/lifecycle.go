package raffle

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"

	"github.com/tombola-engine/tombola/domain"
)

var errClosed = domain.Errorf(domain.Refused, string(Closed), "the strategy is closed for good")

// SetState pauses, resumes or closes a strategy. Once it returns, no draw
// commits under the old state, on any instance. Asking twice changes nothing.
// Closing releases the frozen units that nobody won.
func (e *Engine) SetState(ctx context.Context, id int64, state State, guard Precondition) (saved Saved, err error) {
	action := map[State]string{Open: "resume", Paused: "pause", Closed: "close"}[state]
	err = e.Catalog.Edit(ctx, id, func(edit Edit) error {
		if saved, err = edit.Saved(); err != nil {
			return err
		}
		switch err := cmp.Or(saved.checkAssembled(id), guard.check(saved)); {
		case err != nil || saved.State == state:
			return err
		case saved.State == Closed:
			return errClosed
		}
		change := fmt.Sprintf("state: %s -> %s", saved.State, state)
		saved.State = state
		if err := edit.SetState(state); err != nil {
			return err
		}
		if state == Closed {
			last, err := livePlan(edit, saved.Head)
			if err != nil {
				return err
			}
			if err := handOver(edit, last, nil); err != nil {
				return err
			}
		}
		return edit.Log(action, []string{change})
	})
	if err == nil && state == Closed {
		e.Wake(id) // so that the sweep follows, should a look that began before the close restore the stock
		if err := e.Stock.Warm(ctx, id); err != nil {
			slog.WarnContext(ctx, "closed stock was left in Redis for the sweep", "strategy", id, "error", err)
		}
	}
	return saved, err
}

package raffle

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/tombola-engine/tombola/domain"
	"github.com/tombola-engine/tombola/domain/stock"
	"github.com/tombola-engine/tombola/domain/strategy"
)

// Seat is a player before their next draw.
type Seat struct {
	*Live
	Turn    strategy.Turn
	Free    int64 // strategy.Unlimited without limits
	Granted int64 // not yet spent
	// Refusal is why a single draw would be refused now, or nil.
	Refusal *domain.Error
}

// Seat reads a player as their next draw would. An empty user is a new player.
func (e *Engine) Seat(player PlayerKey, attributes map[string]any) (Seat, error) {
	attributes, _, err := asStored(attributes)
	if err != nil {
		return Seat{}, err
	}
	live, err := e.Live(player.Strategy)
	if err != nil {
		return Seat{}, err
	}
	var past Past
	var granted int64
	if player.User != "" {
		if err := domain.CheckID("user_id", player.User); err != nil {
			return Seat{}, err
		}
		if past, err = e.Draws.Load(player, "", true); err != nil {
			return Seat{}, err
		}
		if granted, err = e.Draws.Granted(player); err != nil {
			return Seat{}, err
		}
	}
	turn := strategy.Turn{User: player.User, Player: &past.Player, At: past.Player.At(e.Now()), Attributes: attributes}
	seat := Seat{Live: live, Turn: turn, Free: live.Plan.FreeDraws(turn.Player, turn.At), Granted: granted - turn.Player.GrantsSpent}
	seat.Refusal, _ = errors.AsType[*domain.Error](cmp.Or(live.checkOpen(turn.At), live.Plan.CheckAllowance(turn.Player, turn.At, 1, granted)))
	return seat, nil
}

// NextFree is when a player with no free draw gets one, or zero.
func (s Seat) NextFree() time.Time {
	if s.Free > 0 {
		return time.Time{}
	}
	return s.Plan.NextFree(s.Turn.Player, s.Turn.At, 1)
}

// Shelves gives the stock of each live award, in order, with every committed win counted.
func (e *Engine) Shelves(ctx context.Context, id int64) ([]stock.Shelf, error) {
	live, err := e.Live(id)
	if err != nil {
		return nil, err
	}
	counted, err := e.Archive.LiveShelves(ctx, id)
	if err != nil {
		return nil, err
	}
	index := byAward(counted)
	shelves := make([]stock.Shelf, len(live.Plan.Prizes))
	for i, prize := range live.Plan.Prizes {
		shelves[i] = index[prize.ID]
	}
	return shelves, nil
}

// ListDraws gives a page of draws and the cursor of the next, empty on the last.
func (e *Engine) ListDraws(ctx context.Context, query DrawQuery) ([]Record, string, error) {
	if err := e.CheckExists(query.Strategy); err != nil {
		return nil, "", err
	}
	return e.Archive.ListDraws(ctx, query)
}

// CheckExists refuses a strategy that was never saved.
func (e *Engine) CheckExists(id int64) error {
	head, err := e.Draws.Head(id)
	if err == nil && head.State == "" {
		return NotFound(id)
	}
	return err
}

// Compare lists what differs between two versions. A to of 0 is the live one.
func (e *Engine) Compare(ctx context.Context, id, from, to int64) ([]strategy.Change, error) {
	live, err := e.Live(id)
	if err != nil {
		return nil, err
	}
	before, err := e.Plan(ctx, id, from)
	if err != nil {
		return nil, err
	}
	after, err := e.Plan(ctx, id, cmp.Or(to, live.Version))
	if err != nil {
		return nil, err
	}
	return strategy.Diff(before, after), nil
}

// Audit recounts one strategy, or with an id of 0 every one that was assembled.
func (e *Engine) Audit(ctx context.Context, id int64) ([]stock.Finding, error) {
	if id == 0 {
		return e.Stock.AuditAll(ctx)
	}
	if err := e.CheckExists(id); err != nil {
		return nil, err
	}
	return e.Stock.Audit(ctx, id)
}

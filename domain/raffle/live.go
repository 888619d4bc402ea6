package raffle

import (
	"context"
	"fmt"
	"time"

	"github.com/tombola-engine/tombola/domain"
	"github.com/tombola-engine/tombola/domain/stock"
	"github.com/tombola-engine/tombola/domain/strategy"
)

// State is where a strategy is in its life.
type State string

// A strategy is a draft until its first assembly. Closed is for good.
const (
	Draft  State = "draft"
	Open   State = "open"
	Paused State = "paused"
	Closed State = "closed"
)

// Head is the row that says what a strategy runs now. Every commit checks it in
// SQL, so no instance can draw under a version or state that has been replaced,
// and none needs to be told of the change.
type Head struct {
	State       State // empty when there is no such strategy
	Version     int64
	AssembledAt int64 // epoch milliseconds
	Revision    int64 // changes with the state, the version or the coupon codes
	// ReturnsRevision changes when a unit comes back. It binds only a draw that wins such a unit or finds none.
	ReturnsRevision int64
}

// Live is a strategy as an instance last saw it. It is swapped whole.
type Live struct {
	Head
	Plan     *strategy.Plan
	Shelves  map[int64]*stock.Shelf
	Spending // may be behind; a commit checks what it takes from this
}

// NotFound is the error for a strategy that was never saved.
func NotFound(id int64) error {
	return domain.Errorf(domain.NotFound, "strategy_not_found", "there is no strategy %d", id)
}

func (h Head) checkAssembled(id int64) error {
	switch h.State {
	case "":
		return NotFound(id)
	case Draft:
		return domain.Errorf(domain.Refused, "not_assembled", "strategy %d is saved but has never been assembled", id)
	default:
		return nil
	}
}

func (l *Live) checkOpen(at time.Time) error {
	if l.State != Open {
		return domain.Errorf(domain.Refused, string(l.State), "the strategy is %s", l.State)
	}
	return l.Plan.CheckOpen(at)
}

// Cached gives a strategy as this instance last saw it, or nil. It costs no round trip.
func (e *Engine) Cached(id int64) *Live {
	e.mu.RLock()
	defer e.mu.RUnlock()
	return e.live[id]
}

// Live gives a strategy as it is at this moment. It compiles only a version
// that this instance has not seen.
func (e *Engine) Live(id int64) (*Live, error) { return e.current(id, false) }

// refresh also reads what was spent, which changes without the head.
func (e *Engine) refresh(id int64) error {
	_, err := e.current(id, true)
	return err
}

func (e *Engine) current(id int64, withSpending bool) (*Live, error) {
	head, err := e.Draws.Head(id)
	if err != nil {
		return nil, err
	}
	if err := head.checkAssembled(id); err != nil {
		return nil, err
	}
	if known := e.Cached(id); known != nil && known.Head == head && (!withSpending || len(known.Plan.Budgets) == 0) {
		return known, nil
	}
	live, err, _ := e.loads.Do(fmt.Sprint(id, head), func() (any, error) { return e.load(id, head) })
	if err != nil {
		return nil, err
	}
	return live.(*Live), nil
}

func (e *Engine) load(id int64, head Head) (*Live, error) {
	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Second)
	defer cancel()
	live, known := &Live{Head: head}, e.Cached(id)
	var err error
	if known != nil && known.Version == head.Version && known.AssembledAt == head.AssembledAt {
		live.Plan = known.Plan
	} else if live.Plan, err = e.Plan(ctx, id, head.Version); err != nil {
		return nil, err
	}
	if known != nil && known.Revision == head.Revision && known.ReturnsRevision == head.ReturnsRevision {
		live.Shelves = known.Shelves
	} else {
		// Read after the head: shelves that are newer than it only void the commit.
		shelves, err := e.Stock.OnOffer(ctx, id)
		if err != nil {
			return nil, err
		}
		live.Shelves = make(map[int64]*stock.Shelf, len(shelves))
		for i := range shelves {
			live.Shelves[shelves[i].Award] = &shelves[i]
		}
	}
	if len(live.Plan.Budgets) > 0 {
		if live.Spending, err = e.Draws.Spending(ctx, id); err != nil {
			return nil, err
		}
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	e.live[id] = live
	return live, nil
}

// Plan compiles any version of a strategy.
func (e *Engine) Plan(ctx context.Context, id, version int64) (*strategy.Plan, error) {
	stored, err := e.Catalog.Version(ctx, id, version)
	if err != nil {
		return nil, err
	}
	return stored.Plan()
}

func byAward(shelves []stock.Shelf) map[int64]stock.Shelf {
	index := make(map[int64]stock.Shelf, len(shelves))
	for _, shelf := range shelves {
		index[shelf.Award] = shelf
	}
	return index
}

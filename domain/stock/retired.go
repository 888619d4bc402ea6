package stock

import "context"

// lookAtLive looks at the finite awards that can still be won, and removes the
// retired ones from Redis.
func (k *Keeper) lookAtLive(ctx context.Context, strategy int64) ([]view, error) {
	var retired []Shelf
	views, err := k.look(ctx, strategy, func(s Shelf) bool {
		if s.Retired {
			retired = append(retired, s)
		}
		return s.Finite() && !s.Retired
	})
	if err != nil {
		return nil, err
	}
	return views, k.counters.Remove(ctx, retired)
}

// retiredPerPage bounds the awards that RemoveRetired holds at once.
const retiredPerPage = 1000

// RemoveRetired removes every retired award from Redis. One that is put back on
// offer meanwhile is rebuilt by its next draw.
func (k *Keeper) RemoveRetired(ctx context.Context) error {
	for after := (Shelf{}); ; {
		page, err := k.ledger.RetiredAfter(ctx, after, retiredPerPage)
		if err == nil {
			err = k.counters.Remove(ctx, page)
		}
		if err != nil || len(page) < retiredPerPage {
			return err
		}
		after = page[len(page)-1]
	}
}

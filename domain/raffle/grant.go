package raffle

import (
	"cmp"
	"context"

	"github.com/tombola-engine/tombola/domain"
)

// MaxGrant is the most draws that one grant may give.
const MaxGrant = 1_000_000

// Grant gives a player draws beyond the free ones.
type Grant struct {
	PlayerKey
	RequestID string
	Count     int64
}

// Grant stores a grant once, however often it is sent.
func (e *Engine) Grant(ctx context.Context, grant Grant) error {
	if err := cmp.Or(domain.CheckID("user_id", grant.User), domain.CheckID("request_id", grant.RequestID)); err != nil {
		return err
	}
	if grant.Count < 1 || grant.Count > MaxGrant {
		return domain.Invalidf("count is %d; expected 1 to %d", grant.Count, MaxGrant)
	}
	live, err := e.Live(grant.Strategy)
	if err != nil {
		return err
	}
	// Draws that can never be made must not be sold, but a retry still gets its answer.
	over := live.State == Closed || live.Plan.Ended(e.Now())
	stored, err := e.Archive.Grant(ctx, grant, !over)
	switch {
	case err != nil:
		return err
	case stored == 0:
		return live.checkOpen(e.Now())
	case stored != grant.Count:
		return domain.Errorf(domain.Refused, "request_id_reused", "this request_id was used for a grant of %d", stored)
	}
	return nil
}

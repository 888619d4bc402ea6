package raffle

import (
	"context"
	"math"

	"github.com/tombola-engine/tombola/domain/strategy"
)

// Notice names a strategy that still draws under an older edition of the rules, in a way that has since changed.
type Notice struct {
	Strategy int64 `json:"strategy_id"`
	strategy.Notice
}

// Notices gives those of one strategy, or with an id of 0 of every one that can still draw.
func (e *Engine) Notices(ctx context.Context, id int64) ([]Notice, error) {
	after, most := id-1, 1
	if id == 0 {
		most = math.MaxInt32
	}
	summaries, err := e.Catalog.Strategies(ctx, after, most)
	if err != nil {
		return nil, err
	}
	notices := []Notice{}
	for _, summary := range summaries {
		if summary.Version == 0 || summary.State == Closed || id != 0 && summary.ID != id {
			continue
		}
		version, err := e.Catalog.Version(ctx, summary.ID, summary.Version)
		if err != nil {
			return nil, err
		}
		found, err := version.Notices()
		if err != nil {
			return nil, err
		}
		for _, notice := range found {
			notices = append(notices, Notice{summary.ID, notice})
		}
	}
	return notices, nil
}

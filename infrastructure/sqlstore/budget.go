package sqlstore

import (
	"math"

	"github.com/tombola-engine/tombola/domain/raffle"
	"github.com/tombola-engine/tombola/domain/strategy"
)

// spending is what some commits of one strategy pay, one after the other.
type spending struct {
	pays    strategy.Amount
	bounded bool
	room    strategy.Amount // if bounded, they all stand while no more than this was spent before
}

func (s spending) with(commit *raffle.Commit) spending {
	if commit.SpentAtMost == math.MaxInt64 {
		return s
	}
	return spending{pays: s.pays + commit.Pays, bounded: true, room: min(s.mostBefore(), commit.SpentAtMost-s.pays)}
}

func (s spending) mostBefore() strategy.Amount {
	if !s.bounded {
		return math.MaxInt64
	}
	return s.room
}

// spend pays for a whole run with one update, which is its fence too.
func spend(r run, firstID int64) *query {
	var s spending
	for _, call := range r.calls {
		s = s.with(call.In)
	}
	return new(query).sql("UPDATE strategy_head SET spent=CASE WHEN ").fence(r, firstID).sql(" AND spent<=").int(int64(s.mostBefore())).
		sql(" THEN spent+").int(int64(s.pays)).sql(" END WHERE strategy_id=").int(r.strategy)
}

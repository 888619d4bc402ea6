package sqlstore

import (
	"math"

	"github.com/tombola-engine/tombola/domain/raffle"
	"github.com/tombola-engine/tombola/domain/strategy"
)

// spending is what some commits of one strategy pay, one after the other.
type spending struct {
	pays strategy.Amount
	most *strategy.Amount // they all stand while no more than this was spent before; nil for any amount
}

func (s spending) with(commit *raffle.Commit) spending {
	if commit.SpentAtMost == math.MaxInt64 {
		return s
	}
	return spending{pays: s.pays + commit.Pays, most: new(min(s.room(), commit.SpentAtMost-s.pays))}
}

func (s spending) room() strategy.Amount {
	if s.most == nil {
		return math.MaxInt64
	}
	return *s.most
}

// spend pays for a whole cohort with one update, which sets NULL if the budget does not cover it.
func spend(c cohort) *query {
	var s spending
	for _, call := range c.calls {
		s = s.with(call.In)
	}
	return new(query).sql("UPDATE strategy_head SET spent=CASE WHEN spent<=").int(int64(s.room())).
		sql(" THEN spent+").int(int64(s.pays)).sql(" END WHERE strategy_id=").int(c.strategy)
}

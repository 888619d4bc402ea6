package sqlstore

import (
	"context"
	"maps"
	"math"
	"slices"

	"gorm.io/gorm"

	"github.com/tombola-engine/tombola/domain/raffle"
	"github.com/tombola-engine/tombola/domain/strategy"
)

// spending is what some commits of one strategy pay, one after the other.
type spending struct {
	pays strategy.Amount
	room strategy.Amount // all of them stand if no more than this was spent before
}

var noSpending = spending{room: math.MaxInt64}

func (s spending) with(commit *raffle.Commit) spending {
	if commit.SpentAtMost == math.MaxInt64 {
		return s
	}
	return spending{pays: s.pays + commit.Pays, room: min(s.room, commit.SpentAtMost-s.pays)}
}

// insertWithinBudget spends for the whole group with one update a strategy,
// which fails by setting NULL when the budget does not cover all of it.
func (l *lane) insertWithinBudget(ctx context.Context, calls []*commitCall) error {
	spendings := map[int64]spending{}
	for _, call := range calls {
		spendings[call.In.Strategy] = spendingOf(spendings, call.In.Strategy).with(call.In)
	}
	return l.atOnce(ctx, l.drawWrite, func(tx *gorm.DB) error {
		for _, id := range slices.Sorted(maps.Keys(spendings)) {
			spend := new(query).sql("UPDATE strategy_head SET spent=CASE WHEN spent<=").int(int64(spendings[id].room)).
				sql(" THEN spent+").int(int64(spendings[id].pays)).sql(" END WHERE strategy_id=").int(id)
			if err := spend.exec(ctx, tx); err != nil {
				return err
			}
		}
		return l.insertDraws(ctx, tx, calls)
	})
}

func spendingOf(spendings map[int64]spending, strategy int64) spending {
	if s, found := spendings[strategy]; found {
		return s
	}
	return noSpending
}

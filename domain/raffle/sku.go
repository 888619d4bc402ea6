package raffle

import (
	"fmt"

	"github.com/tombola-engine/tombola/domain"
	"github.com/tombola-engine/tombola/domain/inventory"
	"github.com/tombola-engine/tombola/domain/stock"
	"github.com/tombola-engine/tombola/domain/strategy"
)

// AwardReference names an award in the inventory's ledger.
func AwardReference(strategy, award int64) string {
	return fmt.Sprintf("strategy %d award %d", strategy, award)
}

// handOver moves delivery and the inventory from one plan to the next. Either
// may be nil: before the first assembly, and at the close.
//
// An award keeps frozen the units that can still be won, and one for each pending
// win. Only the first kind changes here; a win's unit goes with the win.
func handOver(edit Edit, previous, next *strategy.Plan) error {
	settled, err := edit.Settle()
	if err != nil {
		return err
	}
	if err := edit.Follow(next); err != nil {
		return err
	}
	shelves := byAward(settled)
	if err := checkSKUsKept(edit, previous, next, shelves); err != nil {
		return err
	}
	// Releases go first, so that one award can take over another's units.
	moves := append(surplus(previous, next, shelves, inventory.Release), surplus(next, previous, shelves, inventory.Freeze)...)
	if len(moves) == 0 {
		return nil
	}
	if err := checkAvailable(edit, next, moves); err != nil {
		return err
	}
	return edit.MoveUnits(moves)
}

func linked(plan *strategy.Plan) (prizes []*strategy.Prize) {
	if plan != nil {
		for _, prize := range plan.Prizes {
			if prize.SKU != "" {
				prizes = append(prizes, prize)
			}
		}
	}
	return prizes
}

// twin is the same award with the same SKU in another plan, or nil.
func twin(prize *strategy.Prize, plan *strategy.Plan) *strategy.Prize {
	if plan != nil {
		if other := plan.Prize(prize.ID); other != nil && other.SKU == prize.SKU {
			return other
		}
	}
	return nil
}

// surplus gives a move for the units that a plan has on offer beyond those of another.
func surplus(plan, other *strategy.Plan, shelves map[int64]stock.Shelf, kind inventory.Kind) (moves []inventory.Move) {
	for _, prize := range linked(plan) {
		covered := shelves[prize.ID].Gone()
		if same := twin(prize, other); same != nil {
			covered = *same.Stock
		}
		if *prize.Stock > covered {
			moves = append(moves, inventory.Move{SKU: prize.SKU, Kind: kind, Quantity: *prize.Stock - covered, Reference: AwardReference(plan.Strategy.ID, prize.ID)})
		}
	}
	return moves
}

// checkSKUsKept refuses a SKU for an award that was won without it. Such a win
// could lapse, and would go back on sale with no unit of this SKU behind it.
func checkSKUsKept(edit Edit, previous, next *strategy.Plan, shelves map[int64]stock.Shelf) error {
	var problems []domain.Problem
	for _, prize := range linked(next) {
		if shelf := shelves[prize.ID]; twin(prize, previous) != nil || shelf.Gone() == 0 {
			continue
		}
		versions, err := edit.VersionsWon(prize.ID)
		if err != nil {
			return err
		}
		for _, number := range versions {
			plan, err := planOf(edit, number)
			if err != nil {
				return err
			}
			if twin(prize, plan) == nil {
				problems = append(problems, domain.Problem{
					Path:    fmt.Sprintf("awards[%d].sku", prize.Position-1),
					Message: fmt.Sprintf("award %d was won in version %d without this sku, so it cannot take it now; add a new award", prize.ID, number),
				})
				break
			}
		}
	}
	if len(problems) > 0 {
		return strategy.Refuse(problems)
	}
	return nil
}

// checkAvailable names every award that the inventory cannot cover.
func checkAvailable(edit Edit, next *strategy.Plan, moves []inventory.Move) error {
	ids, prizes := make([]string, len(moves)), map[string]*strategy.Prize{}
	for i, move := range moves {
		ids[i] = move.SKU
	}
	for _, prize := range linked(next) {
		prizes[AwardReference(next.Strategy.ID, prize.ID)] = prize
	}
	skus, err := edit.LockSKUs(ids)
	if err != nil {
		return err
	}
	refusal := domain.Errorf(domain.Refused, "not_enough_stock", "the inventory cannot cover the stock of every award")
	for _, move := range moves {
		fault := inventory.SKUNotFound(move.SKU)
		if sku := skus[move.SKU]; sku != nil {
			sku.Balance, fault = sku.After(move)
		}
		if fault != nil && move.Kind == inventory.Freeze {
			prize := prizes[move.Reference]
			refusal.Problems = append(refusal.Problems, domain.Problem{
				Path: fmt.Sprintf("awards[%d].stock", prize.Position-1), Message: fmt.Sprintf("award %d: %v", prize.ID, fault),
			})
		}
	}
	if len(refusal.Problems) > 0 {
		return refusal
	}
	return nil
}

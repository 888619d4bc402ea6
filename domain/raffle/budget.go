package raffle

import (
	"fmt"
	"math"
	"slices"

	"github.com/tombola-engine/tombola/domain"
	"github.com/tombola-engine/tombola/domain/stock"
	"github.com/tombola-engine/tombola/domain/strategy"
)

// Spending is what a strategy's wins have taken from its budgets.
type Spending struct {
	Spent map[string]strategy.Amount // by unit, of those that the live version limits
	UpTo  int64                      // no draw that is counted has a higher id
}

// Charge is what a commit adds to the spending of one unit. The commit stands
// only while what was spent before it lies within the bounds.
type Charge struct {
	Unit                      string
	Pays                      strategy.Amount
	SpentAtLeast, SpentAtMost strategy.Amount
}

// Affords goes by what was spent when the strategy was last read. The commit checks a yes and a no alike.
func (h *hand) Affords(prize *strategy.Prize, most strategy.Amount) bool {
	charge := h.chargeOf(prize.Unit)
	h.room = *prize.Budget - charge.Pays - most
	if h.live.Spent[prize.Unit] <= h.room {
		return true
	}
	charge.SpentAtLeast, h.LastID = max(charge.SpentAtLeast, h.room+1), max(h.LastID, h.live.UpTo)
	return false
}

// pay charges a win, for which Affords has just said yes if it needed asking.
func (h *hand) pay(win *strategy.Outcome) {
	if _, spends := win.Prize.Spends(win.Value); spends && win.Prize.Budget != nil {
		charge := h.chargeOf(win.Prize.Unit)
		charge.SpentAtMost = min(charge.SpentAtMost, h.room)
		charge.Pays += win.Amount + win.Prize.Costs
	}
}

func (h *hand) chargeOf(unit string) *Charge {
	i := slices.IndexFunc(h.Charges, func(c Charge) bool { return c.Unit == unit })
	if i < 0 {
		i, h.Charges = len(h.Charges), append(h.Charges, Charge{Unit: unit, SpentAtMost: math.MaxInt64})
	}
	return &h.Charges[i]
}

// unitAfter is the unit that an award's payments count under once a plan is live.
// It refuses to move what was paid in one unit to another, or out of any.
func unitAfter(prize *strategy.Prize, shelf stock.Shelf) (string, *domain.Problem) {
	if shelf.Paid == 0 || shelf.Unit == "" || prize.Unit == shelf.Unit {
		return prize.Unit, nil
	}
	if prize.Unit == "" && !prize.EverSpends() {
		return shelf.Unit, nil
	}
	return shelf.Unit, &domain.Problem{
		Path:    fmt.Sprintf("awards[%d].unit", prize.Position-1),
		Message: fmt.Sprintf("award %d has paid %s, so its unit must stay %s; add a new award for another", prize.ID, shelf.Paid.In(shelf.Unit), shelf.Unit),
	}
}

// spentUnder adds up what every award has paid, for each unit that a plan limits.
func spentUnder(plan *strategy.Plan, shelves []stock.Shelf) map[string]strategy.Amount {
	spent := map[string]strategy.Amount{}
	for unit := range plan.Budgets {
		spent[unit] = 0
	}
	for _, shelf := range shelves {
		if sum, limited := spent[shelf.Unit]; limited {
			spent[shelf.Unit] = sum.Plus(shelf.Paid)
		}
	}
	return spent
}

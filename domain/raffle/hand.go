package raffle

import (
	"math"
	"slices"

	"github.com/tombola-engine/tombola/domain/stock"
	"github.com/tombola-engine/tombola/domain/strategy"
)

// hand is what one attempt has taken so far: the supply that its draws are paid
// from, and the commit that they add up to.
type hand struct {
	Commit
	keeper *stock.Keeper
	live   *Live
	asked  strategy.Amount // the most that may be spent for the last yes of Affords to hold
}

func newHand(keeper *stock.Keeper, live *Live, request Request, lastID int64) *hand {
	commit := Commit{PlayerKey: request.PlayerKey, Revision: live.Revision, LastID: lastID, PreviousID: lastID, Budgeted: live.Plan.Budget != nil, SpentAtMost: math.MaxInt64}
	commit.Records = make([]Record, 0, request.Count)
	return &hand{Commit: commit, keeper: keeper, live: live}
}

func (h *hand) Take(prize *strategy.Prize, withheld int64) (int64, error) {
	return h.keeper.Take(h.live.Shelves[prize.ID], withheld)
}

// Affords goes by what was spent when the strategy was last read. Spending only
// grows, so a no is final; a yes is checked again by the commit.
func (h *hand) Affords(_ *strategy.Prize, most strategy.Amount) bool {
	spentAtMost := *h.live.Plan.Budget - h.Pays - most
	if h.live.Spent > spentAtMost {
		return false
	}
	h.asked = spentAtMost
	return true
}

func (h *hand) add(record Record) {
	h.Records = append(h.Records, record)
	if record.Amount != nil && h.Budgeted {
		h.SpentAtMost = min(h.SpentAtMost, h.asked)
		h.Pays += *record.Amount
	}
}

// putBack returns the slots in hand, but for those that turned out to be won.
func (h *hand) putBack(lostParts []int) {
	slots := map[int64][]int64{}
	for part, record := range h.Records {
		if record.Slot != 0 && !slices.Contains(lostParts, part) {
			slots[record.Award] = append(slots[record.Award], record.Slot)
		}
	}
	for award, taken := range slots {
		h.keeper.Return(h.live.Shelves[award], taken)
	}
}

package raffle

import (
	"slices"

	"github.com/tombola-engine/tombola/domain/stock"
	"github.com/tombola-engine/tombola/domain/strategy"
)

// hand is what one attempt has taken so far: the supply that its draws are paid
// from, and the commit that they add up to.
type hand struct {
	Commit
	hold stock.Hold
	live *Live
	room strategy.Amount // the most that may be spent for the last yes of Affords to hold
}

func newHand(hold stock.Hold, live *Live, request Request, lastID int64) *hand {
	commit := Commit{PlayerKey: request.PlayerKey, Revision: live.Revision, ReturnsRevision: live.ReturnsRevision, LastID: lastID, PreviousID: lastID}
	commit.Records = make([]Record, 0, request.Count)
	return &hand{Commit: commit, hold: hold, live: live}
}

func (h *hand) Take(prize *strategy.Prize, withheld int64) (int64, error) {
	slot, err := h.hold.Take(h.live.Shelves[prize.ID], withheld)
	h.Stock, h.LastID = h.hold.Premises, max(h.LastID, h.hold.UpTo)
	return slot, err
}

func (h *hand) add(record Record, outcome *strategy.Outcome) {
	if h.Records = append(h.Records, record); outcome.Prize != nil {
		h.pay(outcome)
	}
}

// putBack returns the slots in hand, but for those that turned out to be won.
func (h *hand) putBack(lostParts []int) {
	h.hold.PutBack(func(award, slot int64) bool {
		return slices.ContainsFunc(lostParts, func(part int) bool { return h.Records[part].Award == award && h.Records[part].Slot == slot })
	})
}

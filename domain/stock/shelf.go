package stock

import (
	"context"
	"slices"

	"github.com/tombola-engine/tombola/domain/strategy"
)

// Shelf is the stock of one award as SQL has it.
type Shelf struct {
	Strategy, Award int64
	Stock           *int64 // over the strategy's life; nil for unlimited
	NeedsCodes      bool
	Codes           int64           // coupon codes in the pool, won or not; each has a slot
	Won             int64           // as of the last flush, returned wins included
	Unslotted       int64           // of those, won while the award was unlimited
	Returned        int64           // lapsed or voided wins; each adds a slot
	Mark            int64           // every slot up to this one is recorded
	Strays          int64           // recorded slots above the ceiling; only OnOffer counts them
	Paid            strategy.Amount // the amounts and costs of those wins
	Unit            string          // that they count under
	Retired         bool            // its strategy is closed, or the live version lacks it
}

// SupplyChange is an award's returned units and coupon codes, as they stood for the draws above an id.
type SupplyChange struct{ Award, AfterID, Returned, Codes int64 }

func (s Shelf) id() shelfID { return shelfID{s.Strategy, s.Award} }

// Finite reports whether each win needs a slot.
func (s Shelf) Finite() bool { return s.Stock != nil || s.NeedsCodes }

// Slots is how many slots may be won in all while some units are withheld.
func (s Shelf) Slots(withheld int64) int64 {
	if s.Stock == nil {
		return s.Codes
	}
	slots := max(*s.Stock-s.Unslotted+s.Returned-withheld, 0)
	if s.NeedsCodes {
		return min(slots, s.Codes)
	}
	return slots
}

// Ceiling is the highest slot that may be given. Slots are not won strictly in
// order, so a cut in stock can leave some recorded above it; each of those takes
// the place of one below.
func (s Shelf) Ceiling() int64 { return s.Slots(0) - s.Strays }

// Gone is how many units were won and have not come back.
func (s Shelf) Gone() int64 { return s.Won - s.Returned }

// Left is how many units can still be won, released or not.
func (s Shelf) Left() int64 { return s.Slots(0) - (s.Won - s.Unslotted) }

// OnOffer gives a strategy's shelves as Take needs them. Below each ceiling
// there are exactly as many free slots as units left, whatever Redis believes.
func (k *Keeper) OnOffer(ctx context.Context, strategy int64) ([]Shelf, error) {
	shelves, err := k.ledger.Shelves(ctx, strategy)
	if err != nil {
		return nil, err
	}
	tops := slices.DeleteFunc(slices.Clone(shelves), func(s Shelf) bool { return !s.Finite() })
	for i := range tops {
		tops[i].Mark = tops[i].Slots(0)
	}
	above, err := k.ledger.SlotsAboveMark(ctx, tops)
	for i := 0; err == nil && i < len(tops); i++ {
		if len(above[i]) > 0 {
			err = k.countStrays(ctx, &shelves[slices.IndexFunc(shelves, func(s Shelf) bool { return s.Award == tops[i].Award })])
		}
	}
	return shelves, err
}

func (k *Keeper) countStrays(ctx context.Context, shelf *Shelf) error {
	recorded, err := k.ledger.SlotsAboveMark(ctx, []Shelf{*shelf})
	if err != nil {
		return err
	}
	for _, slot := range slices.Backward(recorded[0]) {
		if slot > shelf.Ceiling() {
			shelf.Strays++
		}
	}
	return nil
}

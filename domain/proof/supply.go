package proof

import (
	"cmp"
	"maps"
	"slices"

	"github.com/tombola-engine/tombola/domain/stock"
	"github.com/tombola-engine/tombola/domain/strategy"
)

// supplyEntry is an award's returned units and coupon codes, as they stood for the draws above an id.
type supplyEntry struct {
	AwardID  int64 `json:"award_id"`
	AfterID  int64 `json:"after_id,string"`
	Returned int64 `json:"returned"`
	Codes    int64 `json:"codes"`
}

func (v *verifier) readSupply() error {
	var last supplyEntry
	for range v.header.SupplyChanges {
		var entry supplyEntry
		if err := v.read(&entry, Place{}, "a change of supply"); err != nil {
			return err
		}
		if entry.AwardID != last.AwardID {
			last.AfterID, last.Returned = -1, 0
		}
		if entry.AwardID < last.AwardID || entry.AfterID <= last.AfterID || entry.Returned < last.Returned || entry.Codes < 0 ||
			max(entry.Returned, entry.Codes) > strategy.MaxID {
			return v.here().fault(Altered, "the change of supply is out of order or out of range")
		}
		if err := v.intact(v.here()); err != nil {
			return err
		}
		v.ledger.supply[entry.AwardID], last = append(v.ledger.supply[entry.AwardID], entry), entry
		v.ledger.shelves[entry.AwardID] = shelfEntry{entry.AwardID, entry.Returned, max(entry.Codes, v.ledger.shelves[entry.AwardID].Codes)}
	}
	return nil
}

// shelfAt is a prize's stock as one draw met it.
func (l *ledger) shelfAt(prize *strategy.Prize, drawID int64) stock.Shelf {
	shelf, changes := stock.Shelf{Stock: prize.Stock, NeedsCodes: prize.Codes}, l.supply[prize.ID]
	if before, _ := slices.BinarySearchFunc(changes, drawID, func(e supplyEntry, id int64) int { return cmp.Compare(e.AfterID, id) }); before > 0 {
		shelf.Returned, shelf.Codes = changes[before-1].Returned, changes[before-1].Codes
	}
	return shelf
}

// offer is what decided how many units a draw was offered, beside the rules.
type offer struct{ returned, codes, withheld int64 }

// refusals keeps, for each offer, the draw with the lowest id that was told that it was sold out.
type refusals map[offer]Place

func (r refusals) add(at Place, shelf stock.Shelf, withheld int64) {
	key := offer{shelf.Returned, shelf.Codes, withheld}
	if kept, found := r[key]; !found || at.DrawID < kept.DrawID {
		r[key] = at
	}
}

// check holds each refusal to the wins with lower ids, and names the first that they do not bear out.
func (r refusals) check(award int64, shelf stock.Shelf, sold *sales) error {
	for _, key := range slices.SortedFunc(maps.Keys(r), func(a, b offer) int { return cmp.Compare(r[a].DrawID, r[b].DrawID) }) {
		shelf.Returned, shelf.Codes = key.returned, key.codes
		if offered, won := shelf.Slots(key.withheld), sold.before(r[key].DrawID); won < offered {
			return r[key].fault(Altered, "it was told that award %d was sold out, but only %d of the %d units on offer had been won before it", award, won, offered)
		}
	}
	return nil
}

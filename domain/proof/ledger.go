package proof

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/tombola-engine/tombola/domain/raffle"
	"github.com/tombola-engine/tombola/domain/stock"
	"github.com/tombola-engine/tombola/domain/strategy"
)

// lateWin is how long after a sell-out a unit may still be won without remark:
// far more than a draw in flight and two clocks can differ by.
const lateWin = time.Minute

// ledger checks what no single player's draws can show: stock and budget. Draws
// come by player, not by time, so it keeps the extremes and judges them at the end.
type ledger struct {
	accounts []*account // by version
	shelves  map[int64]shelfEntry
	slots    map[slotPage]*[slotsPerPage / 64]uint64
}

// slotPage is a run of one award's slots. Pages keep one wild slot from costing
// a bitmap of all that lie below it.
type slotPage struct{ award, page int64 }

const slotsPerPage = 4096

// account is one version's draws, added up.
type account struct {
	plan           *strategy.Plan
	oldest, newest Place // by id
	prizes         map[int64]*prizeAccount
	paid           strategy.Amount
	lastPayment    Place
	cheapestDenied extreme // the least that the budget is said not to have covered
}

type prizeAccount struct {
	slotted, unslotted int64
	deepest            extreme // the highest slot, counting the units then withheld
	latestWin          extreme // of a unit that was not returned
	firstDenied        extreme
	leastWithheld      extreme // when it is said to have been sold out
}

// extreme is the draw at which some figure was highest or lowest.
type extreme struct {
	Place
	figure int64
}

func (e *extreme) seen() bool { return e.Line != 0 }

func (e *extreme) raise(figure int64, at Place) {
	if !e.seen() || figure > e.figure {
		*e = extreme{at, figure}
	}
}

func (e *extreme) lower(figure int64, at Place) {
	if !e.seen() || figure < e.figure {
		*e = extreme{at, figure}
	}
}

func newLedger(shelves []shelfEntry) ledger {
	l := ledger{shelves: map[int64]shelfEntry{}, slots: map[slotPage]*[slotsPerPage / 64]uint64{}}
	for _, shelf := range shelves {
		l.shelves[shelf.AwardID] = shelf
	}
	return l
}

func (l *ledger) open(plan *strategy.Plan) {
	l.accounts = append(l.accounts, &account{plan: plan, prizes: map[int64]*prizeAccount{}})
}

func (a *account) of(prize *strategy.Prize) *prizeAccount {
	if a.prizes[prize.ID] == nil {
		a.prizes[prize.ID] = &prizeAccount{}
	}
	return a.prizes[prize.ID]
}

// shelf is a prize's stock, after some wins from the time when it was unlimited.
func (l *ledger) shelf(prize *strategy.Prize, unslotted int64) stock.Shelf {
	entry := l.shelves[prize.ID]
	return stock.Shelf{Stock: prize.Stock, NeedsCodes: prize.Codes, Codes: entry.Codes, Returned: entry.Returned, Unslotted: unslotted}
}

// enter counts a draw, made while some units of its award were withheld.
func (l *ledger) enter(a *account, at Place, record *raffle.Record, withheld int64, denials []denial) error {
	if a.oldest.Line == 0 || at.DrawID < a.oldest.DrawID {
		a.oldest = at
	}
	if at.DrawID > a.newest.DrawID {
		a.newest = at
	}
	for _, denied := range denials {
		if denied.reason == strategy.OverBudget {
			a.cheapestDenied.lower(int64(denied.most), at)
			continue
		}
		a.of(denied.prize).firstDenied.lower(record.At.UnixMilli(), at)
		a.of(denied.prize).leastWithheld.lower(denied.withheld, at)
	}
	if record.Amount != nil && *record.Amount > 0 {
		a.paid = addCapped(a.paid, *record.Amount)
		if at.DrawID > a.lastPayment.DrawID {
			a.lastPayment = at
		}
	}
	prize := a.plan.Prize(record.Award)
	switch {
	case prize == nil && record.Award != 0:
		return at.fault(Altered, "version %d has no award %d", a.plan.Version, record.Award)
	case (prize != nil && prize.Finite()) != (record.Slot != 0):
		return at.fault(Altered, "it has the slot %d, but exactly the wins of finite awards have one", record.Slot)
	case prize == nil:
		return nil
	case record.Slot == 0:
		a.of(prize).unslotted++
		return nil
	}
	return l.takeSlot(a.of(prize), at, prize, record, withheld)
}

func addCapped(a, b strategy.Amount) strategy.Amount { return a + min(b, math.MaxInt64-a) }

func (l *ledger) takeSlot(wins *prizeAccount, at Place, prize *strategy.Prize, record *raffle.Record, withheld int64) error {
	slot := record.Slot
	if offered := l.shelf(prize, 0).Slots(withheld); slot < 1 || slot > offered {
		return at.fault(Exceeded, "it won unit %d of award %d, of which %d had been put on offer", slot, prize.ID, offered)
	}
	key := slotPage{prize.ID, slot / slotsPerPage}
	page := l.slots[key]
	if page == nil {
		page = new([slotsPerPage / 64]uint64)
		l.slots[key] = page
	}
	word, bit := &page[slot%slotsPerPage/64], uint64(1)<<(slot%64)
	if *word&bit != 0 {
		return at.fault(Exceeded, "it won unit %d of award %d, which a draw on an earlier line won too", slot, prize.ID)
	}
	*word |= bit
	wins.slotted++
	if prize.Stock != nil {
		wins.deepest.raise(slot+withheld, at)
		if slot <= *prize.Stock {
			wins.latestWin.raise(record.At.UnixMilli(), at)
		}
	}
	return nil
}

// settle goes through the versions in order, each on top of those before it.
func (l *ledger) settle(report *Report) error {
	var paid strategy.Amount
	var newest int64
	awards, unslotted := map[int64]AwardReport{}, map[int64]int64{}
	for _, a := range l.accounts {
		if a.oldest.Line != 0 && a.oldest.DrawID <= newest {
			return a.oldest.fault(Altered, "it is said to be of version %d, but an earlier version has a later draw", a.plan.Version)
		}
		newest, paid = max(newest, a.newest.DrawID), addCapped(paid, a.paid)
		if err := a.checkBudget(paid); err != nil {
			return err
		}
		for _, prize := range a.plan.Prizes {
			wins := a.of(prize)
			shelf := l.shelf(prize, unslotted[prize.ID])
			shelf.Won = awards[prize.ID].Wins + wins.slotted + wins.unslotted
			if deepest := wins.deepest; deepest.seen() && deepest.figure+shelf.Unslotted > *prize.Stock+shelf.Returned {
				return deepest.fault(Exceeded, "its unit of award %d is past the stock, given the %d wins from when the award was unlimited", prize.ID, shelf.Unslotted)
			}
			if doubt := wins.doubt(prize, shelf); doubt != "" {
				report.Doubts = append(report.Doubts, doubt)
			}
			unslotted[prize.ID] += wins.unslotted
			awards[prize.ID] = AwardReport{AwardID: prize.ID, Title: prize.Title, Stock: prize.Stock, Wins: shelf.Won, Returned: shelf.Returned}
		}
	}
	report.Awards = slices.SortedFunc(maps.Values(awards), func(a, b AwardReport) int { return cmp.Compare(a.AwardID, b.AwardID) })
	return nil
}

// checkBudget takes what was paid up to the end of the version.
func (a *account) checkBudget(paid strategy.Amount) error {
	switch budget := a.plan.Budget; {
	case budget == nil:
	case a.paid > 0 && paid > *budget:
		return a.lastPayment.fault(Exceeded, "with it, the amounts add up to %s, and the budget is %s", paid, *budget)
	case a.cheapestDenied.seen() && strategy.Amount(a.cheapestDenied.figure) <= *budget-paid:
		return a.cheapestDenied.fault(Altered, "it was refused an amount for the budget, but only %s of %s was ever paid", paid, *budget)
	}
	return nil
}

// doubt holds the claims that a prize was sold out against its wins. A unit
// that a crash stranded for a while looks the same as a win that was denied.
func (p *prizeAccount) doubt(prize *strategy.Prize, shelf stock.Shelf) string {
	if !p.firstDenied.seen() || prize.Codes { // the bundle does not say when codes arrived
		return ""
	}
	shelf.Returned = 0 // nor when units came back
	if unsold := shelf.Slots(p.leastWithheld.figure) - (shelf.Won - shelf.Unslotted); unsold > 0 {
		return fmt.Sprintf("%s was told that award %d was sold out, but %d of the units then on offer have no winner", p.leastWithheld.Place, prize.ID, unsold)
	}
	if late := time.Duration(p.latestWin.figure-p.firstDenied.figure) * time.Millisecond; prize.Release == "" && p.latestWin.seen() && late > lateWin {
		return fmt.Sprintf("%s was told that award %d was sold out, but %s won it %s later", p.firstDenied.Place, prize.ID, p.latestWin.Place, late.Round(time.Second))
	}
	return ""
}

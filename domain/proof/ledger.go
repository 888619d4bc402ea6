package proof

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/tombola-engine/tombola/domain/raffle"
	"github.com/tombola-engine/tombola/domain/stock"
	"github.com/tombola-engine/tombola/domain/strategy"
)

// lateWin is how long after a refusal a unit or an amount may still be won:
// far more than a draw in flight and two clocks can differ by.
const lateWin = time.Minute

// ledger checks what no single player's draws can show: stock and budget. Draws
// come by player, not by time, so it keeps the extremes and judges them at the end.
type ledger struct {
	accounts []*account // by version
	shelves  map[int64]shelfEntry
	supply   map[int64][]supplyEntry // by award, in order
	sales    map[int64]*sales        // by award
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
	draws          map[int64]int64      // by minute
	spending       map[string]*spending // by unit
}

type prizeAccount struct {
	slotted, unslotted int64
	deepest            extreme // the highest slot, counting the units then withheld
	sellOuts           sellOuts
	refusals           refusals // in their place, in a self-contained version
	paid               strategy.Amount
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
	l := ledger{shelves: map[int64]shelfEntry{}, supply: map[int64][]supplyEntry{}, sales: map[int64]*sales{}, slots: map[slotPage]*[slotsPerPage / 64]uint64{}}
	for _, shelf := range shelves {
		l.shelves[shelf.AwardID] = shelf
	}
	return l
}

func (l *ledger) open(plan *strategy.Plan) {
	l.accounts = append(l.accounts, &account{
		plan: plan, prizes: map[int64]*prizeAccount{}, draws: map[int64]int64{},
		spending: map[string]*spending{},
	})
}

func (a *account) of(prize *strategy.Prize) *prizeAccount {
	if a.prizes[prize.ID] == nil {
		a.prizes[prize.ID] = &prizeAccount{sellOuts: sellOuts{}, refusals: refusals{}}
	}
	return a.prizes[prize.ID]
}

func (l *ledger) salesOf(prize *strategy.Prize) *sales {
	if l.sales[prize.ID] == nil {
		l.sales[prize.ID] = &sales{byMinute: map[int64]int64{}}
	}
	return l.sales[prize.ID]
}

// shelf is a prize's stock, after some wins from the time when it was unlimited.
func (l *ledger) shelf(prize *strategy.Prize, unslotted int64) stock.Shelf {
	entry := l.shelves[prize.ID]
	return stock.Shelf{Stock: prize.Stock, NeedsCodes: prize.Codes, Codes: entry.Codes, Returned: entry.Returned, Unslotted: unslotted}
}

// findings is what a replay adds to a record. It is empty while the secret is not known.
type findings struct {
	withheld int64           // units of the award that was won
	top      strategy.Amount // of the range that was paid
	own      strategy.Amount // paid by the earlier draws of the same request
	denials  []denial
}

// enter counts a draw.
func (l *ledger) enter(a *account, at Place, record *raffle.Record, found findings) error {
	if a.oldest.Line == 0 || at.DrawID < a.oldest.DrawID {
		a.oldest = at
	}
	if at.DrawID > a.newest.DrawID {
		a.newest = at
	}
	a.draws[minuteOf(record.At)]++
	for _, denied := range found.denials {
		switch {
		case denied.reason == strategy.OverBudget:
			a.refuse(at, record.At, denied, found.own)
		case a.plan.SelfContained():
			a.of(denied.prize).refusals.add(at, l.shelfAt(denied.prize, at.DrawID), denied.withheld)
		case !denied.prize.Codes: // the bundle does not say when codes arrived
			a.of(denied.prize).sellOuts.add(sellOut{at, record.At, denied.withheld})
		}
	}
	prize := a.plan.Prize(record.Award)
	if paid := amountIn(record); prize != nil && (paid.paid || record.Cost > 0) {
		a.pay(at, record.At, prize, max(paid.amount, 0).Plus(max(record.Cost, 0)), found.top)
	}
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
	return l.takeSlot(a, at, prize, record, found.withheld)
}

func (l *ledger) takeSlot(a *account, at Place, prize *strategy.Prize, record *raffle.Record, withheld int64) error {
	slot, wins, shelf := record.Slot, a.of(prize), l.shelf(prize, 0)
	if a.plan.SelfContained() {
		shelf = l.shelfAt(prize, at.DrawID)
	}
	if offered := shelf.Slots(withheld); slot < 1 || slot > offered {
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
	}
	l.salesOf(prize).add(record.At, at)
	return nil
}

// settle goes through the versions in order, each on top of those before it.
func (l *ledger) settle(report *Report) error {
	paid := paidByAward{}
	var newest int64
	var doubts []doubt
	awards, unslotted := map[int64]AwardReport{}, map[int64]int64{}
	for _, a := range l.accounts {
		if a.oldest.Line != 0 && a.oldest.DrawID <= newest {
			return a.oldest.fault(Altered, "it is said to be of version %d, but an earlier version has a later draw", a.plan.Version)
		}
		newest = max(newest, a.newest.DrawID)
		if err := paid.settle(a); err != nil {
			return err
		}
		for _, prize := range a.plan.Prizes {
			wins := a.of(prize)
			shelf := l.shelf(prize, unslotted[prize.ID])
			shelf.Won = awards[prize.ID].Wins + wins.slotted + wins.unslotted
			switch deepest := wins.deepest; {
			case !deepest.seen():
			case deepest.figure+shelf.Unslotted > *prize.Stock+shelf.Returned:
				return deepest.fault(Exceeded, "its unit of award %d is past the stock, given the %d wins from when the award was unlimited", prize.ID, shelf.Unslotted)
			case shelf.Gone() > *prize.Stock: // after a cut, slots within the stock can still be too many
				return deepest.fault(Exceeded, "with it, award %d has been won %d times, from a stock of %d", prize.ID, shelf.Gone(), *prize.Stock)
			}
			if err := wins.refusals.check(prize.ID, shelf, l.salesOf(prize)); err != nil {
				return err
			}
			doubts = append(doubts, wins.sellOuts.doubts(prize.ID, shelf, l.salesOf(prize), a.draws)...)
			unslotted[prize.ID] += wins.unslotted
			awards[prize.ID] = AwardReport{AwardID: prize.ID, Title: prize.Title, Stock: prize.Stock, Wins: shelf.Won, Returned: shelf.Returned}
		}
	}
	slices.SortStableFunc(doubts, func(a, b doubt) int { return cmp.Compare(a.drawID, b.drawID) })
	for _, each := range doubts {
		if each.race {
			report.Races = append(report.Races, each.text)
		} else {
			report.Doubts = append(report.Doubts, each.text)
		}
	}
	report.Awards = slices.SortedFunc(maps.Values(awards), func(a, b AwardReport) int { return cmp.Compare(a.AwardID, b.AwardID) })
	return nil
}

package proof

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/tombola-engine/tombola/domain/strategy"
)

// spending is what one version paid and refused to pay, in one unit.
type spending struct {
	paid        strategy.Amount
	lastPayment Place

	// A self-contained version is held to the order of its ids.
	payments []paidDraw
	refusals extremes // the lowest id, by the amount that was not covered

	// An earlier one is held only to its totals and times.
	cheapestDenied extreme  // the least that the budget is said not to have covered
	firstRefused   extremes // the time, by the sum that was no longer left
	lastPaid       extremes // the time, by the top of the range, which was still left
}

type paidDraw struct {
	id     int64
	amount strategy.Amount
}

// extremes is one draw for each of some amounts.
type extremes map[strategy.Amount]*extreme

func (e extremes) of(amount strategy.Amount) *extreme {
	if e[amount] == nil {
		e[amount] = &extreme{}
	}
	return e[amount]
}

func (a *account) spendingOf(unit string) *spending {
	if a.spending[unit] == nil {
		a.spending[unit] = &spending{refusals: extremes{}, firstRefused: extremes{}, lastPaid: extremes{}}
	}
	return a.spending[unit]
}

// refuse counts an amount that was not paid, in a request that had paid own already.
// Other draws could not see those payments until the request was committed.
func (a *account) refuse(at Place, when time.Time, denied denial, own strategy.Amount) {
	s := a.spendingOf(denied.prize.Unit)
	if a.plan.SelfContained() {
		s.refusals.of(denied.most).lower(at.DrawID, at)
		return
	}
	s.cheapestDenied.lower(int64(denied.most), at)
	s.firstRefused.of(denied.most.Plus(own)).lower(when.UnixMilli(), at)
}

// pay counts a win's amount and cost, for which the budget had to cover top.
func (a *account) pay(at Place, when time.Time, prize *strategy.Prize, amount, top strategy.Amount) {
	s := a.spendingOf(prize.Unit)
	s.lastPaid.of(top).raise(when.UnixMilli(), at)
	if amount <= 0 {
		return
	}
	if a.plan.SelfContained() && prize.Budget != nil {
		s.payments = append(s.payments, paidDraw{at.DrawID, amount})
	}
	a.of(prize).paid = a.of(prize).paid.Plus(amount)
	if s.paid = s.paid.Plus(amount); at.DrawID > s.lastPayment.DrawID {
		s.lastPayment = at
	}
}

// paidByAward is what each award paid in the versions so far, and the unit that this counts under.
type paidByAward map[int64]paidInUnit

type paidInUnit struct {
	amount strategy.Amount
	unit   string
}

// settle checks a version's budgets, and adds its payments.
func (p paidByAward) settle(a *account) error {
	for _, prize := range a.plan.Prizes {
		if prize.Unit != "" {
			p[prize.ID] = paidInUnit{p[prize.ID].amount, prize.Unit}
		} else if p[prize.ID].amount == 0 {
			delete(p, prize.ID)
		}
	}
	before := map[string]strategy.Amount{}
	for _, paid := range p {
		before[paid.unit] = before[paid.unit].Plus(paid.amount)
	}
	for _, unit := range slices.Sorted(maps.Keys(a.plan.Budgets)) {
		if err := a.spendingOf(unit).check(a.plan.Budgets[unit], before[unit], unit); err != nil {
			return err
		}
	}
	for id, wins := range a.prizes {
		p[id] = paidInUnit{p[id].amount.Plus(wins.paid), p[id].unit}
	}
	return nil
}

// check takes what was paid before the version.
func (s *spending) check(budget, before strategy.Amount, unit string) error {
	switch paid := before.Plus(s.paid); {
	case s.paid > 0 && paid > budget:
		return s.lastPayment.fault(Exceeded, "with it, the amounts add up to %s, and the budget is %s", paid, budget.In(unit))
	case s.cheapestDenied.seen() && strategy.Amount(s.cheapestDenied.figure) <= budget-paid:
		return s.cheapestDenied.fault(Altered, "it was refused an amount for the budget, but only %s of %s was ever paid", paid, budget)
	}
	return cmp.Or(s.checkByID(budget, before, unit), s.checkByTime())
}

// checkByID holds each refusal to the payments with lower ids.
func (s *spending) checkByID(budget, paid strategy.Amount, unit string) error {
	slices.SortFunc(s.payments, func(a, b paidDraw) int { return cmp.Compare(a.id, b.id) })
	later := s.payments
	for _, most := range slices.SortedFunc(maps.Keys(s.refusals), func(a, b strategy.Amount) int {
		return cmp.Or(cmp.Compare(s.refusals[a].DrawID, s.refusals[b].DrawID), cmp.Compare(a, b))
	}) {
		refusal := s.refusals[most]
		for ; len(later) > 0 && later[0].id < refusal.DrawID; later = later[1:] {
			paid = paid.Plus(later[0].amount)
		}
		if most <= budget-paid {
			return refusal.fault(Altered, "it was refused an amount for the budget, but only %s of %s had been paid before it", paid, budget.In(unit))
		}
	}
	return nil
}

// checkByTime rests on this: spending only grows, so what the budget once did not cover it never covers again.
func (s *spending) checkByTime() error {
	tops := slices.Sorted(maps.Keys(s.lastPaid))
	for _, needed := range slices.Sorted(maps.Keys(s.firstRefused)) {
		refusal := s.firstRefused[needed]
		for _, top := range tops {
			payment := s.lastPaid[top]
			if late := time.Duration(payment.figure-refusal.figure) * time.Millisecond; top >= needed && late > lateWin {
				return refusal.fault(Altered, "it was refused an amount for the budget, which still covered %s for %s, %s later", top, payment.Place, late.Round(time.Second))
			}
		}
	}
	return nil
}

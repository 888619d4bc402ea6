package proof

import (
	"maps"
	"math"
	"slices"
	"time"

	"github.com/tombola-engine/tombola/domain/strategy"
)

// spending is what one version paid and refused to pay.
type spending struct {
	paid           strategy.Amount
	lastPayment    Place
	cheapestDenied extreme // the least that the budget is said not to have covered
	firstRefused   moments // by the sum that was no longer left
	lastPaid       moments // by the top of the range, which was still left
}

// moments is a draw and its time for each of some amounts.
type moments map[strategy.Amount]*extreme

func (m moments) of(amount strategy.Amount) *extreme {
	if m[amount] == nil {
		m[amount] = &extreme{}
	}
	return m[amount]
}

func addCapped(a, b strategy.Amount) strategy.Amount { return a + min(b, math.MaxInt64-a) }

// refuse counts a range that was not paid, in a request that had paid some already.
// Other draws could not see those payments until the request was committed.
func (s *spending) refuse(at Place, when time.Time, top, own strategy.Amount) {
	s.cheapestDenied.lower(int64(top), at)
	s.firstRefused.of(addCapped(top, own)).lower(when.UnixMilli(), at)
}

func (s *spending) pay(at Place, when time.Time, amount, top strategy.Amount) {
	s.lastPaid.of(top).raise(when.UnixMilli(), at)
	if amount <= 0 {
		return
	}
	if s.paid = addCapped(s.paid, amount); at.DrawID > s.lastPayment.DrawID {
		s.lastPayment = at
	}
}

// check takes what was paid up to the end of the version.
func (s *spending) check(budget *strategy.Amount, paid strategy.Amount) error {
	switch {
	case budget == nil:
		return nil
	case s.paid > 0 && paid > *budget:
		return s.lastPayment.fault(Exceeded, "with it, the amounts add up to %s, and the budget is %s", paid, *budget)
	case s.cheapestDenied.seen() && strategy.Amount(s.cheapestDenied.figure) <= *budget-paid:
		return s.cheapestDenied.fault(Altered, "it was refused an amount for the budget, but only %s of %s was ever paid", paid, *budget)
	}
	// Spending only grows, so what the budget once did not cover it never covers again.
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

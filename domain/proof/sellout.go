package proof

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/tombola-engine/tombola/domain/stock"
)

// minuteOf numbers the stretches of lateWin in which wins and refusals are counted.
func minuteOf(at time.Time) int64 { return at.UnixMilli() / lateWin.Milliseconds() }

// sales is when the units of one award were won, over all versions.
type sales struct {
	byMinute map[int64]int64
	latest   extreme
	minutes  []int64 // ascending, once totalled
	totals   []int64 // before each of those minutes, and after the last
}

func (s *sales) add(when time.Time, at Place) {
	s.byMinute[minuteOf(when)]++
	s.latest.raise(when.UnixMilli(), at)
}

// through is how many units were won by the end of a minute. No add may follow it.
func (s *sales) through(minute int64) int64 {
	if s.totals == nil {
		s.minutes, s.totals = slices.Sorted(maps.Keys(s.byMinute)), []int64{0}
		for i, m := range s.minutes {
			s.totals = append(s.totals, s.totals[i]+s.byMinute[m])
		}
	}
	after, _ := slices.BinarySearch(s.minutes, minute+1)
	return s.totals[after]
}

// sellOut is a draw that was told that an award was sold out.
type sellOut struct {
	Place
	when     time.Time
	withheld int64
}

// sellOuts keeps for each minute the first of the claims with most units on offer.
type sellOuts map[int64]sellOut

func (s sellOuts) add(claim sellOut) {
	minute := minuteOf(claim.when)
	if kept, found := s[minute]; !found || claim.withheld < kept.withheld || claim.withheld == kept.withheld && claim.DrawID < kept.DrawID {
		s[minute] = claim
	}
}

// rushMinutes is the most minutes in a row that one rush can touch.
const rushMinutes = 2

// doubt is a claim of a sell-out that the wins do not bear out.
type doubt struct {
	drawID int64
	text   string
}

// firstDoubt holds the claims against the units that had been won by then.
//
// In a rush for the last units, a draw can hold one while another is told that
// it is sold out, and then lose to a pause, an assembly or its own retry and put
// it back. So a claim stands if it is brief, and no more units were left than
// were won around it. Any other is a denied win, or a unit that a crash stranded.
func (s sellOuts) firstDoubt(award int64, shelf stock.Shelf, sold *sales) (doubt, bool) {
	shelf.Returned = 0 // the bundle does not say when units came back
	short := map[int64]bool{}
	minutes := slices.Sorted(maps.Keys(s))
	for _, minute := range minutes {
		short[minute] = shelf.Slots(s[minute].withheld) > sold.through(minute+1)
	}
	for _, minute := range minutes {
		claim, won := s[minute], sold.through(minute+1)
		offered := shelf.Slots(claim.withheld)
		inRush := offered-won <= won-sold.through(minute-2) && !(short[minute+1] && short[minute+rushMinutes])
		if !short[minute] || inRush {
			continue
		}
		text := fmt.Sprintf("%s was told that award %d was sold out, but ", claim.Place, award)
		if unsold := offered - sold.totals[len(sold.minutes)]; unsold > 0 {
			return doubt{claim.DrawID, text + fmt.Sprintf("%d of the units then on offer have no winner", unsold)}, true
		}
		late := time.UnixMilli(sold.latest.figure).Sub(claim.when).Round(time.Second)
		return doubt{claim.DrawID, text + fmt.Sprintf("%d of the units then on offer had no winner yet, and %s won it %s later", offered-won, sold.latest.Place, late)}, true
	}
	return doubt{}, false
}

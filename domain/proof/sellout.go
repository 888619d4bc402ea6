package proof

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/tombola-engine/tombola/domain/stock"
)

// minuteOf numbers the stretches of lateWin in which wins and refusals are counted.
func minuteOf(at time.Time) int64 { return at.UnixMilli() / lateWin.Milliseconds() }

// sales is when the units of one award were won, over all versions.
type sales struct {
	ids      []int64 // of the wins
	sorted   bool
	byMinute map[int64]int64
	latest   extreme
	minutes  []int64 // ascending, once totalled
	totals   []int64 // before each of those minutes, and after the last
}

func (s *sales) add(when time.Time, at Place) {
	s.ids = append(s.ids, at.DrawID)
	s.byMinute[minuteOf(when)]++
	s.latest.raise(when.UnixMilli(), at)
}

// before is how many units were won by draws below an id. No add may follow it.
func (s *sales) before(id int64) int64 {
	if !s.sorted {
		slices.Sort(s.ids)
		s.sorted = true
	}
	count, _ := slices.BinarySearch(s.ids, id)
	return int64(count)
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

// doubt is a claim of a sell-out that the wins do not bear out.
type doubt struct {
	race   bool // a rush for the last units explains it
	drawID int64
	text   string
}

// doubts holds the claims against the units that had been won by then. It gives
// the first that a race explains, and the first that none does: a denied win, or
// a unit that a crash stranded. draws counts the version's draws by minute.
func (s sellOuts) doubts(award int64, shelf stock.Shelf, sold *sales, draws map[int64]int64) (found []doubt) {
	shelf.Returned = 0 // the bundle does not say when units came back
	left := map[int64]int64{}
	for minute, claim := range s {
		left[minute] = shelf.Slots(claim.withheld) - sold.through(minute+1)
	}
	for _, minute := range slices.Sorted(maps.Keys(s)) {
		if left[minute] <= 0 {
			continue
		}
		claim, brief := s[minute], left[minute+1] <= 0 || left[minute+2] <= 0
		race := brief && left[minute] <= mayPutBack(minute, sold, draws)
		if race && found != nil {
			continue
		}
		text := fmt.Sprintf("%s was told that award %d was sold out, but ", claim.Place, award)
		if unsold := shelf.Slots(claim.withheld) - sold.through(math.MaxInt64-1); unsold > 0 {
			text += fmt.Sprintf("%d of the units then on offer have no winner", unsold)
		} else {
			late := time.UnixMilli(sold.latest.figure).Sub(claim.when).Round(time.Second)
			text += fmt.Sprintf("%d of the units then on offer had no winner yet, and %s won it %s later", left[minute], sold.latest.Place, late)
		}
		if found = append(found, doubt{race, claim.DrawID, text}); !race {
			break
		}
	}
	return found
}

// mayPutBack is how many units a rush around a minute can account for. A draw can
// hold a unit while another is told that it is sold out, and then lose to its own
// retry and put it back. A pause or an assembly does that to all draws in flight.
func mayPutBack(minute int64, sold *sales, draws map[int64]int64) int64 {
	won := sold.through(minute+1) - sold.through(minute-2)
	if stopped := draws[minute+2] == 0; stopped && won > 0 {
		return max(won, draws[minute-1]+draws[minute]+draws[minute+1])
	}
	return won
}

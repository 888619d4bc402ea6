package strategy

import (
	"math/bits"
	"strconv"
	"time"
)

// The ways to spread stock over a campaign.
const (
	ReleaseEven   = "even"
	ReleaseRandom = "random"
)

// Pace is where a paced release starts from. The time from From to the end is
// cut into one equal window for each unit past Base. An even release offers a
// unit as its window opens, a random one at a secret moment inside it.
type Pace struct {
	From int64 `json:"from"` // epoch milliseconds
	Base int64 `json:"base"` // units released before From
}

// Withheld is how many units of a prize are not yet released at a moment.
// Released units that nobody won stay on offer.
func (p *Plan) Withheld(prize *Prize, at time.Time) int64 {
	if prize.Release == "" {
		return 0
	}
	units := *prize.Stock - prize.Pace.Base
	span := p.EndsAt.UnixMilli() - prize.Pace.From
	elapsed := at.UnixMilli() - prize.Pace.From
	switch {
	case units <= 0 || elapsed >= span:
		return 0
	case elapsed < 0:
		return units
	}
	opened, remainder := scale(elapsed+1, units, span)
	if remainder > 0 {
		opened++
	}
	if prize.Release == ReleaseRandom {
		opens, _ := scale(opened-1, span, units)
		closes, _ := scale(opened, span, units)
		wait := p.dice.Roll(ForRelease, prize.Pace.Base+opened, strconv.FormatInt(prize.ID, 10), uint64(max(closes-opens, 1)))
		if elapsed < opens+int64(wait) {
			opened--
		}
	}
	return units - opened
}

// scale gives a*b/c without overflow, for a <= c.
func scale(a, b, c int64) (quotient, remainder int64) {
	high, low := bits.Mul64(uint64(a), uint64(b))
	q, r := bits.Div64(high, low, uint64(c))
	return int64(q), int64(r)
}

// pacesAfter carries each release on from where the previous version left it.
// Without this, a restock half-way through would offer half of it at once.
func (p *Plan) pacesAfter(previous *Plan, won map[int64]int64, now time.Time) map[int64]Pace {
	if previous == nil {
		return nil
	}
	paces := map[int64]Pace{}
	from := max(now.UnixMilli(), p.StartsAt.UnixMilli())
	for _, prize := range p.Prizes {
		old := previous.Prize(prize.ID)
		switch {
		case prize.Release == "":
		case old == nil || old.Release == "":
			paces[prize.ID] = Pace{From: from, Base: won[prize.ID]}
		case *old.Stock == *prize.Stock && previous.StartsAt.Equal(p.StartsAt) && previous.EndsAt.Equal(p.EndsAt):
			paces[prize.ID] = old.Pace
		default:
			pace := Pace{From: from, Base: max(*old.Stock-previous.Withheld(old, now), won[prize.ID])}
			if units := *prize.Stock - pace.Base; prize.Release == ReleaseEven && pace.Base > 0 && units > 0 {
				pace.From += max(p.EndsAt.UnixMilli()-from, 0) / (units + 1) // or each edit would release one at once
			}
			paces[prize.ID] = pace
		}
	}
	return paces
}

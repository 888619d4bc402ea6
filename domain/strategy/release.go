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
	// A version that follows another has a new secret, and so new moments. The Out
	// units that were released stay so, and no other moment comes before Since.
	Out   int64 `json:"out,omitempty"`
	Since int64 `json:"since,omitempty"`
}

// Withheld is how many units of a prize are not yet released at a moment.
// Released units that nobody won stay on offer.
func (p *Plan) Withheld(prize *Prize, at time.Time) int64 {
	if prize.Release == "" {
		return 0
	}
	pace := prize.Pace
	units, span, elapsed := *prize.Stock-pace.Base, p.EndsAt.UnixMilli()-pace.From, at.UnixMilli()-pace.From
	switch {
	case units <= 0 || elapsed >= span:
		return 0
	case elapsed < 0:
		return *prize.Stock - max(pace.Base, pace.Out)
	}
	opened, remainder := scale(elapsed+1, units, span)
	if remainder > 0 {
		opened++
	}
	if prize.Release == ReleaseRandom {
		opens, _ := scale(opened-1, span, units)
		closes, _ := scale(opened, span, units)
		opens = max(opens, pace.Since-pace.From)
		wait := p.dice.Roll(ForRelease, pace.Base+opened, strconv.FormatInt(prize.ID, 10), uint64(max(closes-opens, 1)))
		if elapsed < opens+int64(wait) {
			opened--
		}
	}
	return *prize.Stock - max(pace.Base+opened, pace.Out)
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
	for _, prize := range p.Prizes {
		if prize.Release != "" {
			paces[prize.ID] = p.paceAfter(previous, prize, won[prize.ID], now)
		}
	}
	return paces
}

func (p *Plan) paceAfter(previous *Plan, prize *Prize, won int64, now time.Time) Pace {
	pace := Pace{From: max(now.UnixMilli(), p.StartsAt.UnixMilli()), Base: won}
	// A new date or a cut may be mending a slip, so then what was released and not won is spread again.
	old, sameDates := previous.Prize(prize.ID), previous.StartsAt.Equal(p.StartsAt) && previous.EndsAt.Equal(p.EndsAt)
	if old != nil && old.Release != "" && sameDates && *old.Stock <= *prize.Stock {
		released := *old.Stock - previous.Withheld(old, now)
		if *old.Stock == *prize.Stock {
			return Pace{From: old.Pace.From, Base: old.Pace.Base, Out: released, Since: now.UnixMilli() + 1}
		}
		pace.Base = max(released, won)
	}
	if units := *prize.Stock - pace.Base; prize.Release == ReleaseEven && pace.Base > 0 && units > 0 {
		pace.From += max(p.EndsAt.UnixMilli()-pace.From, 0) / (units + 1) // or each edit would release one at once
	}
	return pace
}

package strategy

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/shopspring/decimal"

	"github.com/tombola-engine/tombola/domain"
)

// DefaultPool names the pool of draws that no link takes over.
const DefaultPool = "default"

var hundred = decimal.NewFromInt(100)

// compileAwards reports whether there are awards for the rules to refer to.
func (c *compiler) compileAwards() bool {
	plan, awards := c.plan, c.plan.Strategy.Awards
	if len(awards) == 0 {
		c.problem("awards", "at least one award is required")
		return false
	}
	if !c.checkCount("awards", len(awards), MaxAwards) {
		return false
	}
	for i, award := range awards {
		at := fmt.Sprintf("awards[%d]", i)
		prize := c.compileAward(at, award)
		prize.Position = i + 1
		if plan.byID[award.ID] != nil && award.ID != 0 {
			c.problem(at+".id", "award %d is listed twice", award.ID)
		}
		plan.byID[award.ID] = prize
		plan.Prizes = append(plan.Prizes, prize)
		if award.Pity != nil {
			plan.pity = append(plan.pity, prize)
		}
	}
	slices.SortStableFunc(plan.pity, func(a, b *Prize) int { return cmp.Compare(*b.Pity, *a.Pity) })
	c.compileOdds()
	if id := plan.Strategy.FallbackAward; id != 0 {
		if plan.fallback = plan.byID[id]; plan.fallback == nil {
			c.problem("fallback_award", "%v", notAnAward(id))
		}
	}
	return true
}

func (c *compiler) compileAward(at string, award Award) *Prize {
	prize := &Prize{Award: award, Pace: Pace{From: c.plan.StartsAt.UnixMilli()}}
	c.checkID(at+".id", award.ID)
	if strings.TrimSpace(award.Title) == "" {
		c.problem(at+".title", "a title is required")
	}
	c.checkText(at+".title", award.Title)
	c.checkText(at+".subtitle", award.Subtitle)
	c.checkRange(at+".stock", award.Stock, 0, MaxStock)
	c.checkRange(at+".max_per_user", award.MaxPerUser, 1, MaxStock)
	c.checkRange(at+".pity", award.Pity, 1, MaxStock)
	c.compileMoney(at, prize)

	switch s := c.plan.Strategy; {
	case award.Release == "":
	case award.Release != ReleaseEven && award.Release != ReleaseRandom:
		c.problem(at+".release", "%s is not a way to release; expected %s or %s", quote(award.Release), ReleaseEven, ReleaseRandom)
	case award.Stock == nil:
		c.problem(at+".release", "there is no stock to release; set stock")
	case s.StartsAt == "" || s.EndsAt == "":
		c.problem(at+".release", "a release needs dates to spread over; set starts_at and ends_at")
	}
	if award.SKU != "" {
		if err := domain.CheckID("sku", award.SKU); err != nil {
			c.problem(at+".sku", "%v", err)
		}
		if award.Stock == nil {
			c.problem(at+".sku", "an award with a sku needs stock: the number of units to freeze")
		}
	}
	if award.ClaimWithin != "" {
		var err error
		prize.ClaimFor, err = parseLength(award.ClaimWithin)
		if err != nil || prize.ClaimFor < time.Second || len(award.ClaimWithin) > MaxNameBytes {
			c.problem(at+".claim_within", "%s is not a length of time; expected 1s or more in d, h, m and s, such as 3d or 72h", quote(award.ClaimWithin))
		}
	}
	return prize
}

// compileOdds reads every weight or chance and builds the default pool.
func (c *compiler) compileOdds() {
	before := len(c.problems)
	byChance := c.plan.Prizes[0].Chance != ""
	sum := decimal.Zero
	for i, prize := range c.plan.Prizes {
		at := fmt.Sprintf("awards[%d]", i)
		var err error
		switch {
		case prize.Weight == "" && prize.Chance == "":
			c.problem(at, "odds are required: a weight such as 20, or a chance such as 0.5%%")
		case prize.Weight != "" && prize.Chance != "" || byChance != (prize.Chance != ""):
			c.problem(at, "weight and chance are mixed; a strategy uses one or the other for all of its awards")
		case byChance:
			percent, hasSign := strings.CutSuffix(narrow(prize.Chance), "%")
			// No percentage has thousands, so its comma is a decimal mark.
			percent = strings.Replace(percent, ",", ".", 1)
			if prize.rate, err = parseDecimal(percent, maxRatePlaces-2); err != nil {
				c.problem(at+".chance", "%s %v; expected a percentage such as 0.5%%", quote(prize.Chance), err)
			} else if !hasSign && !prize.rate.IsZero() {
				c.problem(at+".chance", "%s could be a fraction or a percentage; write it with its sign, such as 0.5%%", quote(prize.Chance))
			}
		default:
			if prize.rate, err = parseDecimal(string(prize.Weight), maxRatePlaces); err != nil {
				c.problem(at+".weight", "%s %v; expected 0 or more, such as 20 or 0.03", quote(string(prize.Weight)), err)
			}
		}
		sum = sum.Add(prize.rate)
	}
	noWin := decimal.Zero
	if byChance {
		if noWin = hundred.Sub(sum); noWin.IsNegative() {
			c.problem("awards", "the chances add up to %s%%; expected 100%% or less", sum)
		}
	}
	if c.badRates = len(c.problems) > before; c.badRates {
		return
	}
	pool, err := newPool(DefaultPool, c.plan.Prizes, noWin)
	if err != nil {
		c.problem("awards", "%v", err)
		return
	}
	c.keep(pool)
}

// checkConsistency refuses settings that are each sound but contradict each other.
func (c *compiler) checkConsistency() {
	if len(c.plan.pity) > MaxPityAwards {
		c.problem("awards", "%d awards have pity; the limit is %d", len(c.plan.pity), MaxPityAwards)
	}
	if c.plan.edition >= guardedEdition && !c.badRates {
		c.checkPity()
	}
	c.checkUnits()
}

package strategy

import (
	"fmt"
	"math"
	"slices"
)

// checkPity refuses a pity that no draw could ever keep.
func (c *compiler) checkPity() {
	var always *Prize // takes every draw that a later award could be due on
	for _, prize := range c.plan.pity {
		refuse := func(why string, args ...any) {
			c.problem(fmt.Sprintf("awards[%d].pity", prize.Position-1), "award %d has pity but cannot be reached: %s", prize.ID, fmt.Sprintf(why, args...))
		}
		budgeted := prize.budgeted(prize.Pays)
		most, _ := prize.Spends(prize.Pays)
		switch {
		case !slices.ContainsFunc(c.plan.usedPools(), func(pool *Pool) bool { return pool.has(prize) }):
			refuse("no pick can land on it; give it odds above 0, however small, and a place in a tier if one starts from 0")
		case budgeted && prize.root == nil && most > *prize.Budget:
			refuse("the whole budget does not cover its highest amount")
		case always != nil:
			refuse("award %d is due on every draw and comes first", always.ID)
		case *prize.Pity == 1 && len(c.plan.Pools) == 1 && prize.Certain():
			always = prize
		}
	}
}

// due reports whether a player on some route is owed a prize. Pity passes a tier
// on draws, which everybody comes to, but no condition and no tier on an attribute.
func (d *draw) due(prize *Prize, via route) bool {
	if prize.Pity == nil || via.pool == nil || prize.pityWait(&d.player) > 0 {
		return false
	}
	return d.plan.edition < guardedEdition || via.offers(prize) || via.byDraws && d.lookDownChain(false).offers(prize)
}

// pityStarts gives, for each award whose pity came after the first version, the
// version that brought it. The plan is about to follow previous as version number.
func (p *Plan) pityStarts(previous *Plan, number int64) map[int64]int64 {
	starts := map[int64]int64{}
	for _, prize := range p.pity {
		if old := previous.Prize(prize.ID); old == nil || old.Pity == nil {
			starts[prize.ID] = number
		} else if old.pitySince > 0 {
			starts[prize.ID] = old.pitySince
		}
	}
	return starts
}

// pityWait is how many draws come before the one on which a prize is due.
func (p *Prize) pityWait(player *Player) int64 { return max(*p.Pity-player.DrawsWithout(p.ID)-1, 0) }

// takePity gives the first of some prizes that is due. Its tree still runs, so pity
// opens no lock; when the prize cannot be had, the draw goes on with its usual odds.
func (d *draw) takePity(among []*Prize, via route) bool {
	d.pitying = true
	defer func() { d.pitying, d.barred = false, false }()
	for _, prize := range among {
		if d.due(prize, via) {
			d.note(Step{Node: StepPity, Rule: StepPity, Award: prize.ID, Reason: Due, Input: float64(d.player.DrawsWithout(prize.ID)), Needs: float64(*prize.Pity)})
			if d.walk(prize) {
				return true
			}
		}
	}
	return false
}

// pityWithin is the draw, counting the next as 1, by which pity gives a prize, or 0.
// It plays the draws on which this pity or one before it could act, and loses the others.
func (p *Plan) pityWithin(turn Turn, prize *Prize) int64 {
	rank := slices.Index(p.pity, prize)
	among, horizon := p.pity[:rank+1], int64(math.MaxInt64)
	if rank > 0 {
		horizon = *p.pity[rank-1].Pity // past it, a lucky win could move that pity onto any draw
	}
	if slices.ContainsFunc(among, (*Prize).lockedDaily) {
		horizon = min(horizon, max(p.FreeDraws(turn.Player, turn.At), 1)) // tomorrow it locks again
	}
	d := p.begin(turn, Plenty{}, new(Outcome))
	d.player, d.unlisted = d.player.Clone(), true
	waits := waitsOf(&d.player, p.tierWaits(&d.player), among...)
	for played := int64(0); played < horizon; played = d.player.Draws - turn.Player.Draws {
		d.out.Path = d.out.Path[:0]
		given := d.takePity(among, d.lookDownChain(true))
		switch next, _ := slices.BinarySearch(waits, played+1); {
		case given && d.out.Prize == prize:
			return played + 1
		case given:
			d.player.count(d.At, true, d.out.Prize)
		case next < len(waits):
			d.player.Draws += waits[next] - played
			d.player.today += waits[next] - played
		default:
			return 0
		}
	}
	return 0
}

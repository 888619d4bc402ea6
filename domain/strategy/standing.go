package strategy

import "slices"

// Standing is how one award looks to one player before a draw.
type Standing struct {
	Locked     bool  // a lock, a condition or a tier keeps the next draw from giving it
	DrawsToGo  int64 // until no lock or tier holds it; 0 when drawing on changes nothing
	Capped     bool
	PityWithin int64 // the draw, counting the next as 1, that pity gives it by; 0 without pity
}

// Standing runs the chain and a prize's tree as the player's next draw would. It
// looks at neither stock nor blacklist, which a player must not be able to read.
func (p *Plan) Standing(turn Turn, prize *Prize) Standing {
	d := p.begin(turn, Plenty{}, new(Outcome))
	now := d.player
	standing := Standing{Locked: !d.reaches(prize), Capped: prize.MaxPerUser != nil && now.Wins(prize.ID) >= *prize.MaxPerUser}
	behindLock := d.out.Path.has(Locked)
	var pityWait int64
	if prize.Pity != nil {
		pityWait = max(*prize.Pity-now.DrawsWithout(prize.ID)-1, 0)
	}
	reachedAfter := func(wait int64) bool {
		d.player.Draws, d.player.today = now.Draws+wait, now.today+wait
		return d.reaches(prize)
	}
	if prize.Pity != nil && !standing.Capped && reachedAfter(pityWait) {
		standing.PityWithin = pityWait + 1
	}
	if !standing.Locked {
		return standing
	}

	// It can open only where a lock or a tier changes, or pity falls due.
	waits := []int64{pityWait}
	for _, lock := range prize.Locks() {
		waits = append(waits, lock.Draws-lock.done(&now))
	}
	for _, tier := range p.Tiers() {
		if tier.Attribute == "" {
			waits = append(waits, tier.From-now.Draws)
		}
	}
	slices.Sort(waits)
	opens := func(wait int64) bool {
		// A lock counts down even if a condition waits behind it.
		return wait > 0 && (reachedAfter(wait) || behindLock && len(d.out.Path) > 0 && !d.out.Path.has(Locked))
	}
	if i := slices.IndexFunc(waits, opens); i >= 0 {
		standing.DrawsToGo = waits[i]
	}
	return standing
}

// reaches reports whether the rules let this draw give a prize, its cap aside.
func (d *draw) reaches(prize *Prize) bool {
	d.out.Path, d.pitying = d.out.Path[:0], true
	var next route
	for _, link := range d.plan.chain {
		if _, secret := link.linkRule.(blacklist); !secret && !next.tookOver {
			next, _ = link.route(d)
		}
	}
	if next.tookOver {
		offered := next.pool != nil && slices.ContainsFunc(next.pool.Entries, func(e Entry) bool { return e.Prize == prize })
		if offered || prize == d.plan.fallback {
			return true
		}
		if next.pool == nil || !d.due(prize) {
			return false
		}
	}
	return d.walk(prize) || d.out.Path.has(Capped)
}

func (p Path) has(reason Reason) bool {
	return slices.ContainsFunc(p, func(s Step) bool { return s.Reason == reason })
}

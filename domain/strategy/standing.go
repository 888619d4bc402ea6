package strategy

import "slices"

// Standing is how one award looks to one player before a draw.
type Standing struct {
	Locked     bool  // a lock, a condition or a tier keeps the next draw from giving it
	DrawsToGo  int64 // until no lock or tier holds it; 0 when drawing on changes nothing
	Capped     bool
	PityWithin int64 // the draw, counting the next as 1, that pity gives it by; 0 if none can be named
}

// Standing runs the chain and a prize's tree as the player's next draw would. It
// looks at neither stock nor blacklist, which a player must not be able to read.
func (p *Plan) Standing(turn Turn, prize *Prize) Standing {
	d := p.begin(turn, Plenty{}, new(Outcome))
	now := d.player
	standing := Standing{Locked: !d.reaches(prize), Capped: prize.MaxPerUser != nil && now.Wins(prize.ID) >= *prize.MaxPerUser}
	behindLock := d.out.Path.has(Locked)
	if prize.Pity != nil {
		standing.PityWithin = p.pityWithin(turn, prize)
	}
	if !standing.Locked {
		return standing
	}
	for _, wait := range p.waits(&now, prize) {
		d.player.Draws, d.player.today = now.Draws+wait, now.today+wait
		// A lock counts down even if a condition waits behind it.
		if d.reaches(prize) || behindLock && len(d.out.Path) > 0 && !d.out.Path.has(Locked) {
			standing.DrawsToGo = wait
			break
		}
	}
	return standing
}

// waits lists, soonest first, after how many more draws a tier changes, or a lock
// or the pity of one of some prizes does.
func (p *Plan) waits(player *Player, prizes ...*Prize) []int64 {
	var waits []int64
	for _, prize := range prizes {
		if prize.Pity != nil {
			waits = append(waits, prize.pityWait(player))
		}
		for _, lock := range prize.Locks() {
			waits = append(waits, lock.Draws-lock.done(player))
		}
	}
	for _, tier := range p.Tiers() {
		if tier.Attribute == "" {
			waits = append(waits, tier.From-player.Draws)
		}
	}
	slices.Sort(waits)
	return slices.DeleteFunc(waits, func(wait int64) bool { return wait <= 0 })
}

// openRoute is where the chain sends a player who is on no blacklist.
func (d *draw) openRoute() route {
	for _, link := range d.plan.chain {
		if _, secret := link.linkRule.(blacklist); secret {
			continue
		}
		if next, _ := link.route(d); next.tookOver {
			return next
		}
	}
	return route{pool: d.plan.Pools[0]}
}

// reaches reports whether the rules let this draw give a prize, its cap aside.
func (d *draw) reaches(prize *Prize) bool {
	d.out.Path, d.pitying = d.out.Path[:0], true
	next := d.openRoute()
	offered, fallback := next.offers(prize), prize == d.plan.fallback
	switch {
	case next.tookOver && (offered || fallback):
		return true
	case !next.tookOver && !offered && (fallback || prize.consoles):
		return true
	}
	return (offered || d.due(prize, next)) && (d.walk(prize) || d.out.Path.has(Capped))
}

func (p Path) has(reason Reason) bool {
	return slices.ContainsFunc(p, func(s Step) bool { return s.Reason == reason })
}

package strategy

import "slices"

// Standing is how one award looks to one player before a draw.
type Standing struct {
	Locked     bool  // a lock, a condition or a tier keeps the next draw from giving it
	DrawsToGo  int64 // until no lock or tier holds it; 0 when drawing on changes nothing
	Capped     bool
	PityWithin int64 // the draw, counting the next as 1, that pity gives it by; 0 if none can be named
}

// Standings runs the chain and each prize's tree as the player's next draw would.
// It looks at neither stock nor blacklist, which a player must not be able to read.
func (p *Plan) Standings(turn Turn) []Standing {
	d := p.begin(turn, Plenty{}, new(Outcome))
	d.unlisted = true
	now, tierWaits := d.player, p.tierWaits(&d.player)
	routes := map[int64]route{} // the same for every prize
	reachedAfter := func(wait int64, prize *Prize) bool {
		d.player.Draws, d.player.today = now.Draws+wait, now.today+wait
		if _, known := routes[wait]; !known {
			routes[wait] = d.lookDownChain(true)
		}
		return d.reaches(prize, routes[wait])
	}

	standings := make([]Standing, len(p.Prizes))
	for i, prize := range p.Prizes {
		standing := &standings[i]
		standing.Locked = !reachedAfter(0, prize)
		standing.Capped = prize.MaxPerUser != nil && now.Wins(prize.ID) >= *prize.MaxPerUser
		if prize.Pity != nil {
			standing.PityWithin = p.pityWithin(turn, prize)
		}
		if !standing.Locked {
			continue
		}
		behindLock := d.out.Path.has(Locked)
		for _, wait := range waitsOf(&now, tierWaits, prize) {
			// A lock counts down even if a condition waits behind it.
			if reachedAfter(wait, prize) || behindLock && len(d.out.Path) > 0 && !d.out.Path.has(Locked) {
				standing.DrawsToGo = wait
				break
			}
		}
	}
	return standings
}

// tierWaits lists after how many more draws each tier on draws begins.
func (p *Plan) tierWaits(player *Player) (waits []int64) {
	for _, tier := range p.Tiers() {
		if tier.Attribute == "" {
			waits = append(waits, tier.From-player.Draws)
		}
	}
	slices.Sort(waits)
	return waits
}

// waitsOf adds the locks and pities of some prizes to those, and gives the ones to come, soonest first.
func waitsOf(player *Player, tierWaits []int64, prizes ...*Prize) []int64 {
	waits := slices.Clone(tierWaits)
	for _, prize := range prizes {
		if prize.Pity != nil {
			waits = append(waits, prize.pityWait(player))
		}
		for _, lock := range prize.Locks() {
			waits = append(waits, lock.Draws-lock.done(player))
		}
	}
	slices.Sort(waits)
	return slices.DeleteFunc(waits, func(wait int64) bool { return wait <= 0 })
}

// reaches reports whether the rules let this draw give a prize, its cap aside.
func (d *draw) reaches(prize *Prize, next route) bool {
	d.out.Path, d.pitying = d.out.Path[:0], true
	offered, fallback := next.offers(prize), prize == d.plan.fallback
	switch _, admitted := d.guard(prize); {
	case !admitted && (next.tookOver || !offered): // otherwise the walk says so, and shows any lock
		return false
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

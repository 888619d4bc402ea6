package strategy

import "slices"

// Branch is one way that a draw can go: Weight out of Total rolls end in Outcome.
type Branch struct {
	Weight, Total uint64
	Outcome       Outcome
}

// Foresee runs a draw once for every entry that its roll could land on, through
// the very rules that Play uses. It changes nothing, so supply must only look.
func (p *Plan) Foresee(turn Turn, supply Supply) ([]Branch, error) {
	var branches []Branch
	for roll := uint64(0); ; {
		branch := Branch{Weight: 1, Total: 1}
		d := p.begin(turn, supply, &branch.Outcome)
		d.roll = func(pool *Pool) uint64 {
			branch.Weight, branch.Total = pool.Entries[len(branches)].Weight, pool.Total()
			return roll
		}
		if d.decide(); d.err != nil {
			return nil, d.err
		}
		branches = append(branches, branch)
		if roll += branch.Weight; roll == branch.Total {
			return branches, nil
		}
	}
}

// Standing is how one award looks to one player before a draw.
type Standing struct {
	Locked     bool
	DrawsToGo  int64 // until the lock that holds it opens; 0 for a condition
	Capped     bool
	PityWithin int64 // the draw, counting the next as 1, that pity gives it by; 0 without pity
}

// Plenty is a supply that never runs out.
type Plenty struct{}

// Take always finds a unit.
func (Plenty) Take(*Prize, int64) (int64, error) { return 1, nil }

// Affords always agrees.
func (Plenty) Affords(*Prize, Amount) bool { return true }

// Standing walks a prize's tree as the player's next draw would. It looks at
// neither stock nor blacklist, which a player must not be able to read.
func (p *Plan) Standing(turn Turn, prize *Prize) Standing {
	var out Outcome
	d := p.begin(turn, Plenty{}, &out)
	standing := Standing{Capped: prize.MaxPerUser != nil && d.player.Wins(prize.ID) >= *prize.MaxPerUser}
	if prize.Pity != nil && !standing.Capped {
		standing.PityWithin = max(*prize.Pity-d.player.DrawsWithout(prize.ID), 1)
	}
	if d.skipsTreeOf(prize) {
		return standing
	}
	// Open each lock in turn, so that one behind another counts too.
	for range MaxTreeNodes {
		out.Path, d.pitying = out.Path[:0], true
		if d.walk(prize) || slices.ContainsFunc(out.Path, func(s Step) bool { return s.Reason == Capped }) {
			break
		}
		standing.Locked = true
		lock := slices.IndexFunc(out.Path, func(s Step) bool { return s.Reason == Locked })
		if lock < 0 {
			break
		}
		wait := int64(out.Path[lock].Needs - out.Path[lock].Input)
		standing.DrawsToGo += wait
		d.player.Draws += wait
		d.player.today += wait
	}
	return standing
}

// skipsTreeOf reports whether the chain would offer a prize without its tree.
func (d *draw) skipsTreeOf(prize *Prize) bool {
	for _, link := range d.plan.chain {
		if next, _ := link.route(d); next.tookOver && next.pool != nil {
			return slices.ContainsFunc(next.pool.Entries, func(e Entry) bool { return e.Prize == prize })
		}
	}
	return false
}

package strategy

import "slices"

// Payouts lists the values at which each prize can go to a player who is not on
// a blacklist. A prize that no such player can win has none. Callers share the map.
func (p *Plan) Payouts() map[*Prize][]Value { return p.payouts() }

func (p *Plan) listPayouts() map[*Prize][]Value {
	payouts := map[*Prize][]Value{}
	add := func(prize *Prize, value Value) {
		if prize != nil && !slices.Contains(payouts[prize], value) {
			payouts[prize] = append(payouts[prize], value)
		}
	}
	for _, pool := range p.usedPools() {
		for _, entry := range pool.Entries {
			if entry.Prize == nil || entry.Weight == 0 {
				continue
			}
			if add(entry.Prize, entry.Prize.Pays); pool == p.Pools[0] { // the chain's pools skip the tree
				for _, consolation := range entry.Prize.consolations() {
					add(consolation.award, consolation.value)
				}
			}
		}
	}
	for _, prize := range p.pity {
		add(prize, prize.Pays)
		for _, consolation := range prize.consolations() {
			if consolation.award == prize { // pity takes no other
				add(prize, consolation.value)
			}
		}
	}
	if p.fallback != nil {
		add(p.fallback, p.fallback.Pays)
	}
	for _, prize := range p.Prizes {
		for _, consolation := range prize.consolations() {
			if consolation.award == prize && payouts[prize] != nil && p.Guarded(prize) { // its guard can end there on any path
				add(prize, consolation.value)
			}
		}
	}
	return payouts
}

func (p *Prize) consolations() (found []luckAward) {
	for _, n := range p.nodes() {
		if consolation, ok := n.nodeRule.(luckAward); ok {
			found = append(found, consolation)
		}
	}
	return found
}

package strategy

import "slices"

// MayMiss reports whether a draw can end with no win, so that a wheel needs a
// place for it. It looks only at the rules: a player must not learn from it how
// much stock is left. In doubt it says yes.
func (p *Plan) MayMiss() bool {
	if slices.ContainsFunc(p.Pools[0].Entries, func(e Entry) bool { return e.Prize == nil }) {
		return true
	}
	refusable := func(prize *Prize) bool {
		return prize.Finite() || prize.MaxPerUser != nil || prize.budgeted(prize.Pays) || p.Guarded(prize)
	}
	if p.fallback != nil {
		return refusable(p.fallback)
	}
	return slices.ContainsFunc(p.Prizes, func(prize *Prize) bool { return refusable(prize) || prize.root != nil }) ||
		slices.ContainsFunc(p.chain, func(l link) bool { return l.name == RuleExpr })
}

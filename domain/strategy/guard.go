package strategy

// An award's guard is its own tree, walked with every lock open and a unit in
// hand. It holds if that walk gives the award.

// guardStep is where that walk goes from a node whose condition, if it has one,
// is met or not. With no next node, gives says whether it ends with the prize.
func (n *node) guardStep(prize *Prize, met bool) (next *node, gives bool) {
	switch rule := n.nodeRule.(type) {
	case stockRule:
		return nil, true
	case luckAward:
		return nil, rule.award == prize
	case exprNode:
		if !met {
			return n.takeOver, false
		}
	}
	return n.allow, true
}

// guard reports whether a prize's conditions let this player have it, and at which value:
// its own, unless the walk ends on a consolation that is the prize itself.
func (d *draw) guard(prize *Prize) (value Value, gives bool) {
	value = prize.Pays
	if !d.plan.Guarded(prize) {
		return value, true
	}
	for at := prize.root; at != nil; {
		reason := Met
		switch rule := at.nodeRule.(type) {
		case exprNode:
			if reason = rule.test(d); reason == Undecided {
				return value, false
			}
		case luckAward:
			value = rule.value
		}
		at, gives = at.guardStep(prize, reason == Met)
	}
	return value, gives
}

// exploreGuard reports whether a prize's guard asks any condition, and whether some answers would pass it.
func (p *Prize) exploreGuard() (asks, canHold bool) {
	seen := map[*node]bool{}
	var visit func(at *node)
	visit = func(at *node) {
		seen[at] = true
		_, isCondition := at.nodeRule.(exprNode)
		asks = asks || isCondition
		for _, met := range []bool{true, false} {
			if next, gives := at.guardStep(p, met); next == nil {
				canHold = canHold || gives
			} else if !seen[next] {
				visit(next)
			}
		}
	}
	if p.root != nil {
		visit(p.root)
	}
	return asks, canHold
}

// Guarded reports whether a condition keeps the award from some players on every path.
func (p *Plan) Guarded(prize *Prize) bool { return prize.guarded && p.edition >= unitsEdition }

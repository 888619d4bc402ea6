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

// passesGuard reports whether a prize's conditions let this player have it.
func (d *draw) passesGuard(prize *Prize) (gives bool) {
	if !prize.guarded || d.plan.edition < unitsEdition {
		return true
	}
	for at := prize.root; at != nil; {
		reason := Met
		if condition, asks := at.nodeRule.(exprNode); asks {
			if reason = condition.test(d); reason == Undecided {
				return false
			}
		}
		at, gives = at.guardStep(prize, reason == Met)
	}
	return gives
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

package strategy

import "slices"

// nodeRules builds each kind of tree rule from its rule_value.
var nodeRules = map[string]func(c *compiler, value string) (nodeRule, error){
	RuleLock:      newLock,
	RuleStock:     newStock,
	RuleLuckAward: newLuckAward,
	RuleExpr:      newExprNode,
}

// nodeRule judges a draw. The step that it gives carries the verdict.
type nodeRule interface {
	judge(d *draw) Step
}

type node struct {
	tree, key, rule string
	nodeRule
	allow, takeOver *node
}

// walk runs a prize's tree and reports whether the draw ended with an award.
// Trees are checked for cycles, so the walk ends.
func (d *draw) walk(prize *Prize) bool {
	d.candidate, d.barred = prize, false
	last := Unlocked
	for at := prize.root; at != nil; {
		step := at.judge(d)
		step.Tree, step.Node, step.Rule = at.tree, at.key, at.rule
		d.note(step)
		if last = step.Reason; last == Given {
			return true
		}
		if last == Undecided && d.plan.edition >= unitsEdition {
			return false
		}
		if step.Verdict == Allow {
			at = at.allow
		} else {
			at = at.takeOver
		}
	}
	// With no tree, or past its last lock, only the stock is left to ask.
	return (last == Unlocked || last == Met) && d.offer(StepStock, prize, prize.Pays)
}

// nodes lists a prize's tree, depth first.
func (p *Prize) nodes() (found []*node) {
	var visit func(at *node)
	visit = func(at *node) {
		if at != nil && !slices.Contains(found, at) {
			found = append(found, at)
			visit(at.allow)
			visit(at.takeOver)
		}
	}
	visit(p.root)
	return found
}

package strategy

import "fmt"

// exprNode is ALLOW when its condition holds. One that cannot be decided ends the
// walk: a missing attribute must not win, whichever way the operator put the
// question. Edition 1 follows TAKE_OVER then, and bars only the picked award.
type exprNode struct{ *condition }

func newExprNode(c *compiler, value string) (nodeRule, error) {
	test, err := c.compileCondition(value)
	return exprNode{test}, err
}

func (e exprNode) judge(d *draw) Step {
	reason := e.test(d)
	if reason == Met {
		return Step{Verdict: Allow, Reason: Met}
	}
	d.barred = d.barred || reason == Undecided
	return Step{Verdict: TakeOver, Reason: reason}
}

// exprLink with a pool sends the players who meet its condition there. Without
// one it is a gate, and those who do not meet it get the fallback.
type exprLink struct {
	*condition
	pool *Pool
}

func newExprLink(c *compiler, index int, config Link) (linkRule, error) {
	test, err := c.compileCondition(config.Value)
	rule := exprLink{condition: test}
	if len(config.Awards) == 0 {
		return rule, err
	}
	name := fmt.Sprintf("chain[%d]", index)
	pool, poolErr := c.exprPool(name, config.Awards)
	if poolErr != nil {
		c.problem(name+".awards", "%v", poolErr)
	}
	rule.pool = pool
	return rule, err
}

func (c *compiler) exprPool(name string, ids []int64) (*Pool, error) {
	only := c.plan.byID[ids[0]]
	if len(ids) > 1 || only == nil {
		return c.tierPool(name, ids)
	}
	// One award is no choice, so it may be one that the wheel never picks.
	return c.keep(&Pool{Name: name, Entries: []Entry{{Prize: only, Weight: 1}}, ends: []uint64{1}}), nil
}

func (e exprLink) route(d *draw) (route, Step) {
	reason := e.test(d)
	if e.pool != nil {
		return route{tookOver: reason == Met, pool: e.pool}, Step{Reason: reason}
	}
	return route{tookOver: reason != Met}, Step{Reason: reason}
}

package strategy

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// The rules, by the names that files and rows use.
const (
	RuleBlacklist = "rule_blacklist"
	RuleWeight    = "rule_weight"
	RuleExpr      = "rule_expr"
	RuleLock      = "rule_lock"
	RuleStock     = "rule_stock"
	RuleLuckAward = "rule_luck_award"
)

// linkRules builds each kind of chain rule from its configuration.
var linkRules = map[string]func(c *compiler, index int, config Link) (linkRule, error){
	RuleBlacklist: newBlacklist,
	RuleWeight:    newWeight,
	RuleExpr:      newExprLink,
}

// linkRule looks at a draw and may take it over.
type linkRule interface {
	route(d *draw) (route, Step)
}

type link struct {
	name string
	linkRule
}

// route is where the chain sends a draw: to a pool, straight to an award, or
// with neither to the fallback. A link that takes over skips the tree.
type route struct {
	tookOver bool
	byDraws  bool // it is a tier on completed draws
	pool     *Pool
	award    *Prize
	value    Value // of the award
}

// offers reports whether the route's pick can land on a prize.
func (r route) offers(prize *Prize) bool {
	if !r.tookOver {
		return prize.rate.IsPositive()
	}
	return r.pool != nil && r.pool.has(prize)
}

func (d *draw) runChain() route {
	for _, link := range d.plan.chain {
		next, step := link.route(d)
		step.Node, step.Rule, step.Verdict = link.name, link.name, Allow
		if next.tookOver {
			step.Verdict = TakeOver
			d.note(step)
			return next
		}
		d.note(step)
	}
	return route{pool: d.plan.Pools[0]}
}

// lookDownChain is runChain for a question: it notes nothing, and can pass over the tiers on draws.
func (d *draw) lookDownChain(tiersOnDraws bool) route {
	for _, link := range d.plan.chain {
		if _, secret := link.linkRule.(blacklist); secret && d.unlisted {
			continue
		}
		if next, _ := link.route(d); next.tookOver && (tiersOnDraws || !next.byDraws) {
			return next
		}
	}
	return route{pool: d.plan.Pools[0]}
}

func (c *compiler) compileChain() {
	links := c.plan.Strategy.Chain
	if !c.checkCount("chain", len(links), MaxLinks) {
		return
	}
	for i, config := range links {
		at := fmt.Sprintf("chain[%d]", i)
		if c.plan.closedChain {
			c.problem(at+".rule", "it can never run, since a tier from 0 before it takes every player; put it before that tier")
		}
		build, known := linkRules[config.Rule]
		if !known {
			c.problem(at+".rule", "%s is not a chain rule; expected %s", quote(config.Rule), namesOf(linkRules))
			continue
		}
		if config.Attribute != "" && config.Rule != RuleWeight {
			c.problem(at+".attribute", "only %s takes an attribute", RuleWeight)
		}
		if len(config.Awards) > 0 && config.Rule != RuleExpr {
			c.problem(at+".awards", "only %s takes a list of awards", RuleExpr)
		}
		rule, err := build(c, i, config)
		if err != nil {
			c.problem(at+".value", "%s: %v", config.Rule, err)
			continue
		}
		c.plan.chain = append(c.plan.chain, link{config.Rule, rule})
	}
}

func namesOf[T any](rules map[string]T) string {
	return "one of " + strings.Join(slices.Sorted(maps.Keys(rules)), ", ")
}

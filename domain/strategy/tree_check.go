package strategy

import (
	"fmt"
	"slices"
	"strings"
)

// checkedTree is what the awards that use a tree need to know of it.
type checkedTree struct {
	at       string
	root     *node // nil when the tree has problems
	pays     bool  // some path ends with the picked award
	consoles []*Prize
}

func (c *compiler) compileTrees() {
	trees := map[string]checkedTree{}
	if !c.checkCount("trees", len(c.plan.Strategy.Trees), MaxTrees) {
		return
	}
	for i, config := range c.plan.Strategy.Trees {
		at := fmt.Sprintf("trees[%d]", i)
		c.checkName(at+".id", config.ID)
		if _, twice := trees[config.ID]; twice {
			c.problem(at+".id", "the tree %s is defined twice", quote(config.ID))
			continue
		}
		trees[config.ID] = c.compileTree(at, config)
	}
	for i, prize := range c.plan.Prizes {
		tree, found := trees[prize.Tree]
		switch {
		case prize.Tree == "":
		case !found:
			c.problem(fmt.Sprintf("awards[%d].tree", i), "there is no tree %s; expected the id of one under trees", quote(prize.Tree))
		case tree.root != nil && !tree.pays && !slices.Contains(tree.consoles, prize):
			c.problem(tree.at, "award %d is shown but can never be won: no path of the tree %s pays it; expected an edge to %s",
				prize.ID, quote(prize.Tree), RuleStock)
		default:
			prize.root = tree.root
			var canHold bool
			if prize.guarded, canHold = prize.exploreGuard(); prize.guarded && !canHold && c.plan.edition >= unitsEdition {
				c.problem(tree.at, "award %d can never be won: its conditions are judged with every lock open, and then no path of the tree %s pays it; "+
					"to give it before a number of draws, ask player.draws in a condition", prize.ID, quote(prize.Tree))
			}
		}
	}
}

func (c *compiler) compileTree(at string, config Tree) checkedTree {
	tree := checkedTree{at: at}
	if !c.checkCount(at+".nodes", len(config.Nodes), MaxTreeNodes) {
		return tree
	}
	nodes := map[string]*node{}
	before := len(c.problems)
	for i, n := range config.Nodes {
		here := fmt.Sprintf("%s.nodes[%d]", at, i)
		c.checkName(here+".key", n.Key)
		if nodes[n.Key] != nil {
			c.problem(here+".key", "the key %s stands twice in the tree %s; give each node its own key and name its kind with rule",
				quote(n.Key), quote(config.ID))
		}
		nodes[n.Key] = c.compileNode(here, config.ID, n)
	}
	find := func(where, key string) *node {
		if nodes[key] == nil {
			c.problem(where, "the tree %s has no node %s; expected the key of one of its nodes", quote(config.ID), quote(key))
		}
		return nodes[key]
	}
	root := find(at+".root", config.Root)
	for i, n := range config.Nodes {
		if n.Allow != "" {
			nodes[n.Key].allow = find(fmt.Sprintf("%s.nodes[%d].allow", at, i), n.Allow)
		}
		if n.TakeOver != "" {
			nodes[n.Key].takeOver = find(fmt.Sprintf("%s.nodes[%d].take_over", at, i), n.TakeOver)
		}
	}

	reached := map[*node]bool{}
	if cycle := tree.explore(root, nil, reached); cycle != nil {
		c.problem(at, "the tree %s has a cycle, %s; every path must end", quote(config.ID), strings.Join(cycle, " -> "))
	}
	if len(c.problems) > before {
		return tree
	}
	tree.root = root
	for i, n := range config.Nodes {
		if !reached[nodes[n.Key]] {
			c.problem(fmt.Sprintf("%s.nodes[%d]", at, i), "no path from the root of the tree %s leads to %s; add an edge to it or remove it",
				quote(config.ID), quote(n.Key))
		}
	}
	return tree
}

func (c *compiler) compileNode(at, tree string, config Node) *node {
	compiled := &node{tree: tree, key: config.Key, rule: config.Kind()}
	build, known := nodeRules[compiled.rule]
	if !known {
		c.problem(at+".rule", "%s is not a tree rule; expected %s", quote(compiled.rule), namesOf(nodeRules))
		return compiled
	}
	var err error
	if compiled.nodeRule, err = build(c, config.Value); err != nil {
		c.problem(at+".value", "%s in the tree %s: %v", compiled.rule, quote(tree), err)
	}
	switch {
	case compiled.rule == RuleStock && config.TakeOver != "":
		c.problem(at+".take_over", "in the tree %s a successful %s leads on to %s, so the award could never be won; "+
			"TAKE_OVER means that a unit was taken and ends the draw, and allow is the edge for sold out", quote(tree), RuleStock, quote(config.TakeOver))
	case compiled.rule == RuleLuckAward && (config.Allow != "" || config.TakeOver != ""):
		c.problem(at, "in the tree %s, %s ends the draw, so it takes no edges", quote(tree), RuleLuckAward)
	}
	return compiled
}

// explore visits every node below n, noting what the tree can pay. It gives the
// keys along a cycle if it meets one.
func (t *checkedTree) explore(n *node, trail []string, reached map[*node]bool) []string {
	if n == nil {
		return nil
	}
	if start := slices.Index(trail, n.key); start >= 0 {
		return append(trail[start:], n.key)
	}
	if reached[n] {
		return nil
	}
	reached[n] = true
	if luck, ok := n.nodeRule.(luckAward); ok {
		t.consoles = append(t.consoles, luck.award)
	} else if n.rule == RuleStock || n.allow == nil {
		t.pays = true
	}
	trail = append(trail, n.key)
	if cycle := t.explore(n.allow, trail, reached); cycle != nil {
		return cycle
	}
	return t.explore(n.takeOver, trail, reached)
}

package bigmarket

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/tombola-engine/tombola/domain/strategy"
)

// rootColumns are the names that forks give a tree's root.
var rootColumns = []string{"tree_node_rule_key", "tree_root_rule_key", "tree_root_rule_node"}

// treeRows is one tree as the source has it.
type treeRows struct{ heads, nodes, lines []Row }

// translateTrees copies each tree that an award uses, since trees here belong to one strategy.
func (t *translation) translateTrees() {
	for _, award := range slices.Clone(t.file.Awards) {
		key := collate(award.Tree)
		rows, isMade := t.madeTrees[award.Tree]
		if !isMade {
			rows = treeRows{t.trees[key], t.nodes[key], t.lines[key]}
		}
		isDone := slices.ContainsFunc(t.file.Trees, func(tree strategy.Tree) bool { return tree.ID == award.Tree })
		if award.Tree != "" && rows.heads != nil && !isDone {
			t.translateTree(award.Tree, rows)
		}
	}
}

func (t *translation) translateTree(id string, rows treeRows) {
	path := fmt.Sprintf("trees[%d]", len(t.file.Trees))
	tree := strategy.Tree{ID: id, Nodes: []strategy.Node{}}
	for i, column := range rootColumns {
		if tree.Root == "" && rows.heads[0].text(column) != "" {
			if tree.Root = t.only(path, "the tree", rows.heads, column); i > 0 {
				t.note("trees", "the roots come from the column %s", column)
			}
		}
	}
	nodeRows := groupBy(rows.nodes, func(r Row) string { return r.text("rule_key") })
	nodes := map[string]*strategy.Node{}
	keys := distinct(rows.nodes, "rule_key")
	for _, key := range keys {
		nodes[key] = &strategy.Node{Key: key}
	}
	t.connect(path, nodes, rows.lines)

	order := reach(tree.Root, nodes, func(n *strategy.Node) []string { return []string{n.Allow, n.TakeOver} })
	pays := nodes[tree.Root] == nil || t.checkPays(path, tree, nodes, nodeRows)
	if nodes[tree.Root] == nil {
		t.mark(path, "the root %q is no node of the tree %q; set root", tree.Root, id)
	}
	for _, key := range keys {
		switch {
		case slices.Contains(order, key):
		case pays && nodes[tree.Root] != nil:
			t.note(path, "the node %q of %q is left out: no edge leads to it", key, id)
		default: // mending the tree may need it
			order = append(order, key)
		}
	}
	for i, key := range order {
		here := fmt.Sprintf("%s.nodes[%d]", path, i)
		node := *nodes[key]
		node.Value = t.only(here, fmt.Sprintf("the node %q", key), nodeRows[key], "rule_value")
		t.translateNode(here, &node)
		if key == strategy.RuleLock && node.Allow == "" && t.marks[path] == "" {
			t.mark(here, "the lock has no edge for unlocked: big-market fails that draw, but here it would pay the prize; set allow")
		}
		tree.Nodes = append(tree.Nodes, node)
	}
	t.file.Trees = append(t.file.Trees, tree)
}

// reach lists the nodes that can be come to from root, depth first.
func reach(root string, nodes map[string]*strategy.Node, next func(*strategy.Node) []string) (order []string) {
	var visit func(key string)
	visit = func(key string) {
		if key != "" && nodes[key] != nil && !slices.Contains(order, key) {
			order = append(order, key)
			for _, to := range next(nodes[key]) {
				visit(to)
			}
		}
	}
	visit(root)
	return order
}

// checkPays marks a tree that cannot give the award it is on. In big-market only
// rule_stock gives it; here the end of a walk would, so this is not left to Compile.
func (t *translation) checkPays(path string, tree strategy.Tree, nodes map[string]*strategy.Node, rows map[string][]Row) bool {
	walked := reach(tree.Root, nodes, func(n *strategy.Node) []string {
		if draws, isCount := first(rows[n.Key]).number("rule_value"); n.Key == strategy.RuleLock && isCount && draws <= 1 {
			return []string{n.Allow} // it never blocks
		}
		return []string{n.Allow, n.TakeOver}
	})
	if slices.Contains(walked, strategy.RuleStock) && nodes[strategy.RuleStock].TakeOver == "" {
		return true
	}
	consolation, _, _ := strategy.CutAward(first(rows[strategy.RuleLuckAward]).text("rule_value"))
	var unpaid []int64
	for _, award := range t.file.Awards {
		if award.Tree == tree.ID && (award.ID != consolation || !slices.Contains(walked, strategy.RuleLuckAward)) {
			unpaid = append(unpaid, award.ID)
		}
	}
	if unpaid != nil {
		t.mark(path, "the tree %q never pays its prize (award %s): no walk ends on a unit taken by rule_stock; "+
			"in the usual tree a lock has allow: rule_stock, and rule_stock has only allow: rule_luck_award", tree.ID, joined(unpaid, ", "))
	}
	return unpaid == nil
}

func (t *translation) translateNode(path string, node *strategy.Node) {
	switch node.Key {
	case strategy.RuleLock:
		draws, err := strconv.ParseInt(node.Value, 10, 64)
		if err != nil {
			t.mark(path, "the lock's %q is not a number of draws; write N:day, where N counts today's completed draws", node.Value)
			return
		}
		node.Value = fmt.Sprintf("%d:day", max(draws, 1)-1)
		t.note(path+".value", "the lock %d is %s: big-market counts today's draws with the current one, Tombola only completed ones", draws, node.Value)
		if node.TakeOver == "" && draws > 1 {
			t.note(path, "the lock has no edge for locked: big-market fails that draw, Tombola answers no win")
		}
	case strategy.RuleStock:
		if node.Value != "" {
			t.note(path+".value", "%q is left out: rule_stock never reads its value", node.Value)
			node.Value = ""
		}
		if cmp.Or(node.Allow, node.TakeOver) == "" {
			t.note(path, "rule_stock has no edge for sold out: big-market fails that draw, Tombola answers no win")
		}
	case strategy.RuleLuckAward:
		id, value, err := strategy.CutAward(node.Value)
		if err != nil {
			t.mark(path, "the fallback %q names no award; write awardId or awardId:value, such as 101:1,100", node.Value)
			return
		}
		t.givenByRule(id, strategy.RuleLuckAward)
		if value != "" {
			t.checkValue(path, id, "value as a consolation", value)
		}
	default:
		t.mark(path, "the node %q is none of %s", node.Key, strings.Join([]string{strategy.RuleLock, strategy.RuleStock, strategy.RuleLuckAward}, ", "))
	}
}

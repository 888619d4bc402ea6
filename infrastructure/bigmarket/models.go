package bigmarket

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode"

	"github.com/tombola-engine/tombola/domain/strategy"
)

// ruleNames splits a list of rules, however it was typed.
func ruleNames(list string) []string {
	return strings.FieldsFunc(collate(list), func(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune(",.;，、；", r) })
}

// translateRuleModels reads an award's rule_models, which is the id of a tree or,
// from before there were trees, a list of rules. It reports whether the award's
// stock counts.
func (t *translation) translateRuleModels(index int, row Row) bool {
	path, award, models := awardPath(index), &t.file.Awards[index], row.text("rule_models")
	names := ruleNames(models)
	switch tree := first(t.trees[collate(models)]); {
	case models == "":
		t.note(path+".stock", "award %d has no rule_models, so big-market never checked its count of %q; it is unlimited. Set stock to limit it",
			award.ID, row.text("award_count"))
		return false
	case tree != nil:
		if award.Tree = tree.text("tree_id"); award.Tree != models {
			t.note(path+".tree", "%q is read as %q, as MySQL compares them", models, award.Tree)
		}
	case len(names) == 0 || slices.ContainsFunc(names, func(name string) bool {
		return !strings.HasPrefix(name, "rule_") || strings.HasPrefix(name, "rule_tree")
	}):
		award.Tree = models
		t.mark(path, "award %d names the tree %q, which the table rule_tree does not have; write it under trees, or remove tree", award.ID, models)
	default:
		t.note("awards", "rule_models %q is a list from before trees, not a tree; awards that have it keep their stock", models)
		t.translateOldList(path, award, names)
	}
	return true
}

func (t *translation) translateOldList(path string, award *strategy.Award, names []string) {
	for _, name := range names {
		switch name {
		case "rule_random", strategy.RuleLuckAward: // neither ever ran by itself
		case strategy.RuleLock:
			t.translateOldLock(path, award, slices.Contains(names, strategy.RuleLuckAward))
		default:
			t.mark(path, "award %d names the rule %q, which has no counterpart", award.ID, name)
		}
	}
}

// translateOldLock gives an award a tree of its own for a lock that stands in
// strategy_rule. Such rows run only where there are no trees.
func (t *translation) translateOldLock(path string, award *strategy.Award, consoles bool) {
	ownRows := func(rule string) []Row {
		return slices.DeleteFunc(t.ruleRows(rule), func(r Row) bool { return r.text("award_id") != fmt.Sprint(award.ID) })
	}
	locks, lucks := ownRows(strategy.RuleLock), ownRows(strategy.RuleLuckAward)
	switch {
	case len(locks) == 0:
		t.mark(path, "award %d names rule_lock, but no row says after how many draws; give it a tree with a lock, or leave it unlocked", award.ID)
		return
	case len(t.trees) > 0:
		t.mark(path, "award %d names rule_lock (%q draws) where a tree's id belongs, and big-market does not run such a lock once it has trees; "+
			"give it a tree with a lock, or leave it unlocked", award.ID, locks[0].text("rule_value"))
		return
	}
	award.Tree = fmt.Sprint("tree_award_", award.ID)
	t.note(path+".tree", "its rule_lock row in strategy_rule became the tree %s", award.Tree)
	asNodes := func(key string, rows []Row) (nodes []Row) {
		for _, row := range rows {
			nodes = append(nodes, Row{"rule_key": key, "rule_value": row["rule_value"]})
		}
		t.carried = append(t.carried, rows...)
		return nodes
	}
	line := func(from string, verdict strategy.Verdict, to string) Row {
		return Row{"rule_node_from": from, "rule_limit_type": equal, "rule_limit_value": string(verdict), "rule_node_to": to}
	}
	tree := treeRows{
		heads: []Row{{rootColumns[0]: strategy.RuleLock}},
		nodes: append(asNodes(strategy.RuleLock, locks), Row{"rule_key": strategy.RuleStock}),
		lines: []Row{line(strategy.RuleLock, strategy.Allow, strategy.RuleStock)},
	}
	if consoles {
		lucks = append(lucks, Row{})[:max(len(lucks), 1)] // without a row, a node without a value
		tree.nodes = append(tree.nodes, asNodes(strategy.RuleLuckAward, lucks)...)
		tree.lines = append(tree.lines,
			line(strategy.RuleLock, strategy.TakeOver, strategy.RuleLuckAward), line(strategy.RuleStock, strategy.Allow, strategy.RuleLuckAward))
	}
	t.madeTrees[award.Tree] = tree
}

// ruleRows finds rows of strategy_rule as big-market does: by strategy and name.
func (t *translation) ruleRows(rule string) []Row {
	return slices.DeleteFunc(slices.Clone(t.rules[t.file.ID]), func(r Row) bool { return collate(r["rule_model"]) != rule })
}

// noteDeadRules lists the rows of strategy_rule that nothing ran.
func (t *translation) noteDeadRules() {
	var ofAwards []string
	for _, row := range t.rules[t.file.ID] {
		if slices.ContainsFunc(t.carried, func(r Row) bool { return maps.Equal(r, row) }) {
			continue
		}
		if award, isOwn := row.number("award_id"); isOwn && award != 0 {
			ofAwards = append(ofAwards, fmt.Sprintf("%q of award %d", row.text("rule_model")+" "+row.text("rule_value"), award))
		} else {
			t.note("chain", "%q (%.60q) is left out: the strategy's rule_models does not list it, so it never ran", row.text("rule_model"), row.text("rule_value"))
		}
	}
	if ofAwards != nil {
		t.note("", "rows of strategy_rule that big-market never runs are left out: %s", strings.Join(ofAwards, ", "))
	}
}

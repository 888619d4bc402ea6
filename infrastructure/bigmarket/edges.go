package bigmarket

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/tombola-engine/tombola/domain/strategy"
)

const equal = "EQUAL"

var (
	// verdicts holds each spelling that forks store.
	verdicts = map[string]strategy.Verdict{
		"ALLOW": strategy.Allow, "0000": strategy.Allow,
		"TAKE_OVER": strategy.TakeOver, "TAKEOVER": strategy.TakeOver, "0001": strategy.TakeOver,
	}
	equalSpellings = []string{equal, "1"}
	// deadOperators are declared by big-market, and never match.
	deadOperators = []string{"GT", "LT", "GE", "LE", "ENUM"}
)

// edge is a row of rule_tree_node_line.
type edge struct{ from, to, operator, label string }

func (e edge) String() string { return fmt.Sprintf("%q", e.from+" -"+e.label+"-> "+e.to) }

func (e edge) verdict() strategy.Verdict { return verdicts[strings.ToUpper(e.label)] }

// connect gives each node the first edge that matches each of its verdicts.
func (t *translation) connect(path string, nodes map[string]*strategy.Node, lines []Row) {
	edges := t.liveEdges(path, nodes, lines)
	ofStock := slices.DeleteFunc(slices.Clone(edges), func(e edge) bool { return e.from != strategy.RuleStock })
	for _, e := range edges {
		verdict := e.verdict()
		switch {
		// Forks disagree on which verdict is a success, but a lone edge to the consolation can only be for sold out.
		case e.from == strategy.RuleStock && len(ofStock) == 1 && e.to == strategy.RuleLuckAward:
			if verdict != strategy.Allow {
				t.note(path, "the edge %s is the only one out of rule_stock, so it is read as sold out (allow)", e)
			}
			verdict = strategy.Allow
		case verdict == "":
			t.mark(path, "the edge %s has an unknown verdict and is left out; add it as allow or take_over", e)
			continue
		case e.from == strategy.RuleStock && len(ofStock) > 1:
			t.mark(path, "rule_stock has %d edges, and forks disagree on which verdict means sold out; keep that one, as allow", len(ofStock))
		}
		if verdict == strategy.Allow {
			nodes[e.from].Allow = e.to
		} else {
			nodes[e.from].TakeOver = e.to
		}
	}
}

// liveEdges leaves out the edges that big-market can never follow.
func (t *translation) liveEdges(path string, nodes map[string]*strategy.Node, lines []Row) []edge {
	var live []edge
	for _, row := range lines {
		e := edge{row.text("rule_node_from"), row.text("rule_node_to"), cmp.Or(row.text("rule_limit_type"), equal), row.text("rule_limit_value")}
		operator := strings.ToUpper(e.operator)
		sameVerdict := func(earlier edge) bool {
			return earlier.from == e.from && earlier.verdict() == e.verdict() && e.verdict() != ""
		}
		switch {
		case nodes[e.from] == nil:
			t.note(path, "the edge %s is left out: it starts at no node", e)
		case slices.Contains(deadOperators, operator):
			t.note(path, "the edge %s is left out: its operator %s never matches", e, operator)
		case !slices.Contains(equalSpellings, operator):
			t.mark(path, "the edge %s has the unknown operator %q and is left out; add it as allow or take_over", e, e.operator)
		case e.from == strategy.RuleLuckAward && e.verdict() == strategy.Allow:
			t.note(path, "the edge %s is left out: rule_luck_award never gives that verdict", e)
		case slices.ContainsFunc(live, sameVerdict):
			t.note(path, "the edge %s is left out: an earlier row matches first", e)
		default:
			if verdict := e.verdict(); verdict != "" && (e.operator != equal || e.label != string(verdict)) {
				t.note(path, "the edge %s with the operator %q is read as %s %s", e, e.operator, equal, verdict)
			}
			live = append(live, e)
		}
	}
	return live
}

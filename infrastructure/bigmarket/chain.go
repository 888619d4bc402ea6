package bigmarket

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tombola-engine/tombola/domain/strategy"
)

const (
	// blacklistRange is what big-market pays a listed player, whatever the award's own range.
	blacklistRange = "0.01,1"
	// likelyPoints is a first threshold that hardly anyone reaches by drawing.
	likelyPoints = 1000
)

func (t *translation) translateChain() {
	list := t.only("", "the strategy", t.strategies[t.file.ID], "rule_models")
	var names []string
	for _, name := range ruleNames(list) {
		if !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	if clean := strings.Join(names, ","); clean != list {
		t.note("chain", "rule_models %q is read as %q", list, clean)
	}
	for _, name := range names {
		rows := t.ruleRows(name)
		if len(rows) == 0 {
			t.note("chain", "%q is left out: rule_models lists it, but strategy_rule has no row for it", name)
			continue
		}
		t.carried = append(t.carried, rows...)
		path := fmt.Sprintf("chain[%d]", len(t.file.Chain))
		link := strategy.Link{Rule: name, Value: t.only(path, fmt.Sprintf("%q", name), rows, "rule_value")}
		switch name {
		case strategy.RuleBlacklist:
			link.Value = t.translateBlacklist(path, link.Value)
		case strategy.RuleWeight:
			link.Value = t.translateWeight(path, link.Value)
		default:
			t.mark(path, "the rule %q has no counterpart; rule_expr may express it", name)
		}
		t.file.Chain = append(t.file.Chain, link)
	}
}

func (t *translation) translateBlacklist(path, value string) string {
	id, list, err := strategy.CutAward(value)
	if err != nil || !strings.ContainsAny(value, ":：") {
		t.mark(path, "the blacklist %.60q does not say both an award and its users; write awardId:user,user or remove the link", value)
		return value
	}
	if slices.ContainsFunc(t.file.Chain, func(l strategy.Link) bool { return l.Rule == strategy.RuleWeight }) {
		t.note(path, "the blacklist runs after rule_weight, as in the source, so a listed player who reaches a tier escapes it")
	}
	users := strings.FieldsFunc(list, func(r rune) bool { return r == ',' || r == '，' })
	for i, user := range users {
		users[i] = strings.TrimSpace(user)
	}
	list = strings.Join(slices.DeleteFunc(users, func(user string) bool { return user == "" }), ",")
	clean := fmt.Sprintf("%d:%s", id, list)
	if clean != value {
		t.note(path+".value", "%.60q is read as %.60q", value, clean)
	}
	t.givenByRule(id, strategy.RuleBlacklist)
	if !strategy.IsRange(first(t.awards[id]).text("award_config")) {
		return clean
	}
	t.note(path+".value", "(%s) is the fixed range that big-market pays listed players in place of award %d's own", blacklistRange, id)
	return fmt.Sprintf("%d(%s):%s", id, blacklistRange, list)
}

func (t *translation) translateWeight(path, value string) string {
	tiers, err := strategy.ParseTiers(value)
	if err != nil {
		t.mark(path, "the weight tiers cannot be read: %v. Thresholds here count completed draws, so big-market's N is N-1", err)
		return value
	}
	write := func(from int64, awards []int64) string { return fmt.Sprintf("%d:%s", from, joined(awards, ",")) }
	var before, after []string
	for _, tier := range tiers {
		before = append(before, write(tier.From, tier.Awards))
		if tier.From == 0 && slices.ContainsFunc(tiers, func(other strategy.WrittenTier) bool { return other.From == 1 }) {
			t.note(path+".value", "the tier 0 is left out: a first draw already reaches the tier 1")
			continue
		}
		after = append(after, write(max(tier.From-1, 0), t.tierAwards(path, tier)))
	}
	if clean := strings.Join(before, " "); clean != value {
		t.note(path+".value", "%q is read as %q", value, clean)
	}
	t.note(path+".value", "each threshold is one lower: big-market counts the current draw, Tombola only completed ones")
	t.note(path, "a tier's wins took no stock in big-market; here they do, and a sold-out pick wins nothing unless you set fallback_award")
	if !slices.ContainsFunc(tiers, func(tier strategy.WrittenTier) bool { return tier.From < likelyPoints }) {
		t.note(path, "the thresholds count draws; if yours meant points, add 1 to each and name the points with attribute")
	}
	return strings.Join(after, " ")
}

// tierAwards is those of a tier's awards that big-market would pick among.
func (t *translation) tierAwards(path string, tier strategy.WrittenTier) []int64 {
	var kept []int64
	for _, id := range tier.Awards {
		switch {
		case !slices.Contains(t.listed, id):
			t.note(path+".value", "award %d drops out of the tier %d: the strategy does not list it", id, tier.From)
		case slices.Contains(kept, id):
			t.note(path+".value", "award %d stood twice in the tier %d", id, tier.From)
		default:
			kept = append(kept, id)
		}
	}
	if kept == nil {
		t.mark(path, "the tier %d names no award of the strategy; name some, or remove the tier", tier.From)
		return tier.Awards
	}
	return kept
}

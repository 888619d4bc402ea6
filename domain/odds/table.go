package odds

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/tombola-engine/tombola/domain/strategy"
)

// A table's bounds, for a strategy with hundreds of tiers and locks: on its stages, and on their figures together.
const (
	maxStages  = 256
	maxFigures = 16_384
)

// Table is a strategy's odds at each stage that a player can be in, while
// stock and budget last and before any cap or pity applies.
type Table struct {
	Stages    []Stage `json:"stages"`
	Truncated bool    `json:"truncated,omitempty" doc:"The strategy has more stages than are listed."`
}

// Stage is the odds of the players who have come this far and reached no later stage.
type Stage struct {
	Label        string        `json:"label"`
	Draws        int64         `json:"draws" doc:"Draws completed before this one."`
	DrawsToday   int64         `json:"draws_today,omitempty" doc:"Of those, today."`
	Attribute    string        `json:"attribute,omitempty" doc:"For a tier on an attribute: its name."`
	AtLeast      int64         `json:"at_least,omitempty" doc:"And the tier's threshold."`
	Meets        int           `json:"meets_condition,omitempty" doc:"The chain's nth condition holds, and leads to a pool."`
	Fails        int           `json:"fails_condition,omitempty" doc:"The chain's nth condition, a gate, does not hold."`
	Unmet        bool          `json:"award_conditions_unmet,omitempty" doc:"No condition in a tree holds. Otherwise all of them do."`
	Awards       []Chance      `json:"awards"`
	Consolations []Consolation `json:"consolations,omitempty" doc:"The parts of those chances that pay another value than the award's own."`
}

// group is the players whom one link of the chain singles out. It is zero for the rest.
type group struct {
	attribute    string
	atLeast      int64
	meets, fails int
}

func (s Stage) group() group { return group{s.Attribute, s.AtLeast, s.Meets, s.Fails} }

// TableOf works out the odds by tier and lock stage. A stage whose odds are
// those of the one before it is left out.
func TableOf(plan *strategy.Plan) (Table, error) {
	var table Table
	var supposed *strategy.Plan
	var last Stage
	stages := stagesOf(plan)
	room := min(maxStages, maxFigures/len(plan.Prizes))
	table.Truncated = len(stages) > room
	for _, stage := range stages[:min(len(stages), room)] {
		var err error
		if supposed == nil || stage.Meets != last.Meets || stage.Fails != last.Fails || stage.Unmet != last.Unmet {
			if supposed, err = plan.Recompile(stage.suppose(plan.Strategy)); err != nil {
				return Table{}, err
			}
		}
		at := time.UnixMilli(0)
		turn := strategy.Turn{Player: strategy.PlayerAfter(stage.Draws, stage.DrawsToday, at), At: at}
		if stage.Attribute != "" {
			turn.Attributes = map[string]any{stage.Attribute: float64(stage.AtLeast)}
		}
		branches, err := supposed.Foresee(turn, FullSupply(supposed))
		if err != nil {
			return Table{}, err
		}
		stage.Awards, stage.Consolations = chancesOf(supposed, branches), consolationsOf(branches)
		markDeciders(plan, stage.Awards)
		if last = stage; !table.implies(stage) {
			table.Stages = append(table.Stages, stage)
		}
	}
	return table.In(English), nil
}

// markDeciders marks the awards whose wins the roll does not decide alone.
func markDeciders(plan *strategy.Plan, chances []Chance) {
	for i, prize := range plan.Prizes {
		if prize.Release != "" {
			chances[i].DecidedBy = ByRelease
		} else if prize.Pity != nil {
			chances[i].DecidedBy = ByPity
		}
	}
	if slices.ContainsFunc(chances, func(c Chance) bool { return c.dueOnEveryDraw(plan) }) {
		for i := range chances {
			chances[i].DecidedBy = cmp.Or(chances[i].DecidedBy, ByPity)
		}
	}
}

// implies reports whether a reader would already take these odds for a stage's:
// they are those of the last listed stage that its players have reached.
func (t Table) implies(stage Stage) bool {
	for _, listed := range slices.Backward(t.Stages) {
		if listed.group() != stage.group() {
			break
		}
		// A group's own line speaks for those who meet no condition too, unless another follows it.
		if (listed.Unmet == stage.Unmet || stage.group() != group{}) && listed.Draws <= stage.Draws && listed.DrawsToday <= stage.DrawsToday {
			return slices.EqualFunc(listed.Awards, stage.Awards, func(a, b Chance) bool { return a.Exact == b.Exact }) &&
				slices.Equal(listed.Consolations, stage.Consolations)
		}
	}
	return false
}

// stagesOf lists every threshold at which the odds may change. It stops soon
// after maxStages.
func stagesOf(plan *strategy.Plan) []Stage {
	ever, daily := map[int64]bool{0: true}, map[int64]bool{0: true}
	for _, tier := range plan.Tiers() {
		if tier.Attribute == "" {
			ever[tier.From] = true
		}
	}
	tiers := slices.Sorted(maps.Keys(ever))
	for _, prize := range plan.Prizes {
		for _, lock := range prize.Locks() {
			ever[lock.Draws] = true
			if lock.Daily {
				daily[lock.Draws] = true
			}
		}
	}

	var stages []Stage
	days := slices.Sorted(maps.Keys(daily))
	for _, draws := range slices.Sorted(maps.Keys(ever)) {
		for _, today := range days {
			if today <= draws && len(stages) <= maxStages {
				stages = append(stages, Stage{Draws: draws, DrawsToday: today})
			}
		}
	}
	if slices.ContainsFunc(plan.Strategy.Trees, func(t strategy.Tree) bool { return slices.ContainsFunc(t.Nodes, isCondition) }) {
		for _, stage := range slices.Clone(stages) {
			stage.Unmet = true
			stages = append(stages, stage)
		}
	}
	// A group skips the trees but for their guards, and a tier on draws may come before it in the chain.
	guards := []bool{false}
	if slices.ContainsFunc(plan.Prizes, plan.Guarded) {
		guards = append(guards, true)
	}
	for _, stage := range groupsOf(plan.Strategy.Chain) {
		for _, stage.Unmet = range guards {
			for _, stage.Draws = range tiers {
				if len(stages) <= maxStages {
					stages = append(stages, stage)
				}
			}
		}
	}
	return stages
}

// groupsOf gives the first stage of each group. Of two that a player is in, the
// one that the chain lets decide comes later.
func groupsOf(chain []strategy.Link) (stages []Stage) {
	conditions := 0
	for _, link := range chain {
		switch {
		case link.Rule == strategy.RuleExpr && len(link.Awards) > 0:
			conditions++
			stages = append(stages, Stage{Meets: conditions})
		case link.Rule == strategy.RuleExpr:
			conditions++
			stages = append(stages, Stage{Fails: conditions})
		case link.Attribute != "":
			tiers, _ := strategy.ParseTiers(link.Value) // the plan was compiled from it
			slices.SortFunc(tiers, func(a, b strategy.WrittenTier) int { return cmp.Compare(b.From, a.From) })
			for _, tier := range tiers {
				stages = append(stages, Stage{Attribute: link.Attribute, AtLeast: tier.From})
			}
		}
	}
	slices.Reverse(stages)
	return stages
}

func isCondition(node strategy.Node) bool { return node.Kind() == strategy.RuleExpr }

// suppose gives a strategy as it stands for the players of a stage: each
// condition has its answer, and nothing depends on who draws or when.
func (s Stage) suppose(rules strategy.Strategy) strategy.Strategy {
	answer := map[bool]string{true: "true", false: "false"}
	rules.Awards = slices.Clone(rules.Awards)
	for i := range rules.Awards {
		rules.Awards[i].Pity, rules.Awards[i].Release = nil, ""
	}
	rules.Chain = slices.Clone(rules.Chain)
	conditions := 0
	for i, link := range rules.Chain {
		switch link.Rule {
		case strategy.RuleBlacklist: // emptied, not dropped: it may pay the only amount that a budget caps
			rules.Chain[i].Value = link.Value[:strings.IndexAny(link.Value, ":：")] + ":"
		case strategy.RuleExpr:
			conditions++
			rules.Chain[i].Value = answer[conditions == s.Meets || len(link.Awards) == 0 && conditions != s.Fails]
		}
	}
	rules.Trees = slices.Clone(rules.Trees)
	for i := range rules.Trees {
		nodes := slices.Clone(rules.Trees[i].Nodes)
		for j := range nodes {
			if isCondition(nodes[j]) {
				nodes[j].Value = answer[!s.Unmet]
			}
		}
		rules.Trees[i].Nodes = nodes
	}
	return rules
}

// In gives the table with its stages labelled in a language.
func (t Table) In(lang Lang) Table {
	conditional := slices.ContainsFunc(t.Stages, func(s Stage) bool { return s.Unmet })
	t.Stages = slices.Clone(t.Stages)
	for i, stage := range t.Stages {
		t.Stages[i].Label = stage.label(lang, conditional)
		changes := func(s Stage) bool { return s.group() == stage.group() && s.Draws > 0 }
		if stage.group() != (group{}) && slices.ContainsFunc(t.Stages, changes) {
			t.Stages[i].Label += lang.Say(", from draw %d", "，第 %d 次抽奖起", uint64(stage.Draws)+1)
		}
		if stage.group() != (group{}) && stage.Unmet {
			t.Stages[i].Label += lang.Say(", award conditions not met", "，不满足奖品条件")
		}
	}
	return t
}

func (s Stage) label(lang Lang, conditional bool) string {
	switch {
	case s.Attribute != "":
		return lang.Say("With %s of %d or more", "%s 达到 %d", s.Attribute, s.AtLeast)
	case s.Meets > 0:
		return lang.Say("Meeting condition %d", "满足条件 %d", s.Meets)
	case s.Fails > 0:
		return lang.Say("Not meeting condition %d", "不满足条件 %d", s.Fails)
	}
	label := lang.Say("From draw %d", "第 %d 次抽奖起", uint64(s.Draws)+1)
	if s.DrawsToday > 0 {
		label += lang.Say(", after %d today", "，当天已抽 %d 次", s.DrawsToday)
	}
	if s.Unmet {
		label += lang.Say(", award conditions not met", "，不满足奖品条件")
	} else if conditional {
		label += lang.Say(", award conditions met", "，满足奖品条件")
	}
	return label
}

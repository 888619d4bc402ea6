package strategy

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/tombola-engine/tombola/domain"
)

// Notice is one way in which a version draws otherwise than it would if it were assembled now.
type Notice struct {
	Code    string `json:"code" enum:"guard_skipped,undecided_condition,now_refused,earliest_edition"`
	AwardID int64  `json:"award_id,omitempty"`
	Message string `json:"message"`
}

// maxNotices keeps a strategy of thousands of awards to a few lines.
const maxNotices = 20

// Notices compiles only a version of an older edition.
func (v Version) Notices() ([]Notice, error) {
	var rules struct{ Edition edition }
	if err := json.Unmarshal(v.Rules, &rules); err != nil || rules.Edition == newestEdition {
		return nil, err
	}
	plan, err := v.Plan()
	if err != nil {
		return nil, err
	}
	return plan.Notices(), nil
}

// Notices lists what the newest edition of the rules changes for this plan.
// It compiles the strategy again, so callers keep the answer.
func (p *Plan) Notices() (notices []Notice) {
	if p.edition == newestEdition {
		return nil
	}
	add := func(code string, award int64, format string, args ...any) {
		if len(notices) < maxNotices {
			notices = append(notices, Notice{Code: code, AwardID: award, Message: fmt.Sprintf(format, args...)})
		}
	}
	_, err := Compile(p.Strategy)
	if refused, ok := errors.AsType[*domain.Error](err); ok {
		for _, problem := range refused.Problems {
			add("now_refused", 0, "its file must be mended first: %s", problem)
		}
	}
	if p.edition < guardedEdition && len(p.chain) > 0 && (len(p.pity) > 0 || slices.ContainsFunc(p.Tiers(), func(t Tier) bool { return t.From == 0 })) {
		add("earliest_edition", 0, "pity or a missing attribute can get round a tier or a condition")
	}
	for _, prize := range p.Prizes {
		if prize.guarded && p.givesPastTree(prize) {
			add("guard_skipped", prize.ID, "award %d can be given to a player whom the condition in its tree excludes", prize.ID)
		}
		if slices.ContainsFunc(prize.nodes(), func(n *node) bool { return n.rule == RuleExpr && n.takeOver != nil && !p.endsOnFallback(n.takeOver) }) {
			add("undecided_condition", prize.ID, "in the tree of award %d, a missing attribute follows take_over instead of ending on the fallback", prize.ID)
		}
	}
	return notices
}

// givesPastTree reports whether a prize can be given by another way than its guard's.
func (p *Plan) givesPastTree(prize *Prize) bool {
	return prize == p.fallback || prize.consoles ||
		slices.ContainsFunc(p.Pools[1:], func(pool *Pool) bool { return pool.has(prize) }) ||
		slices.ContainsFunc(p.chain, func(l link) bool { list, ok := l.linkRule.(blacklist); return ok && list.award == prize }) ||
		slices.ContainsFunc(prize.nodes(), func(n *node) bool { return n.rule == RuleLock && n.takeOver != nil && n.takeOver.rule != RuleLuckAward })
}

func (p *Plan) endsOnFallback(n *node) bool {
	luck, ends := n.nodeRule.(luckAward)
	return ends && luck.award == p.fallback && luck.value == p.fallback.Pays
}

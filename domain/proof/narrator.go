package proof

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/tombola-engine/tombola/domain/odds"
	"github.com/tombola-engine/tombola/domain/strategy"
)

// narrator puts the path of a draw into words for support staff.
type narrator struct {
	odds.Lang
	plan       *strategy.Plan
	draw       *Explanation
	attributes string
}

// setbacks are the reasons that answer "why did I not win?".
var setbacks = []strategy.Reason{
	strategy.Listed, strategy.NoWin, strategy.Locked, strategy.SoldOut, strategy.Capped, strategy.OverBudget, strategy.Unmet, strategy.Undecided,
	strategy.Excluded,
}

func (n narrator) tell(path strategy.Path) {
	summary := []string{n.result()}
	var candidate int64
	for i, step := range path {
		if step.Rule == strategy.StepPick || step.Rule == strategy.StepPity {
			candidate = step.Award
		}
		told := ExplainedStep{Tree: step.Tree, Node: step.Node, Rule: step.Rule, AwardID: step.Award, Verdict: step.Verdict, Reason: step.Reason}
		n.describe(&told, step, i, n.title(cmp.Or(step.Award, candidate)))
		n.draw.Steps = append(n.draw.Steps, told)
		wavedOn := step.Tree == "" && step.Verdict == strategy.Allow
		if candidate == step.Award && step.Verdict == "" && step.Reason != strategy.Given || slices.Contains(setbacks, step.Reason) && !wavedOn {
			summary = append(summary, told.Text)
		}
	}
	if n.draw.Mismatch != "" {
		summary = []string{n.result(), n.Say("The stored record is not what the rules give, so it was changed after the draw.", "存储的记录与规则重放的结果不符，记录在抽奖后被改动过。")}
	}
	n.draw.Summary = n.Join(summary, " ", "")
}

func (n narrator) result() string {
	d := n.draw
	switch {
	case d.AwardID == nil:
		return n.Say("The player's draw %d won nothing.", "该用户的第 %d 次抽奖未中奖。", d.Number)
	case d.Amount != "":
		return n.Say("The player's draw %d won “%s”, with the amount %s.", "该用户的第 %d 次抽奖获得“%s”，金额 %s。", d.Number, d.AwardTitle, strings.TrimSpace(d.Amount+" "+d.Unit))
	}
	return n.Say("The player's draw %d won “%s”.", "该用户的第 %d 次抽奖获得“%s”。", d.Number, d.AwardTitle)
}

func (n narrator) title(award int64) string {
	if prize := n.plan.Prize(award); prize != nil {
		return "“" + prize.Title + "”"
	}
	return n.Say("no win", "未中奖")
}

func (n narrator) draws(count float64) string {
	if count == 1 {
		return n.Say("1 draw", "1 次")
	}
	return n.Say("%s draws", "%s 次", figure(count))
}

// describe fills in a step's input and sentence. The chain's links are the
// first steps of a path, so index finds a link.
func (n narrator) describe(told *ExplainedStep, step strategy.Step, index int, award string) {
	switch step.Rule {
	case strategy.RuleBlacklist:
		told.Input, told.Text = n.draw.UserID, n.Say("The player is not on the blacklist.", "该用户不在黑名单中。")
		if step.Reason == strategy.Listed {
			told.Text = n.Say("The player is on the blacklist, and can get only %s.", "该用户在黑名单中，只能获得%s。", award)
		}
	case strategy.RuleWeight:
		n.tier(told, step, n.plan.Strategy.Chain[index].Attribute)
	case strategy.RuleExpr:
		n.condition(told, step, index)
	case strategy.RuleLock:
		n.lock(told, step, award)
	case strategy.StepPity:
		told.Input, told.Needs = figure(step.Input), figure(step.Needs)
		told.Text = n.Say("The player had gone %[1]s without %[2]s, which is guaranteed on draw %[3]s, so it was due.",
			"该用户已连续 %[1]s未获得%[2]s，该奖品第 %[3]s 次保底，本次触发保底。", n.draws(step.Input), award, told.Needs)
	case strategy.StepPick:
		roll := n.draw.Roll
		told.Input, told.Needs = fmt.Sprint(roll.Value), fmt.Sprintf("%d to %d", roll.From, roll.To)
		told.Text = n.Say("The roll was %d, out of 0 to %d. Rolls from %d to %d land on %s, a chance of %s.", "随机数为 %d（范围 0 至 %d）。%d 至 %d 对应%s，概率为 %s。",
			roll.Value, roll.Sides-1, roll.From, roll.To, award, strategy.Percent(float64(roll.To-roll.From+1)/float64(roll.Sides)))
	default:
		told.Input, told.Text = fmt.Sprint(step.Award), n.offer(step, award)
	}
}

func (n narrator) tier(told *ExplainedStep, step strategy.Step, attribute string) {
	if step.Reason == strategy.Undecided {
		told.Text = n.Say("The request had no number for %s, so no tier applied.", "请求中没有数值属性 %s，不适用任何档位。", attribute)
		if step.Verdict == strategy.TakeOver {
			told.Text = n.Say("The request had no number for %s, so only the awards of the tier at 0 could be picked.", "请求中没有数值属性 %s，只在档位 0 的奖品中抽取。", attribute)
		}
		return
	}
	told.Input, told.Needs = figure(step.Input), figure(step.Needs)
	score := n.Say("The player had completed %s", "该用户此前已抽奖 %s", n.draws(step.Input))
	if attribute != "" {
		score = n.Say("The player's %s was %s", "该用户的 %s 为 %s", attribute, told.Input)
	}
	told.Text = n.Say("%s, short of the first tier at %s.", "%s，未达到最低档位 %s。", score, told.Needs)
	if step.Reason == strategy.Reached && step.Input < 0 {
		told.Text = n.Say("%s, so only the awards of the tier at 0 could be picked.", "%s，只在档位 0 的奖品中抽取。", score)
	} else if step.Reason == strategy.Reached {
		told.Text = n.Say("%s, which reaches the tier at %s, so only that tier's awards could be picked.", "%s，达到档位 %s，只在该档位的奖品中抽取。", score, told.Needs)
	}
}

func (n narrator) condition(told *ExplainedStep, step strategy.Step, index int) {
	told.Input = cmp.Or(n.attributes, "{}")
	if step.Tree == "" {
		told.Needs = n.plan.Strategy.Chain[index].Value
	} else {
		told.Needs = n.nodeValue(step)
	}
	switch step.Reason {
	case strategy.Met:
		told.Text = n.Say("The condition “%s” was met.", "满足条件“%s”。", told.Needs)
	case strategy.Unmet:
		told.Text = n.Say("The condition “%s” was not met.", "不满足条件“%s”。", told.Needs)
	default:
		told.Text = n.Say("The condition “%s” counted as not met: an attribute was missing or of the wrong type.", "条件“%s”所需的属性缺失或类型不符，按不满足处理。", told.Needs)
		if step.Tree != "" && n.plan.SelfContained() {
			told.Verdict = "" // no edge was followed
			told.Text = n.Say("The condition “%s” could not be decided, which ends the tree: an attribute was missing or of the wrong type.", "条件“%s”所需的属性缺失或类型不符，无法判定，规则树就此结束。", told.Needs)
		}
	}
}

func (n narrator) lock(told *ExplainedStep, step strategy.Step, award string) {
	told.Input, told.Needs = figure(step.Input), figure(step.Needs)
	state, period := n.Say("was still locked", "尚未解锁"), ""
	if step.Reason == strategy.Unlocked {
		state = n.Say("was unlocked", "已解锁")
	}
	if strings.ContainsAny(n.nodeValue(step), ":：") { // a lock's only qualifier is day
		period = n.Say(" that day", "当天")
	}
	told.Text = n.Say("%[1]s %[2]s: the player had completed %[3]s%[4]s, and it needs %[5]s.", "%[1]s%[2]s：该用户%[4]s已抽奖 %[3]s，需要 %[5]s 次。",
		award, state, n.draws(step.Input), period, told.Needs)
}

func (n narrator) nodeValue(step strategy.Step) string {
	trees := n.plan.Strategy.Trees
	nodes := trees[slices.IndexFunc(trees, func(t strategy.Tree) bool { return t.ID == step.Tree })].Nodes
	return nodes[slices.IndexFunc(nodes, func(node strategy.Node) bool { return node.Key == step.Node })].Value
}

// offer tells of a step that tried to give an award.
func (n narrator) offer(step strategy.Step, award string) string {
	prize := n.plan.Prize(step.Award)
	switch step.Rule {
	case strategy.RuleLuckAward:
		award = n.Say("The consolation %s", "安慰奖%s", award)
	case strategy.StepFallback:
		award = n.Say("The fallback %s", "兜底奖品%s", award)
	}
	switch {
	case step.Reason == strategy.Given && prize.Finite():
		return n.Say("%s was in stock, and the player got unit %d.", "%s有库存，该用户获得第 %d 份。", award, n.draw.Slot)
	case step.Reason == strategy.Given:
		return n.Say("%s was given.", "已发放%s。", award)
	case step.Reason == strategy.SoldOut && n.plan.Withheld(prize, n.draw.CreatedAt) > 0:
		return n.Say("%s had no unit on offer: those released so far were gone, and the rest were to come later.", "%s当时没有可发的库存：已放出的已发完，其余尚未放出。", award)
	case step.Reason == strategy.SoldOut:
		return n.Say("%s was sold out.", "%s已发完。", award)
	case step.Reason == strategy.Excluded:
		return n.Say("%s was not given: the player does not meet the conditions in its tree, or an attribute that they need was missing.", "%s未发放：该用户不满足其规则树中的条件，或缺少所需的属性。", award)
	case step.Reason == strategy.OverBudget && prize.Costs > 0:
		return n.Say("%s was not given: what was left of the budget did not cover it.", "%s未发放：剩余预算不足。", award)
	case step.Reason == strategy.Capped:
		return n.Say("%s was not given: the player had reached its limit of %d.", "%s未发放：该用户已达到每人 %d 份的上限。", award, *prize.MaxPerUser)
	case step.Reason == strategy.OverBudget:
		return n.Say("%s was not given: what was left of the budget did not cover its highest amount.", "%s未发放：剩余预算不足以支付其最高金额。", award)
	case step.Reason == strategy.Skipped:
		return n.Say("%s was passed over, since a guaranteed win does not settle for it; the draw went on.", "保底不以%s代替，抽奖照常继续。", award)
	}
	return n.Say("%s was not given, since a condition on the way could not be decided.", "%s未发放：此前有条件无法判定。", award)
}

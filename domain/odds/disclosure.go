package odds

import (
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/tombola-engine/tombola/domain/strategy"
)

// Disclosure is what an operator can publish of one version. It is built field
// by field, so that nothing secret in a strategy can find its way in.
type Disclosure struct {
	StrategyID    int64             `json:"strategy_id"`
	Name          string            `json:"name"`
	Version       int64             `json:"version"`
	RulesHash     string            `json:"rules_hash"`
	SecretHash    string            `json:"secret_hash"`
	Timezone      string            `json:"timezone"`
	StartsAt      time.Time         `json:"starts_at,omitzero" required:"false"`
	EndsAt        time.Time         `json:"ends_at,omitzero" required:"false"`
	Limits        *strategy.Limits  `json:"limits,omitempty"`
	Budget        string            `json:"budget,omitempty" doc:"Of the amounts that name no unit."`
	Budgets       map[string]string `json:"budgets,omitempty" doc:"Of each unit in which amounts are paid."`
	FallbackAward int64             `json:"fallback_award,omitempty"`
	Awards        []DisclosedAward  `json:"awards"`
	Odds          Table             `json:"odds"`
	Lang          Lang              `json:"lang"`
	Text          string            `json:"text" doc:"All of it in plain words, a paragraph a line."`
}

// DisclosedAward is the terms of one award.
type DisclosedAward struct {
	AwardID      int64    `json:"award_id"`
	Title        string   `json:"title"`
	Subtitle     string   `json:"subtitle,omitempty"`
	Quantity     *int64   `json:"quantity" doc:"Over the strategy's life. Null when no stock is set."`
	AmountFrom   string   `json:"amount_from,omitempty"`
	AmountTo     string   `json:"amount_to,omitempty"`
	Unit         string   `json:"unit,omitempty"`
	Consolations []Payout `json:"consolations,omitempty" doc:"Other values that it pays as a consolation. An empty one is no range."`
	MaxPerUser   *int64   `json:"max_per_user,omitempty"`
	Pity         *int64   `json:"pity,omitempty"`
	Release      string   `json:"release,omitempty" enum:"even,random"`
	ClaimWithin  string   `json:"claim_within,omitempty"`
	Codes        bool     `json:"codes,omitempty" doc:"It is given only while coupon codes last."`
	Text         string   `json:"text"`
}

// Disclose describes a plan, whose table and hashes are given.
func Disclose(plan *strategy.Plan, table Table, rulesHash, secretHash string, lang Lang) Disclosure {
	s := plan.Strategy
	d := Disclosure{
		StrategyID: s.ID, Name: s.Name, Version: plan.Version, RulesHash: rulesHash, SecretHash: secretHash,
		Timezone: plan.Zone.String(), StartsAt: plan.StartsAt, EndsAt: plan.EndsAt, Limits: s.Limits, FallbackAward: s.FallbackAward,
		Odds: table.In(lang), Lang: lang,
	}
	// An award that only the blacklist gives would show that there is one.
	payouts := plan.Payouts()
	for _, prize := range plan.Prizes {
		if values := payouts[prize]; values != nil {
			d.Awards = append(d.Awards, discloseAward(prize, values, lang, table.Truncated))
			d.discloseBudget(prize, values)
		}
	}
	for i, stage := range d.Odds.Stages {
		d.Odds.Stages[i].Awards = slices.DeleteFunc(slices.Clone(stage.Awards), func(c Chance) bool {
			return c.AwardID != nil && payouts[plan.Prize(*c.AwardID)] == nil
		})
	}
	d.Text = strings.Join(d.paragraphs(plan), "\n")
	return d
}

// discloseBudget leaves out a budget that only costs are held against, since it would give them away.
func (d *Disclosure) discloseBudget(prize *strategy.Prize, values []strategy.Value) {
	switch {
	case prize.Budget == nil || !slices.ContainsFunc(values, strategy.Value.IsRange):
	case prize.Unit == "":
		d.Budget = prize.Budget.String()
	case d.Budgets == nil:
		d.Budgets = map[string]string{prize.Unit: prize.Budget.String()}
	default:
		d.Budgets[prize.Unit] = prize.Budget.String()
	}
}

// discloseAward tells of an award's locks where the table of odds is too short to.
func discloseAward(prize *strategy.Prize, values []strategy.Value, lang Lang, withLocks bool) DisclosedAward {
	award := DisclosedAward{
		AwardID: prize.ID, Title: prize.Title, Subtitle: prize.Subtitle, Quantity: prize.Stock, MaxPerUser: prize.MaxPerUser,
		Pity: prize.Pity, Release: prize.Release, ClaimWithin: prize.ClaimWithin, Codes: prize.Codes,
	}
	var terms []string
	say := func(english, chinese string, args ...any) { terms = append(terms, lang.Say(english, chinese, args...)) }
	if prize.Stock != nil {
		say("%d in all.", "共 %d 份。", *prize.Stock)
	} else if !prize.Codes {
		say("No limit on quantity.", "数量不限。")
	}
	if prize.Codes {
		say("Given while coupon codes last.", "兑换码发完即止。")
	}
	paysOwn := false
	for _, value := range values {
		if isOwn(prize, value) {
			paysOwn = true
		} else if payout := payoutOf(value); !slices.Contains(award.Consolations, payout) {
			award.Consolations = append(award.Consolations, payout)
		}
	}
	if pays := prize.Pays; paysOwn && pays.IsRange() {
		award.AmountFrom, award.AmountTo = pays.Low.String(), pays.High.String()
		if pays.Low == pays.High {
			say("Pays %s.", "金额为 %s。", pays.High.In(prize.Unit))
		} else {
			say("Pays from %s to %s in steps of %s, each amount equally likely.", "金额为 %s 至 %s，以 %s 为单位，各金额概率相同。", pays.Low, pays.High.In(prize.Unit), pays.Step)
		}
	}
	if slices.ContainsFunc(values, strategy.Value.IsRange) {
		award.Unit = prize.Unit
	} else if prize.Costs > 0 && prize.Budget != nil {
		say("Given while the budget lasts.", "预算用完即止。")
	}
	for _, lock := range prize.Locks() {
		if withLocks && lock.Daily {
			say("It has a lock that opens after %d draws in a day.", "当天抽满 %d 次后解锁。", lock.Draws)
		} else if withLocks {
			say("It has a lock that opens after %d draws.", "抽满 %d 次后解锁。", lock.Draws)
		}
	}
	for _, payout := range award.Consolations {
		say("As a consolation it can pay %s.", "作为安慰奖时可发放：%s。", payout.phrase(lang, prize.Unit))
	}
	if prize.MaxPerUser != nil {
		say("At most %d for each player.", "每人最多获得 %d 份。", *prize.MaxPerUser)
	}
	if prize.Pity != nil {
		say("Draw %d in a row without it gives it, if it is in stock and open to the player.", "连续未获得时，第 %d 次必得（须有库存且已解锁）。", *prize.Pity)
	}
	switch prize.Release {
	case strategy.ReleaseEven:
		say("Units are released at even intervals until the end.", "奖品在活动期间匀速放出。")
	case strategy.ReleaseRandom:
		say("Units are released at secret random moments, spread evenly until the end.", "奖品在活动期间均匀分段、于保密的随机时刻放出。")
	}
	if prize.ClaimWithin != "" {
		say("A win must be claimed within %s.", "中奖后须在 %s 内领取。", prize.ClaimWithin)
	}
	award.Text = lang.Say("%s: %s", "%s：%s", prize.Title, lang.Join(terms, " ", ""))
	return award
}

func (d Disclosure) paragraphs(plan *strategy.Plan) (lines []string) {
	lang := d.Lang
	say := func(english, chinese string, args ...any) { lines = append(lines, lang.Say(english, chinese, args...)) }
	lines = append(lines, strings.TrimSpace(lang.Say("%s (strategy %d, version %d)", "%s（策略 %d，第 %d 版）", d.Name, d.StrategyID, d.Version)))
	if !d.StartsAt.IsZero() {
		say("Draws open at %s (%s).", "抽奖开始时间：%s（%s）。", d.StartsAt.In(plan.Zone).Format(time.DateTime), d.Timezone)
	}
	if !d.EndsAt.IsZero() {
		say("Draws end at %s (%s).", "抽奖结束时间：%s（%s）。", d.EndsAt.In(plan.Zone).Format(time.DateTime), d.Timezone)
	}
	lines = append(lines, d.allowance())
	for _, award := range d.Awards {
		lines = append(lines, award.Text)
	}
	if d.Budget != "" {
		say("Amounts are paid up to a total of %s.", "金额类奖品的总额上限为 %s。", d.Budget)
	}
	for _, unit := range slices.Sorted(maps.Keys(d.Budgets)) {
		say("Prizes counted in %s are given up to a total of %s.", "以 %s 计的奖品总额上限为 %s。", unit, d.Budgets[unit])
	}
	if slices.ContainsFunc(d.Awards, func(a DisclosedAward) bool { return a.Pity != nil }) {
		say("A guaranteed win takes the place of the roll, so the odds below hold only for the other draws.", "保底中奖时不再按概率抽取，下列概率仅适用于其余抽奖。")
	}
	say("The odds of one draw, while stock lasts and apart from guaranteed wins:", "库存充足时，单次抽奖的概率如下（不含保底）：")
	for _, stage := range d.Odds.Stages {
		say("%s: %s.", "%s：%s。", stage.Label, lang.Join(stage.chances(plan, lang), ", ", "，"))
	}
	if len(d.Odds.Stages) > 1 {
		say("Where several of these fit a player, the last one holds.", "同时符合多项时，以最后一项为准。")
	}
	if d.Odds.Truncated {
		say("Further stages exist and are not listed here.", "另有更多阶段未在此列出。")
	}
	instead := lang.Say("wins nothing", "视为未中奖")
	if fallback := plan.Prize(d.FallbackAward); fallback != nil {
		instead = lang.Say("gives %s while that lasts", "改发%s（发完即止）", fallback.Title)
	}
	say("A draw that lands on an award that is sold out, not yet released or past a limit gives that award's consolation if it has one, and otherwise %s. The other odds do not change.",
		"抽中的奖品已发完、尚未放出或超过上限时，发放该奖品的安慰奖；没有安慰奖则%s。其他奖品的概率不变。", instead)
	if slices.ContainsFunc(plan.Pools[1:], skipsATree) {
		say("Where a tier or a condition narrows the awards there are no consolations, and such a draw %s.",
			"因档位或条件而限定奖品范围时不设安慰奖，此时%s。", instead)
	}
	if slices.ContainsFunc(plan.Prizes, plan.Guarded) {
		say("An award's conditions hold however it is reached. A draw for which one cannot be decided %s.", "奖品的条件对所有获得途径均适用。条件无法判定时，%s。", instead)
	}
	// Every disclosure says this, so it does not tell whether anybody is excluded.
	say("The operator may exclude players from these odds.", "运营方可将部分用户排除在上述概率之外。")
	say("These rules have the SHA-256 hash %s. Every roll derives from a secret with the hash %s, which is revealed when this version has ended.",
		"本版规则的 SHA-256 哈希为 %s。每次抽奖的随机数均由一个密钥导出，其哈希为 %s，该密钥在本版结束后公开。", d.RulesHash, d.SecretHash)
	return lines
}

// skipsATree reports whether a pool of the chain can pick an award that has a tree.
func skipsATree(pool *strategy.Pool) bool {
	return slices.ContainsFunc(pool.Entries, func(e strategy.Entry) bool { return e.Prize.Tree != "" })
}

func (d Disclosure) allowance() string {
	lang := d.Lang
	if d.Limits == nil {
		return lang.Say("A player may draw any number of times.", "每人抽奖次数不限。")
	}
	var limits []string
	add := func(limit *int64, english, chinese string) {
		if limit != nil {
			limits = append(limits, lang.Say(english, chinese, *limit))
		}
	}
	add(d.Limits.Day, "%d a day", "每天 %d 次")
	add(d.Limits.Month, "%d a month", "每月 %d 次")
	add(d.Limits.Total, "%d in all", "共 %d 次")
	return lang.Say("Free draws for each player: %s (time zone %s). Granted draws come on top.", "每人免费抽奖次数：%s（时区 %s）。获赠次数另计。",
		lang.Join(limits, ", ", "，"), d.Timezone)
}

// phrase gives no figure alone that the roll does not decide alone.
func (c Chance) phrase(plan *strategy.Plan, lang Lang) string {
	percent := strategy.Percent(c.Chance)
	if c.AwardID == nil {
		return lang.Say("no win %s", "未中奖 %s", percent)
	}
	switch prize := plan.Prize(*c.AwardID); {
	case prize.Release != "" && (c.Chance == 1 || prize.Pity != nil && *prize.Pity == 1):
		return lang.Say("%s only to the first draw after one of its units is released", "%s 仅由每份奖品放出后的第一次抽奖获得", c.Title)
	case prize.Release != "":
		return lang.Say("%s %s while a released unit waits and otherwise 0%%", "%s 有已放出的奖品时为 %s，其余时间为 0%%", c.Title, percent)
	case prize.Pity != nil && *prize.Pity == 1:
		return lang.Say("%s guaranteed on every draw while it lasts", "%s 有库存时每次必得", c.Title)
	case prize.Pity != nil:
		return lang.Say("%s %s and guaranteed within %d draws", "%s %s，且 %d 次内必得", c.Title, percent, *prize.Pity)
	}
	return c.Title + " " + percent
}

// dueOnEveryDraw reports whether pity gives an award before any roll, for as long as it can be had.
func (c Chance) dueOnEveryDraw(plan *strategy.Plan) bool {
	if c.AwardID == nil || c.Chance == 0 {
		return false
	}
	prize := plan.Prize(*c.AwardID)
	return prize.Pity != nil && *prize.Pity == 1
}

func (s Stage) chances(plan *strategy.Plan, lang Lang) (phrases []string) {
	outcomes, lead := s.Awards, ""
	if i := slices.IndexFunc(outcomes, func(c Chance) bool { return c.dueOnEveryDraw(plan) }); i >= 0 {
		prize := plan.Prize(*outcomes[i].AwardID)
		if phrases = append(phrases, outcomes[i].phrase(plan, lang)); len(plan.Pools) == 1 && prize.Certain() {
			return phrases
		}
		lead, outcomes = lang.Say("and when it cannot be had: ", "无法获得时："), slices.Delete(slices.Clone(outcomes), i, i+1)
	}
	for _, outcome := range outcomes {
		if outcome.Chance == 0 {
			continue
		}
		var phrase strings.Builder
		phrase.WriteString(lead + outcome.phrase(plan, lang))
		lead = ""
		for _, part := range s.Consolations {
			if outcome.AwardID != nil && part.AwardID == *outcome.AwardID {
				phrase.WriteString(lang.Say(" (%s of draws as a consolation that pays %s)", "（全部抽奖的 %s 为安慰奖：%s）", strategy.Percent(part.Chance), part.phrase(lang, plan.Prize(part.AwardID).Unit)))
			}
		}
		phrases = append(phrases, phrase.String())
	}
	return phrases
}

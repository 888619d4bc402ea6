package sqlstore

import (
	"encoding/json"
	"fmt"
	"strings"

	"github.com/shopspring/decimal"
	"gorm.io/gorm"

	"github.com/tombola-engine/tombola/domain"
	"github.com/tombola-engine/tombola/domain/strategy"
)

// The six configuration tables, and the way between them and a Strategy.

type strategyRow struct {
	StrategyID                       int64
	StrategyDesc                     string
	FallbackAward                    *int64
	Timezone, StartsAt, EndsAt       *string
	LimitDay, LimitMonth, LimitTotal *int64
	Budget                           decimal.NullDecimal
	UnitBudgets, Webhook             *string
}

type awardRow struct {
	StrategyID, AwardID           int64
	Sort                          int
	AwardTitle                    string
	AwardSubtitle, AwardValue     *string
	AmountMin, AmountMax          *strategy.Digits
	Cost                          decimal.NullDecimal
	Unit                          *string
	AwardRate                     decimal.Decimal
	RateIsChance                  bool
	AwardCount, AwardCountSurplus *int64
	TreeID                        *string
	MaxPerUser, Pity              *int64
	ReleaseMode                   *string
	SKU                           *string `gorm:"column:sku"`
	ClaimWithin                   *string
	Codes                         bool
}

type ruleRow struct {
	StrategyID           int64
	Sort                 int
	RuleModel, RuleValue string
	Attribute            *string
	AwardIDs             *string `gorm:"column:award_ids"`
}

type treeRow struct {
	StrategyID      int64
	TreeID          string
	Sort            int
	TreeNodeRuleKey string
}

type nodeRow struct {
	StrategyID           int64
	TreeID, RuleKey      string
	Sort                 int
	RuleModel, RuleValue *string
}

type lineRow struct {
	StrategyID           int64
	TreeID, RuleNodeFrom string
	RuleLimitValue       strategy.Verdict
	RuleNodeTo           string
}

func (strategyRow) TableName() string { return "strategy" }
func (awardRow) TableName() string    { return "strategy_award" }
func (ruleRow) TableName() string     { return "strategy_rule" }
func (treeRow) TableName() string     { return "rule_tree" }
func (nodeRow) TableName() string     { return "rule_tree_node" }
func (lineRow) TableName() string     { return "rule_tree_node_line" }

type configRows struct {
	strategies []strategyRow // one, or none
	awards     []awardRow
	rules      []ruleRow
	trees      []treeRow
	nodes      []nodeRow
	lines      []lineRow
}

func readConfig(tx *gorm.DB, id int64) (configRows, error) {
	var c configRows
	for _, table := range []struct {
		into  any
		order string
	}{
		{&c.strategies, "strategy_id"}, {&c.awards, "sort, award_id"}, {&c.rules, "sort"},
		{&c.trees, "sort, tree_id"}, {&c.nodes, "sort, rule_key"}, {&c.lines, "tree_id, rule_node_from"},
	} {
		if err := tx.Where("strategy_id = ?", id).Order(table.order).Find(table.into).Error; err != nil {
			return c, err
		}
	}
	return c, nil
}

func writeConfig(tx *gorm.DB, plan *strategy.Plan) error {
	c := rowsOf(plan)
	id := plan.Strategy.ID
	for _, table := range []func(*gorm.DB, int64) error{
		replaceWith(c.strategies), replaceWith(c.awards), replaceWith(c.rules), replaceWith(c.trees), replaceWith(c.nodes), replaceWith(c.lines),
	} {
		if err := table(tx, id); err != nil {
			return err
		}
	}
	return refreshSurplus(tx, id)
}

func replaceWith[Row any](rows []Row) func(*gorm.DB, int64) error {
	return func(tx *gorm.DB, strategy int64) error {
		if err := tx.Where("strategy_id = ?", strategy).Delete(new(Row)).Error; err != nil {
			return err
		}
		return insert(tx, rows)
	}
}

func rowsOf(plan *strategy.Plan) configRows {
	s := plan.Strategy
	limits := orZero(s.Limits)
	c := configRows{strategies: []strategyRow{{
		StrategyID: s.ID, StrategyDesc: s.Name, FallbackAward: orNull(s.FallbackAward),
		Timezone: orNull(s.Timezone), StartsAt: orNull(s.StartsAt), EndsAt: orNull(s.EndsAt),
		LimitDay: limits.Day, LimitMonth: limits.Month, LimitTotal: limits.Total, Webhook: orNull(s.Webhook),
	}}}
	c.strategies[0].setBudget(plan)
	for _, p := range plan.Prizes {
		c.awards = append(c.awards, awardRow{
			StrategyID: s.ID, AwardID: p.ID, Sort: p.Position, AwardTitle: p.Title, AwardSubtitle: orNull(p.Subtitle), AwardValue: orNull(p.Value),
			AwardRate: p.Rate(), RateIsChance: p.Chance != "", AwardCount: p.Stock, TreeID: orNull(p.Tree), MaxPerUser: p.MaxPerUser, Pity: p.Pity,
			ReleaseMode: orNull(p.Release), SKU: orNull(p.SKU), ClaimWithin: orNull(p.ClaimWithin), Codes: p.Codes,
		})
		c.awards[len(c.awards)-1].setMoney(p)
	}
	for i, link := range s.Chain {
		row := ruleRow{StrategyID: s.ID, Sort: i + 1, RuleModel: link.Rule, RuleValue: link.Value, Attribute: orNull(link.Attribute)}
		if len(link.Awards) > 0 {
			row.AwardIDs = new(strings.ReplaceAll(fmt.Sprint(link.Awards), " ", ","))
		}
		c.rules = append(c.rules, row)
	}
	for i, tree := range s.Trees {
		c.trees = append(c.trees, treeRow{s.ID, tree.ID, i + 1, tree.Root})
		for j, node := range tree.Nodes {
			c.nodes = append(c.nodes, nodeRow{s.ID, tree.ID, node.Key, j + 1, orNull(node.Rule), orNull(node.Value)})
			if node.Allow != "" {
				c.lines = append(c.lines, lineRow{s.ID, tree.ID, node.Key, strategy.Allow, node.Allow})
			}
			if node.TakeOver != "" {
				c.lines = append(c.lines, lineRow{s.ID, tree.ID, node.Key, strategy.TakeOver, node.TakeOver})
			}
		}
	}
	return c
}

// strategy also names the rows that fit nowhere, so that none is silently dropped.
func (c configRows) strategy() (strategy.Strategy, []domain.Problem) {
	row := c.strategies[0]
	s := strategy.Strategy{
		ID: row.StrategyID, Name: row.StrategyDesc, FallbackAward: orZero(row.FallbackAward),
		Timezone: orZero(row.Timezone), StartsAt: orZero(row.StartsAt), EndsAt: orZero(row.EndsAt), Webhook: orZero(row.Webhook),
	}
	if limits := (strategy.Limits{Day: row.LimitDay, Month: row.LimitMonth, Total: row.LimitTotal}); limits != (strategy.Limits{}) {
		s.Limits = &limits
	}
	for _, a := range c.awards {
		award := strategy.Award{
			ID: a.AwardID, Title: a.AwardTitle, Subtitle: orZero(a.AwardSubtitle), Value: orZero(a.AwardValue), Stock: a.AwardCount,
			Tree: orZero(a.TreeID), MaxPerUser: a.MaxPerUser, Pity: a.Pity, Release: orZero(a.ReleaseMode),
			SKU: orZero(a.SKU), ClaimWithin: orZero(a.ClaimWithin), Codes: a.Codes,
		}
		a.readMoney(&award)
		if a.RateIsChance {
			award.Chance = a.AwardRate.String() + "%"
		} else {
			award.Weight = strategy.Decimal(a.AwardRate.String())
		}
		s.Awards = append(s.Awards, award)
	}
	var problems []domain.Problem
	problem := func(table, format string, args ...any) {
		problems = append(problems, domain.Problem{Path: table, Message: fmt.Sprintf(format, args...)})
	}
	var readable bool
	if s.Budget, readable = row.budget(); !readable {
		problem("strategy", `unit_budgets is %q; expected decimals by unit such as {"CNY":"5000"}, with budget left NULL`, *row.UnitBudgets)
	}
	for _, r := range c.rules {
		link := strategy.Link{Rule: r.RuleModel, Value: r.RuleValue, Attribute: orZero(r.Attribute)}
		if ids := orZero(r.AwardIDs); ids != "" && json.Unmarshal([]byte(ids), &link.Awards) != nil {
			problem("strategy_rule", "award_ids of rule %d is %q; expected a list such as [102,103]", r.Sort, ids)
		}
		s.Chain = append(s.Chain, link)
	}

	treeAt := map[string]int{}
	for i, t := range c.trees {
		treeAt[t.TreeID] = i
		s.Trees = append(s.Trees, strategy.Tree{ID: t.TreeID, Root: t.TreeNodeRuleKey})
	}
	nodeAt := map[[2]string]int{}
	for _, n := range c.nodes {
		i, found := treeAt[n.TreeID]
		if !found {
			problem("rule_tree_node", "the node %q is in the tree %q, which rule_tree does not list", n.RuleKey, n.TreeID)
			continue
		}
		nodeAt[[2]string{n.TreeID, n.RuleKey}] = len(s.Trees[i].Nodes)
		s.Trees[i].Nodes = append(s.Trees[i].Nodes, strategy.Node{Key: n.RuleKey, Rule: orZero(n.RuleModel), Value: orZero(n.RuleValue)})
	}
	for _, line := range c.lines {
		switch j, found := nodeAt[[2]string{line.TreeID, line.RuleNodeFrom}]; {
		case !found:
			problem("rule_tree_node_line", "an edge starts at %q, which is no node of the tree %q", line.RuleNodeFrom, line.TreeID)
		case line.RuleLimitValue == strategy.Allow:
			s.Trees[treeAt[line.TreeID]].Nodes[j].Allow = line.RuleNodeTo
		case line.RuleLimitValue == strategy.TakeOver:
			s.Trees[treeAt[line.TreeID]].Nodes[j].TakeOver = line.RuleNodeTo
		default:
			problem("rule_tree_node_line", "the edge from %q in the tree %q has the verdict %q; expected ALLOW or TAKE_OVER",
				line.RuleNodeFrom, line.TreeID, line.RuleLimitValue)
		}
	}
	return s, problems
}

func orNull[T comparable](value T) *T {
	if value == *new(T) {
		return nil
	}
	return &value
}

func orZero[T any](value *T) T {
	if value == nil {
		return *new(T)
	}
	return *value
}

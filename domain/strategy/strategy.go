// Package strategy holds the rules of a raffle: the Strategy that an operator
// writes, the checks that it must pass, and the immutable Plan that decides
// draws. It does no I/O, so serving, simulation and verification all run it.
package strategy

// Limits on a strategy, set well above what real campaigns need.
const (
	MaxID         = 1<<53 - 1 // the largest integer that every JSON reader keeps exact
	MaxAwards     = 2000
	MaxStock      = 1_000_000_000
	MaxLinks      = 32
	MaxTiers      = 100
	MaxTrees      = 2000
	MaxTreeNodes  = 64
	MaxPityAwards = 8
	MaxUnits      = 16
	MaxNameBytes  = 64  // tree ids, node keys, attribute names
	MaxTextLength = 255 // characters in a name, title or value
)

// Strategy is one raffle as its operator writes it.
type Strategy struct {
	ID            int64   `json:"id" doc:"The strategy's number."`
	Name          string  `json:"name,omitempty" doc:"Shown to operators and above the wheel."`
	FallbackAward int64   `json:"fallback_award,omitempty" doc:"Given when a draw ends on a refusal. Without it such a draw wins nothing."`
	Timezone      string  `json:"timezone,omitempty" doc:"The IANA zone in which days and months begin. Default UTC."`
	StartsAt      string  `json:"starts_at,omitempty" doc:"The first moment to draw. Without an offset it is in the strategy's zone."`
	EndsAt        string  `json:"ends_at,omitempty" doc:"The first moment at which draws are refused."`
	Limits        *Limits `json:"limits,omitempty" doc:"Free draws for each player. Granted draws are spent after them."`
	Budget        Budget  `json:"budget,omitempty" doc:"The most that amounts and costs may add up to over the strategy's life: a number for each unit, or one for the amounts that name none."`
	Webhook       string  `json:"webhook,omitempty" doc:"The URL that is told of each win."`
	Chain         []Link  `json:"chain,omitempty" doc:"Rules that run in order before the weighted pick."`
	Awards        []Award `json:"awards" doc:"The prizes, in the order that a wheel shows them."`
	Trees         []Tree  `json:"trees,omitempty" doc:"Decision trees that awards refer to."`
}

// Limits counts the free draws of one player. A missing count does not limit.
type Limits struct {
	Day   *int64 `json:"day,omitempty"`
	Month *int64 `json:"month,omitempty"`
	Total *int64 `json:"total,omitempty"`
}

// Link is one rule of the responsibility chain.
type Link struct {
	Rule      string  `json:"rule" enum:"rule_blacklist,rule_weight,rule_expr"`
	Value     string  `json:"value" doc:"The rule_value."`
	Attribute string  `json:"attribute,omitempty" doc:"rule_weight: tier on this number from the request, not on completed draws."`
	Awards    []int64 `json:"awards,omitempty" doc:"rule_expr: players who meet the condition pick among these. Without it, those who fail it get the fallback."`
}

// Award is one prize.
type Award struct {
	ID          int64    `json:"id"`
	Title       string   `json:"title"`
	Subtitle    string   `json:"subtitle,omitempty"`
	Weight      Decimal  `json:"weight,omitempty" doc:"Relative odds. 0 is never picked."`
	Chance      string   `json:"chance,omitempty" doc:"Absolute odds, such as 0.5%. What the chances leave over is no win."`
	Value       string   `json:"value,omitempty" doc:"Passed to the winner. A range such as 1,100 yields an amount."`
	Amount      *Payment `json:"amount,omitempty" doc:"What a win pays: a number, or a range from min to max."`
	Cost        Digits   `json:"cost,omitempty" doc:"What a win costs the operator. It counts against the budget, and players never see it."`
	Unit        string   `json:"unit,omitempty" doc:"Of the amount and the cost, such as CNY or points."`
	Stock       *int64   `json:"stock,omitempty" doc:"Units over the strategy's life. Without it the award is unlimited."`
	Tree        string   `json:"tree,omitempty" doc:"The tree that runs when this award is picked."`
	MaxPerUser  *int64   `json:"max_per_user,omitempty" doc:"How often one player may win it."`
	Pity        *int64   `json:"pity,omitempty" doc:"The Nth draw in a row without it gives it, while stock lasts."`
	Release     string   `json:"release,omitempty" enum:"even,random" doc:"Spreads the stock between starts_at and ends_at."`
	SKU         string   `json:"sku,omitempty" doc:"The inventory that the stock is taken from."`
	ClaimWithin string   `json:"claim_within,omitempty" doc:"How long a win waits to be claimed, such as 72h."`
	Codes       bool     `json:"codes,omitempty" doc:"Each winner gets one imported coupon code."`
}

// Tree decides what becomes of a picked award.
type Tree struct {
	ID    string `json:"id"`
	Root  string `json:"root" doc:"The key of the first node."`
	Nodes []Node `json:"nodes"`
}

// Node is one rule of a tree, with the edge that each verdict follows.
type Node struct {
	Key      string `json:"key"`
	Rule     string `json:"rule,omitempty" enum:"rule_lock,rule_stock,rule_luck_award,rule_expr" doc:"Defaults to the key."`
	Value    string `json:"value,omitempty" doc:"The rule_value."`
	Allow    string `json:"allow,omitempty" doc:"The next node after ALLOW."`
	TakeOver string `json:"take_over,omitempty" doc:"The next node after TAKE_OVER."`
}

// Kind is the rule that the node runs.
func (n Node) Kind() string {
	if n.Rule != "" {
		return n.Rule
	}
	return n.Key
}

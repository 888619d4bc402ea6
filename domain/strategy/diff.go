package strategy

import (
	"encoding/json"
	"fmt"
	"maps"
	"math/big"
	"slices"
	"strings"
)

// Change is one difference between two plans. From or To is empty where the
// setting did not or will not exist.
type Change struct {
	Topic string `json:"topic" enum:"odds,stock,rules"`
	What  string `json:"what"`
	From  string `json:"from"`
	To    string `json:"to"`
}

func (c Change) String() string {
	show := func(text string) string {
		if text == "" {
			return "(none)"
		}
		return text
	}
	return fmt.Sprintf("%s: %s -> %s", c.What, show(c.From), show(c.To))
}

type setting struct{ topic, what string }

// Diff lists what differs from one plan to another: odds, then rules, then
// stock. from is nil for a new strategy.
func Diff(from, to *Plan) []Change {
	before, after := from.settings(), to.settings()
	// Odds that differ past the digits of a percentage are shown as fractions.
	shares := to.shares()
	for key, old := range from.shares() {
		if share := shares[key]; share != nil && before[key] == after[key] {
			before[key], after[key] = old.RatString(), share.RatString()
		}
	}
	if from != nil && from.edition != to.edition {
		key := setting{"rules", "edition"}
		before[key], after[key] = fmt.Sprint(from.edition), fmt.Sprint(to.edition, ", whose changes the changelog lists")
	}
	all := maps.Clone(before)
	maps.Copy(all, after)
	changes := []Change{}
	for key := range all {
		if before[key] != after[key] {
			changes = append(changes, Change{Topic: key.topic, What: key.what, From: before[key], To: after[key]})
		}
	}
	slices.SortFunc(changes, func(a, b Change) int { return strings.Compare(a.Topic+a.What, b.Topic+b.What) })
	return changes
}

// settings flattens a plan into named values that can be compared.
func (p *Plan) settings() map[setting]string {
	values := map[setting]string{}
	if p == nil {
		return values
	}
	s := p.Strategy
	fields := func(prefix string, object any, skip ...string) {
		var byName map[string]json.RawMessage
		encoded, _ := json.Marshal(object) // plain structs, which always encode
		_ = json.Unmarshal(encoded, &byName)
		for name, raw := range byName {
			text := string(raw)
			_ = json.Unmarshal(raw, &text) // unquotes a string and leaves the rest
			if !slices.Contains(skip, name) {
				values[setting{"rules", prefix + name}] = brief(text)
			}
		}
	}
	if s.Webhook != "" {
		s.Webhook = MaskWebhook(s.Webhook)
	}
	fields("", s, "id", "limits", "chain", "awards", "trees", "budget")
	for unit, limit := range s.Budget {
		if amount, limited := p.Budgets[unit]; limited {
			limit = Digits(amount.String())
		}
		values[setting{"rules", budgetPath(unit)}] = string(limit)
	}
	fields("limits.", s.Limits)
	for i, link := range s.Chain {
		fields(fmt.Sprintf("chain[%d] ", i), link)
	}
	for _, tree := range s.Trees {
		values[setting{"rules", "tree " + tree.ID + " root"}] = tree.Root
		for _, node := range tree.Nodes {
			node.Rule = node.Kind()
			fields("tree "+tree.ID+" node "+node.Key+" ", node, "key")
		}
	}
	for _, prize := range p.Prizes {
		name := fmt.Sprintf("award %d ", prize.ID)
		fields(name, prize.Award, "id", "weight", "chance", "stock", "amount", "cost")
		if _, spends := prize.Spends(prize.Pays); spends {
			values[setting{"rules", name + "pays"}] = prize.terms().String()
		}
		values[setting{"rules", name + "position"}] = fmt.Sprint(prize.Position)
		values[setting{"odds", name + "odds"}] = "0%"
		values[setting{"stock", name + "stock"}] = "unlimited"
		if prize.Stock != nil {
			values[setting{"stock", name + "stock"}] = fmt.Sprint(*prize.Stock)
		}
	}
	for key, share := range p.shares() {
		chance, _ := share.Float64()
		values[key] = Percent(chance)
	}
	return values
}

// shares gives the exact odds of each outcome that the default pool can pick.
func (p *Plan) shares() map[setting]*big.Rat {
	if p == nil {
		return nil
	}
	shares := map[setting]*big.Rat{}
	for _, entry := range p.Pools[0].Entries {
		name := "no win"
		if entry.Prize != nil {
			name = fmt.Sprintf("award %d odds", entry.Prize.ID)
		}
		shares[setting{"odds", name}] = big.NewRat(int64(entry.Weight), int64(p.Pools[0].Total()))
	}
	return shares
}

// brief shortens a long value, such as a blacklist, and keeps it comparable.
func brief(text string) string {
	if len(text) <= 200 {
		return text
	}
	return fmt.Sprintf("%s... (%d bytes, %s)", strings.ToValidUTF8(text[:80], ""), len(text), Hash([]byte(text))[:12])
}

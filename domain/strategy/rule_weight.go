package strategy

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// weightTiers narrows the pick for players who have reached a tier:
// "60:102 200:103,104". The highest tier reached applies.
type weightTiers struct {
	attribute string // empty to count completed draws
	tiers     []Tier // the highest first
}

// Tier is the pool of players whose score is From or more.
type Tier struct {
	From      int64
	Attribute string // the score; empty for completed draws
	Pool      *Pool
}

var (
	spacedColon = regexp.MustCompile(`\s*:\s*`)
	// A tier starts at each "number:", whatever was typed before it.
	tierStart = regexp.MustCompile(`[\s,;]+([^\s,;:]+:)`)
)

const (
	tierForm = "expected threshold:awardId,awardId for each tier, with spaces between, such as 60:102 200:103,104"
	// maxTierBytes is room for every tier to name every award.
	maxTierBytes = 1 << 20
)

// WrittenTier is a tier as a rule_value gives it.
type WrittenTier struct {
	From   int64
	Awards []int64
}

// ParseTiers reads the rule_value of rule_weight.
func ParseTiers(value string) ([]WrittenTier, error) {
	if len(value) > maxTierBytes {
		return nil, fmt.Errorf("the value is longer than %d MiB", maxTierBytes>>20)
	}
	var tiers []WrittenTier
	text := spacedColon.ReplaceAllString(narrow(value), ":")
	for part := range strings.SplitSeq(tierStart.ReplaceAllString(text, "\n$1"), "\n") {
		threshold, list, found := strings.Cut(part, ":")
		from, isCount := parseCount(threshold)
		switch {
		case !found || !isCount:
			return nil, fmt.Errorf("%s is not a tier; %s", quote(part), tierForm)
		case slices.ContainsFunc(tiers, func(t WrittenTier) bool { return t.From == from }):
			return nil, fmt.Errorf("the threshold %d stands twice", from)
		case len(tiers) == MaxTiers:
			return nil, fmt.Errorf("there are more than %d tiers", MaxTiers)
		}
		awards, err := parseAwardIDs(list)
		if err != nil {
			return nil, fmt.Errorf("in the tier %s, %w; %s", quote(part), err, tierForm)
		}
		tiers = append(tiers, WrittenTier{From: from, Awards: awards})
	}
	return tiers, nil
}

func parseAwardIDs(list string) ([]int64, error) {
	var ids []int64
	for text := range strings.FieldsFuncSeq(list, func(r rune) bool { return r == ',' || r == ';' }) {
		if strings.TrimSpace(text) == "" {
			continue
		}
		id, err := parseAwardID(text)
		if err != nil {
			return nil, err
		}
		ids = append(ids, id)
	}
	if len(ids) == 0 {
		return nil, errors.New("no award is named")
	}
	return ids, nil
}

func newWeight(c *compiler, index int, config Link) (linkRule, error) {
	if config.Attribute != "" {
		c.checkName(fmt.Sprintf("chain[%d].attribute", index), config.Attribute)
	}
	tiers, err := ParseTiers(config.Value)
	if err != nil {
		return nil, err
	}
	rule := weightTiers{attribute: config.Attribute}
	for _, tier := range tiers {
		pool, err := c.tierPool(fmt.Sprintf("chain[%d]:%d", index, tier.From), tier.Awards)
		if err != nil {
			return nil, fmt.Errorf("in the tier from %d, %w; %s", tier.From, err, tierForm)
		}
		if tier.From == 0 && config.Attribute != "" && c.plan.edition >= guardedEdition {
			c.plan.closedChain = true
		}
		rule.tiers = append(rule.tiers, Tier{From: tier.From, Attribute: config.Attribute, Pool: pool})
	}
	slices.SortFunc(rule.tiers, func(a, b Tier) int { return cmp.Compare(b.From, a.From) })
	return rule, nil
}

func (c *compiler) tierPool(name string, ids []int64) (*Pool, error) {
	prizes := make([]*Prize, len(ids))
	for i, id := range ids {
		if prizes[i] = c.plan.byID[id]; prizes[i] == nil {
			return nil, notAnAward(id)
		}
	}
	return c.chainPool(name, prizes)
}

func (w weightTiers) route(d *draw) (route, Step) {
	score, known := float64(d.player.Draws), true
	if w.attribute != "" {
		score, known = d.Attributes[w.attribute].(float64)
	}
	for _, tier := range w.tiers {
		// A tier from 0 is the least that anybody gets, so leaving the number out is no way round it.
		if known && score >= float64(tier.From) || tier.From == 0 && d.plan.edition >= guardedEdition {
			return route{tookOver: true, byDraws: w.attribute == "", pool: tier.Pool}, tier.step(Reached, score, known)
		}
	}
	return route{}, w.tiers[len(w.tiers)-1].step(Passed, score, known)
}

func (t Tier) step(reason Reason, score float64, known bool) Step {
	if !known {
		return Step{Reason: Undecided}
	}
	return Step{Reason: reason, Input: score, Needs: float64(t.From)}
}

// Tiers lists the weight tiers of the whole chain.
func (p *Plan) Tiers() []Tier {
	var tiers []Tier
	for _, link := range p.chain {
		if rule, ok := link.linkRule.(weightTiers); ok {
			tiers = append(tiers, rule.tiers...)
		}
	}
	return tiers
}

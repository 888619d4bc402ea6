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

func newWeight(c *compiler, index int, config Link) (linkRule, error) {
	const form = "expected threshold:awardId,awardId for each tier, with spaces between, such as 60:102 200:103,104"
	if config.Attribute != "" {
		c.checkName(fmt.Sprintf("chain[%d].attribute", index), config.Attribute)
	}
	rule := weightTiers{attribute: config.Attribute}
	text := spacedColon.ReplaceAllString(strings.Join(strings.Fields(narrow(config.Value)), " "), ":")
	for part := range strings.SplitSeq(tierStart.ReplaceAllString(text, "\n$1"), "\n") {
		threshold, list, found := strings.Cut(part, ":")
		from, isCount := parseCount(threshold)
		switch {
		case !found || !isCount:
			return nil, fmt.Errorf("%s is not a tier; %s", quote(part), form)
		case slices.ContainsFunc(rule.tiers, func(t Tier) bool { return t.From == from }):
			return nil, fmt.Errorf("the threshold %d stands twice", from)
		case len(rule.tiers) == MaxTiers:
			return nil, fmt.Errorf("there are more than %d tiers", MaxTiers)
		}
		pool, err := c.tierPool(fmt.Sprintf("chain[%d]:%d", index, from), list)
		if err != nil {
			return nil, fmt.Errorf("in the tier %s, %w; %s", quote(part), err, form)
		}
		rule.tiers = append(rule.tiers, Tier{From: from, Attribute: config.Attribute, Pool: pool})
	}
	slices.SortFunc(rule.tiers, func(a, b Tier) int { return cmp.Compare(b.From, a.From) })
	return rule, nil
}

func (c *compiler) tierPool(name, list string) (*Pool, error) {
	var prizes []*Prize
	for id := range strings.FieldsFuncSeq(list, func(r rune) bool { return r == ',' || r == ';' }) {
		if strings.TrimSpace(id) == "" {
			continue
		}
		prize, err := c.prize(id)
		if err != nil {
			return nil, err
		}
		prizes = append(prizes, prize)
	}
	if len(prizes) == 0 {
		return nil, errors.New("no award is named")
	}
	return c.chainPool(name, prizes)
}

func (w weightTiers) route(d *draw) (route, Step) {
	score := float64(d.player.Draws)
	if w.attribute != "" {
		var isNumber bool
		if score, isNumber = d.Attributes[w.attribute].(float64); !isNumber {
			return route{}, Step{Reason: Undecided}
		}
	}
	for _, tier := range w.tiers {
		if score >= float64(tier.From) {
			return route{tookOver: true, pool: tier.Pool}, Step{Reason: Reached, Input: score, Needs: float64(tier.From)}
		}
	}
	return route{}, Step{Reason: Passed, Input: score, Needs: float64(w.tiers[len(w.tiers)-1].From)}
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

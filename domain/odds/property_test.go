package odds_test

import (
	"cmp"
	"flag"
	"fmt"
	"math"
	"math/big"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/tombola-engine/tombola/domain/odds"
	"github.com/tombola-engine/tombola/domain/strategy"
)

func maybe(t *rapid.T, label string, least, most int64) *int64 {
	return rapid.Ptr(rapid.Int64Range(least, most), true).Draw(t, label)
}

// anyStrategy uses every rule. Its pools have at most 20 sides, so that real
// dice soon show every one of them.
func anyStrategy(t *rapid.T) strategy.Strategy {
	count := rapid.Int64Range(2, 5).Draw(t, "awards")
	award, small := rapid.Int64Range(1, count), rapid.IntRange(0, 4)
	byChance := rapid.Bool().Draw(t, "by chance")
	s := strategy.Strategy{ID: 1, StartsAt: "2027-02-01", EndsAt: "2027-02-05T00:00", FallbackAward: rapid.Int64Range(0, count).Draw(t, "fallback")}
	for id := int64(1); id <= count; id++ {
		a := strategy.Award{ID: id, Title: "A", Value: "1,9", Stock: maybe(t, "stock", 0, 6), Tree: rapid.SampledFrom([]string{"", "t"}).Draw(t, "tree")}
		if weight := rapid.IntRange(1, 4).Draw(t, "weight"); byChance {
			a.Chance = fmt.Sprint(5*weight, "%")
		} else {
			a.Weight = strategy.Decimal(fmt.Sprint(weight))
		}
		switch small.Draw(t, "extra") {
		case 2:
			a.MaxPerUser = maybe(t, "cap", 1, 2)
		case 3:
			a.Pity = maybe(t, "pity", 2, 6)
		case 4:
			a.Stock, a.Release = new(int64(4)), strategy.ReleaseEven
		}
		s.Awards = append(s.Awards, a)
	}
	s.Budget = rapid.SampledFrom([]strategy.Budget{nil, {"": "30"}, {"": "500"}}).Draw(t, "budget")
	links := []strategy.Link{
		{Rule: strategy.RuleBlacklist, Value: fmt.Sprint(award.Draw(t, "for the listed"), ":u0")},
		{Rule: strategy.RuleWeight, Value: fmt.Sprint(2+small.Draw(t, "tier"), ":1,2")},
		{Rule: strategy.RuleWeight, Value: rapid.SampledFrom([]string{"3:2", "0:1 3:2"}).Draw(t, "levels"), Attribute: "level"},
		{Rule: strategy.RuleExpr, Value: "attributes.level > 0"},
		{Rule: strategy.RuleExpr, Value: "player.wins == 1", Awards: []int64{2, 1}},
	}
	s.Chain = rapid.Permutation(links).Draw(t, "chain")[:rapid.IntRange(0, 3).Draw(t, "links")]
	if i := slices.IndexFunc(s.Chain, func(link strategy.Link) bool { return strings.HasPrefix(link.Value, "0:") }); i >= 0 {
		s.Chain, s.Chain[i].Value = s.Chain[:i+1], "0:1 3:"+strings.Join(strings.Split("2,3,4,5", ",")[:count-1], ",")
	}
	s.Trees = []strategy.Tree{{ID: "t", Root: strategy.RuleLock, Nodes: []strategy.Node{
		{Key: strategy.RuleLock, Value: fmt.Sprint(small.Draw(t, "lock"), rapid.SampledFrom([]string{"", ":day"}).Draw(t, "period")), Allow: strategy.RuleExpr, TakeOver: strategy.RuleLuckAward},
		{Key: strategy.RuleExpr, Value: "attributes.level != 2", Allow: strategy.RuleStock},
		{Key: strategy.RuleStock, Allow: strategy.RuleLuckAward},
		{Key: strategy.RuleLuckAward, Value: fmt.Sprint(award.Draw(t, "consolation"))},
	}}}
	return s
}

// played finds the odds without Foresee: it plays the turn under one secret
// after another until every roll has come up, and counts the rolls of each outcome.
func played(t *rapid.T, plan *strategy.Plan, turn strategy.Turn, supply *odds.Supply) map[int64]string {
	byRoll, sides := map[uint64]int64{}, 1
	for secret := 0; len(byRoll) < sides; secret++ {
		var outcome strategy.Outcome
		again := turn
		again.Player = new(turn.Player.Clone())
		require.NoError(t, plan.WithSecret(fmt.Append(nil, secret)).Play(again, supply, &outcome))
		if byRoll[outcome.Roll] = 0; outcome.Prize != nil {
			byRoll[outcome.Roll] = outcome.Prize.ID
		}
		if outcome.Pool != nil {
			sides = int(outcome.Pool.Total())
		}
	}
	rolls, chances := map[int64]int64{}, map[int64]string{}
	for _, award := range byRoll {
		rolls[award]++
		chances[award] = big.NewRat(rolls[award], int64(sides)).RatString()
	}
	return chances
}

func seeded(t *testing.T) {
	if seed := flag.Lookup("rapid.seed"); seed.Value.String() == "0" {
		require.NoError(t, seed.Value.Set("6"))
	}
}

func TestComputedOddsAreThoseThatTheEnginePlays(t *testing.T) {
	seeded(t)
	rapid.Check(t, func(t *rapid.T) {
		plan, err := strategy.Compile(anyStrategy(t))
		require.NoError(t, err)
		plan = plan.WithSecret([]byte("secret"))
		supply, players := odds.FullSupply(plan), [3]strategy.Player{}
		for step := range 20 {
			who := rapid.IntRange(0, 2).Draw(t, "player")
			turn := strategy.Turn{User: fmt.Sprint("u", who), Player: &players[who], At: plan.StartsAt.Add(time.Duration(step) * 4 * time.Hour)}
			if level := maybe(t, "level", 0, 3); level != nil {
				turn.Attributes = map[string]any{"level": float64(*level)}
			}
			chances, err := odds.Next(plan, turn, supply)
			require.NoError(t, err)
			computed := map[int64]string{}
			for _, chance := range chances {
				if chance.AwardID == nil {
					computed[0] = chance.Exact
				} else if chance.Chance > 0 {
					computed[*chance.AwardID] = chance.Exact
				}
			}
			require.Equal(t, played(t, plan, turn, supply), computed)

			var outcome strategy.Outcome
			if require.NoError(t, plan.Play(turn, supply, &outcome)); outcome.Prize != nil {
				supply.Pay(&outcome)
			}
		}
	})
}

func TestPityComesByTheDrawThatTheWheelNames(t *testing.T) {
	seeded(t)
	rapid.Check(t, func(t *rapid.T) {
		s := anyStrategy(t)
		for i := range s.Awards {
			s.Awards[i].Pity = maybe(t, "pity", 2, 6)
		}
		plan, err := strategy.Compile(s)
		require.NoError(t, err)
		plan = plan.WithSecret([]byte("secret"))
		turn := strategy.Turn{User: "ada", Player: new(strategy.Player), At: plan.StartsAt}
		if level := maybe(t, "level", 0, 3); level != nil {
			turn.Attributes = map[string]any{"level": float64(*level)}
		}
		// A condition on wins can turn on the luck of any draw but the next.
		foreseeable := !slices.ContainsFunc(s.Chain, func(link strategy.Link) bool { return len(link.Awards) > 0 })
		promised := map[*strategy.Prize]int64{}
		for range 30 {
			for i, standing := range plan.Standings(turn) {
				if prize, within := plan.Prizes[i], standing.PityWithin; within == 1 || within > 1 && foreseeable {
					promised[prize] = min(cmp.Or(promised[prize], math.MaxInt64), turn.Player.Draws+within)
				}
			}
			var outcome strategy.Outcome
			require.NoError(t, plan.Play(turn, strategy.Plenty{}, &outcome))
			delete(promised, outcome.Prize)
			for prize, by := range promised {
				require.Greater(t, by, turn.Player.Draws, "award %d", prize.ID)
			}
		}
	})
}

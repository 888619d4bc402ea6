package strategy_test

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tombola-engine/tombola/domain"
	"github.com/tombola-engine/tombola/domain/strategy"
)

// usualStrategy has one of each rule_value.
func usualStrategy(change func(s *strategy.Strategy)) strategy.Strategy {
	s := strategy.Strategy{
		ID: 1, Timezone: "Asia/Shanghai",
		Chain: []strategy.Link{{Rule: strategy.RuleBlacklist, Value: "101:mallory"}, {Rule: strategy.RuleWeight, Value: "60:102 200:102,103"}},
		Awards: []strategy.Award{
			{ID: 101, Title: "Points", Weight: "0", Value: "500,600"}, {ID: 102, Title: "Phone", Weight: "1", Tree: "t"}, {ID: 103, Title: "Pen", Weight: "1", Tree: "t"},
		},
		Trees: []strategy.Tree{{ID: "t", Root: strategy.RuleLock, Nodes: []strategy.Node{
			{Key: strategy.RuleLock, Value: "3:day", Allow: strategy.RuleStock, TakeOver: strategy.RuleLuckAward},
			{Key: strategy.RuleStock, Allow: strategy.RuleLuckAward},
			{Key: strategy.RuleLuckAward, Value: "101:1,100"},
		}}},
	}
	change(&s)
	return s
}

func compileUsual(t *testing.T, change func(s *strategy.Strategy)) *strategy.Plan {
	t.Helper()
	plan, err := strategy.Compile(usualStrategy(change))
	require.NoError(t, err)
	return plan.WithSecret([]byte("usual"))
}

func firstDraw(t *testing.T, plan *strategy.Plan, user string) *strategy.Outcome {
	var out strategy.Outcome
	require.NoError(t, plan.Play(strategy.Turn{User: user, Player: &strategy.Player{}, At: time.Unix(1e9, 0)}, strategy.Plenty{}, &out))
	return &out
}

func TestBadConfigurationIsRefusedAtItsPlace(t *testing.T) {
	type s = strategy.Strategy
	for _, c := range []struct {
		path, says string
		change     func(*s)
	}{
		{"trees[0].nodes[2].value", "expected awardId or awardId:value", func(s *s) { s.Trees[0].Nodes[2].Value = "1,100" }},
		{"trees[0].nodes[2].value", "award 9 is not in this strategy", func(s *s) { s.Trees[0].Nodes[2].Value = "9:1,100" }},
		{"trees[0].nodes[2].value", "runs backwards", func(s *s) { s.Trees[0].Nodes[2].Value = "101:100,1" }},
		{"trees[0].nodes[0].value", "expected N or N:day", func(s *s) { s.Trees[0].Nodes[0].Value = "3:week" }},
		{"trees[0]", "rule_lock -> rule_stock -> rule_lock", func(s *s) { s.Trees[0].Nodes[1].Allow = strategy.RuleLock }},
		{"trees[0]", "can never be won", func(s *s) { s.Trees[0].Nodes[0].Allow = strategy.RuleLuckAward }},
		{"trees[0].nodes[1].take_over", "could never be won", func(s *s) { s.Trees[0].Nodes[1].TakeOver = strategy.RuleLuckAward }},
		{"trees[0].nodes[0].allow", "has no node", func(s *s) { s.Trees[0].Nodes[0].Allow = "rule_stok" }},
		{"awards[1].tree", "expected the id of one under trees", func(s *s) { s.Awards[1].Tree = "tt" }},
		{"awards[1].weight", "is negative; expected 0 or more", func(s *s) { s.Awards[1].Weight = "-1" }},
		{"awards[1].weight", "is not a number", func(s *s) { s.Awards[1].Weight = "1e999999999" }},
		{"fallback_award", "award 9 is not in this strategy", func(s *s) { s.FallbackAward = 9 }},
		{"chain[0].value", "has no colon", func(s *s) { s.Chain[0].Value = "1" }},
		{"chain[0].value", "put commas between users", func(s *s) { s.Chain[0].Value = "101:ada bob" }},
		{"chain[0].value", "put commas between users", func(s *s) { s.Chain[0].Value = "101:ada；bob" }},
		{"chain[0].value", "put commas between users", func(s *s) { s.Chain[0].Value = "101:'ada','bob'" }},
		{"chain[1].value", "expected threshold:awardId", func(s *s) { s.Chain[1].Value = "6000,102,103" }},
		{"chain[1].value", "is not an award id", func(s *s) { s.Chain[1].Value = "60:102 103" }},
		{"chain[1].value", "stands twice", func(s *s) { s.Chain[1].Value = "60:102 60:103" }},
		{"chain[1].value", "award 9 is not in this strategy", func(s *s) { s.Chain[1].Value = "60:102,9" }},
		{"starts_at", "daylight saving", func(s *s) { s.Timezone, s.StartsAt = "America/New_York", "2027-03-14 02:30" }},
		{"starts_at", "daylight saving", func(s *s) { s.Timezone, s.StartsAt = "Australia/Lord_Howe", "2027-04-04 01:45" }},
	} {
		_, err := strategy.Compile(usualStrategy(c.change))
		assert.Regexp(t, `(?m)^  \Q`+c.path+`\E: .*\Q`+c.says+`\E`, fmt.Sprint(err))
	}
}

func TestWeightTiersAsPeopleTypeThem(t *testing.T) {
	for _, value := range []string{
		"60:102 200:102,103", "６０：１０２\u3000２００：１０２，１０３", "  60:102   200:102,103, ", "60 : 102, 200: 102, 103",
		"60:102;200:102、103", "60:102\n200:102,103\n", "60:102\u00a0200:102,\u200b103",
	} {
		tiers, err := strategy.ParseTiers(value)
		require.NoError(t, err, value)
		assert.Equal(t, []strategy.WrittenTier{{From: 60, Awards: []int64{102}}, {From: 200, Awards: []int64{102, 103}}}, tiers, value)
	}
}

func TestAConsolationAsPeopleTypeIt(t *testing.T) {
	clean := firstDraw(t, compileUsual(t, func(*strategy.Strategy) {}), "ada")
	require.Equal(t, "1,100", clean.Value.Text)
	for _, value := range []string{"101：1，100", " 101 : 1, 100 ", "１０１：１、１００", "101:1,\u00a0100,"} {
		out := firstDraw(t, compileUsual(t, func(s *strategy.Strategy) { s.Trees[0].Nodes[2].Value, s.Trees[0].Nodes[0].Value = value, "３： Day" }), "ada")
		assert.Equal(t, clean.Value, out.Value, value)
		assert.Equal(t, clean.Amount, out.Amount, value)
	}
}

func TestABlacklistAsPeopleTypeIt(t *testing.T) {
	listed := func(value string, users ...string) (found []string) {
		plan := compileUsual(t, func(s *strategy.Strategy) { s.Chain[0].Value = value })
		for _, user := range users {
			if firstDraw(t, plan, user).Path[0].Reason == strategy.Listed {
				found = append(found, user)
			}
		}
		return found
	}
	for _, value := range []string{"101:abe,007", "101：abe，007，", "101: abe ,\u00a0007\u200b", "101:\nabe\n007\n", `101:"abe","007"`} {
		assert.Equal(t, []string{"abe", "007"}, listed(value, "abe", "ABE", "abé", "007", "7"), value)
	}
	assert.Equal(t, []string{"Smith, J", "wx:ａ"}, listed(`101:"Smith, J",wx:ａ`, "Smith", "Smith, J", "wx:ａ", "wx:a"))
}

func TestABlacklistMayPayAnotherValue(t *testing.T) {
	plan := compileUsual(t, func(s *strategy.Strategy) { s.Chain[0].Value = "101(0.01,1):mallory" })
	out := firstDraw(t, plan, "mallory")
	assert.EqualValues(t, 101, out.Prize.ID)
	assert.Equal(t, strategy.Value{Text: "0.01,1", Low: 10_000, High: 1_000_000, Step: 10_000}, out.Value)
	assert.Equal(t, "500,600", plan.Prize(101).Pays.Text)

	branches, err := plan.Foresee(strategy.Turn{User: "mallory", Player: &strategy.Player{}}, strategy.Plenty{})
	require.NoError(t, err)
	assert.Same(t, plan.Prize(101), branches[0].Outcome.Prize)
}

func TestOddsAsPeopleTypeThem(t *testing.T) {
	for _, chance := range []string{"0.5%", "0.5 %", "0,5%", "0,5\u202f%", "０．５％", "0。5%", ".50%"} {
		plan := compileUsual(t, func(s *strategy.Strategy) {
			for i := range s.Awards {
				s.Awards[i].Weight, s.Awards[i].Chance = "", chance
			}
		})
		assert.Equal(t, "0.5", plan.Prize(101).Rate().String(), chance)
	}
	for _, weight := range []strategy.Decimal{"1000000", "1_000_000", "1 000 000", "1,000,000.00", "1E6", "+01000000."} {
		assert.Equal(t, "1000000", compileUsual(t, func(s *strategy.Strategy) { s.Awards[0].Weight = weight }).Prize(101).Rate().String(), weight)
	}
}

func TestDatesAsPeopleTypeThem(t *testing.T) {
	for _, date := range []string{
		"2027-02-01T00:00:00+08:00", "2027-02-01", "2027/2/1 0:00", "2027-02-01 00:00:00.000", "2027年2月1日 00：00", "2027年2月1日0:00",
		"2027-01-31t16:00z", "2027-01-31 16:00:00 UTC", "2027-01-31 21:30 +0530", "2027-01-31 11:00 -05",
	} {
		plan := compileUsual(t, func(s *strategy.Strategy) { s.StartsAt = date })
		assert.Equal(t, "2027-01-31T16:00:00Z", plan.StartsAt.UTC().Format(time.RFC3339), date)
	}
}

// FuzzRuleValue puts one text in every place that is parsed. It must be refused
// at that place, or give a plan that draws.
func FuzzRuleValue(f *testing.F) {
	places := []struct {
		path string
		set  func(s *strategy.Strategy, text string)
	}{
		{"chain[0]", func(s *strategy.Strategy, text string) { s.Chain[0].Value = text }},
		{"chain[1]", func(s *strategy.Strategy, text string) { s.Chain[1].Value = text }},
		{"trees[0]", func(s *strategy.Strategy, text string) { s.Trees[0].Nodes[0].Value = text }},
		{"trees[0]", func(s *strategy.Strategy, text string) { s.Trees[0].Nodes[2].Value = text }},
		{"awards", func(s *strategy.Strategy, text string) { s.Awards[0].Value = text }},
		{"awards", func(s *strategy.Strategy, text string) { s.Awards[0].Weight = strategy.Decimal(text) }},
		{"ends_at", func(s *strategy.Strategy, text string) { s.EndsAt = text }},
	}
	for _, seed := range []string{
		"", "1", "3:day", "101:1,100", "101：1，100", "0.01,1", `101(0.01,1):ada,"b c"`, "0:102  70:102,103,", "1e-18", "1_000.5", "2027-02-01 09:00 +08",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		for _, place := range places {
			plan, err := strategy.Compile(usualStrategy(func(s *strategy.Strategy) { s.Timezone = ""; place.set(s, text) }))
			if refused, ok := errors.AsType[*domain.Error](err); ok {
				require.True(t, strings.HasPrefix(refused.Problems[0].Path, place.path), "%v", err)
				continue
			}
			for _, user := range []string{"ada", "mallory"} {
				out := firstDraw(t, plan.WithSecret([]byte("fuzz")), user)
				require.True(t, out.Value.Low <= out.Amount && out.Amount <= out.Value.High, "%v pays %v", out.Value, out.Amount)
			}
		}
		// No tier is dropped: each colon is one.
		if tiers, err := strategy.ParseTiers(text); err == nil {
			require.Len(t, tiers, strings.Count(text, ":")+strings.Count(text, "："))
		}
		if number, err := strategy.ParseWhole(text); err == nil {
			again, err := strategy.ParseWhole(strconv.FormatInt(number, 10) + ".0")
			require.NoError(t, err)
			require.Equal(t, number, again)
		}
	})
}

package strategyfile_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/tombola-engine/tombola/domain/strategy"
	"github.com/tombola-engine/tombola/domain/strategyfile"
)

// requireRoundTrip compares as JSON, in which 0.50 and 0.5 are one weight.
func requireRoundTrip(t require.TestingT, s strategy.Strategy) {
	want, err := json.Marshal(s)
	require.NoError(t, err)
	written, err := strategyfile.Write(s)
	require.NoError(t, err)
	for _, file := range [][]byte{written, want} {
		plan, err := strategyfile.Read(bytes.NewReader(file), 0)
		require.NoError(t, err, "%.2000s", file)
		got, err := json.Marshal(plan.Strategy)
		require.NoError(t, err)
		require.Equal(t, string(want), string(got), "%.2000s", file)
	}
}

// awkwardText is made of what YAML gives a meaning to.
var awkwardText = rapid.Map(rapid.SliceOfN(rapid.SampledFrom(strings.Split(
	"a|手机|🎁|null|~|No|007|1e3|.5|1,100|12:30|2027-02-01|<<|---| |\t|\n|\r|\u0085|\u00a0|\u2028|\u3000|\ufeff|\u200b|\ufffe|“|”|'|\"|\\|: |：| #|- |!|! |&|*|%|@|`|{|}|[|]|,|>|//|/*|value: ! ", "|")), 0, 5),
	func(parts []string) string { return strings.Join(parts, "") })

func anyStrategy(t *rapid.T) strategy.Strategy {
	count := rapid.Ptr(rapid.Int64Range(1, strategy.MaxStock), true)
	name := rapid.SampledFrom([]string{"t", "007", "1.5", "null", "yes", "-", "树", "1e3", "2027-02-01", "..."})
	s := strategy.Strategy{ID: rapid.Int64Range(1, strategy.MaxID).Draw(t, "id"), Name: awkwardText.Draw(t, "name")}
	if rapid.Bool().Draw(t, "campaign") {
		s.Timezone, s.StartsAt, s.EndsAt = "America/New_York", "2027-02-01", "2027-02-15T00:00:00+08:00"
		s.Limits, s.Webhook, s.FallbackAward = &strategy.Limits{Day: new(int64(0)), Total: count.Draw(t, "total")}, "https://shop.example/a?b=1#c", 1
	}
	key := name.Draw(t, "key")
	s.Trees = []strategy.Tree{{ID: name.Draw(t, "tree"), Root: key, Nodes: []strategy.Node{
		{Key: key, Rule: strategy.RuleExpr, Value: `! (attributes.a == "b: #")`, TakeOver: strategy.RuleLuckAward},
		{Key: strategy.RuleLuckAward, Value: "1:" + awkwardText.Draw(t, "consolation")},
	}}}
	s.Chain = []strategy.Link{
		{Rule: strategy.RuleBlacklist, Value: "1:007,\n" + strconv.Quote("a, b")},
		{Rule: strategy.RuleWeight, Value: "10:1", Attribute: name.Draw(t, "attribute")},
		{Rule: strategy.RuleExpr, Value: "true", Awards: []int64{1}},
	}[:rapid.IntRange(0, 3).Draw(t, "links")]
	byChance := rapid.Bool().Draw(t, "by chance")
	for i := range rapid.IntRange(1, 3).Draw(t, "awards") {
		award := strategy.Award{
			ID: int64(i + 1), Title: awkwardText.Draw(t, "title") + rapid.SampledFrom([]string{"a", "5"}).Draw(t, "end"), Subtitle: awkwardText.Draw(t, "subtitle"),
			Value: awkwardText.Draw(t, "value"), Stock: count.Draw(t, "stock"), Pity: count.Draw(t, "pity"), Codes: rapid.Bool().Draw(t, "codes"), Tree: s.Trees[0].ID,
		}
		if rate := fmt.Sprintf("0.%012d", rapid.Int64Range(1, 999_999_999_999).Draw(t, "rate")); byChance {
			award.Chance = rate + "%"
		} else {
			award.Weight = strategy.Decimal(rate)
		}
		s.Awards = append(s.Awards, award)
	}
	return s
}

func TestWhatIsWrittenReadsBackTheSame(t *testing.T) {
	t.Parallel()
	strategies := rapid.Custom(anyStrategy).Filter(func(s strategy.Strategy) bool {
		_, err := strategy.Compile(s)
		return err == nil
	})
	for seed := range 500 {
		requireRoundTrip(t, strategies.Example(seed))
	}
}

func TestAFileIsWrittenForPeople(t *testing.T) {
	written, err := strategyfile.Write(read(t, cleanYAML))
	require.NoError(t, err)
	assert.Contains(t, string(written), "name: Café\nchain:\n  - {rule: rule_blacklist, value: \"101:ada,007\"}\nawards:\n"+
		"  - {id: 101, title: Points, weight: 79.5, value: \"1,100\"}\n")
}

func TestRemarksStayText(t *testing.T) {
	s := read(t, cleanYAML)
	hostile := "x\nbudget: 1\rbudget: 2\u2028budget: 3\u0085\x1b[2J\xff"
	written, err := strategyfile.Remarks{Heading: []string{hostile}}.Write(s)
	require.NoError(t, err)
	assert.Equal(t, s, read(t, string(written)))

	for _, path := range []string{"", "chain[0]", "awards[1]", "trees[0]", "trees[0].nodes[2]"} {
		written, err := strategyfile.Remarks{Marks: map[string]string{path: hostile}}.Write(s)
		require.NoError(t, err)
		found := problems(t, string(written))
		require.Len(t, found, 1, path)
		assert.Equal(t, path, found[0].Path)
		assert.Contains(t, strings.Split(string(written), "\n")[found[0].Line-1], "fixme:")
	}
}

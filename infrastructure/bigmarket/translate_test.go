package bigmarket

import (
	"os"
	"strings"
	"testing"
	"time"
	"unicode"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tombola-engine/tombola/domain/strategy"
	"github.com/tombola-engine/tombola/domain/strategyfile"
)

const cleanFile = `id: 7
name: Harvest
timezone: Asia/Shanghai
starts_at: "2026-09-01 08:00:00"
ends_at: "2036-10-01 20:00:00"
chain:
  - {rule: rule_blacklist, value: "1(0.01,1):eve,mallory"}
  - {rule: rule_weight, value: "4:2,3 8:3"}
awards:
  - {id: 1, title: Coins, weight: 0.7, value: "5,50", stock: 800, tree: gate}
  - {id: 2, title: Mug, subtitle: Blue, weight: 0.25, value: MUG, stock: 40, tree: gate}
  - {id: 3, title: Bike, weight: 0.05, value: BIKE, stock: 4, tree: gate}
trees:
  - id: gate
    root: rule_lock
    nodes:
      - {key: rule_lock, value: "2:day", allow: rule_stock, take_over: rule_luck_award}
      - {key: rule_stock, allow: rule_luck_award}
      - {key: rule_luck_award, value: "1:2,3"}
`

var today = time.Date(2027, 1, 1, 0, 0, 0, 0, time.UTC)

// imported gives strategy 7's result and its file.
func imported(t *testing.T, change quirk) (Result, string) {
	f := newFixture()
	change(f)
	zone, err := time.LoadLocation("Asia/Shanghai")
	require.NoError(t, err)
	result := newCatalog(Source(*f)).translate(7, zone, today).save(Options{Out: t.TempDir()}, nil)
	text, err := os.ReadFile(result.File)
	require.NoError(t, err)
	return result, string(text)
}

func withoutHeading(file string) string { return file[strings.LastIndex(file, "\nid: ")+1:] }

func TestQuirksAreTranslatedAndListed(t *testing.T) {
	t.Parallel()
	const award, same = tableStrategyAward, cleanFile
	root := func(column string) quirk {
		return all(set(tableTree, 0, "tree_node_rule_key", "NULL"), set(tableTree, 0, column, "rule_lock"))
	}
	for name, c := range map[string]struct {
		quirk     quirk
		has, note string
	}{
		"a lock counts the current draw":  {all(), same, "the lock 3 is 2:day"},
		"a tier counts the current draw":  {all(), same, "each threshold is one lower"},
		"rules take no stock":             {all(), same, "rule_luck_award gave award 1 without taking stock"},
		"tiers take no stock":             {all(), same, "a tier's wins took no stock"},
		"the blacklist's range":           {all(), same, "fixed range"},
		"a lock of 0":                     {set(tableNode, 0, "rule_value", "0"), `"0:day"`, "the lock 0 is 0:day"},
		"rates below 1":                   {set(award, 0, "award_rate", "0.0100"), "weight: 0.01,", "add up to 0.31"},
		"rates near 100, and a 0":         {all(set(award, 0, "award_rate", "0.00"), set(award, 1, "award_rate", "100.25")), "weight: 0,", "add up to 100.3"},
		"sort with gaps":                  {set(award, 0, "sort", "10"), "stock: 4, tree: gate}\n  - {id: 1,", "sort was 2, 3, 10"},
		"sort repeats":                    {all(set(award, 1, "sort", "1"), set(award, 2, "sort", "1")), same, "sort was 1, 1, 1"},
		"no stock check":                  {set(award, 1, "rule_models", "NULL"), "value: MUG}", "it is unlimited"},
		"a surplus below 0":               {set(award, 1, "award_count_surplus", "-2"), "MUG, stock: 0,", "sold out (-2 left)"},
		"more wins than the surplus":      {won(2, 17), "MUG, stock: 33,", "the surplus said 40"},
		"more wins than stock":            {won(2, 70), "MUG, stock: 0,", "leaves 0"},
		"fewer wins than the surplus":     {won(2, 1), same, "some are missing"},
		"no award row":                    {without(tableAward), "weight: 0.25, stock: 40", "no row for award 2"},
		"no title":                        {set(award, 1, "award_title", " "), "title: A mug", "no title"},
		"no strategy row":                 {without(tableStrategy), "20:00:00\"\nawards:", "no row for it"},
		"a repeated strategy row":         {twin(tableStrategy, 0, "strategy_desc", "Again"), same, "rows that agree"},
		"a range under another key":       {set(tableAward, 0, "award_key", "points"), same, "yields an amount"},
		"a voucher consoles with a range": {set(tableNode, 1, "rule_value", "4:1,100"), `"4:1,100"`, `"1,100" yields an amount`},
		"dead rows of awards":             {rules("7|2|rule_luck_award|1,100", "7|3|rule_lock|9"), same, `"rule_lock 9" of award 3`},
		"a chain row that is not listed":  {rules("7|NULL|rule_whitelist|1:ada"), same, "does not list it"},
		"no rule_models column":           {set(tableStrategy, 0, "rule_models", "NULL"), "20:00:00\"\nawards:", `"rule_blacklist" ("1:eve,mallory") is left out`},
		"a chain rule without a row":      {set(tableRule, 1, "strategy_id", "8"), "mallory\"}\nawards:", "has no row for it"},
		"a dot in rule_models":            {set(tableStrategy, 0, "rule_models", "rule_blacklist.rule_weight"), same, "is read as"},
		"a space in rule_models":          {set(tableStrategy, 0, "rule_models", "rule_blacklist, rule_weight"), same, "is read as"},
		"weight before blacklist":         {set(tableStrategy, 0, "rule_models", "rule_weight,rule_blacklist"), "8:3\"}\n  - {rule: rule_blacklist", "escapes it"},
		"spaces in a blacklist":           {set(tableRule, 0, "rule_value", "1: eve, mallory,"), same, "is read as"},
		"an unlisted blacklist award":     {set(tableRule, 0, "rule_value", "4:eve"), "{id: 4, title: A pin, weight: 0, value: PIN}", "added at weight 0"},
		"a blacklist award without range": {set(tableRule, 0, "rule_value", "2:eve"), `"2:eve"`, "rule_blacklist gave award 2"},
		"an unlisted consolation":         {set(award, 0, "strategy_id", "8"), `{id: 1, title: Coins, weight: 0, value: "5,50"}`, "added at weight 0"},
		"an award known nowhere":          {set(tableNode, 1, "rule_value", "99"), "{id: 99, title: Award 99, weight: 0}", "no row for award 99"},
		"a loose weight value":            {set(tableRule, 1, "rule_value", "5:2,3,  9:3, "), same, "is read as"},
		"a tier's outside award":          {all(set(tableRule, 0, "rule_value", "4:eve"), set(tableRule, 1, "rule_value", "5:4,2,2")), `"4:2"`, "award 4 drops out"},
		"tiers 0 and 1":                   {set(tableRule, 1, "rule_value", "0:2 1:3"), `"0:3"`, "the tier 0 is left out"},
		"thresholds like points":          {set(tableRule, 1, "rule_value", "4000:2"), `"3999:2"`, "meant points"},
		"an old list beside trees":        {set(award, 1, "rule_models", "rule_random, rule_luck_award"), "MUG, stock: 40}", "before trees"},
		"an old lock without trees": {
			all(beforeTrees("rule_lock,rule_luck_award"), rules("7|3|rule_lock|3", "7|3|rule_luck_award|1:2,3")),
			"id: tree_award_3\n" + strings.SplitAfter(same, "id: gate\n")[1], "became the tree",
		},
		"a tree id in other letters":    {set(award, 1, "rule_models", "GATE "), same, "as MySQL compares"},
		"the root's second name":        {root("tree_root_rule_key"), same, "tree_root_rule_key"},
		"the root's third name":         {root("tree_root_rule_node"), same, "tree_root_rule_node"},
		"verdict codes":                 {lines("rule_lock|1|0000|rule_stock", "rule_lock|1|0001|rule_luck_award", soldOut), same, "read as EQUAL TAKE_OVER"},
		"TAKEOVER":                      {lines(unlocked, "rule_lock|EQUAL|TAKEOVER|rule_luck_award", soldOut), same, "read as EQUAL TAKE_OVER"},
		"an inverted stock edge":        {lines(unlocked, locked, "rule_stock|EQUAL|TAKE_OVER|rule_luck_award"), same, "read as sold out"},
		"a third verdict out of stock":  {lines(unlocked, locked, "rule_stock|EQUAL|NO_STOCK|rule_luck_award"), same, "read as sold out"},
		"the first edge wins":           {lines(unlocked, "rule_lock|EQUAL|ALLOW|rule_luck_award", locked, soldOut), same, "an earlier row matches first"},
		"an operator that never hits":   {lines("rule_lock|GE|ALLOW|rule_luck_award", unlocked, locked, soldOut), same, "GE never matches"},
		"an orphan edge":                {lines(unlocked, locked, soldOut, "rule_x|EQUAL|ALLOW|rule_stock"), same, "starts at no node"},
		"ALLOW out of the consolation":  {lines(unlocked, locked, soldOut, "rule_luck_award|EQUAL|ALLOW|rule_stock"), same, "never gives that verdict"},
		"no edge out of stock":          {lines(unlocked, locked), "{key: rule_stock}", "no edge for sold out"},
		"no edge for locked":            {lines(unlocked, soldOut), `"2:day", allow: rule_stock}`, "no edge for locked"},
		"a node that nothing leads to":  {twin(tableNode, 0, "rule_key", "rule_old"), same, "no edge leads to it"},
		"a value on the stock node":     {set(tableNode, 2, "rule_value", "1"), same, "never reads its value"},
		"no activity":                   {without(tableActivity), "Shanghai\nchain:", "no dates"},
		"a zero start":                  {set(tableActivity, 0, "begin_date_time", "0000-00-00 00:00:00"), "Shanghai\nends_at:", "no date"},
		"the state OPEN":                {set(tableActivity, 0, "state", "OPEN"), same, "read as open"},
		"closed, and ended in its zone": {all(set(tableActivity, 0, "state", "close"), set(tableActivity, 0, "end_date_time", "2027-01-01 07:00:00")), `"2027-01-01 07:00:00"`, "has ended"},
	} {
		result, file := imported(t, c.quirk)
		assert.Equal(t, Ready, result.Status, "%s: %v", name, result.Marks)
		if c.has == same {
			assert.Equal(t, same, withoutHeading(file), name)
		}
		assert.Contains(t, withoutHeading(file), c.has, name)
		assert.Contains(t, joined(result.Changes, "\n"), c.note, name)
	}
}

func TestWhatWouldBeAGuessIsMarked(t *testing.T) {
	t.Parallel()
	const award = tableStrategyAward
	for name, c := range map[string]struct {
		quirk      quirk
		path, says string
	}{
		"a fallback without an award":       {set(tableNode, 1, "rule_value", "1,100"), "trees[0].nodes[2]", "names no award"},
		"a credit consoles without a range": {set(tableNode, 1, "rule_value", "1:100"), "trees[0].nodes[2]", `"100" is no range`},
		"an empty fallback":                 {set(tableNode, 1, "rule_value", ""), "trees[0].nodes[2]", "names no award"},
		"a lock without a number":           {set(tableNode, 0, "rule_value", "NULL"), "trees[0].nodes[0]", "not a number of draws"},
		"both lock edges console":           {lines("rule_lock|EQUAL|ALLOW|rule_luck_award", locked, soldOut), "trees[0]", "never pays its prize (award 2, 3)"},
		"no edges at all":                   {lines(), "trees[0]", "never pays"},
		"no edge for unlocked":              {lines(locked, soldOut), "trees[0]", "never pays"},
		"a lock that never blocks":          {all(set(tableNode, 0, "rule_value", "1"), lines("rule_lock|EQUAL|TAKE_OVER|rule_stock", soldOut)), "trees[0]", "never pays"},
		"unlocked ends the walk":            {lines("rule_lock|EQUAL|TAKE_OVER|rule_stock", soldOut), "trees[0].nodes[0]", "no edge for unlocked"},
		"two edges out of stock":            {lines(unlocked, locked, soldOut, "rule_stock|EQUAL|TAKE_OVER|rule_luck_award"), "trees[0]", "forks disagree"},
		"an unknown operator":               {lines(unlocked, "rule_lock|LIKE|TAKE_OVER|rule_luck_award", soldOut), "trees[0]", "unknown operator"},
		"an unknown verdict":                {lines(unlocked, "rule_lock|EQUAL|DENY|rule_luck_award", soldOut), "trees[0]", "unknown verdict"},
		"a cycle":                           {lines(unlocked, locked, "rule_stock|EQUAL|ALLOW|rule_lock"), "trees[0]", "cycle"},
		"an edge to nowhere":                {lines(unlocked, "rule_lock|EQUAL|TAKE_OVER|rule_gone", soldOut), "trees[0].nodes[0]", "has no node"},
		"an unknown node":                   {all(twin(tableNode, 0, "rule_key", "rule_vip"), lines(unlocked, "rule_lock|EQUAL|TAKE_OVER|rule_vip", soldOut)), "trees[0].nodes[3]", "none of"},
		"two nodes of one kind":             {twin(tableNode, 0, "rule_value", "9"), "trees[0].nodes[0]", "disagree"},
		"no root":                           {set(tableTree, 0, "tree_node_rule_key", "NULL"), "trees[0]", "set root"},
		"a dangling tree":                   {set(award, 1, "rule_models", "tree_gone"), "awards[1]", "does not have"},
		"an old lock beside trees":          {all(set(award, 2, "rule_models", "rule_lock"), rules("7|3|rule_lock|3")), "awards[2]", "does not run such a lock"},
		"an old lock without its row":       {beforeTrees("rule_lock"), "awards[2]", "no row says"},
		"an old lock's fallback":            {all(beforeTrees("rule_lock,rule_luck_award"), rules("7|3|rule_lock|3", "7|3|rule_luck_award|1,100")), "trees[0].nodes[2]", "names no award"},
		"a surplus above the count":         {set(award, 1, "award_count_surplus", "51"), "awards[1]", "above its count"},
		"no surplus column":                 {set(award, 1, "award_count_surplus", "NULL"), "awards[1]", "set its stock"},
		"a consolation with none left":      {won(1, 5000), "awards[0]", "remove stock for no limit"},
		"a negative rate":                   {set(award, 1, "award_rate", "-0.1"), "awards[1]", "is negative"},
		"an award listed twice":             {twin(award, 2, "sort", "4"), "awards[3]", "listed twice"},
		"a credit without a range":          {set(tableAward, 0, "award_config", "lots"), "awards[0]", "no range"},
		"a blacklist of just 1":             {set(tableRule, 0, "rule_value", "1"), "chain[0]", "awardId:user,user"},
		"a blacklist split by spaces":       {set(tableRule, 0, "rule_value", "1:eve mallory"), "chain[0]", "commas between users"},
		"a weight without a colon":          {set(tableRule, 1, "rule_value", "6000,2,3"), "chain[1]", "is not a tier"},
		"a tier of outside awards":          {set(tableRule, 1, "rule_value", "5:88"), "chain[1]", "names no award"},
		"two rows for one rule":             {twin(tableRule, 1, "rule_value", "6:2"), "chain[1]", "disagree"},
		"an unknown chain rule":             {all(set(tableStrategy, 0, "rule_models", "rule_vip"), rules("7|NULL|rule_vip|1:ada")), "chain[0]", "no counterpart"},
		"strategy rows that disagree":       {twin(tableStrategy, 0, "rule_models", "NULL"), "", "disagree"},
		"no awards":                         {all(without(award), without(tableRule)), "", "at least one award"},
		"a zero end":                        {set(tableActivity, 0, "end_date_time", "0000-00-00 00:00:00"), "", "never or long ago"},
		"an end before the start":           {set(tableActivity, 0, "begin_date_time", "2040-01-01 00:00:00"), "", "ends before it starts"},
		"the state create":                  {set(tableActivity, 0, "state", "create"), "", "applying this file opens it"},
		"the state 0":                       {set(tableActivity, 0, "state", "0"), "", "applying this file opens it"},
	} {
		result, file := imported(t, c.quirk)
		if assert.Equal(t, Marked, result.Status, name) && assert.Len(t, result.Marks, 1, name) {
			mark := result.Marks[0]
			assert.Equal(t, c.path, mark.Path, name)
			assert.Contains(t, mark.Message, c.says, name)
			assert.Contains(t, strings.Split(file, "\n")[mark.Line-1], "fixme:", name)
		}
	}
}

// In big-market a lock of 3 opens on the day's third draw, and the tier 5 holds from the fifth.
func TestLocksAndTiersOpenOnTheSameDrawAsInTheSource(t *testing.T) {
	_, file := imported(t, set(tableStrategyAward, 0, "award_rate", "0"))
	plan, err := strategyfile.Read(strings.NewReader(file), 7)
	require.NoError(t, err)
	var player strategy.Player
	var ways []string
	for _, day := range []int{0, 0, 0, 1, 1} {
		var out strategy.Outcome
		require.NoError(t, plan.WithSecret(nil).Play(strategy.Turn{User: "ada", Player: &player, At: today.AddDate(0, 0, day)}, strategy.Plenty{}, &out))
		way := out.Path[1].Reason
		if way != strategy.Reached {
			way = out.Path[3].Reason
		}
		ways = append(ways, string(way))
	}
	assert.Equal(t, []string{"locked", "locked", "unlocked", "locked", "reached"}, ways)
}

func TestSourceTextStaysText(t *testing.T) {
	const title = "x\"}\nbudget: 1 # *a"
	result, file := imported(t, set(tableStrategyAward, 1, "award_title", title))
	plan, err := strategyfile.Read(strings.NewReader(file), 7)
	require.NoError(t, err, result)
	assert.Equal(t, title, plan.Prize(2).Title)

	clean := newFixture()
	for name, rows := range clean.Tables {
		for column := range rows[0] {
			result, file := imported(t, set(name, 0, column, "\x1b[2J\u202e\nbudget: 1"))
			said := joined(result.Changes, "") + joined(result.Marks, "")
			assert.False(t, strings.ContainsFunc(said, func(r rune) bool { return !unicode.IsPrint(r) }), "%s.%s: %q", name, column, said)
			assert.NotContains(t, file, "\nbudget:", "%s.%s", name, column)
			assert.Equal(t, strings.Count(file, "fixme: "), len(result.Marks), "%s.%s: %v", name, column, result.Marks)
		}
	}
}

package strategyfile_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/simplifiedchinese"
	"golang.org/x/text/encoding/unicode"

	"github.com/tombola-engine/tombola/domain"
	"github.com/tombola-engine/tombola/domain/strategy"
	"github.com/tombola-engine/tombola/domain/strategyfile"
)

const cleanYAML = `id: 7
name: Café
chain:
  - {rule: rule_blacklist, value: "101:ada,007"}
awards:
  - {id: 101, title: Points, weight: 79.5, value: "1,100"}
  - id: 102
    title: Phone
    weight: 0.5
    stock: 1000
    value: "007"
    tree: t
    codes: true
trees:
  - id: t
    root: rule_lock
    nodes:
      - {key: rule_lock, value: "1", allow: rule_stock, take_over: rule_luck_award}
      - {key: rule_stock, allow: rule_luck_award}
      - key: rule_luck_award
        value: "101:1"
`

func read(t testing.TB, file string) strategy.Strategy {
	t.Helper()
	plan, err := strategyfile.Read(strings.NewReader(file), 0)
	require.NoError(t, err)
	return plan.Strategy
}

func problems(t testing.TB, file string) []domain.Problem {
	t.Helper()
	_, err := strategyfile.Read(strings.NewReader(file), 0)
	refused, ok := errors.AsType[*domain.Error](err)
	require.True(t, ok, "expected a refusal, got %v", err)
	return refused.Problems
}

func cleanJSON(t testing.TB) string {
	text, err := json.MarshalIndent(read(t, cleanYAML), "", "\t")
	require.NoError(t, err)
	return string(text)
}

// edit fails if there is nothing to change, so that no case passes idly.
func edit(t testing.TB, file, from, to string) string {
	t.Helper()
	require.Contains(t, file, from)
	return strings.Replace(file, from, to, 1)
}

func encode(t *testing.T, to encoding.Encoding, file string) string {
	text, err := to.NewEncoder().String(file)
	require.NoError(t, err)
	return text
}

func TestHowAFileIsSavedDoesNotMatter(t *testing.T) {
	want := read(t, cleanYAML)
	for _, file := range []string{cleanYAML, cleanJSON(t)} {
		for name, saved := range map[string]string{
			"byte-order mark": "\ufeff" + file,
			"CRLF":            strings.ReplaceAll(file, "\n", "\r\n"),
			"CR":              strings.ReplaceAll(file, "\n", "\r"),
			"UTF-16LE":        encode(t, unicode.UTF16(unicode.LittleEndian, unicode.UseBOM), file),
			"UTF-16BE":        encode(t, unicode.UTF16(unicode.BigEndian, unicode.UseBOM), file),
			"blank lines":     "\n\n" + strings.ReplaceAll(file, "\n", "  \n\n"),
			"document marks":  "---\n" + strings.ReplaceAll(file, "\t", " ") + "\n---\n",
		} {
			assert.Equal(t, want, read(t, saved), name)
		}
	}
}

func TestSpellingsGiveTheCleanResult(t *testing.T) {
	want := read(t, cleanYAML)
	for _, change := range [][2]string{
		{"id: 7", "id: 007"}, {"id: 102", "id: 0102"}, {"id: 102", `id: "102"`}, {"id: 102", "id: １０２"},
		{"stock: 1000", "stock: 1_000"}, {"stock: 1000", "stock: 1e3"}, {"stock: 1000", "stock: 1000.00"},
		{"stock: 1000", "stock: 1\u00a0000"}, {"stock: 1000", "stock: \u30001000\u200b"},
		{`value: "007"`, "value: 007"}, {`value: "007"`, "value: !!str 007"}, {`value: "1"`, "value: 1"},
		{`value: "101:1"`, "value: 101:1"}, {`value: "101:1"`, "value: “101:1”"}, {`value: "101:1"`, "value: ‘101:1’"},
		{"tree: t", "tree: t\u00a0"}, {"codes: true", "codes: Yes"}, {"codes: true", "codes: on"},
		{"tree: t", "tree: t\n    pity: null\n    sku: ~\n    subtitle:"},
		{"id: 7", "$schema: strategy.schema.json\nid: 7\nstate: open\nversion: 3"},
		{`{id: 101, title: Points, weight: 79.5, value: "1,100"}`, "id: 101\n    title: Points\n    weight: 79.5\n    value: '1,100'"},
		{"id: 7", "id:\u00a07"}, {"stock: 1000", "stock\u00a0: 1000"}, {"    stock", "\u00a0\u00a0\u00a0\u00a0stock"}, {"- {id: 101, title: Points, ", "-\u00a0{id:\u202f101,\u00a0title: Points,\u3000"},
		{"title: Phone", "title: Phone # the top prize"}, {"title: Phone", "title: 'Phone' #1"}, {"stock: 1000", "stock: 1000 #1"},
		{"title: Phone", "<<: [{title: Phone, weight: 9}, {title: Other}]"},
	} {
		assert.Equal(t, want, read(t, edit(t, cleanYAML, change[0], change[1])), change[1])
	}
	for _, change := range [][2]string{
		{"{\n", "// spring\n{ /* \"id\": 8,\n */"}, {`"id": 7,`, `"id": 7, // was 6, "a`}, {`"codes": true`, `"codes": true, /* , */`},
		{`"value": "1",`, "\"value\": 1 // draws\n,"}, {`"Café"`, `"Caf\u00e9"`}, {`"name"`, "name"},
	} {
		assert.Equal(t, want, read(t, edit(t, cleanJSON(t), change[0], change[1])), change[1])
	}
}

func TestTextStaysAsItWasTyped(t *testing.T) {
	for _, title := range []string{"No", "007", "1e3", "12:30", "0x1F", "2027-02-01", "“Lucky”", "Ａ：１"} {
		assert.Equal(t, title, read(t, edit(t, cleanYAML, "Phone", title)).Awards[1].Title)
	}
	assert.Equal(t, "a, id:\u00a0b", read(t, edit(t, cleanYAML, "title: Phone", "title:\u00a0\"a, id:\u00a0b\"")).Awards[1].Title)
	assert.Equal(t, "Big\u00a0mug", read(t, edit(t, cleanYAML, "Phone", "Big\u00a0mug")).Awards[1].Title)
	assert.Equal(t, "🎁 a//b /* c */ ,]", read(t, edit(t, cleanJSON(t), "Phone", `\ud83c\udf81 a//b /* c */ ,]`)).Awards[1].Title)
}

func TestOddSpacesStayInsideQuotes(t *testing.T) {
	for written, title := range map[string]string{
		"\n      \"Big\u3000mug\"":         "Big\u3000mug",
		"\n\u00a0     'Mug:\u00a0big'":     "Mug:\u00a0big",
		" 'It''s red, size:\u3000XL'":      "It's red, size:\u3000XL",
		" |-\n      A\n      \"b\u00a0c\"": "A\n\"b\u00a0c\"",
	} {
		assert.Equal(t, title, read(t, edit(t, cleanYAML, " Phone", written)).Awards[1].Title)
	}
	assert.Equal(t, "Red, size:\u3000XL", read(t, "{\"id\":1,\"awards\":[{\"id\":1,\"weight\":1,\"title\":\"Red, size:\u3000XL\"}]}").Awards[0].Title)
	listed := "rule: rule_blacklist\n    value: |\n      101:\n      \"ada\u3000lee\""
	assert.Equal(t, "101:\n\"ada\u3000lee\"\n", read(t, edit(t, cleanYAML, `{rule: rule_blacklist, value: "101:ada,007"}`, listed)).Chain[0].Value)
}

func TestAnchorsShareFields(t *testing.T) {
	s := read(t, "id: 1\nawards:\n  - &base {id: 1, title: &name A, weight: 2, stock: 5}\n  - {<<: *base, id: 2, stock: null, subtitle: *name}\n")
	assert.Equal(t, strategy.Award{ID: 2, Title: "A", Subtitle: "A", Weight: "2"}, s.Awards[1])
}

func TestASlipIsNamedAtItsLine(t *testing.T) {
	inYAML := func(from, to string) string { return edit(t, cleanYAML, from, to) }
	inJSON := func(from, to string) string { return edit(t, cleanJSON(t), from, to) }
	for _, c := range []struct {
		file  string
		line  int
		cause string
	}{
		{encode(t, charmap.Windows1252, cleanYAML), 2, "not UTF-8"},
		{encode(t, simplifiedchinese.GBK, edit(t, inYAML("Café", "x"), "Phone", "手机")), 8, "not UTF-8"},
		{"\ufeff" + encode(t, charmap.Windows1252, cleanJSON(t)), 3, "not UTF-8"},
		{encode(t, unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM), cleanYAML), 1, "UTF-16"},
		{inYAML("Phone", "Ph\x1bone"), 8, "control characters"},
		{"# nothing\n", 1, "empty"},
		{"```yaml\n" + cleanYAML + "```\n", 1, "Markdown"},
		{cleanYAML + "---\nid: 8\n", 22, "second document"},
		{inYAML("    stock", "\tstock"), 10, "tab"},
		{inYAML("    stock", "    \u3000stock"), 10, "indentation"},
		{inYAML("id: 7", "id:\u200b7"), 1, "zero-width"},
		{inYAML("Phone", "Prize #1 mug"), 8, "in quotes"},
		{inYAML("Phone", "Prize # 1"), 8, "in quotes"},
		{inYAML(`value: "007"`, "value: #FF0000"), 11, "in quotes"},
		{inYAML(`value: "007"`, "value: 2,500"), 11, "one number or a range"},
		{inYAML(`value: "007"`, "value: 9，95"), 11, "one number or a range"},
		{inYAML(`value: "007"`, "value: 1.000,50"), 11, "one number or a range"},
		{inYAML(`value: "007"`, "amount: 2,500"), 11, "one number or a range"},
		{inYAML(`value: "007"`, "amount:"), 11, "missing"},
		{inYAML(`value: "007"`, "cost:"), 11, "missing"},
		{inYAML(`value: "007"`, "amount: {min: 1}"), 11, "{min: 1, max: 100}"},
		{inYAML(`value: "007"`, "amount: {min: 1, max: 2,500}"), 11, "a comma ends a value"},
		{inYAML("name: Café", "budget: {CNY: 50,000}"), 2, "a comma ends a value"},
		{inYAML("name: Café", "budget: {CNY: }"), 2, "missing"},
		{inYAML("name: Café", "budget: {CNY: 1, CNY: 2}"), 2, "twice"},
		{inYAML("id: 102", "id：102"), 7, "full-width colon"},
		{inYAML("stock: 1000", "stock：1000"), 10, "full-width colon"},
		{inYAML("stock: 1000", "stock:1000"), 10, "needs a space"},
		{inYAML("Points, weight", "Points，weight"), 6, "full-width comma"},
		{inYAML("    stock", "   stock"), 10, "did not find expected"},
		{inYAML("    stock", "     stock"), 10, "indentation"},
		{inYAML("Phone", "Phone: black"), 8, "quotes"},
		{inYAML("Phone", "*new* Phone"), 8, "quotes"},
		{inYAML("Phone", "!new Phone"), 8, "quotes"},
		{inYAML(`"101:1"`, "! 101"), 21, "quotes"},
		{inYAML(`"1,100"}`, `"1,100"`), 6, "never closed"},
		{inYAML(`"101:1"`, `"101:1`), 21, "end of stream"},
		{inYAML(`"1,100"`, "1,100"), 6, "a comma ends a value"},
		{inYAML(`"1,100"`, "“1,100”"), 6, "curly quotes"},
		{inYAML(`"101:ada,007"`, "101:ada,attribute"), 4, "a comma ends a value"},
		{inYAML("stock: 1000", "stock: 1,000"), 10, "thousands or decimals"},
		{inYAML("stock: 1000", "stock: 1.000"), 10, "thousands or decimals"},
		{inYAML("stock: 1000", "stock: 1.5"), 10, "not a whole number"},
		{inYAML("stock: 1000", "stock: 0x10"), 10, "not a number"},
		{inYAML("stock: 1000", "stock: 1e30"), 10, "too large"},
		{inYAML("stock: 1000", "stock:"), 10, "missing"},
		{inYAML("name: Café", "budget:"), 2, "missing"},
		{inYAML("weight: 0.5", "weight: 0,5"), 9, "thousands or decimals"},
		{inYAML("stock: 1000", "stock: 1000\n    stock: 5"), 11, "twice"},
		{inYAML("stock: 1000", "stok: 1000"), 10, "unknown field"},
		{inYAML("codes: true", "codes: maybe"), 13, "neither true nor false"},
		{inYAML("name: Café", "state: paused"), 2, "unknown field"},
		{inYAML("name: Café", "ends_at: 2027-02-15"), 2, "2027-02-16 00:00 to include it"},
		{inYAML("name: Café", "starts_at: 01/02/2027"), 2, "year first"},
		{inYAML("tree: t", "tree: t\n    fixme: which stock?"), 13, "which stock?"},
		{strings.ReplaceAll(inYAML(`"101:1"`, `"1,100"`), "\n", "\r\n"), 21, "awardId:value"},
		{inJSON(`"id": 7,`, `"id": 7`), 3, "not valid JSON"},
		{inJSON(`"name": "Café"`, "// the name\n“name”: “Café”"), 4, "curly quotes"},
		{inJSON(`"id": 7,`, "\"id\": 7,\n\"id\": 7,"), 3, "twice"},
		{inJSON(`"Café"`, `["Café"]`), 3, "single value"},
		{`{"id": 1, "awards": [{"id": 1, "title": "A", "weight": 1, "amount": {"min": 1.0, "max": 100.0}}]}`, 1, "would set the steps"},
	} {
		found := problems(t, c.file)
		if !assert.NotEmpty(t, found, c.file) {
			continue
		}
		i := max(slices.IndexFunc(found, func(p domain.Problem) bool { return strings.Contains(p.Message, c.cause) }), 0)
		assert.Contains(t, found[i].Message, c.cause, c.file)
		assert.Equal(t, c.line, found[i].Line, "%s\n%s", found[i], c.file)
	}
}

func TestEveryProblemIsListedOnceInOrder(t *testing.T) {
	file := edit(t, edit(t, edit(t, cleanYAML, "tree: t", "tree: u"), "79.5", "-1"), "id: 7", "id: x")
	var places []string
	for _, problem := range problems(t, file) {
		places = append(places, fmt.Sprint(problem.Line, " ", problem.Path))
	}
	assert.Equal(t, []string{"1 id", "6 awards[0].weight", "12 awards[1].tree"}, places)
}

func TestTheIDOfTheRouteMustMatch(t *testing.T) {
	plan, err := strategyfile.Read(strings.NewReader(edit(t, cleanYAML, "id: 7\n", "")), 9)
	require.NoError(t, err)
	assert.EqualValues(t, 9, plan.Strategy.ID)
	_, err = strategyfile.Read(strings.NewReader(cleanYAML), 9)
	assert.ErrorContains(t, err, "sent to strategy 9")
}

// FuzzRead holds that any bytes give a refusal or a strategy that can be written and read again.
func FuzzRead(f *testing.F) {
	for _, seed := range []string{
		cleanYAML, cleanJSON(f), "", "{\"id\": 1, /* c */ \"awards\": [{},]}", "&a {<<: *a}", "a: &a [*a]", "\xff\xfei\x00d\x00",
		"id: 1\nawards: [{id: 1, title: ! x, chance: '0,5 %'}]\nends_at: 2027年2月1日 9:00\nfixme: x",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, file string) {
		plan, err := strategyfile.Read(strings.NewReader(file), 0)
		if err != nil {
			require.Equal(t, domain.Invalid, domain.KindOf(err), "%v", err)
			return
		}
		requireRoundTrip(t, plan.Strategy)
	})
}

package strategyfile_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tombola-engine/tombola/domain"
	"github.com/tombola-engine/tombola/domain/strategyfile"
)

func repeated(count int, format string) string {
	var text strings.Builder
	for i := range count {
		fmt.Fprintf(&text, format, i+1)
	}
	return text.String()
}

func TestInputPastTheLimitsIsRefused(t *testing.T) {
	t.Parallel()
	const tooMany = "more than 200000 keys and values"
	// The tail is not valid, so only a parser that stops early gives tooMany.
	filled := func(head, unit string) string { return head + strings.Repeat(unit, (2<<20)/len(unit)) + "\n\t@" }
	merges := "awards:\n  - &m0 {id: 1}\n"
	for i := range 12 {
		merges += fmt.Sprintf("  - &m%d {<<: [%s]}\n", i+1, strings.Repeat(fmt.Sprintf("*m%d,", i), 9))
	}
	for name, c := range map[string]struct{ file, cause string }{
		"tiny values":     {filled("awards: [", "1,"), tooMany},
		"tiny items":      {filled("awards:\n", "-\n"), tooMany},
		"bare keys":       {strings.Repeat("? \n", 150_000) + "\t@", tooMany},
		"directives":      {repeated(1000, "%%TAG !t%d! x\n") + "\t@", tooMany},
		"tiny JSON":       {`{"awards": [` + strings.Repeat("1,", 300_000) + "1]}", tooMany},
		"aliased lists":   {"awards: [{id: 1}]\ntrees: [&t {nodes: [&n {key: a}" + strings.Repeat(",*n", 1999) + "]}" + strings.Repeat(",*t", 1999) + "]", tooMany},
		"aliased text":    {"name: &n " + strings.Repeat("x", 1<<20) + "\nawards: [" + strings.Repeat("{title: *n},", 20) + "]", "8 MiB of text"},
		"nested merges":   {merges, tooMany},
		"a merge of self": {"&a {<<: *a}", "at most 16 deep"},
		"deep YAML":       {"awards: " + strings.Repeat("[", 100_000), "max depth"},
		"deep JSON":       {`{"awards": ` + strings.Repeat("[", 100_000), "max depth"},
		"a long list":     {"id: 1\nawards: [" + strings.Repeat("{},", 2001) + "]", "the limit is 2000"},
	} {
		assert.Contains(t, problems(t, c.file)[0].Message, c.cause, name)
	}
	_, err := strategyfile.Read(strings.NewReader(strings.Repeat("\n", strategyfile.MaxBytes+1)), 0)
	assert.Equal(t, domain.TooLarge, domain.KindOf(err))
}

func TestTheLargestOrdinaryFilesPass(t *testing.T) {
	t.Parallel()
	users := repeated(200_000, "00000000-0000-4000-8000-%012d,")
	listed := read(t, "id: 1\nawards: [{id: 1, title: A, weight: 1}]\nchain:\n  - rule: rule_blacklist\n    value: 1:"+users+"\n")
	assert.Len(t, listed.Chain[0].Value, 2+len(users))

	wide := read(t, "id: 1\nawards:\n"+repeated(2000, "  - {id: %[1]d, title: A, subtitle: B, weight: 1, value: x, stock: 5, max_per_user: 1, tree: t%[1]d} # a prize\n")+
		"trees:\n"+repeated(2000, `  - id: t%d
    root: rule_lock
    nodes:
      - {key: rule_lock, value: "1", allow: rule_stock, take_over: rule_luck_award}
      - {key: rule_stock, allow: rule_luck_award}
      - {key: rule_luck_award, value: "1:1,100"}
`))
	require.Len(t, wide.Trees, 2000)
	requireRoundTrip(t, wide)
}

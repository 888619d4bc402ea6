package proof_test

import (
	"encoding/json"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tombola-engine/tombola/domain/proof"
	"github.com/tombola-engine/tombola/domain/strategy"
)

func storedBundle(f *testing.F) lines {
	bundle, err := os.ReadFile("../upgrade/testdata/schema6-embedded/bundle.jsonl")
	require.NoError(f, err)
	return linesOf(bundle)
}

// FuzzBundleLine puts any text in place of one line. As it stands that must
// fail, and with fresh checksums it must still get a verdict.
func FuzzBundleLine(f *testing.F) {
	honest := storedBundle(f)
	for _, i := range []int{0, 1, 3, 4, len(honest) - 2, len(honest) - 1} {
		f.Add(uint8(i), honest[i])
		f.Add(uint8(i), regexp.MustCompile(`:\d+`).ReplaceAllString(honest[i], ":-9223372036854775808"))
		f.Add(uint8(i), "\xff\xfe{\n\nnull")
	}
	f.Fuzz(func(t *testing.T, place uint8, line string) {
		edited, i := slices.Clone(honest), int(place)%len(honest)
		edited[i] = line
		if verify(t, edited.bytes()).Verdict != proof.Failed {
			require.Equal(t, honest[i], strings.TrimSpace(strings.TrimPrefix(line, "\ufeff")))
		}
		if strings.Contains(line, `,"crc"`) {
			verify(t, edited.forged())
		}
	})
}

// FuzzBundleRules commits the first version to any rules, so that they are compiled and its draws replayed.
func FuzzBundleRules(f *testing.F) {
	honest := storedBundle(f)
	var first struct {
		Rules string `json:"rules"`
		Hash  string `json:"rules_hash"`
	}
	require.NoError(f, json.Unmarshal([]byte(honest[1]), &first))
	for _, edit := range [][2]string{
		{"", ""}, {`"edition":1`, `"edition":2`}, {`"edition":1`, `"edition":-1`},
		{`"stock":6`, `"stock":6,"release":"random"`}, {`"edition":1`, `"edition":1,"paces":{"3":{}}`},
	} {
		f.Add(strings.Replace(first.Rules, edit[0], edit[1], 1))
	}
	f.Fuzz(func(t *testing.T, rules string) {
		quoted, err := json.Marshal(rules)
		require.NoError(t, err)
		edited := honest.edit(1, first.Hash, strategy.Hash([]byte(rules)))
		before, _, _ := strings.Cut(edited[1], `"rules":`)
		edited[1] = before + `"rules":` + string(quoted) + `,"crc"`
		verify(t, edited.forged())
		pinned := verify(t, edited.forged(), proof.Pin{Version: 1, Hash: first.Hash})
		require.Equal(t, rules == first.Rules, pinned.Fault.Kind == proof.Unpinned, "only the published rules get as far as a draw")
	})
}

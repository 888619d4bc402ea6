package commands_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	st "github.com/tombola-engine/tombola/app/servertest"
	"github.com/tombola-engine/tombola/infrastructure/throwaway"
)

func TestCodesArePreviewedImportedAndWithdrawn(t *testing.T) {
	t.Parallel()
	i := st.Start(t, st.NoWorker)
	i.Apply(1, "awards: [{id: 1, title: Coupon, weight: 1, codes: true}]")
	file := write(t, "Column1\nA1\nB2\nC3\n")
	codes := func(verb string, args ...string) result {
		got := run(t, []string{"TOMBOLA_URL=" + i.URL, "TOMBOLA_KEY=" + throwaway.AdminKey}, append([]string{"codes", verb, "1", "1"}, args...)...)
		return result{strings.ReplaceAll(got.out, file, "FILE"), strings.ReplaceAll(got.err, file, "FILE"), got.exit}
	}
	refused := codes("import", file)
	assert.Equal(t, 1, refused.exit)
	assert.Contains(t, codes("import", write(t, "")).err, "is empty")
	assert.Contains(t, refused.err, "\nFILE:1: this looks like a heading or a note; set --skip to 1 if it is one, or set --verbatim if it is a code\n")
	assert.Equal(t, result{out: `Codes in FILE: 3
  line 2  A1
  line 3  B2
  line 4  C3
Would add 3, and leave out 0 as repeats. Nothing was stored.
Codes: 0 in all, 0 used, 0 left.
`}, codes("import", file, "--skip", "1", "--dry-run"))
	assert.Contains(t, codes("import", file, "--skip", "1").out, "Added 3")
	assert.Contains(t, codes("import", write(t, "\xb6\xd2\xbb\xbb\xc2\xeb\nD4"), "--encoding", "gbk").out, "Added 1")
	assert.Equal(t, "A1", i.Draw(1, "ann").Code)

	assert.Contains(t, codes("withdraw").err, "either a file")
	assert.Contains(t, codes("withdraw", file, "--all").err, "either a file")
	assert.Contains(t, codes("withdraw", "--all", "--dry-run").out, "Would withdraw 3")
	assert.Contains(t, codes("withdraw", file, "--dry-run").out, "Would withdraw 2")
	assert.Equal(t, result{out: `FILE:1: not in this pool
FILE:2: already won
Withdrew 2; 1 already won, 1 not in this pool.
Codes: 2 in all, 1 used, 1 left.
`}, codes("withdraw", file))
	assert.Contains(t, codes("withdraw", file, "--request-id", "r1").err, "goes with --all")
	assert.Contains(t, codes("withdraw", "--all", "--request-id", "r1").out, "Withdrew 1")
	codes("import", write(t, "E5\nF6"))
	assert.Contains(t, codes("withdraw", "--all", "--request-id", "r1").out, "2 left")
	assert.Contains(t, codes("withdraw", "--all").out, "Withdrew 2")
}

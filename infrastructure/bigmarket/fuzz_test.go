package bigmarket

import (
	"bytes"
	"maps"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/tombola-engine/tombola/domain/strategyfile"
)

// FuzzTranslate puts any text in two cells of the source. The file must pass
// check if it has no mark, and be refused if it has one.
func FuzzTranslate(f *testing.F) {
	type cell struct {
		table, column string
		row           int
	}
	var cells []cell
	tables := newFixture().Tables
	for _, table := range slices.Sorted(maps.Keys(tables)) {
		for i, row := range tables[table] {
			for _, column := range slices.Sorted(maps.Keys(row)) {
				cells = append(cells, cell{table, column, i})
			}
		}
	}
	texts := []string{"NULL", "", "0", "-1", "1e9", "1:2,3 9:3", "1：a，b", "rule_lock,rule_luck_award", "a\n# b: [", "\xff\x1b\u2028", "2026-09-01"}
	for i := range cells {
		f.Add(uint8(i), texts[i%len(texts)], uint8(i*7), texts[i/3%len(texts)])
	}
	f.Fuzz(func(t *testing.T, first uint8, firstText string, second uint8, secondText string) {
		source := newFixture()
		a, b := cells[int(first)%len(cells)], cells[int(second)%len(cells)]
		all(set(a.table, a.row, a.column, firstText), set(b.table, b.row, b.column, secondText))(source)
		catalog := newCatalog(Source(*source))
		for _, id := range catalog.strategyIDs() {
			translated := catalog.translate(id, time.UTC, today)
			file, err := translated.write(nil)
			require.NoError(t, err)
			_, err = strategyfile.Read(bytes.NewReader(file), 0)
			require.Equal(t, len(translated.marks) > 0, err != nil, "%v in\n%s", err, file)
		}
	})
}

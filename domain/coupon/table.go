package coupon

import (
	"bytes"
	"iter"
	"strings"
	"unicode"
)

// table is a file as rows of cells, whatever its format.
type table struct {
	// rows ends after an error. A row's cells last only until the next.
	rows iter.Seq2[row, error]
	// separator is 0 in a workbook, where no cell can spill into the next.
	separator rune
	// undecoded is the first line that is not text in the file's encoding, or 0.
	undecoded int
	// longNumbers holds a workbook's numbers that have more digits than it keeps.
	longNumbers map[float64]bool
}

func tableOf(data []byte, layout Layout) (table, error) {
	switch {
	case bytes.HasPrefix(data, []byte("PK\x03\x04")):
		return workbookTable(data, layout.Sheet)
	case bytes.HasPrefix(data, []byte("\xd0\xcf\x11\xe0")):
		return table{}, refuseLine(0, "this is an .xls workbook, or one with a password; save it as .xlsx without one")
	}
	return textTable(data, layout)
}

// row is a line that is not blank. Its cells are trimmed, and its last is not empty.
type row struct {
	line   int
	cells  []string
	width  int // with the empty cells at its end
	hidden bool
}

// newRow reports false for a blank line.
func newRow(line int, cells []string) (row, bool) {
	filled := 0
	for i, cell := range cells {
		if cells[i] = trimmed(cell); cells[i] != "" {
			filled = i + 1
		}
	}
	return row{line: line, cells: cells[:filled], width: len(cells)}, filled > 0
}

func (r row) cell(column int) string {
	if column < 0 || column >= len(r.cells) {
		return ""
	}
	return r.cells[column]
}

// trimmed also unwraps ="007" and '007, which is how exports keep a spreadsheet
// from reading a code as a number.
func trimmed(cell string) string {
	cell = strings.TrimFunc(cell, blank)
	if len(cell) > 2 && strings.HasPrefix(cell, `="`) && strings.HasSuffix(cell, `"`) {
		cell = strings.TrimFunc(cell[2:len(cell)-1], blank)
	}
	if rest, marked := strings.CutPrefix(cell, "'"); marked && isToken(rest) {
		return rest
	}
	return cell
}

func blank(c rune) bool { return unicode.IsSpace(c) || invisible(c) }

// invisible reports the marks that come along when text is pasted, such as a zero-width space.
func invisible(c rune) bool { return c > unicode.MaxASCII && unicode.Is(unicode.Cf, c) }

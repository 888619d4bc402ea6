package coupon

import (
	"encoding/csv"
	"errors"
	"regexp"
	"strings"
	"unicode"

	encoding "golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/tombola-engine/tombola/domain"
)

// row is a line that is not blank. Its cells are trimmed, and its last is not empty.
type row struct {
	line  int
	cells []string
}

func (r row) cell(column int) string {
	if column < 0 || column >= len(r.cells) {
		return ""
	}
	return r.cells[column]
}

// table reads rows one at a time. Plain text is a table of one column.
type table struct {
	csv      *csv.Reader
	row      row
	problems []domain.Problem
}

var (
	lineBreaks = strings.NewReplacer("\r\r\n", "\n", "\r\n", "\n", "\r", "\n")
	// Excel's note of the separator, which leaves a blank line in its place.
	separatorNote = regexp.MustCompile(`^"?sep=."?`)
	quoted        = regexp.MustCompile(`"[^"]*"`)
)

func tableOf(data []byte) (*table, error) {
	decoded, _, err := transform.Bytes(encoding.BOMOverride(transform.Nop), data)
	if err != nil {
		return nil, refuse(domain.Problem{Message: "the file is not text; save it as CSV UTF-8"})
	}
	text := separatorNote.ReplaceAllString(lineBreaks.Replace(string(decoded)), "")
	rows := csv.NewReader(strings.NewReader(text))
	rows.Comma, rows.FieldsPerRecord = separatorOf(text), -1
	rows.TrimLeadingSpace = rows.Comma != '\t'
	return &table{csv: rows}, nil
}

// separatorOf picks the one that most of the first lines have. The comma loses
// a tie, since a file split at semicolons has it in its prices.
func separatorOf(text string) rune {
	lines := strings.Split(quoted.ReplaceAllString(text[:min(len(text), 16<<10)], ""), "\n")
	best, most := ',', 0
	for _, separator := range "\t;," {
		count := 0
		for _, line := range lines {
			if strings.ContainsRune(line, separator) {
				count++
			}
		}
		if count > most {
			best, most = separator, count
		}
	}
	return best
}

func (t *table) next() bool {
	for t.problems == nil {
		cells, err := t.csv.Read()
		if broken, ok := errors.AsType[*csv.ParseError](err); ok {
			t.problems = []domain.Problem{{Line: broken.StartLine, Message: broken.Err.Error() + "; expected text or CSV"}}
		}
		if err != nil {
			break
		}
		filled := 0
		for i, cell := range cells {
			if cells[i] = trimmed(cell); cells[i] != "" {
				filled = i + 1
			}
		}
		if filled > 0 {
			line, _ := t.csv.FieldPos(0)
			t.row = row{line, cells[:filled]}
			return true
		}
	}
	return false
}

// trimmed also unwraps ="007", which is how an export keeps zeros from a spreadsheet.
func trimmed(cell string) string {
	if len(cell) > 2 && strings.HasPrefix(cell, `="`) && strings.HasSuffix(cell, `"`) {
		cell = cell[2 : len(cell)-1]
	}
	return strings.TrimFunc(cell, func(c rune) bool { return unicode.IsSpace(c) || invisible(c) })
}

// invisible reports the marks that come along when text is pasted, such as a zero-width space.
func invisible(c rune) bool { return c > unicode.MaxASCII && unicode.Is(unicode.Cf, c) }

package coupon

import (
	"cmp"
	"encoding/csv"
	"errors"
	"regexp"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/tombola-engine/tombola/domain"
)

// maxCells is the width of a spreadsheet.
const maxCells = 16_384

var (
	separators = map[string]rune{"comma": ',', "semicolon": ';', "tab": '\t', "space": ' ', "pipe": '|'}
	lineBreaks = strings.NewReplacer("\r\r\n", "\n", "\r\n", "\n", "\r", "\n")
	// Excel's note of the separator, which leaves a blank line in its place.
	separatorNote = regexp.MustCompile(`^"?sep=(.)"?`)
	quoted        = regexp.MustCompile(`"[^"]*"`)
)

// textTable reads CSV. Plain text is a table of one column.
func textTable(data []byte, layout Layout) (table, error) {
	text, err := decode(data, cmp.Or(layout.Encoding, "utf-8"))
	if err != nil {
		return table{}, err
	}
	t := table{separator: separators[layout.Separator]}
	if t.separator == 0 && layout.Separator != "" {
		return table{}, domain.Invalidf("separator must be comma, semicolon, tab, space or pipe")
	}
	if note := separatorNote.FindStringSubmatch(text); note != nil {
		if text = text[len(note[0]):]; strings.ContainsAny(note[1], ",;\t|") {
			t.separator = cmp.Or(t.separator, rune(note[1][0]))
		}
	}
	text = withoutLines(text, layout.Skip)
	t.separator = cmp.Or(t.separator, separatorOf(text))
	if at := strings.IndexFunc(text, func(c rune) bool { return c == utf8.RuneError || c == 0 }); at >= 0 {
		t.undecoded = layout.Skip + lineAt(text, at)
	}
	if text, err = asCSV(text, byte(t.separator), layout.Skip); err != nil {
		return table{}, err
	}
	t.rows = func(yield func(row, error) bool) {
		records := csv.NewReader(strings.NewReader(text))
		records.Comma, records.FieldsPerRecord = t.separator, -1
		records.TrimLeadingSpace, records.ReuseRecord = t.separator != '\t', true
		for {
			cells, err := records.Read()
			if broken, ok := errors.AsType[*csv.ParseError](err); ok {
				yield(row{}, refuseLine(layout.Skip+broken.StartLine, "a quote is out of place; expected one code on each line, or CSV"))
			}
			if err != nil {
				return
			}
			line, _ := records.FieldPos(0)
			if row, filled := newRow(layout.Skip+line, cells); filled && !yield(row, nil) {
				return
			}
		}
	}
	return t, nil
}

// decode puts U+FFFD for what is not text. A byte-order mark overrules the name.
func decode(data []byte, name string) (string, error) {
	encoding, err := htmlindex.Get(name)
	if err != nil {
		return "", domain.Invalidf("%.40q is not an encoding; expected a name such as gbk, big5, shift_jis, windows-1252 or utf-16le", name)
	}
	decoded, _, err := transform.Bytes(unicode.BOMOverride(encoding.NewDecoder()), data)
	if err != nil {
		return "", refuseLine(0, notDecoded)
	}
	// Ctrl-Z ends the files of some Windows programs.
	return strings.TrimSuffix(lineBreaks.Replace(string(decoded)), "\x1a"), nil
}

func withoutLines(text string, count int) string {
	for ; count > 0 && text != ""; count-- {
		_, text, _ = strings.Cut(text, "\n")
	}
	return text
}

func lineAt(text string, offset int) int { return 1 + strings.Count(text[:offset], "\n") }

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

// asCSV readies text for encoding/csv, which takes no ="007" and spends some 80
// bytes on each cell of a line, however many there are.
func asCSV(text string, separator byte, skipped int) (string, error) {
	var out strings.Builder
	out.Grow(len(text))
	cells, atStart, inQuotes := 1, true, false
	for i := range len(text) {
		c := text[i]
		switch {
		case c == '"':
			atStart, inQuotes = false, !inQuotes
		case inQuotes:
		case c == '\n':
			atStart, cells = true, 1
		case c == separator:
			if atStart, cells = true, cells+1; cells > maxCells {
				return "", tooLarge("line %d has more than %d cells; put one code on each line", skipped+lineAt(text, i), maxCells)
			}
		case c == '=' && atStart && strings.HasPrefix(text[i+1:], `"`):
			continue
		case c != ' ':
			atStart = false
		}
		out.WriteByte(c)
	}
	return out.String(), nil
}

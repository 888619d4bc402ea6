package coupon

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/tombola-engine/tombola/domain"
)

// The limits of a file.
const (
	MaxFileBytes = 8 << 20
	MaxCodes     = 500_000
	MaxCodeBytes = 255

	// headerRows is how far down a header may be, below titles.
	headerRows = 20
)

// Code is one code of a file.
type Code struct {
	Text string `json:"code"`
	Line int    `json:"line"`
}

// Layout settles what a file leaves in doubt.
type Layout struct {
	Column    string // the heading of the codes, or their column's number from 1
	Skip      int    // lines at the top that hold no codes
	Separator string // of cells in text: comma, semicolon, tab, space or pipe
	Encoding  string // of text, by its name in the WHATWG Encoding Standard
	Sheet     string // of a workbook
	Verbatim  bool   // take lines as codes even if they are not plainly so
}

// Read finds the codes in text, CSV or an .xlsx workbook, repeats included. Whatever
// it reads is given to a winner, so it refuses a file that is not plainly a list of
// codes. No error quotes a code.
func Read(data []byte, layout Layout) ([]Code, error) {
	r := reader{Layout: layout}
	if err := r.read(data); err != nil {
		return nil, err
	}
	r.refuseDamage()
	if !r.Verbatim && r.faults.none() {
		r.refuseDoubts()
	}
	return r.result()
}

// ReadUnjudged is Read for codes that are only looked up. It takes what Read
// would refuse, since that may be just what has to leave a pool.
func ReadUnjudged(data []byte, layout Layout) ([]Code, error) {
	r := reader{Layout: layout}
	if err := r.read(data); err != nil {
		return nil, err
	}
	return r.result()
}

// reader takes the cells of one column out of a table.
type reader struct {
	Layout
	table     table
	top       []row // the first rows, among which a header may be
	header    row   // without cells if there is none
	column    int   // from 0; -1 for each row's only cell
	firstCell int   // the column of the first code
	codes     []Code
	faults    faults
	doubts    faults // which Verbatim settles
}

func (r *reader) read(data []byte) (err error) {
	if len(data) > MaxFileBytes {
		return tooLarge("a code file may be at most %d MiB; send it in parts", MaxFileBytes>>20)
	}
	if r.Skip < 0 || r.Skip > MaxCodes {
		return domain.Invalidf("skip must be a number of lines, from 0 to %d", MaxCodes)
	}
	r.column = -1
	if number, err := strconv.Atoi(r.Column); err == nil {
		if r.column, r.Column = number-1, ""; number < 1 {
			return domain.Invalidf("column must be a heading, or a number from 1")
		}
	}
	if r.table, err = tableOf(data, r.Layout); err != nil {
		return err
	}
	for row, err := range r.table.rows {
		switch {
		case err != nil && r.table.undecoded > 0:
			return refuseLine(r.table.undecoded, notDecoded)
		case err != nil:
			return err
		case row.line <= r.Skip:
		case len(r.top) < headerRows:
			row.cells = slices.Clone(row.cells)
			if r.top = append(r.top, row); len(r.top) == headerRows {
				r.takeTop()
			}
		default:
			r.take(row)
		}
		if len(r.codes) > MaxCodes {
			return tooLarge("a code file may hold at most %d codes; send it in parts", MaxCodes)
		}
	}
	if len(r.top) < headerRows {
		r.takeTop()
	}
	return nil
}

func (r *reader) result() ([]Code, error) {
	if r.faults.none() && len(r.codes) == 0 {
		r.faults.add(0, noCodes)
	}
	switch {
	case r.faults.none():
		return r.codes, nil
	case r.table.undecoded > 0: // the likely cause of the rest
		return nil, refuseLine(r.table.undecoded, notDecoded)
	}
	return nil, r.faults.refusal()
}

// takeTop finds the header among the first rows, and takes those below it.
func (r *reader) takeTop() {
	at := slices.IndexFunc(r.top, r.isHeader)
	if at >= 0 && at+1 < len(r.top) && len(r.top[at].cells) == 1 && r.isHeader(r.top[at+1]) {
		at++ // the first was a title, such as Coupons
	}
	switch {
	case at >= 0:
		r.takeHeader(r.top[at], r.top[:at])
	case r.Column != "":
		r.faults.addf(0, "no column is headed %q", r.Column)
		r.column = 0
	}
	for _, row := range r.top[at+1:] {
		r.take(row)
	}
}

func (r *reader) isHeader(row row) bool { return r.headings(row) != nil }

// headings gives the columns of a row that are named as holding codes.
func (r *reader) headings(row row) (columns []int) {
	for i, cell := range row.cells {
		named := codeHeading.MatchString(folded(cell)) && (r.column < 0 || r.column == i)
		if r.Column != "" {
			named = folded(cell) == folded(r.Column)
		}
		if named {
			columns = append(columns, i)
		}
	}
	return columns
}

func (r *reader) takeHeader(header row, titles []row) {
	columns := r.headings(header)
	if len(columns) > 1 {
		r.faults.addf(header.line, "columns %d and %d may both hold the codes; set column to the right one", columns[0]+1, columns[1]+1)
	}
	r.header, r.column = header, columns[0]
	for _, title := range titles {
		// Two files may have been joined, of which only the second has a header.
		if cell := title.cell(r.column); len(title.cells) == len(header.cells) && isToken(cell) && (hasDigit(cell) || cell == strings.ToUpper(cell)) {
			r.faults.addf(title.line, "this looks like a code, but is above the header on line %d; remove the header, or set skip to %d", header.line, header.line-1)
		}
	}
}

func (r *reader) take(row row) {
	column := r.column
	if column < 0 {
		column = slices.IndexFunc(row.cells, func(cell string) bool { return cell != "" })
	}
	switch text := row.cell(column); {
	case slices.Equal(row.cells, r.header.cells): // files that were joined
	case r.column < 0 && column < len(row.cells)-1:
		r.faults.add(row.line, "the line has several cells and no column is headed code; put one code on each line, or set column to their heading or number")
	case r.header.cells != nil && r.table.separator != 0 && len(row.cells) > r.header.width:
		r.faults.addf(row.line, "the line has %d cells and the header has %d; put quotes around a cell that holds the separator", len(row.cells), r.header.width)
	case text == "":
		r.faults.addf(row.line, "column %d holds no code; remove the line", column+1)
	case len(text) > MaxCodeBytes:
		r.faults.addf(row.line, "the code is %d bytes long and the limit is %d; put one code on each line", len(text), MaxCodeBytes)
	case strings.ContainsFunc(text, unprintable):
		r.faults.add(row.line, "the code holds a hidden character, such as a tab or a line break; put one code on each line")
	default:
		if r.codes == nil {
			r.firstCell = column
		}
		if column != r.firstCell && r.table.separator != '\t' { // a tab may only indent
			r.doubts.add(row.line, "this is in another column than the first code"+removeOrVerbatim)
		}
		if row.hidden {
			r.doubts.add(row.line, "the row is hidden or filtered out"+removeOrVerbatim)
		}
		r.codes = append(r.codes, Code{text, row.line})
	}
}

func unprintable(c rune) bool {
	return c == utf8.RuneError || unicode.In(c, unicode.Cc, unicode.Zl, unicode.Zp) || invisible(c)
}

const (
	noCodes    = "the file holds no codes; expected one on each line"
	notDecoded = "the line is not text in the encoding that was read, by default UTF-8; set encoding to the file's own, such as gbk, big5, shift_jis, windows-1252 or utf-16le"
)

func tooLarge(format string, args ...any) error {
	return domain.Errorf(domain.TooLarge, "too_large", format, args...)
}

func refuseLine(line int, format string, args ...any) error {
	return refuse([]domain.Problem{{Line: line, Message: fmt.Sprintf(format, args...)}})
}

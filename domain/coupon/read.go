package coupon

import (
	"cmp"
	"fmt"
	"regexp"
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

	maxProblems = 20
	// headerRows is how far down a header may be, below titles.
	headerRows = 20
)

// Code is one code of a file.
type Code struct {
	Text string
	Line int
}

// Layout settles what a file leaves in doubt.
type Layout struct {
	Column   string // the heading of the codes, or their column's number from 1
	Verbatim bool   // take lines as codes even if they look like a title, a total or a number
}

// Read finds the codes in text or CSV, repeats included. Whatever it reads is
// given to a winner, so it refuses a file rather than guess. No error quotes a code.
func Read(data []byte, layout Layout) ([]Code, error) {
	if len(data) > MaxFileBytes {
		return nil, domain.Errorf(domain.TooLarge, "too_large", "a code file may be at most %d MiB; import it in parts", MaxFileBytes>>20)
	}
	r := reader{Layout: layout, column: -1}
	if number, err := strconv.Atoi(layout.Column); err == nil {
		if r.column, r.Column = number-1, ""; number < 1 {
			return nil, domain.Invalidf("column must be a heading, or a number from 1")
		}
	}
	rows, err := tableOf(data)
	if err != nil {
		return nil, err
	}
	r.read(rows)
	if len(r.codes) > MaxCodes {
		return nil, domain.Errorf(domain.TooLarge, "too_large", "a code file may hold at most %d codes; import it in parts", MaxCodes)
	}
	if len(r.problems) == 0 && !r.Verbatim {
		r.doubt()
	}
	if len(r.problems) == 0 && len(r.codes) == 0 {
		r.problem(0, "the file holds no codes; expected one on each line")
	}
	if len(r.problems) > 0 {
		return nil, refuse(r.problems...)
	}
	return r.codes, nil
}

func refuse(problems ...domain.Problem) error {
	return &domain.Error{Kind: domain.Invalid, Code: "invalid_codes", Detail: "the code file was not imported", Problems: problems}
}

type reader struct {
	Layout
	header   []string // nil without one
	column   int      // from 0; -1 for each row's only cell
	codes    []Code
	problems []domain.Problem
}

func (r *reader) problem(line int, format string, args ...any) {
	if len(r.problems) < maxProblems {
		r.problems = append(r.problems, domain.Problem{Line: line, Message: fmt.Sprintf(format, args...)})
	}
}

func (r *reader) read(rows *table) {
	var top []row
	for len(top) < headerRows && rows.next() {
		top = append(top, rows.row)
	}
	for _, row := range r.belowHeader(top) {
		r.take(row)
	}
	for len(r.problems) < maxProblems && len(r.codes) <= MaxCodes && rows.next() {
		r.take(rows.row)
	}
	r.problems = append(r.problems, rows.problems...)
}

var (
	codeHeading = regexp.MustCompile(`^((coupon|voucher|promo|promotion|discount|gift|giftcard|redemption|redeem)?codes?|coupons?|vouchers?|(优惠|兑换|优惠券|券|激活|礼品)码|卡密)$`)
	wordBreaks  = strings.NewReplacer(" ", "", "_", "", "-", "", ":", "")
)

func folded(heading string) string { return wordBreaks.Replace(strings.ToLower(heading)) }

// headings gives the columns of a row that are named as holding codes.
func (r *reader) headings(cells []string) (columns []int) {
	for i, cell := range cells {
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

// belowHeader finds the header among the first rows, and drops it with the titles above it.
func (r *reader) belowHeader(top []row) []row {
	for i, row := range top {
		columns := r.headings(row.cells)
		if len(columns) == 0 {
			continue
		}
		if len(columns) > 1 {
			r.problem(row.line, "columns %d and %d may both hold the codes; set column to the right one", columns[0]+1, columns[1]+1)
		}
		r.header, r.column = row.cells, columns[0]
		for _, title := range top[:i] {
			// Two files may have been joined, of which only the second has a header.
			if cell := title.cell(r.column); cell != "" && len(title.cells) == len(row.cells) && !wordy(cell) {
				r.problem(title.line, "this looks like a code, but is above the header on line %d; remove one of the two lines", row.line)
			}
		}
		return top[i+1:]
	}
	if r.Column != "" {
		r.problem(0, "no column is headed %q", r.Column)
		r.column = 0
	}
	return top
}

func (r *reader) take(row row) {
	text := row.cell(r.column)
	if r.column < 0 {
		text = cmp.Or(row.cells...)
	}
	switch {
	case r.header != nil && slices.Equal(row.cells, r.header): // files that were joined
	case r.column < 0 && slices.Index(row.cells, text) < len(row.cells)-1:
		r.problem(row.line, "the line has several cells and no column is headed code; put one code on each line, or set column to their heading or number")
	case r.header != nil && len(row.cells) > len(r.header):
		r.problem(row.line, "the line has %d cells and the header has %d; put quotes around a cell that holds a comma or a semicolon", len(row.cells), len(r.header))
	case text == "":
		r.problem(row.line, "column %d holds no code", r.column+1)
	case len(text) > MaxCodeBytes:
		r.problem(row.line, "the code is %d bytes long; the limit is %d", len(text), MaxCodeBytes)
	case strings.ContainsFunc(text, func(c rune) bool { return c == utf8.RuneError || unicode.IsControl(c) || invisible(c) }):
		r.problem(row.line, "the code holds a hidden character or is not UTF-8; save the file as CSV UTF-8")
	default:
		r.codes = append(r.codes, Code{text, row.line})
	}
}

// rounded is what a spreadsheet makes of a long number, such as 1.23457E+15.
var rounded = regexp.MustCompile(`^\d([.,]\d+)?E\+\d+$`)

// doubt refuses lines that are unlike the rest: words at either end of the
// file, a rule of dashes, or a space in a code when most have none.
func (r *reader) doubt() {
	isCode := func(code Code) bool { return !wordy(code.Text) }
	first, last := slices.IndexFunc(r.codes, isCode), len(r.codes)-1
	for first >= 0 && !isCode(r.codes[last]) {
		last--
	}
	// Random codes of small letters lack a digit now and then, in the middle too.
	wordsStandOut := first >= 0 && !slices.ContainsFunc(r.codes[first:last], func(code Code) bool { return !isCode(code) })
	odd := oddEnds(r.codes)
	spaced := 0
	for _, code := range r.codes {
		if hasSpace(code.Text) {
			spaced++
		}
	}
	for i, code := range r.codes {
		switch {
		case rounded.MatchString(code.Text):
			r.problem(code.Line, "a spreadsheet has rounded this code to a number; format the column as text and paste the codes again")
		case wordsStandOut && (i < first || i > last), slices.Contains(odd, i),
			!strings.ContainsFunc(code.Text, letterOrDigit), hasSpace(code.Text) && 2*spaced <= len(r.codes):
			r.problem(code.Line, "this looks like a heading or a note, not a code; remove it, or set column to it if it is the heading, or set verbatim if it is a code")
		}
	}
}

// oddEnds finds a first or last line, such as PIN or TOTAL, that has no digit and
// a length that no other has, among codes that all have one length or all a digit.
func oddEnds(codes []Code) (odd []int) {
	digitless := func(code Code) bool { return !strings.ContainsFunc(code.Text, unicode.IsDigit) }
	var ends []int
	lengths, allHaveDigits := map[int]bool{}, true
	for i, code := range codes {
		if (i == 0 || i == len(codes)-1) && digitless(code) {
			ends = append(ends, i)
			continue
		}
		lengths[len(code.Text)], allHaveDigits = true, allHaveDigits && !digitless(code)
	}
	if len(codes)-len(ends) < 2 || len(lengths) > 1 && !allHaveDigits {
		return nil
	}
	return slices.DeleteFunc(ends, func(i int) bool { return lengths[len(codes[i].Text)] })
}

func letterOrDigit(c rune) bool { return unicode.IsLetter(c) || unicode.IsDigit(c) }

func hasSpace(text string) bool { return strings.ContainsFunc(text, unicode.IsSpace) }

// wordy reports text that reads as language: it has letters other than A to Z,
// and either a space or no digit.
func wordy(text string) bool {
	return strings.ContainsFunc(text, func(c rune) bool { return unicode.IsLetter(c) && (c < 'A' || c > 'Z') }) &&
		(hasSpace(text) || !strings.ContainsFunc(text, unicode.IsDigit))
}

package coupon

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

const (
	removeOrVerbatim = "; remove it, or set verbatim if it is a code"
	pasteAsText      = "; format the column as text and paste the codes again"
	hasSigns         = "the line has signs that a plain code does not, so it may be a note or hold more than a code; leave only the code, or set verbatim if all of it is one code"
	orVerbatim       = ", or set verbatim if they are right"
)

var (
	errorValue = regexp.MustCompile(`^(#(N/A|NV|[A-Z/0_]+[!?])|Err:\d{3}|#{3,})$`)
	scientific = regexp.MustCompile(`^\d([.,]\d+)?[Ee]\+\d+$`)
	decimal    = regexp.MustCompile(`^\d+([.,]\d+)+$`)
	date       = regexp.MustCompile(`^((19|20)\d\d-[01]\d-[0-3]\d|[0-3]?\d-[0-3]?\d-(20)?\d\d|\d\d?-` + month + `(-\d+)?|` + month + `-\d\d)$`)
)

const month = `(Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)`

// refuseDamage refuses what a spreadsheet has left in place of a code. No flag settles that.
func (r *reader) refuseDamage() {
	for _, code := range r.codes {
		switch text := code.Text; {
		case strings.ContainsAny(text, "#:") && errorValue.MatchString(text):
			r.faults.add(code.Line, "this is a spreadsheet's error value, not a code; mend or remove it")
		case strings.Contains(text, "+") && scientific.MatchString(text), r.isLongNumber(text):
			r.faults.add(code.Line, "a spreadsheet has rounded this code to a number"+pasteAsText)
		}
	}
}

// isLongNumber reports a code that a workbook keeps as a number, in whatever format, and has cut short.
func (r *reader) isLongNumber(text string) bool {
	if len(r.table.longNumbers) == 0 {
		return false
	}
	number, err := strconv.ParseFloat(folded(text), 64)
	return err == nil && r.table.longNumbers[number]
}

// refuseDoubts refuses all that is not plainly a code among codes, line by line
// and then by what only the whole list shows.
func (r *reader) refuseDoubts() {
	r.faults = r.doubts
	usual := usualForm(r.codes)
	var plain []Code
	for i, code := range r.codes {
		switch doubt := doubtOf(code.Text, usual); {
		case doubt == "":
			plain = append(plain, code)
		case i == 0 && r.header.cells == nil && (isReserved(code.Text) || usual != noForm && !decimal.MatchString(code.Text)):
			r.refuseHeading(code)
		default:
			r.faults.add(code.Line, doubt)
		}
	}
	if len(plain) > 0 {
		r.refusePairs(plain)
		r.refuseNumbers(plain)
		r.refuseOutliers(plain)
	}
}

func (r *reader) refuseHeading(code Code) {
	r.faults.addf(code.Line, "this looks like a heading or a note; set skip to %d if it is one, or set verbatim if it is a code", code.Line)
}

// usualForm is the one that most codes have, of those that have any.
func usualForm(codes []Code) (usual form) {
	var counts [grouped + 1]int
	for _, code := range codes {
		counts[formOf(code.Text)]++
	}
	// Groups are one code, and not several, only if other lines have the same.
	if counts[noForm] = 0; counts[grouped] < 2 {
		counts[grouped] = 0
	}
	return form(slices.Index(counts[:], slices.Max(counts[:])))
}

// doubtOf says why a line is not plainly a code, or gives "".
func doubtOf(text string, usual form) string {
	switch form := formOf(text); {
	case isReserved(text):
		return "this looks like a heading, a total or a missing value" + removeOrVerbatim
	case len(text) <= len("31-Dec-2027") && strings.Contains(text, "-") && date.MatchString(text):
		return "this looks like a date, which a spreadsheet may have made of a code" + pasteAsText + orVerbatim
	case form == usual && form != noForm:
		return ""
	case decimal.MatchString(text):
		return "this looks like a number that a spreadsheet has formatted" + pasteAsText + orVerbatim
	case strings.ContainsFunc(text, unicode.IsSpace):
		return "the line has a space, so it may hold more than a code; put one code alone on each line, or set separator to space and set column, or set verbatim if all of it is one code"
	case form == noForm:
		return hasSigns
	}
	return "the file mixes links and codes" + removeOrVerbatim
}

// refusePairs refuses a list such as CARD----PIN. Dashes in a row are chance in one code, and not in all.
func (r *reader) refusePairs(codes []Code) {
	if !slices.ContainsFunc(codes, func(code Code) bool { return !strings.Contains(code.Text, "--") }) {
		r.faults.add(codes[0].Line, hasSigns)
	}
}

// refuseNumbers refuses a list that is numbered, or whose numbers have been through a spreadsheet.
func (r *reader) refuseNumbers(codes []Code) {
	if isNumbered(codes) {
		r.faults.add(codes[0].Line, "the lines are numbered from here on; remove the numbers or set column to the codes"+orVerbatim)
		return
	}
	numbers := slices.DeleteFunc(slices.Clone(codes), func(code Code) bool { return !isNumber(code.Text) })
	long := slices.DeleteFunc(slices.Clone(numbers), func(code Code) bool { return len(code.Text) <= keptDigits })
	if len(long) > 1 && !slices.ContainsFunc(long, func(code Code) bool { return strings.Trim(code.Text[keptDigits:], "0") != "" }) {
		r.faults.add(long[0].Line, "every long number has only zeros after its 15th digit, as a spreadsheet leaves it"+pasteAsText+orVerbatim)
	}
	if len(numbers) < len(codes) || slices.ContainsFunc(numbers, func(code Code) bool { return code.Text[0] == '0' }) {
		return
	}
	length, count := usualLength(numbers)
	if 2*count <= len(numbers) || slices.ContainsFunc(numbers, func(code Code) bool { return len(code.Text) > length }) {
		return
	}
	for _, code := range numbers {
		if len(code.Text) < length {
			r.faults.add(code.Line, "this number is shorter than the rest, so it may have lost leading zeros"+pasteAsText+orVerbatim)
		}
	}
}

// isNumbered reports codes that start with a count, such as 1, 2, 3 or 1-A7, 2-K9.
// In groups a count may start anywhere, since it has to fill one.
func isNumbered(codes []Code) bool {
	var first int
	for i, code := range codes[:min(len(codes), headerRows)] {
		count, _, _ := strings.Cut(strings.NewReplacer("-", " ", "_", " ").Replace(code.Text), " ")
		number, err := strconv.Atoi(count)
		if i == 0 {
			first = number
		}
		fromOne := first <= 1 && count == strconv.Itoa(number)
		if err != nil || number != first+i || !fromOne && formOf(code.Text) != grouped {
			return false
		}
	}
	return len(codes) > 1
}

// usualLength gives the commonest length, the longer of two, and how many codes have it.
func usualLength(codes []Code) (length, count int) {
	var counts [MaxCodeBytes + 1]int
	for _, code := range codes {
		counts[len(code.Text)]++
	}
	for n, have := range counts {
		if have >= count {
			length, count = n, have
		}
	}
	return length, count
}

package coupon

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

const (
	// Lengths are a rule when at least manyCodes keep it and at most fewCodes do not.
	manyCodes, fewCodes = 20, 3
	// longCode is past any code that a person would type.
	longCode = 64

	unlikeTheRest = "this is unlike the other codes" + removeOrVerbatim
)

// refuseOutliers refuses lines that would pass for a code alone, but not in this list.
// A heading vouches for what is under it, so codes that people chose may differ there.
func (r *reader) refuseOutliers(codes []Code) {
	first, last := codes[0], codes[len(codes)-1]
	headed := r.header.cells != nil
	if first == r.codes[0] && r.isHeading(first.Text, codes[1:]) {
		r.refuseHeading(first)
		codes = codes[1:]
	}
	if len(codes) == 0 {
		return
	}
	if above := codes[:len(codes)-1]; len(above) > 0 && (isCountOf(last.Text, above) || !headed && standsOut(last.Text, above)) {
		r.faults.add(last.Line, unlikeTheRest)
		codes = above
	}
	length, count := usualLength(codes)
	if len(r.codes) == 1 && length > longCode && formOf(first.Text) == token {
		r.faults.add(first.Line, "the file is one long line, which may hold several codes; put one on each line, or set verbatim if it is one code")
	}
	if count < manyCodes || len(codes)-count > fewCodes {
		return
	}
	usual := slices.DeleteFunc(slices.Clone(codes), func(code Code) bool { return len(code.Text) != length })
	for _, code := range codes {
		// Joining files can run two lines together.
		if n := len(code.Text); n == 2*length || n != length && !headed && !countsOn(code.Text, usual) {
			r.faults.add(code.Line, unlikeTheRest)
		}
	}
}

// isHeading judges the first line. Under a header it takes two signs, as a second header has,
// such as the field names below a template's labels.
func (r *reader) isHeading(text string, rest []Code) bool {
	if r.header.cells == nil {
		return standsOut(text, rest) || hasOwnLength(text, rest) || r.startsWithHeader()
	}
	return !hasDigit(text) && standsOut(text, rest) && (fieldName.MatchString(folded(text)) || r.startsWithHeader())
}

// startsWithHeader asks the cells beside the first code: a header has a known word, or one above a column of numbers.
func (r *reader) startsWithHeader() bool {
	at := slices.IndexFunc(r.top, func(row row) bool { return row.line == r.codes[0].Line })
	if at < 0 {
		return false
	}
	first, below := r.top[at], r.top[at+1:]
	if !slices.ContainsFunc(first.cells, hasDigit) && slices.ContainsFunc(first.cells, isReserved) {
		return true
	}
	for column, cell := range first.cells {
		lacksDigit := func(row row) bool { return !hasDigit(row.cell(column)) }
		if column != r.firstCell && cell != "" && len(below) > 0 && lacksDigit(first) && !slices.ContainsFunc(below, lacksDigit) {
			return true
		}
	}
	return false
}

func isCountOf(text string, codes []Code) bool {
	return text == strconv.Itoa(len(codes)) && !countsOn(text, codes)
}

var capitalized = regexp.MustCompile(`^\p{Lu}\p{Ll}{3,}\d*$`)

// standsOut reports a first or last line that is written unlike the other codes.
func standsOut(text string, others []Code) bool {
	if len(others) == 0 || slices.ContainsFunc(others, func(other Code) bool { return strings.EqualFold(other.Text, text) }) {
		return false
	}
	share := func(has func(string) bool) (count int) {
		for _, code := range others {
			if has(code.Text) {
				count++
			}
		}
		return count
	}
	for _, kind := range []func(rune) bool{unicode.IsLower, isUnderscore} {
		has := func(text string) bool { return strings.ContainsFunc(text, kind) }
		if has(text) && share(has) == 0 {
			return true
		}
	}
	if capitalized.MatchString(text) && 2*share(capitalized.MatchString) < len(others) {
		return true
	}
	if hasDigit(text) || len(others) < 2 {
		return false
	}
	withDigits := share(hasDigit)
	if length, count := usualLength(others); count == len(others) {
		// Random codes of one length lack a digit now and then.
		return len(text) != length || withDigits == len(others)
	}
	return 2*withDigits >= len(others)
}

// hasOwnLength reports a line above codes that all have another length.
func hasOwnLength(text string, others []Code) bool {
	length, count := usualLength(others)
	return count == len(others) && count >= fewCodes && len(text) != length && !countsOn(text, others)
}

func isUnderscore(c rune) bool { return c == '_' }

// countsOn reports a code that differs from another only by a number of nearly the same length, as C-9 does from C-10.
func countsOn(text string, others []Code) bool {
	stem := strings.TrimRight(text, digits)
	return stem != text && slices.ContainsFunc(others, func(other Code) bool {
		gap := len(other.Text) - len(text)
		return -1 <= gap && gap <= 1 && strings.TrimRight(other.Text, digits) == stem
	})
}

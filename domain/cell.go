package domain

import (
	"regexp"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// ByteOrderMark starts a CSV file. Without it, Excel reads UTF-8 in the local code page.
const ByteOrderMark = "\uFEFF"

// NumberCell is empty for 0, and text past the 15 digits that a spreadsheet keeps.
func NumberCell(number int64) string {
	switch {
	case number == 0:
		return ""
	case number >= 1e15:
		return TextCell(strconv.FormatInt(number, 10))
	}
	return strconv.FormatInt(number, 10)
}

const formulaSigns = "=+-@＝＋－＠"

var (
	// Where the list separator is a semicolon, Excel starts a cell at each of
	// these, whatever the quotes say.
	innerFormula = regexp.MustCompile(`([;\t\r\n])([\s"]*[` + strings.ReplaceAll(formulaSigns, "-", `\-`) + `])`)
	wordyValue   = regexp.MustCompile(`(?i)^\s*(true|false|(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*[ ./-]*\d[\d ,./-]*)\s*$`)
)

// TextCell keeps a spreadsheet from running text or converting it. What could
// start a formula gets an apostrophe before it; what could be read as a number,
// a date or a truth value gets a tab after it, which does not show.
func TextCell(text string) string {
	if strings.ContainsAny(text, ";\t\r\n") {
		text = innerFormula.ReplaceAllString(text, "$1'$2")
	}
	if strings.IndexAny(strings.TrimSpace(text), formulaSigns) == 0 {
		return "'" + text
	}
	first := strings.IndexFunc(text, func(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) })
	if first < 0 || text[0] == '{' {
		return text
	}
	if lead, _ := utf8.DecodeRuneInString(text[first:]); unicode.IsDigit(lead) || len(text) < 24 && wordyValue.MatchString(text) {
		return text + "\t"
	}
	return text
}

package proof

import (
	"bytes"
	"context"
	"encoding/csv"
	"io"
	"regexp"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/tombola-engine/tombola/domain/raffle"
)

// Filter chooses the draws of a CSV export. Its zero value is all of them.
type Filter struct {
	User     string
	Award    int64
	WinsOnly bool
}

var csvColumns = []string{
	"id", "created_at", "user_id", "number", "request_id", "version", "award_id", "award_title", "award_value", "amount", "slot", "path", "attributes",
}

// WriteCSV streams the draws that were committed when it began, for a
// spreadsheet. It writes nothing before it has read the first of them.
func (p *Prover) WriteCSV(ctx context.Context, out io.Writer, id int64, filter Filter) error {
	live, upTo, err := p.sealed(ctx, id)
	if err != nil {
		return err
	}
	// Without the byte-order mark, Excel reads UTF-8 in the local code page.
	pending := bytes.NewBufferString("\uFEFF")
	rows := csv.NewWriter(pending)
	rows.UseCRLF = true
	_ = rows.Write(csvColumns) // into memory, which cannot fail
	query := raffle.DrawQuery{Strategy: id, User: filter.User, Award: filter.Award, Limit: pageSize}
	// Only an award's wins, which come by slot, can hold an old draw after a new one.
	inOrder := filter.Award == 0 || filter.User != ""
	for {
		page, next, err := p.engine.Archive.ListDraws(ctx, query)
		if err != nil {
			return err
		}
		for i := range page {
			if record := &page[i]; record.ID <= upTo && (record.Award != 0 || !filter.WinsOnly) {
				_ = rows.Write(csvRow(record, live.Plan.Zone))
			}
		}
		rows.Flush()
		if _, err := out.Write(pending.Bytes()); err != nil || next == "" || inOrder && page[len(page)-1].ID >= upTo {
			return err
		}
		pending.Reset()
		query.Cursor = next
	}
}

func csvRow(r *raffle.Record, zone *time.Location) []string {
	return []string{
		asText(strconv.FormatInt(r.ID, 10)), r.At.In(zone).Format("2006-01-02T15:04:05.000Z07:00"), asText(r.User), numberCell(r.Number),
		asText(r.RequestID), numberCell(r.Version), numberCell(r.Award), asText(r.Title), asText(r.Value), amountIn(r).String(), numberCell(r.Slot),
		asText(r.Path), asText(r.Attributes),
	}
}

// numberCell is empty for 0, and text past the 15 digits that a spreadsheet keeps.
func numberCell(number int64) string {
	switch {
	case number == 0:
		return ""
	case number >= 1e15:
		return asText(strconv.FormatInt(number, 10))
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

// asText keeps a spreadsheet from running text or converting it. What could
// start a formula gets an apostrophe before it; what could be read as a number,
// a date or a truth value gets a tab after it, which does not show.
func asText(text string) string {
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

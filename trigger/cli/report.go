package cli

import (
	"cmp"
	"context"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"time"

	"github.com/tombola-engine/tombola/domain"
	"github.com/tombola-engine/tombola/domain/report"
)

// Report says what a strategy has cost and what it still owes.
type Report struct {
	ID  int64            `arg:"" help:"The strategy."`
	By  *report.Grouping `enum:"award,day" help:"A row for each award, or for each award on each day. Default: both in a table, and award in CSV or JSON."`
	CSV bool             `help:"Write the rows as CSV, for a spreadsheet."`
	Client
	Output
}

// Run writes the report.
func (c *Report) Run(ctx context.Context, t *Terminal) error {
	if c.CSV && c.JSON {
		return errors.New("--csv and --json cannot go together")
	}
	by := report.ByDay // whose answer has the rows by award too
	if c.By != nil {
		by = *c.By
	} else if c.CSV || c.JSON {
		by = report.ByAward
	}
	var answer report.Report
	if _, err := c.call(ctx, request{method: http.MethodGet, path: strategyPath(c.ID) + "/report?by=" + string(by)}, &answer); err != nil {
		return err
	}
	if c.CSV {
		return writeReportCSV(t.Out, answer.Rows, by)
	}
	return c.Show(t, answer, func(w io.Writer) {
		fmt.Fprintf(w, "Strategy %d as of %s.\n", answer.StrategyID, answer.AsOf.Format(time.RFC3339))
		if by == report.ByDay {
			writeDays(w, answer)
			writeAwards(w, answer.Awards)
		} else {
			writeAwards(w, answer.Rows)
		}
		writeTotals(w, answer.Units)
	})
}

const winColumns = "PENDING\tDELIVERED\tVOIDED\tLAPSED\tTOTAL\tOWED\tUNIT"

func winCells(r report.Row) string {
	return fmt.Sprintf("%d\t%d\t%d\t%d\t%s\t%s\t%s", r.Pending, r.Delivered, r.Voided, r.Lapsed, r.Total, r.Owed, cmp.Or(r.Unit, "-"))
}

func writeDays(w io.Writer, answer report.Report) {
	fmt.Fprintf(w, "\nDAY (%s)\tAWARD\t%s\tTITLE\n", answer.Timezone, winColumns)
	for _, r := range answer.Rows {
		fmt.Fprintf(w, "%s\t%d\t%s\t%s\n", r.Day, r.AwardID, winCells(r), plain(r.Title))
	}
}

func writeAwards(w io.Writer, rows []report.Row) {
	fmt.Fprintf(w, "\nAWARD\tOFFERED\tUNWON\t%s\tTITLE\n", winColumns)
	for _, r := range rows {
		title := plain(r.Title)
		if r.Dropped {
			title += " (dropped)"
		}
		fmt.Fprintf(w, "%d\t%s\t%s\t%s\t%s\n", r.AwardID, orDash(r.Offered), orDash(r.Unwon), winCells(r), title)
	}
}

func writeTotals(w io.Writer, units []report.Total) {
	if len(units) == 0 {
		fmt.Fprintln(w, "\nNo award has an amount or a cost.")
		return
	}
	fmt.Fprintln(w, "\nUNIT\tTOTAL\tOWED\tBUDGET\tBUDGET USED")
	for _, u := range units {
		fmt.Fprintf(w, "%s\t%s\t%s\t%s\t%s\n", cmp.Or(u.Unit, "-"), u.Total, u.Owed, cmp.Or(u.Budget, "-"), cmp.Or(u.BudgetUsed, "-"))
	}
}

// writeReportCSV has no row of totals, which a spreadsheet's sum would count twice.
func writeReportCSV(out io.Writer, rows []report.Row, by report.Grouping) error {
	header := []string{"award_id", "title", "unit", "pending", "delivered", "voided", "lapsed", "total", "owed"}
	lines := [][]string{append(header, "offered", "unwon")}
	if by == report.ByDay {
		lines[0] = append([]string{"day"}, header...)
	}
	for _, r := range rows {
		line := []string{domain.NumberCell(r.AwardID), domain.TextCell(r.Title), domain.TextCell(r.Unit)}
		for _, count := range []int64{r.Pending, r.Delivered, r.Voided, r.Lapsed} {
			line = append(line, strconv.FormatInt(count, 10))
		}
		if line = append(line, r.Total, r.Owed); by == report.ByDay {
			lines = append(lines, append([]string{r.Day}, line...))
		} else {
			lines = append(lines, append(line, orEmpty(r.Offered), orEmpty(r.Unwon)))
		}
	}
	if _, err := io.WriteString(out, domain.ByteOrderMark); err != nil {
		return err
	}
	file := csv.NewWriter(out)
	file.UseCRLF = true
	return file.WriteAll(lines)
}

func orEmpty(number *int64) string {
	if number == nil {
		return ""
	}
	return strconv.FormatInt(*number, 10)
}

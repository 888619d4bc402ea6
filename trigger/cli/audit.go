package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"

	"github.com/tombola-engine/tombola/domain/inventory"
	"github.com/tombola-engine/tombola/domain/report"
	"github.com/tombola-engine/tombola/trigger/httpapi"
)

// Audit recounts from the records and compares the stores with that.
type Audit struct {
	ID int64 `arg:"" optional:"" help:"The strategy. Default: all of them, and the inventory."`
	Client
	Output
}

// Run fails when the audit finds a real difference.
func (c *Audit) Run(ctx context.Context, t *Terminal) error {
	path := "/v1/audit"
	if c.ID != 0 {
		path = strategyPath(c.ID) + "/audit"
	}
	var audit httpapi.Audit
	if _, err := c.call(ctx, request{method: http.MethodGet, path: path}, &audit); err != nil {
		return err
	}
	err := c.Show(t, audit, func(w io.Writer) {
		fmt.Fprintln(w, "STRATEGY\tAWARD\tTOTAL\tWON\tLEFT\tSQL SURPLUS\tUNFLUSHED\tREDIS LEFT\tRESULT")
		for _, f := range audit.Awards {
			fmt.Fprintf(w, "%d\t%d\t%s\t%d\t%s\t%s\t%d\t%s\t%s\n", f.Strategy, f.Award, orDash(f.Total), f.Won, orDash(f.Left),
				orDash(f.Surplus), f.Unflushed, orDash(f.RedisLeft), cmp.Or(strings.Join(f.Differences, "; "), "ok"))
		}
		writePlayers(w, audit.Players)
		writeMoney(w, audit.Money)
		if audit.Inventory != nil {
			writeInventory(w, audit.Inventory)
		}
		if len(audit.Notices) > 0 {
			fmt.Fprintln(w, "\nNotices, which are no difference. A changed rule affects these strategies, so publish them again:")
		}
		for _, notice := range audit.Notices {
			fmt.Fprintf(w, "strategy %d\t%s\n", notice.Strategy, plain(notice.Message))
		}
	})
	if err == nil && !audit.Clean {
		return errors.New("the audit found differences")
	}
	return err
}

func writeMoney(w io.Writer, money report.MoneyAudit) {
	fmt.Fprintf(w, "\nMoney, budgets and roll-ups: %d differences.\n", money.Differences)
	for _, f := range money.Findings {
		for _, difference := range f.Differences {
			fmt.Fprintf(w, "strategy %d\t%s\n", f.Strategy, plain(difference))
		}
	}
}

func writeInventory(w io.Writer, report *inventory.LedgerAudit) {
	fmt.Fprintf(w, "\nInventory: %d SKUs, %d ledger lines, %d SKUs with differences.\n", report.SKUs, report.Lines, report.Faulty)
	for _, f := range report.Findings {
		fmt.Fprintf(w, "%s\t%s\n", plain(f.SKU), strings.Join(f.Differences, "; "))
	}
}

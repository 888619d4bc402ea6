package main

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/tombola-engine/tombola/infrastructure/bigmarket"
	"github.com/tombola-engine/tombola/trigger/cli"
)

type importers struct {
	BigMarket importBigMarket `cmd:"" help:"Write a strategy file for each strategy in a big-market database."`
}

type importBigMarket struct {
	bigmarket.Options
	cli.Output
}

// Run fails unless every strategy is ready to apply.
func (c *importBigMarket) Run(ctx context.Context, t *cli.Terminal) error {
	report, err := bigmarket.Import(ctx, c.Options)
	if err != nil {
		return err
	}
	ready := report.Count(bigmarket.Ready)
	summary := fmt.Sprintf("%d ready, %d marked to be mended, %d not written",
		ready, report.Count(bigmarket.Marked), report.Count(bigmarket.Exists)+report.Count(bigmarket.Failed))
	err = c.Show(t, report, func(w io.Writer) {
		fmt.Fprintf(w, "Read %s.\n", report.Source)
		for _, note := range report.Notes {
			fmt.Fprintln(w, note)
		}
		for _, result := range report.Strategies {
			writeResult(w, result)
		}
		fmt.Fprintf(w, "\nStrategies: %s.\n", summary)
	})
	switch {
	case err != nil:
		return err
	case len(report.Strategies) == 0:
		return errors.New("the database holds no strategies")
	case ready < len(report.Strategies):
		return fmt.Errorf("not every strategy is ready: %s", summary)
	}
	return nil
}

func writeResult(w io.Writer, result bigmarket.Result) {
	fmt.Fprintf(w, "\nStrategy %d, %s: %s\n", result.ID, result.File, result.Status)
	if result.Error != "" {
		fmt.Fprintf(w, "  %s\n", result.Error)
	}
	for _, mark := range result.Marks {
		fmt.Fprintf(w, "  ! %s\n", mark)
	}
	for _, change := range result.Changes {
		fmt.Fprintf(w, "  - %s\n", change)
	}
}

package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"runtime"
	"sync/atomic"
	"time"

	"golang.org/x/time/rate"

	"github.com/tombola-engine/tombola/domain/simulation"
	"github.com/tombola-engine/tombola/trigger/report"
)

// Simulate forecasts a strategy file.
type Simulate struct {
	File       string  `arg:"" help:"A strategy file, YAML or JSON; - is standard input."`
	Players    int64   `default:"10000" help:"How many players there are."`
	Draws      int64   `default:"100000" help:"Draws asked for in one run, by all players together."`
	Days       float64 `help:"The days over which they are spread. Default: from starts_at to ends_at, or 1."`
	Runs       int64   `default:"20" help:"How often the campaign is played, for the spread."`
	Seed       int64   `default:"1" help:"The same seed gives the same forecast."`
	Arrival    string  `default:"turns" enum:"turns,random" help:"How the next player is chosen: turns or random."`
	PerVisit   int64   `default:"1" help:"Draws in a row by one player."`
	Attributes string  `placeholder:"JSON" help:"What every draw carries, such as '{\"level\":3}'."`
	HTML       string  `placeholder:"FILE" help:"Also write a report with charts to this file."`
	Output
}

// Run simulates.
func (c *Simulate) Run(ctx context.Context, t *Terminal) error {
	scenario := simulation.Scenario{Players: c.Players, Draws: c.Draws, Days: c.Days, Seed: c.Seed, Runs: c.Runs, Arrival: c.Arrival, PerVisit: c.PerVisit}
	var err error
	if scenario.Attributes, err = parseAttributes(c.Attributes); err != nil {
		return err
	}
	if c.HTML == "-" {
		return errors.New("--html takes a file, since the table goes to standard output")
	}
	_, plan, err := c.readStrategy(t, c.File)
	if err != nil {
		return err
	}
	forecast, err := simulation.Run(ctx, plan, scenario, simulation.Options{Workers: runtime.GOMAXPROCS(0), Played: progress(t.Err, c.Draws*c.Runs)})
	if err != nil {
		return err
	}
	if err := c.Show(t, forecast, func(w io.Writer) { writeForecast(w, forecast) }); err != nil || c.HTML == "" {
		return err
	}
	return writeWhole(t, c.HTML, func(out io.Writer) error { return report.Write(out, forecast) })
}

// progress gives a counter that writes a line every two seconds, so that a short
// run writes none.
func progress(w io.Writer, total int64) func(int64) {
	var done atomic.Int64
	started, due := time.Now(), rate.Sometimes{Interval: 2 * time.Second}
	due.Do(func() {})
	return func(more int64) {
		share := float64(done.Add(more)) / float64(total)
		due.Do(func() {
			left := time.Duration(time.Since(started).Seconds()*(1-share)/share) * time.Second
			fmt.Fprintf(w, "%.0f%% of %d draws, about %s to go\n", 100*share, total, left)
		})
	}
}

func writeForecast(w io.Writer, f simulation.Forecast) {
	fmt.Fprintf(w, "Strategy %d: %s\n", f.StrategyID, report.Scenario(f))
	if f.Refused > 0 {
		fmt.Fprintln(w, report.Refusals(f))
	}
	fmt.Fprintln(w, "\nAWARD\tSTOCK\tMEAN WINS\t5% TO 95%\tSHARE\tMEAN PAID\tSOLD OUT\tTITLE")
	for _, a := range f.Awards {
		fmt.Fprintf(w, "%d\t%s\t%s\t%s\t%s\t%s\t%s\t%s\n", a.AwardID, orDash(a.Stock), report.Number(a.Wins.Mean), report.Range(a.Wins),
			report.Share(a.Share), report.InUnit(report.Number(a.Paid.Mean), a.Unit), report.RunOut(a.SoldOut, f.Runs), plain(a.Title))
	}
	if f.NoWin.Max > 0 {
		fmt.Fprintf(w, "-\t-\t%s\t%s\t%s\t-\t-\tno win\n", report.Number(f.NoWin.Mean), report.Range(f.NoWin), report.Share(f.NoWin.Mean/float64(f.Made)))
	}
	for _, u := range f.Units {
		fmt.Fprintf(w, "\nAmounts paid: %s on average, %s from the 5th to the 95th percentile, %s at most.\n",
			report.InUnit(report.Number(u.Paid.Mean), u.Unit), report.Range(u.Paid), report.Number(u.Paid.Max))
		if u.BudgetOut != nil {
			fmt.Fprintf(w, "The budget of %s ran out: %s.\n", report.InUnit(u.Budget, u.Unit), report.RunOut(u.BudgetOut, f.Runs))
		}
	}
}

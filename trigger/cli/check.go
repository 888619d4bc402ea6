package cli

import (
	"fmt"
	"io"
	"slices"

	"github.com/tombola-engine/tombola/domain/odds"
	"github.com/tombola-engine/tombola/domain/strategy"
)

// Check lists every problem of a strategy file, or else its odds.
type Check struct {
	File string `arg:"" help:"A strategy file, YAML or JSON; - is standard input."`
	Output
}

// Run checks the file.
func (c *Check) Run(t *Terminal) error {
	_, plan, err := c.readStrategy(t, c.File)
	if err != nil {
		return err
	}
	table, err := odds.TableOf(plan)
	if err != nil {
		return err
	}
	result := struct {
		Valid bool             `json:"valid"`
		ID    int64            `json:"id"`
		Odds  odds.Table       `json:"odds"`
		Pays  []strategy.Terms `json:"pays"`
	}{true, plan.Strategy.ID, table, plan.Terms()}
	return c.Show(t, result, func(w io.Writer) {
		fmt.Fprintf(w, "Strategy %d is valid: %d awards.\n", plan.Strategy.ID, len(plan.Prizes))
		writeOdds(w, table, len(plan.Prizes))
		writeDeciders(w, plan)
		writePays(w, result.Pays)
	})
}

// writeOdds gives each stage a column, a few to a block so that lines stay
// short. Titles come last, since wide characters would break the columns.
func writeOdds(w io.Writer, table odds.Table, awards int) {
	for _, block := range blocksOf(table.Stages) {
		fmt.Fprint(w, "\nAWARD\t")
		rows := awards
		for _, stage := range block {
			fmt.Fprint(w, stage.Label, "\t")
			rows = max(rows, len(stage.Awards))
		}
		fmt.Fprintln(w, "TITLE")
		for row := range rows {
			outcome := odds.Chance{Title: "no win"}
			if row < awards {
				outcome = block[0].Awards[row]
			}
			fmt.Fprint(w, orDash(outcome.AwardID), "\t")
			for _, stage := range block {
				chance := 0.0
				if row < len(stage.Awards) {
					chance = stage.Awards[row].Chance
				}
				fmt.Fprint(w, strategy.Percent(chance), "\t")
			}
			fmt.Fprintln(w, plain(outcome.Title))
		}
	}
	if table.Truncated {
		fmt.Fprintln(w, "\nThe strategy has more stages than are listed.")
	}
	fmt.Fprintln(w, "\nThese odds hold while stock and budget last, before the blacklist, caps and pity.")
}

// writeDeciders tells of the awards whose wins the figures do not decide alone.
func writeDeciders(w io.Writer, plan *strategy.Plan) {
	for _, prize := range plan.Prizes {
		if prize.Release != "" {
			fmt.Fprintf(w, "Award %d is paced: its figure holds only while a released unit waits, and is 0%% otherwise.\n", prize.ID)
		}
		if prize.Pity != nil {
			fmt.Fprintf(w, "Award %d has pity: draw %d in a row without it gives it, whatever its figure.\n", prize.ID, *prize.Pity)
		}
	}
}

// writePays shows how each award's amount, value and cost were read.
func writePays(w io.Writer, pays []strategy.Terms) {
	if !slices.ContainsFunc(pays, func(t strategy.Terms) bool { return t.AmountTo+t.Cost+t.Value != "" }) {
		return
	}
	fmt.Fprintln(w, "\nAWARD\tPAYS")
	for _, terms := range pays {
		fmt.Fprintf(w, "%d\t%s\n", terms.AwardID, plain(terms.String()))
	}
}

func blocksOf(stages []odds.Stage) (blocks [][]odds.Stage) {
	const room = 90
	used := room
	for _, stage := range stages {
		if used += len(stage.Label) + 2; used > room {
			blocks, used = append(blocks, nil), len(stage.Label)+2
		}
		blocks[len(blocks)-1] = append(blocks[len(blocks)-1], stage)
	}
	return blocks
}

// Package report puts a forecast before people: as phrases for a table, and as
// one HTML file that needs no script and no network.
package report

import (
	_ "embed"
	"fmt"
	"html/template"
	"io"
	"math"
	"strings"

	"golang.org/x/text/language"
	"golang.org/x/text/message"
	"golang.org/x/text/number"

	"github.com/tombola-engine/tombola/domain/simulation"
)

const momentLayout = "2006-01-02 15:04"

// Number writes a figure with thousands apart, and with no more decimals than matter.
func Number(figure float64) string {
	places := 2
	if figure > 0 && figure < 1 {
		places = min(2-int(math.Floor(math.Log10(figure))), 9)
	}
	return message.NewPrinter(language.English).Sprint(number.Decimal(figure, number.MaxFractionDigits(places)))
}

// InUnit puts a unit after a figure, if there is one.
func InUnit(figure, unit string) string { return strings.TrimSpace(figure + " " + unit) }

// Share writes a part of the draws, no finer than a simulation knows it.
func Share(share float64) string { return Number(100*share) + "%" }

func count(figure int64) string { return Number(float64(figure)) }

// Range is from the 5th to the 95th percentile.
func Range(spread simulation.Spread) string {
	if spread.P5 == spread.P95 {
		return Number(spread.P5)
	}
	return Number(spread.P5) + " to " + Number(spread.P95)
}

// RunOut is the median moment at which something ran out, and how often it did.
func RunOut(out *simulation.RunOut, runs int64) string {
	if out == nil {
		return "-"
	}
	return fmt.Sprintf("%s in %d of %d runs", out.Median.Format(momentLayout), out.Runs, runs)
}

// Scenario says what was played.
func Scenario(f simulation.Forecast) string {
	arrival := map[string]string{simulation.InTurn: "in turn", simulation.AtRandom: "at random"}[f.Arrival]
	return fmt.Sprintf("%s draws by %s players (%s, %d a visit) from %s to %s (%s); runs: %d, seed: %d.", count(f.Draws), count(f.Players), arrival, f.PerVisit,
		f.StartsAt.Format(momentLayout), f.EndsAt.Format(momentLayout), f.StartsAt.Location(), f.Runs, f.Seed)
}

// Refusals says how many of the draws were not made.
func Refusals(f simulation.Forecast) string {
	return fmt.Sprintf("%s of the draws were refused for limits or dates, and %s were made.", count(f.Refused), count(f.Made))
}

//go:embed report.html
var source string

var page = template.Must(template.New("report").Funcs(template.FuncMap{
	"number": Number, "count": count, "spread": Range, "scenario": Scenario, "percent": Share, "inUnit": InUnit,
}).Parse(source))

// Write writes the HTML report.
func Write(w io.Writer, f simulation.Forecast) error {
	data := struct {
		simulation.Forecast
		MomentLayout    string
		SoldOut, Finite int
		NoWinShare      float64
		Money, ByAward  []chart
		ChartsLeftOut   int
	}{Forecast: f, MomentLayout: momentLayout, NoWinShare: f.NoWin.Mean / float64(max(f.Made, 1))}
	for _, unit := range f.Units {
		data.Money = append(data.Money, moneyCharts(f, unit)...)
	}
	for i, award := range f.Awards {
		if award.Stock != nil {
			data.Finite++
		}
		if award.SoldOut != nil {
			data.SoldOut++
		}
		if len(data.ByAward) < maxAwardCharts {
			data.ByAward = append(data.ByAward, awardChart(f, i))
		}
	}
	data.ChartsLeftOut = len(f.Awards) - len(data.ByAward)
	return page.Execute(w, data)
}

package report

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/tombola-engine/tombola/domain/simulation"
)

// The plot's place in a chart's view box of 340 by 170.
const (
	plotLeft, plotWidth  = 52.0, 276.0
	plotBase, plotHeight = 146.0, 132.0
)

const maxAwardCharts = 60

// chart is a curve or some bars, in the coordinates of its SVG.
type chart struct {
	Title, Note string
	Curve       string // the points of a polyline
	Bars        []bar
	Grid        []tick
	Across      [2]string // the labels at the two ends
	Ceiling     *tick     // a stock or a budget
}

type tick struct {
	Y     float64
	Label string
}

type bar struct{ X, Y, Width, Height float64 }

// scale sets the grid for figures up to highest, and gives each its height.
func (c *chart) scale(highest float64) (y func(float64) float64) {
	if highest <= 0 {
		highest = 1
	}
	step := math.Pow(10, math.Floor(math.Log10(highest/4)))
	for _, times := range []float64{1, 2, 5, 10} {
		if 4*step*times >= highest {
			step *= times
			break
		}
	}
	steps := math.Ceil(highest / step)
	y = func(figure float64) float64 { return math.Round(10*(plotBase-plotHeight*figure/(steps*step))) / 10 }
	for i := 0.0; i <= steps; i++ {
		c.Grid = append(c.Grid, tick{y(i * step), short(i * step)})
	}
	return y
}

func short(figure float64) string {
	for i, suffix := range []string{"T", "B", "M", "k"} {
		if unit := math.Pow(1000, float64(4-i)); figure >= unit {
			return Number(figure/unit) + suffix
		}
	}
	return Number(figure)
}

// curve draws a total over time. A ceiling far above it would flatten it, and
// is left out.
func curve(f simulation.Forecast, total func(point int) float64, ceiling float64, ceilingName string) chart {
	c := chart{Across: [2]string{f.StartsAt.Format("Jan 2 15:04"), f.EndsAt.Format("Jan 2 15:04")}}
	highest := total(len(f.Timeline) - 1)
	if ceiling > 3*highest {
		ceiling = 0
	}
	y := c.scale(max(highest, ceiling))
	if ceiling > 0 {
		c.Ceiling = &tick{y(ceiling), ceilingName + " " + Number(ceiling)}
	}
	points := []string{fmt.Sprint(plotLeft, ",", plotBase)}
	for i := range f.Timeline {
		points = append(points, fmt.Sprintf("%.1f,%.1f", plotLeft+plotWidth*float64(i+1)/float64(len(f.Timeline)), y(total(i))))
	}
	c.Curve = strings.Join(points, " ")
	return c
}

func awardChart(f simulation.Forecast, index int) chart {
	award, stock, note := f.Awards[index], 0.0, "no stock limit"
	if award.Stock != nil {
		stock = float64(*award.Stock)
		note = Number(stock-award.Wins.Mean) + " of " + Number(stock) + " left"
	}
	if award.SoldOut != nil {
		note = "sold out " + RunOut(award.SoldOut, f.Runs)
	}
	c := curve(f, func(point int) float64 { return f.Timeline[point].Wins[index] }, stock, "stock")
	c.Title, c.Note = award.Title, note
	return c
}

func moneyCharts(f simulation.Forecast, u simulation.UnitForecast) []chart {
	if u.Paid.Max == 0 {
		return nil
	}
	budget, _ := strconv.ParseFloat(u.Budget, 64) // 0 without one
	paid := curve(f, func(point int) float64 { return u.Timeline[point] }, budget, "budget")
	paid.Title, paid.Note = titleIn("Paid so far", u.Unit), "the mean of the runs"
	if u.BudgetOut != nil {
		paid.Note = "ran out " + RunOut(u.BudgetOut, f.Runs)
	}
	if u.Paid.Min == u.Paid.Max {
		return []chart{paid}
	}
	return []chart{paid, histogram(u)}
}

func histogram(u simulation.UnitForecast) chart {
	c := chart{Title: titleIn("Total paid, run by run", u.Unit), Note: "runs in each band", Across: [2]string{Number(u.Paid.Min), Number(u.Paid.Max)}}
	bands := make([]float64, min(int(math.Sqrt(float64(len(u.PaidByRun))))+2, 24))
	for _, paid := range u.PaidByRun {
		bands[min(int((paid-u.Paid.Min)/(u.Paid.Max-u.Paid.Min)*float64(len(bands))), len(bands)-1)]++
	}
	y, width := c.scale(max(slices.Max(bands), 4)), plotWidth/float64(len(bands))
	for i, runs := range bands {
		c.Bars = append(c.Bars, bar{X: plotLeft + width*float64(i) + 1, Y: y(runs), Width: width - 2, Height: plotBase - y(runs)})
	}
	return c
}

func titleIn(title, unit string) string { return strings.TrimSuffix(title+", in "+unit, ", in ") }

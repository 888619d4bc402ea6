package report

import (
	"context"
	"time"

	"github.com/shopspring/decimal"

	"github.com/tombola-engine/tombola/domain/delivery"
	"github.com/tombola-engine/tombola/domain/stock"
	"github.com/tombola-engine/tombola/domain/strategy"
)

// Store reads each answer as of one moment, and holds up no draw.
type Store interface {
	// WinSums adds up every committed win: by the days of a zone, or with none over the strategy's life.
	WinSums(ctx context.Context, strategy int64, zone *time.Location, now time.Time) (WinSums, error)
	// RecountMoney reads every draw and win of a strategy.
	RecountMoney(ctx context.Context, strategy int64) (Recount, error)
	// StrategiesAfter gives the next assembled strategies by id.
	StrategiesAfter(ctx context.Context, strategy int64, limit int) ([]int64, error)
}

// Won is the state under which every win is summed, whatever became of it.
const Won delivery.State = "won"

// Period is the finest time that wins are summed by. Every zone's days begin on
// a whole one, so the sums serve whichever zone a strategy has, now or later.
const Period = 15 * time.Minute

// Sum is some wins of one award and day.
type Sum struct {
	At    time.Time // within the day on which they were drawn
	Award int64
	State delivery.State // Won, or how they ended
	Wins  int64
	Money decimal.Decimal // amounts and costs
}

// WinSums is a strategy's wins. Sums may repeat a day, an award and a state.
type WinSums struct {
	Version int64         // the live one
	Shelves []stock.Shelf // of every award that was ever assembled, with every win counted
	Sums    []Sum         // a win that is stored with a deadline that has passed counts as lapsed
	// NewWins may need a claim, and the worker has yet to store their deadlines.
	NewWins []NewWin
}

// NewWin is what it takes to tell whether a win has lapsed, and to count it.
type NewWin struct {
	At             time.Time
	Version, Award int64
	Money          strategy.Amount
}

// Recount is a strategy's money counted afresh from its draws, beside what is stored.
type Recount struct {
	Version int64
	Shelves []stock.Shelf              // as stored
	Spent   map[string]strategy.Amount // as stored, by unit
	// Flushed and Committed are amounts and costs by award: of the wins that the last flush covered, and of all.
	Flushed, Committed map[int64]strategy.Amount
	Payers             map[Payer]bool
	// RollUps says where the store's own sums differ from the draws and wins.
	RollUps []string
}

// Payer is an award that paid or cost something under a version, in the unit that it then had.
type Payer struct {
	Version, Award int64
	Unit           string
}

// Decimal gives an amount in a form whose sums cannot overflow.
func Decimal(amount strategy.Amount) decimal.Decimal { return decimal.New(int64(amount), -6) }

// DayOf names a moment's day in a zone.
func DayOf(at time.Time, zone *time.Location) string { return at.In(zone).Format(time.DateOnly) }

// DayEnd is the first period after one that lies in another day. It is found by
// walking, since a change of the clocks can skip midnight or bring it twice.
func DayEnd(period time.Time, zone *time.Location) time.Time {
	end, day := period, period.In(zone).Day()
	for end.In(zone).Day() == day {
		end = end.Add(Period)
	}
	return end
}

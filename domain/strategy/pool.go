package strategy

import (
	"errors"
	"math/big"
	"slices"

	"github.com/shopspring/decimal"
)

// Pool is a weighted choice among prizes. A roll from 0 to Total()-1 lands on
// each entry exactly as many times as its whole-number weight.
type Pool struct {
	Name    string
	Entries []Entry
	ends    []uint64 // running sums of the weights
}

// Entry is one share of a pool. A nil Prize is the share that wins nothing.
type Entry struct {
	Prize  *Prize
	Weight uint64
}

// Total is the sum of the weights.
func (p *Pool) Total() uint64 { return p.ends[len(p.ends)-1] }

// At is the prize that a roll lands on.
func (p *Pool) At(roll uint64) *Prize { return p.Entries[p.index(roll)].Prize }

func (p *Pool) has(prize *Prize) bool {
	return slices.ContainsFunc(p.Entries, func(e Entry) bool { return e.Prize == prize })
}

// Span is the first and the last roll that land on the same entry as roll.
func (p *Pool) Span(roll uint64) (first, last uint64) {
	index := p.index(roll)
	return p.ends[index] - p.Entries[index].Weight, p.ends[index] - 1
}

func (p *Pool) index(roll uint64) int {
	index, _ := slices.BinarySearch(p.ends, roll+1)
	return index
}

// newPool scales decimal rates to the smallest whole numbers in the same ratio.
func newPool(name string, prizes []*Prize, noWin decimal.Decimal) (*Pool, error) {
	pool := &Pool{Name: name}
	var weights []*big.Int
	divisor, total := new(big.Int), new(big.Int)
	add := func(prize *Prize, rate decimal.Decimal) {
		if rate.IsPositive() {
			weight := rate.Shift(maxRatePlaces).BigInt()
			divisor.GCD(nil, nil, divisor, weight)
			weights = append(weights, weight)
			pool.Entries = append(pool.Entries, Entry{Prize: prize})
		}
	}
	for _, prize := range prizes {
		add(prize, prize.rate)
	}
	if len(weights) == 0 {
		return nil, errors.New("every award has odds of 0, so none can be picked")
	}
	add(nil, noWin)
	for i, weight := range weights {
		total.Add(total, weight.Quo(weight, divisor))
		if !total.IsInt64() {
			return nil, errors.New("the odds span more than 18 digits; use fewer decimal places")
		}
		pool.Entries[i].Weight = weight.Uint64()
		pool.ends = append(pool.ends, total.Uint64())
	}
	return pool, nil
}

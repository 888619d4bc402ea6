// Package odds says what a strategy's draws can give and how likely each
// outcome is. It knows no rule: every figure comes from running the plan.
package odds

import (
	"maps"
	"math/big"

	"github.com/tombola-engine/tombola/domain/stock"
	"github.com/tombola-engine/tombola/domain/strategy"
)

// Chance is how likely one outcome of a draw is.
type Chance struct {
	AwardID   *int64  `json:"award_id" doc:"Null for no win."`
	Title     string  `json:"title"`
	Chance    float64 `json:"chance" doc:"From 0 to 1."`
	Exact     string  `json:"exact" doc:"The same as a fraction, such as 3/20."`
	DecidedBy string  `json:"decided_by,omitempty" enum:"release,pity" doc:"In a table of odds, where the chance alone would mislead. release: it holds only while a released unit waits, and is 0 otherwise. pity: the award is also given without a roll, or another is due on every draw."`
}

// What can decide a win besides the roll.
const (
	ByRelease = "release"
	ByPity    = "pity"
)

// Next gives the chance of each award on a turn, in the strategy's order, and
// then that of no win if it can happen.
func Next(plan *strategy.Plan, turn strategy.Turn, supply *Supply) ([]Chance, error) {
	branches, err := plan.Foresee(turn, supply)
	if err != nil {
		return nil, err
	}
	return chancesOf(plan, branches), nil
}

func chancesOf(plan *strategy.Plan, branches []strategy.Branch) []Chance {
	rolls := map[*strategy.Prize]uint64{}
	for i := range branches {
		rolls[branches[i].Outcome.Prize] += branches[i].Weight
	}
	chances := make([]Chance, 0, len(plan.Prizes)+1)
	add := func(prize *strategy.Prize) {
		var chance Chance
		chance.Chance, chance.Exact = share(rolls[prize], branches[0].Total)
		chance.AwardID, chance.Title = name(prize)
		chances = append(chances, chance)
	}
	for _, prize := range plan.Prizes {
		add(prize)
	}
	if rolls[nil] > 0 {
		add(nil)
	}
	return chances
}

func share(rolls, total uint64) (chance float64, exact string) {
	ratio := big.NewRat(int64(rolls), int64(total))
	chance, _ = ratio.Float64()
	return chance, ratio.RatString()
}

func name(prize *strategy.Prize) (id *int64, title string) {
	if prize == nil {
		return nil, ""
	}
	return &prize.ID, prize.Title
}

// Supply is stock and budget counted in memory. Take only looks, so that every
// branch of a draw sees the same; Pay is what uses them up.
type Supply struct {
	shelves []stock.Shelf              // in the order of the plan's prizes
	spent   map[string]strategy.Amount // by unit, of those with a limit
}

// SupplyOf is a plan's supply after the wins that some shelves have counted.
func SupplyOf(plan *strategy.Plan, shelves []stock.Shelf, spent map[string]strategy.Amount) *Supply {
	supply := &Supply{shelves: make([]stock.Shelf, len(plan.Prizes)), spent: map[string]strategy.Amount{}}
	maps.Copy(supply.spent, spent)
	for _, shelf := range shelves {
		if prize := plan.Prize(shelf.Award); prize != nil {
			supply.shelves[prize.Position-1] = shelf
		}
	}
	return supply
}

// FullSupply is a plan's supply before any draw, with all the codes that it needs.
func FullSupply(plan *strategy.Plan) *Supply {
	shelves := make([]stock.Shelf, len(plan.Prizes))
	for i, prize := range plan.Prizes {
		shelves[i] = stock.Shelf{Award: prize.ID, Stock: prize.Stock, NeedsCodes: prize.Codes, Codes: strategy.MaxStock}
	}
	return SupplyOf(plan, shelves, nil)
}

// Take gives the slot that the next win would get, or 0.
func (s *Supply) Take(prize *strategy.Prize, withheld int64) (int64, error) {
	shelf := &s.shelves[prize.Position-1]
	if next := shelf.Won - shelf.Unslotted + 1; next <= shelf.Slots(withheld) {
		return next, nil
	}
	return 0, nil
}

// Affords reports whether the budget still covers an amount.
func (s *Supply) Affords(prize *strategy.Prize, most strategy.Amount) bool {
	return most <= *prize.Budget-s.spent[prize.Unit]
}

// Pay counts a win, and reports whether it took the award's last unit.
func (s *Supply) Pay(win *strategy.Outcome) (soldOut bool) {
	if win.Prize.Budget != nil {
		s.spent[win.Prize.Unit] += win.Amount + win.Prize.Costs
	}
	shelf := &s.shelves[win.Prize.Position-1]
	shelf.Won++
	return win.Slot != 0 && shelf.Left() == 0
}

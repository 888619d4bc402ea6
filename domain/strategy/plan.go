package strategy

import (
	"time"

	"github.com/shopspring/decimal"
)

// Plan is a checked strategy with every rule_value parsed. It never changes, so
// any number of draws may share it.
type Plan struct {
	Strategy Strategy
	Version  int64 // 0 for a plan that was never assembled
	Prizes   []*Prize
	Pools    []*Pool // the default pool, then those of the chain
	Zone     *time.Location
	StartsAt time.Time // zero when not set
	EndsAt   time.Time
	Units    []string          // in which some award pays or costs, in order; the empty one comes first
	Budgets  map[string]Amount // of the units that have a limit

	edition edition
	// unbounded is for a stored version from before conditions had limits on their cost, which must go on drawing.
	unbounded bool
	byID      map[int64]*Prize
	chain     []link
	pity      []*Prize // the rarest first
	pitySince int64    // the latest of its prizes'
	fallback  *Prize
	dice      *Dice
	// closedChain says that a tier on an attribute takes every draw, and none is left for the default pool.
	closedChain bool
	payouts     func() map[*Prize][]Value // worked out once
}

// Prize is an award ready to be drawn.
type Prize struct {
	Award
	Position int // its place in the list, from 1
	Pays     Value
	Costs    Amount
	Budget   *Amount       // of its unit; nil for no limit
	ClaimFor time.Duration // 0 when a win needs no claim
	Pace     Pace

	rate       decimal.Decimal
	root       *node
	consoles   bool // some tree gives it as a consolation
	everSpends bool
	guarded    bool  // its guard asks a condition
	pitySince  int64 // the version that gave it pity, if that was not the first
}

// Rate is the award's weight, or its chance in percent.
func (p *Prize) Rate() decimal.Decimal { return p.rate }

// Finite reports whether each win needs a slot.
func (p *Prize) Finite() bool { return p.Stock != nil || p.Codes }

// Certain reports whether nothing can refuse the award to a draw that comes to it.
func (p *Prize) Certain() bool {
	return p.root == nil && !p.Finite() && p.MaxPerUser == nil && !p.budgeted(p.Pays)
}

// Prize finds an award by its id, or gives nil.
func (p *Plan) Prize(id int64) *Prize { return p.byID[id] }

// usedPools are those in which some player can roll.
func (p *Plan) usedPools() []*Pool {
	if p.closedChain {
		return p.Pools[1:]
	}
	return p.Pools
}

// WithSecret gives the same rules under other dice.
func (p *Plan) WithSecret(secret []byte) *Plan {
	seeded := *p
	seeded.dice = NewDice(secret)
	return &seeded
}

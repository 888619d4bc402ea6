package strategy

import "time"

// Turn is one draw about to be made.
type Turn struct {
	User       string
	Player     *Player // as the previous draw left it
	At         time.Time
	Attributes map[string]any // numbers are float64, as JSON gives them
}

// Supply is the stock and the budget that a draw is paid from.
type Supply interface {
	// Take locks one unit of a finite prize, leaving withheld units unsold.
	// It gives the unit's slot, or 0 when there is none.
	Take(prize *Prize, withheld int64) (slot int64, err error)
	// Affords reports whether the budget of a prize's unit still covers an amount.
	Affords(prize *Prize, most Amount) bool
}

// Outcome is what a draw decided, and how.
type Outcome struct {
	Prize  *Prize // nil for no win
	Value  Value
	Amount Amount // when Value is a range
	Slot   int64  // when Prize is finite
	Pool   *Pool  // nil when a rule or pity decided without a roll
	Roll   uint64
	Picked *Prize // what the roll landed on
	Path   Path

	draw draw // kept here so that a reused Outcome allocates nothing
}

// draw is a Turn in progress.
type draw struct {
	Turn
	plan   *Plan
	supply Supply
	out    *Outcome
	player Player // with the counts of the day of At
	err    error  // from the supply; it voids the outcome
	// roll stands in for the dice when odds are worked out.
	roll func(*Pool) uint64

	candidate *Prize // the prize whose tree is being walked
	barred    bool   // a condition on the way could not be decided, in edition 1
	pitying   bool   // only the candidate will do
	unlisted  bool   // the player is taken to be on no blacklist
}

// Play decides one draw and counts it against the player. It reuses the memory
// of out. The caller has already checked the dates and the allowance.
func (p *Plan) Play(turn Turn, supply Supply, out *Outcome) error {
	d := p.begin(turn, supply, out)
	d.decide()
	if d.err != nil {
		return d.err
	}
	if out.Amount = out.Value.Low; out.Value.Low < out.Value.High {
		value := out.Value
		steps := p.dice.Roll(ForAmount, d.player.Draws+1, turn.User, uint64((value.High-value.Low)/value.Step)+1)
		out.Amount = value.Low + Amount(steps)*value.Step
	}
	free := p.FreeDraws(turn.Player, turn.At) > 0
	*turn.Player = d.player
	turn.Player.count(turn.At, free, out.Prize)
	return nil
}

func (p *Plan) begin(turn Turn, supply Supply, out *Outcome) *draw {
	*out = Outcome{Path: out.Path[:0], draw: draw{Turn: turn, plan: p, supply: supply, out: out, player: turn.Player.asOf(turn.At, p.Zone)}}
	out.draw.player.startPity(p)
	return &out.draw
}

// decide is the whole of a draw: the chain, pity, the pick, the tree, the fallback.
func (d *draw) decide() {
	route := d.runChain()
	if route.pool == nil {
		if route.award == nil || !d.offer(StepStock, route.award, route.value) {
			d.fallBack()
		}
		return
	}
	if d.takePity(d.plan.pity, route) {
		return
	}
	picked := d.pick(route.pool)
	switch {
	case picked == nil: // the share that the chances leave over
	case route.tookOver && d.offer(StepStock, picked, picked.Pays):
	case !route.tookOver && d.walk(picked):
	default:
		d.fallBack()
	}
}

func (d *draw) pick(pool *Pool) *Prize {
	out := d.out
	if d.roll != nil {
		out.Roll = d.roll(pool)
	} else {
		out.Roll = d.plan.dice.Roll(ForPick, d.player.Draws+1, d.User, pool.Total())
	}
	out.Pool, out.Picked = pool, pool.At(out.Roll)
	if out.Picked == nil {
		d.note(Step{Node: StepPick, Rule: StepPick, Reason: NoWin})
	} else {
		d.note(Step{Node: StepPick, Rule: StepPick, Award: out.Picked.ID, Reason: Picked})
	}
	return out.Picked
}

func (d *draw) fallBack() {
	if d.plan.fallback != nil {
		d.offer(StepFallback, d.plan.fallback, d.plan.fallback.Pays)
	}
}

// offer gives a prize, as a step of its own.
func (d *draw) offer(step string, prize *Prize, value Value) bool {
	reason := d.give(prize, value)
	d.note(Step{Node: step, Rule: step, Award: prize.ID, Reason: reason})
	return reason == Given
}

// give is the only way that a draw ends with a prize, so that its guard, the
// cap, the budget and the stock hold on every path.
func (d *draw) give(prize *Prize, value Value) Reason {
	allowed, admitted := d.guard(prize)
	if value == prize.Pays {
		value = allowed
	}
	most, _ := prize.Spends(value)
	switch {
	case d.err != nil: // a failing store must never look like a sell-out
		return SoldOut
	case d.barred && prize == d.candidate:
		return Undecided
	case !admitted:
		return Excluded
	case prize.MaxPerUser != nil && d.player.Wins(prize.ID) >= *prize.MaxPerUser:
		return Capped
	// Asking for the top of the range keeps the last amounts as fair as the first.
	case prize.budgeted(value) && !d.supply.Affords(prize, most):
		return OverBudget
	}
	if prize.Finite() {
		d.out.Slot, d.err = d.supply.Take(prize, d.plan.Withheld(prize, d.At))
		if d.out.Slot == 0 {
			return SoldOut
		}
	}
	d.out.Prize, d.out.Value = prize, value
	return Given
}

func (d *draw) note(step Step) { d.out.Path = append(d.out.Path, step) }

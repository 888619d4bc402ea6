package strategy

import (
	"sync"

	"github.com/expr-lang/expr/vm"
)

// facts is what a condition can read.
type facts struct {
	Attributes map[string]any `expr:"attributes"`
	UserID     string         `expr:"user_id"`
	Player     playerFacts    `expr:"player"`
	Time       timeFacts      `expr:"time"`
}

type playerFacts struct {
	Draws      int `expr:"draws"`
	DrawsToday int `expr:"draws_today"`
	Wins       int `expr:"wins"`
}

// timeFacts are in the strategy's zone.
type timeFacts struct {
	Year    int `expr:"year"`
	Month   int `expr:"month"`
	Day     int `expr:"day"`
	Weekday int `expr:"weekday"` // 1 is Monday, 7 is Sunday
	Hour    int `expr:"hour"`
	Minute  int `expr:"minute"`
	Unix    int `expr:"unix"`
}

// condition is a compiled rule_expr.
type condition struct {
	program *vm.Program
	steps   int64 // the most that one test can spend on texts and lists
}

type evaluator struct {
	machine vm.VM
	facts   facts
}

var evaluators = sync.Pool{New: func() any { return new(evaluator) }}

// test gives Met, Unmet or Undecided.
func (c *condition) test(d *draw) Reason {
	e := evaluators.Get().(*evaluator)
	defer evaluators.Put(e)
	at := d.At.In(d.plan.Zone)
	year, month, day := at.Date()
	hour, minute, _ := at.Clock()
	e.facts = facts{
		Attributes: d.Attributes,
		UserID:     d.User,
		Player:     playerFacts{Draws: int(d.player.Draws), DrawsToday: int(d.player.today)},
		Time:       timeFacts{year, int(month), day, (int(at.Weekday())+6)%7 + 1, hour, minute, int(at.Unix())},
	}
	for _, w := range d.player.wins {
		e.facts.Player.Wins += int(w.count)
	}
	result, err := e.machine.Run(c.program, &e.facts)
	holds, isBool := result.(bool)
	switch {
	case err != nil || !isBool:
		return Undecided
	case holds:
		return Met
	}
	return Unmet
}

package domain

import "sync/atomic"

// Guess is something that is nearly always so, and spares a read while it is.
// Nothing may rest on it: a unique key must refuse what a wrong one leads to.
type Guess struct{ streak atomic.Int64 }

// HeldFor reports whether the guess was right so many times in a row.
func (g *Guess) HeldFor(times int64) bool { return g.streak.Load() >= times }

// Learn is told whether the records bore the guess out.
func (g *Guess) Learn(held bool) {
	if held {
		g.streak.Add(1)
	} else {
		g.streak.Store(0)
	}
}

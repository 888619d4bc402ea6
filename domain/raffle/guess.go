package raffle

import "sync/atomic"

// trustAfter is how often in a row a guess must have held before it spares a read.
const trustAfter = 1000

// guess is something that is nearly always so. Nothing rests on it: the unique
// keys refuse the commit of a wrong one, the draw is made again from the
// records, and the guessing stops.
type guess struct{ streak atomic.Int64 }

func (g *guess) trusted() bool { return g.streak.Load() >= trustAfter }

// learn is told whether the records bore the guess out.
func (g *guess) learn(held bool) {
	if held {
		g.streak.Add(1)
	} else {
		g.streak.Store(0)
	}
}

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

// recall reads the player's past, or as little of it as the guesses allow.
func (e *Engine) recall(request Request, stranger, mayGuess bool) (past Past, guessed bool, err error) {
	if mayGuess && stranger && e.newcomers.trusted() {
		return Past{}, true, nil
	}
	guessed = mayGuess && e.noOldRepeats.trusted()
	last, recent := e.recent.find(request.PlayerKey)
	if guessed && recent && e.recent.trusted() && !last.mayBe(request.RequestID) {
		past, err = last.past()
		return past, true, err
	}

	if past, err = e.Draws.Load(request.PlayerKey, request.RequestID, guessed); err != nil {
		e.stopGuessing()
		return past, guessed, err
	}
	if stranger {
		e.newcomers.learn(past.Player.Draws == 0)
	}
	if recent {
		e.recent.learn(past.LastID == last.lastID)
	}
	if past.LastID < last.lastID {
		e.recent.forget()
	}
	if !guessed {
		e.noOldRepeats.learn(past.Answer == nil || past.Answer[len(past.Answer)-1].ID == past.LastID)
	}
	return past, guessed, nil
}

// stopGuessing makes draws begin with a read. While SQL is down, they then fail before they take.
func (e *Engine) stopGuessing() {
	e.newcomers.learn(false)
	e.recent.forget()
}

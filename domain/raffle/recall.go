package raffle

// trustAfter is how often in a row a guess must have held before it spares a read.
// The commit of a wrong one is refused, the draw is made again from the records,
// and the guessing stops.
const trustAfter = 1000

// recall reads the player's past, or as little of it as the guesses allow.
func (e *Engine) recall(request Request, stranger, mayGuess bool) (past Past, guessed bool, err error) {
	if mayGuess && stranger && e.newcomers.HeldFor(trustAfter) {
		return Past{}, true, nil
	}
	guessed = mayGuess && e.noOldRepeats.HeldFor(trustAfter)
	last, recent := e.recent.find(request.PlayerKey)
	if guessed && recent && e.recent.HeldFor(trustAfter) && !last.mayBe(request.RequestID) {
		past, err = last.past()
		return past, true, err
	}

	if past, err = e.Draws.Load(request.PlayerKey, request.RequestID, guessed); err != nil {
		e.stopGuessing()
		return past, guessed, err
	}
	if stranger {
		e.newcomers.Learn(past.Player.Draws == 0)
	}
	if recent {
		e.recent.Learn(past.LastID == last.lastID)
	}
	if past.LastID < last.lastID {
		e.recent.forget()
	}
	if !guessed {
		e.noOldRepeats.Learn(past.Answer == nil || past.Answer[len(past.Answer)-1].ID == past.LastID)
	}
	return past, guessed, nil
}

// stopGuessing makes draws begin with a read. While SQL is down, they then fail before they take.
func (e *Engine) stopGuessing() {
	e.newcomers.Learn(false)
	e.recent.forget()
}

package raffle

// trustAfter is how often in a row a guess must have held before it spares a read.
// The commit of a wrong one is refused, the draw is made again from the records,
// and the guessing stops. Each guess is that a row is not there, so a database that
// has lost rows cannot make it wrong.
const trustAfter = 1000

// recall reads the player's past, or as little of it as the guesses allow.
func (e *Engine) recall(request Request, stranger, mayGuess bool) (past Past, guessed bool, err error) {
	if mayGuess && stranger && e.newcomers.HeldFor(trustAfter) {
		return Past{}, true, nil
	}
	guessed = mayGuess && e.noOldRepeats.HeldFor(trustAfter)
	if past, err = e.Draws.Load(request.PlayerKey, request.RequestID, guessed); err != nil {
		e.stopGuessing()
		return past, guessed, err
	}
	if stranger {
		e.newcomers.Learn(past.Player.Draws == 0)
	}
	if !guessed {
		e.noOldRepeats.Learn(past.Answer == nil || past.Answer[len(past.Answer)-1].ID == past.LastID)
	}
	return past, guessed, nil
}

// stopGuessing makes draws begin with a read. While SQL is down, they then fail before they take.
func (e *Engine) stopGuessing() { e.newcomers.Learn(false) }

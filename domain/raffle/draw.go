package raffle

import (
	"cmp"
	"errors"
	"sync"
	"time"

	"github.com/tombola-engine/tombola/domain"
	"github.com/tombola-engine/tombola/domain/stock"
	"github.com/tombola-engine/tombola/domain/strategy"
)

// MaxCount bounds the draws of one request.
const MaxCount = 100

// maxAttempts bounds the races that one request may lose.
const maxAttempts = 64

// outcomes reuses the memory of paths.
var outcomes = sync.Pool{New: func() any { return new(strategy.Outcome) }}

// Request asks for draws. The same RequestID from the same player always gets
// the same answer.
type Request struct {
	PlayerKey
	RequestID  string
	Count      int64
	Attributes map[string]any // the rules read them as JSON would give them
	// FromToken says that the sender did not choose the attributes. They may then
	// change between a request and its repeat without making it another.
	FromToken bool
}

// Draw makes all of the draws that are asked for, or none. When it returns
// records they are committed.
func (e *Engine) Draw(request Request) ([]Record, error) {
	attributes, err := request.check()
	if err != nil {
		return nil, err
	}
	queue, err := e.queues.join(request.PlayerKey)
	if err != nil {
		return nil, err
	}
	defer e.queues.leave(request.PlayerKey, queue)

	stranger, ticket := e.newcomers.meet(request.PlayerKey), e.Stock.Ticket()
	for attempts := range maxAttempts {
		past, guessed, err := e.recall(request, stranger, attempts == 0)
		stranger = stranger && guessed && past.LastID == 0 // until the records have spoken
		if err != nil {
			return nil, err
		}
		if past.Answer != nil {
			return request.repeat(past.Answer, attributes)
		}
		records, err := e.attempt(request, attributes, past, ticket)
		// Only a commit proves a guess, so a refusal that follows one is checked too.
		if !errors.Is(err, errAgain) && (!guessed || domain.KindOf(err) != domain.Refused) {
			return records, err
		}
	}
	return nil, domain.Errorf(domain.Unavailable, "contended", "the draw kept losing races with others; try again")
}

// attempt is one try at a new request: admit, decide, commit.
func (e *Engine) attempt(request Request, attributes string, past Past, ticket int64) ([]Record, error) {
	live := e.Cached(request.Strategy)
	if live == nil {
		return nil, e.again(request.Strategy)
	}
	clock := e.Draws.Clock() // before the time is taken, so that a reading in between hides no drift
	turn := strategy.Turn{User: request.User, Player: &past.Player, At: past.Player.At(e.Now()), Attributes: request.Attributes}
	if err := e.admit(live, request, turn.Player, turn.At); err != nil {
		return nil, e.confirmRefusal(live, err)
	}

	hand := newHand(e.Stock.NewHold(ticket), live, request, past.LastID)
	defer hand.hold.Keep() // unless it was put back
	hand.Clock = clock
	grantsSpent := turn.Player.GrantsSpent
	outcome := outcomes.Get().(*strategy.Outcome)
	defer outcomes.Put(outcome)
	for part := range int(request.Count) {
		if err := live.Plan.Play(turn, hand, outcome); err != nil {
			return nil, e.afterFailedTake(hand, err)
		}
		record := NewRecord(live.Plan, turn, outcome)
		record.RequestID, record.Part = request.RequestID, part
		hand.add(record, outcome)
	}
	hand.Records[0].Attributes, hand.Player = attributes, turn.Player.Encode()
	if turn.Player.GrantsSpent > grantsSpent {
		hand.GrantsNeeded = turn.Player.GrantsSpent
	}

	if err := e.Draws.Commit(&hand.Commit); err != nil {
		return nil, e.afterFailedCommit(hand, err)
	}
	hand.hold.LockContended()
	if hand.ReturnsRevision != live.ReturnsRevision {
		_, _ = e.Live(request.Strategy) // only spares the next commit a second try
	}
	e.Wake(request.Strategy)
	e.Drew(hand.Records)
	return hand.Records, nil
}

// check gives the attributes in the one form in which they are stored and compared.
func (r *Request) check() (attributes string, err error) {
	if err := cmp.Or(domain.CheckID("user_id", r.User), domain.CheckID("request_id", r.RequestID)); err != nil {
		return "", err
	}
	if r.Count < 1 || r.Count > MaxCount {
		return "", domain.Invalidf("count is %d; expected 1 to %d", r.Count, MaxCount)
	}
	r.Attributes, attributes, err = asStored(r.Attributes)
	return attributes, err
}

func (r *Request) repeat(answer []Record, attributes string) ([]Record, error) {
	if int64(len(answer)) != r.Count || !r.FromToken && !domain.SameObject(answer[0].Attributes, attributes) {
		return nil, domain.Errorf(domain.Refused, "request_id_reused", "this request_id was used with another count or other attributes")
	}
	return answer, nil
}

func (e *Engine) admit(live *Live, request Request, player *strategy.Player, at time.Time) error {
	if err := live.checkOpen(at); err != nil {
		return err
	}
	if live.Plan.FreeDraws(player, at) >= request.Count {
		return nil
	}
	granted, err := e.Draws.Granted(request.PlayerKey)
	if err != nil {
		return err
	}
	return live.Plan.CheckAllowance(player, at, request.Count, granted)
}

// confirmRefusal stands by a refusal only if the strategy has not changed. A
// draw is checked by its commit; a refusal has none.
func (e *Engine) confirmRefusal(seen *Live, refusal error) error {
	if domain.KindOf(refusal) != domain.Refused {
		return refusal
	}
	current, err := e.Live(seen.Plan.Strategy.ID)
	switch {
	case err != nil:
		return err
	case current.Revision != seen.Revision:
		return errAgain
	}
	return refusal
}

func (e *Engine) afterFailedTake(hand *hand, err error) error {
	switch hand.putBack(nil); {
	case errors.Is(err, stock.ErrRetry):
		return errAgain
	case errors.Is(err, stock.ErrOutdated):
		return e.again(hand.Strategy)
	}
	return err
}

func (e *Engine) afterFailedCommit(hand *hand, err error) error {
	conflict, lost := errors.AsType[*Conflict](err)
	if !lost {
		// The commit may yet land, and then the unique key keeps its slots from going twice.
		hand.putBack(nil)
		e.stopGuessing()
		return err
	}
	for _, award := range conflict.Unproved {
		e.Stock.ForgetProof(hand.live.Shelves[award])
	}
	behind := map[int64]bool{} // Redis gave a slot that was won
	for _, part := range conflict.LostParts {
		if r := &hand.Records[part]; !hand.hold.Contended(r.Award, r.Slot) {
			behind[r.Award] = true
		}
	}
	hand.putBack(conflict.LostParts)
	for award := range behind {
		if err := e.Stock.Rebuild(*hand.live.Shelves[award]); err != nil {
			return err
		}
	}
	if conflict.Outdated {
		return cmp.Or(e.refresh(hand.Strategy), errAgain)
	}
	return errAgain
}

// again brings a strategy up to date for another attempt.
func (e *Engine) again(id int64) error {
	if _, err := e.Live(id); err != nil {
		return err
	}
	return errAgain
}

// NewRecord writes down the draw that a turn has just played.
func NewRecord(plan *strategy.Plan, turn strategy.Turn, outcome *strategy.Outcome) Record {
	record := Record{
		Strategy: plan.Strategy.ID, User: turn.User,
		Number: turn.Player.Draws, Version: plan.Version, Path: outcome.Path.String(), At: turn.At,
	}
	if outcome.Pool != nil {
		record.Pool = outcome.Pool.Name
	}
	if outcome.Picked != nil {
		record.Picked = outcome.Picked.ID
	}
	if prize := outcome.Prize; prize != nil {
		record.Award, record.Slot, record.Position = prize.ID, outcome.Slot, prize.Position
		record.Title, record.Value = prize.Title, outcome.Value.Text
		if _, spends := prize.Spends(outcome.Value); spends {
			record.Cost, record.Unit = prize.Costs, prize.Unit
		}
	}
	if outcome.Value.IsRange() {
		record.Amount = new(outcome.Amount)
	}
	return record
}

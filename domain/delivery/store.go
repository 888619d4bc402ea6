package delivery

import (
	"context"
	"time"

	"github.com/tombola-engine/tombola/domain/deadletter"
	"github.com/tombola-engine/tombola/domain/raffle"
)

// Store keeps the progress of wins, and reads the draws that they are.
type Store interface {
	// Seal gives an id up to which a strategy's draws are complete for ever.
	// SealedID is the last that any caller got, and holds up no draw.
	Seal(ctx context.Context, strategy int64) (int64, error)
	SealedID(ctx context.Context, strategy int64) (int64, error)
	// DrawsByID gives the draws that exist, in the order of their ids.
	DrawsByID(ctx context.Context, strategy int64, ids []int64) ([]raffle.Record, error)
	// ScanWins reads a bounded number of draws. What it leaves unread is in rest.
	ScanWins(ctx context.Context, span Span) (wins []raffle.Record, rest Span, err error)
	// WinsAt lists the ids of stored wins, newest first. The span has at most one award.
	WinsAt(ctx context.Context, stage Stage, span Span) ([]int64, error)
	// ReadProgress fills in wins of one strategy.
	ReadProgress(ctx context.Context, wins []*Win) error
	ChangeWins(ctx context.Context, change Change) error
	// Overdue gives, by strategy, some stored wins whose claim is past its deadline.
	Overdue(ctx context.Context, now time.Time, limit int) (map[int64][]int64, error)

	// Cursor is zero for a strategy that never had the purpose.
	Cursor(ctx context.Context, strategy int64, purpose Purpose) (Cursor, error)
	// Behind lists those of some strategies that have draws past their cursor.
	Behind(ctx context.Context, purpose Purpose, among []int64) ([]int64, error)
	// Advance never moves a cursor back.
	Advance(ctx context.Context, strategy int64, purpose Purpose, to int64) error
}

// Span asks for up to Limit wins among the draws with After < id <= UpTo.
type Span struct {
	Strategy    int64
	Awards      []int64 // none for any
	After, UpTo int64
	NewestFirst bool
	Limit       int
}

// Empty reports whether no draw can lie in the span.
func (s Span) Empty() bool { return s.After >= s.UpTo }

// Past gives what remains of a span that has been read through an id.
func (s Span) Past(id int64) Span {
	if s.NewestFirst {
		s.UpTo = id - 1
	} else {
		s.After = id
	}
	return s
}

// Stage is a State, with the pending wins that are claimed set apart.
type Stage string

// ClaimedStage is the one stage that is no state.
const ClaimedStage Stage = "claimed"

// Stage is what lists find a stored win by.
func (w *Win) Stage() Stage {
	if w.State == Pending && w.Claimed() {
		return ClaimedStage
	}
	return Stage(w.State)
}

// Change is one transaction on some wins of one strategy. The store locks them,
// reads their progress, applies the change, and stores it with all that follows:
// events, stock and inventory.
type Change struct {
	Wins []*Win
	// Apply may run more than once for a win. An error undoes the whole change.
	Apply func(*Win) error
	// Returns must be set if Apply may lapse or void a win.
	Returns bool
	// Action, if set, is an admin's: the wins that it changes are logged, and
	// their webhooks' dead letters are dropped.
	Action string
	// Dead gives the letter of a win whose event Apply has just given up on.
	Dead func(*Win) (deadletter.Letter, bool)
}

// Purpose is why a strategy's draws are followed.
type Purpose string

// Each has its own cursor, so claims lapse while a receiver is down.
const (
	ForClaims  Purpose = "claims"
	ForWebhook Purpose = "webhook"
)

// Lookout picks the strategies that are worth a probe, for one job.
type Lookout interface {
	Find(ctx context.Context, probe func(among []int64) ([]int64, error)) ([]int64, error)
}

// behind lists the strategies that have draws past their cursor.
func (d *Desk) behind(ctx context.Context, lookout Lookout, purpose Purpose) ([]int64, error) {
	return lookout.Find(ctx, func(among []int64) ([]int64, error) { return d.Store.Behind(ctx, purpose, among) })
}

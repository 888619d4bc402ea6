package inventory

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/tombola-engine/tombola/domain"
)

const (
	// SettleEvery is how often the worker looks for reservations that are due.
	SettleEvery = 250 * time.Millisecond
	// DeadLetterKind names the deductions that were given up on. The key is the order id.
	DeadLetterKind = "deduction"

	settleChunk = 500
	// The pause doubles from a second, so ten attempts span eight and a half minutes.
	maxAttempts = 10
)

// Failure is an attempt of the worker's that did not end a reservation.
type Failure struct {
	Order    string
	Attempts int       // this one included
	RetryAt  time.Time // zero for a dead letter
	Err      error
}

// SettleDue deducts the orders that were left to the worker, and releases those
// past their TTL. Any number of workers may run it at once.
func (i *Inventory) SettleDue(ctx context.Context) error {
	for now := i.Now(); ; {
		due, err := i.Store.Due(ctx, now, settleChunk)
		if err != nil || len(due) == 0 {
			return err
		}
		commands := make([]Command, len(due))
		for n, r := range due {
			commands[n] = Command{Verb: Settle, Order: r.Order, Actor: domain.Actor(ctx)}
		}
		var failures []Failure
		for n, outcome := range i.Store.Run(ctx, commands) {
			// One that is still frozen would come up again at once, for ever.
			if outcome.Err != nil || outcome.Reservation.State == Frozen {
				failures = append(failures, due[n].failed(cmp.Or(outcome.Err, errNotDue), i.Now()))
			}
		}
		if len(failures) > 0 {
			first := failures[0]
			return errors.Join(fmt.Errorf("%d reservations did not end; order %q: %w", len(failures), first.Order, first.Err), i.Store.Postpone(ctx, failures))
		}
		if len(due) < settleChunk {
			return nil
		}
	}
}

var errNotDue = errors.New("it is not due yet; the clock may have stepped back")

// failed gives up on a deduction, which is then for an admin to decide. An
// expiry leaves nothing to decide, so it is tried for as long as it takes.
func (r *Reservation) failed(err error, now time.Time) Failure {
	failure := Failure{Order: r.ID, Attempts: r.Attempts + 1, Err: err}
	if failure.Attempts < maxAttempts || !r.AutoConfirm() {
		failure.RetryAt = now.Add(time.Second << min(r.Attempts, maxAttempts))
	}
	return failure
}

// Replay makes a deduction that was given up on. An order that has ended since needs none.
func (i *Inventory) Replay(ctx context.Context, order string) error {
	_, err := i.end(ctx, Settle, order)
	return err
}

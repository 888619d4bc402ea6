package delivery

import (
	"fmt"
	"math/rand/v2"
	"time"
)

// EventType says what a webhook tells of a win.
type EventType string

// The types of event.
const (
	Awarded   EventType = "win.awarded" // hand it over
	TakenBack EventType = "win.voided"  // undo an earlier win.awarded, if it came
)

// The kinds of dead letter. The key of each names a win.
const (
	WebhookLetter = "webhook"  // its event was never accepted
	UnitLetter    = "win_unit" // the inventory refused to move its unit
)

const keyForm = "%d/%d"

// Key names the win in a dead letter.
func (w *Win) Key() string { return fmt.Sprintf(keyForm, w.Strategy, w.ID) }

// Event is a webhook that has not been accepted yet. A win has at most one, and
// the zero Event is none.
type Event struct {
	Type     EventType
	Attempts int
	DueAt    time.Time // zero before the first attempt
}

// Announce queues a win's first event, once nothing holds the win.
func (w *Win) Announce() {
	if w.Webhook && !w.Announced && w.State == Pending && !w.Unclaimed() {
		w.Announced = true
		w.Resend()
	}
}

// Resend queues, from the first attempt, what the receiver needs to hear now.
// A win that it may have heard of is never voided behind its back.
func (w *Win) Resend() {
	switch {
	case w.Announced && w.State == Pending:
		w.Event = Event{Type: Awarded}
	case w.Announced && w.State == Voided:
		w.Event = Event{Type: TakenBack}
	}
}

// Schedule is how often and how long an event is tried.
type Schedule struct {
	Attempts   int
	Backoff    time.Duration // after the first failure; it doubles with each
	MaxBackoff time.Duration
}

// wait is the pause after some failures. It is spread by a quarter either way,
// so that what failed together does not come back together.
func (s Schedule) wait(failures int) time.Duration {
	wait := s.Backoff
	for ; failures > 1 && wait < s.MaxBackoff; failures-- {
		wait *= 2
	}
	wait = min(wait, s.MaxBackoff)
	return wait - wait/4 + rand.N(wait/2+1)
}

// Attempt is how one try at sending an event went.
type Attempt struct {
	Event Event
	Failure
	At time.Time // when it ended, by the real clock
}

// maxRetryAfter keeps a mistaken header from holding events for ever.
const maxRetryAfter = 24 * time.Hour

func (a Attempt) accepted() bool { return a.Reason == "" }

// askedUntil is the time before which the receiver wants no request.
func (a Attempt) askedUntil() time.Time {
	if a.RetryAfter <= 0 {
		return time.Time{}
	}
	return a.At.Add(min(a.RetryAfter, maxRetryAfter))
}

func later(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}

// Attempted moves the win's event on, and reports whether it is given up on.
// An attempt at an event that has since been replaced changes nothing.
func (w *Win) Attempted(attempt Attempt, schedule Schedule, now time.Time) (dead bool) {
	switch {
	case w.Event.Type != attempt.Event.Type:
	case attempt.accepted() && w.Event.Type == Awarded:
		_ = w.Deliver(now) // only a pending win that nothing holds has this event
	case attempt.accepted():
		w.Event = Event{}
	case w.Event.Attempts != attempt.Event.Attempts:
	case attempt.Gone: // the receiver is stopped, and the event waits for it with all of its attempts
	case w.Event.Attempts+1 >= schedule.Attempts:
		w.Event = Event{}
		return true
	default:
		w.Event.Attempts++
		w.Event.DueAt = later(attempt.At.Add(schedule.wait(w.Event.Attempts)), attempt.askedUntil())
	}
	return false
}

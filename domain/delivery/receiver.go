package delivery

import (
	"cmp"
	"context"
	"time"

	"github.com/tombola-engine/tombola/domain"
	"github.com/tombola-engine/tombola/domain/raffle"
	"github.com/tombola-engine/tombola/domain/strategy"
)

const (
	// downAfter is how many different events must fail in a row before the
	// receiver is blamed, and not they.
	downAfter = 32
	// hurryAfter is how many pauses make an outage, at whose end no event waits any
	// longer. A receiver that only falters would have them use up their attempts.
	hurryAfter = 3
	// maxPause bounds how long a receiver that is back goes unnoticed.
	maxPause = 30 * time.Second
)

// Receiver is the far end of one strategy's webhook.
type Receiver struct {
	URL string // of the live version, or as mended after the close; events wait while it is empty
	Health

	Secret, OldSecret string
	OldSecretUntil    time.Time

	// One courier at a time sends to a receiver. If two ever do, events arrive twice.
	Holder    string
	HeldUntil time.Time
}

func (r *Receiver) heldAt(now time.Time) bool {
	return !now.After(r.HeldUntil) && r.HeldUntil.Sub(now) <= LongestHold
}

// Health is how a receiver has been answering.
type Health struct {
	Failures    int // first attempts that failed since it last accepted an event
	Pauses      int // since then
	PausedUntil time.Time
	LastError   string
	Gone        bool // it answered 410, and gets nothing until an admin says so
	// Hurry asks the store to make every waiting event due.
	Hurry bool
}

// Down reports whether the receiver only gets a few events now and then, to see if it is back.
func (h Health) Down() bool { return h.Failures >= downAfter }

// after counts only first attempts, so that an event which always fails never
// speaks against its receiver twice.
func (h Health) after(attempts []Attempt) Health {
	accepted := false
	for _, attempt := range attempts {
		if attempt.accepted() {
			accepted = true
			continue
		}
		if !h.Gone {
			h.LastError, h.Gone = attempt.Reason, attempt.Gone
		}
		if attempt.Event.Attempts == 0 && !attempt.Gone {
			h.Failures++
		}
		h.PausedUntil = later(h.PausedUntil, attempt.askedUntil())
	}
	if accepted {
		h.Failures, h.Pauses, h.Hurry = 0, 0, h.Hurry || h.Pauses >= hurryAfter
		if !h.Gone && h.PausedUntil.IsZero() {
			h.LastError = ""
		}
	}
	return h
}

// Aim points the receiver at a URL. A new one starts with no past.
func (r *Receiver) Aim(url string) {
	if r.URL != url {
		r.URL, r.Health = url, Health{Hurry: true}
	}
}

// Outbox keeps receivers and the events that wait for them.
type Outbox interface {
	// Receiver is zero for a strategy that has none.
	Receiver(ctx context.Context, strategy int64) (Receiver, error)
	// ChangeReceiver locks a receiver, making it with a new secret if there is
	// none. An action is an admin's, and is logged with its details.
	ChangeReceiver(ctx context.Context, strategy int64, action string, change func(*Receiver), details ...string) (Receiver, error)
	// Callable lists the strategies that are behind or have events due, and whose
	// receiver is not paused, gone or held.
	Callable(ctx context.Context, behind []int64, now time.Time) ([]int64, error)
	// Untried and DueAgain list the draws whose events wait, the longest first.
	Untried(ctx context.Context, strategy int64, limit int) ([]int64, error)
	DueAgain(ctx context.Context, strategy int64, now time.Time, limit int) ([]int64, error)
}

// WebhookStatus is how a strategy's webhook is doing.
type WebhookStatus struct {
	State       string    `json:"state" enum:"none,ok,failing,down,gone" doc:"none: the live version has no webhook. down: events are held back, but for a few that try it. gone: the receiver answered 410, and events wait for a retry or a new URL."`
	LastError   string    `json:"last_error,omitempty" doc:"Since the last event that it accepted."`
	PausedUntil time.Time `json:"paused_until,omitzero" required:"false"`
}

func (r Receiver) status() WebhookStatus {
	switch {
	case r.URL == "":
		return WebhookStatus{State: "none"}
	case r.Gone:
		return WebhookStatus{State: "gone", LastError: r.LastError}
	case r.Down():
		return WebhookStatus{"down", r.LastError, r.PausedUntil.UTC()}
	case r.LastError != "":
		return WebhookStatus{"failing", r.LastError, r.PausedUntil.UTC()}
	}
	return WebhookStatus{State: "ok"}
}

// Status tells how a strategy's receiver has been answering.
func (c *Courier) Status(ctx context.Context, id int64) (WebhookStatus, error) {
	if err := c.Desk.Engine.CheckExists(id); err != nil {
		return WebhookStatus{}, err
	}
	receiver, err := c.Outbox.Receiver(ctx, id)
	return receiver.status(), err
}

// Retry ends every wait of a strategy's receiver and its events, and starts one that is gone again.
func (c *Courier) Retry(ctx context.Context, id int64) (WebhookStatus, error) {
	receiver, err := c.changeReceiver(ctx, id, "retry webhook", func(r *Receiver) { r.Pauses, r.PausedUntil, r.Gone, r.Hurry = 0, time.Time{}, false, true })
	return receiver.status(), err
}

// Redirect sends what a closed strategy still owes to another URL. Before the
// close the URL is the live version's, so that it has one source.
func (c *Courier) Redirect(ctx context.Context, id int64, url string) (WebhookStatus, error) {
	if err := cmp.Or(strategy.CheckWebhook(url), c.Vet(url)); err != nil {
		return WebhookStatus{}, domain.Invalidf("url: %v", err)
	}
	live, err := c.Desk.Engine.Live(id)
	if err != nil {
		return WebhookStatus{}, err
	}
	if live.State != raffle.Closed {
		return WebhookStatus{}, domain.Errorf(domain.Refused, "not_closed", "the strategy is %s; change its webhook and assemble", live.State)
	}
	receiver, err := c.Outbox.ChangeReceiver(ctx, id, "redirect webhook", func(r *Receiver) { r.Aim(url) }, strategy.MaskWebhook(url))
	return receiver.status(), err
}

func (c *Courier) changeReceiver(ctx context.Context, id int64, action string, change func(*Receiver)) (Receiver, error) {
	if err := c.Desk.Engine.CheckExists(id); err != nil {
		return Receiver{}, err
	}
	return c.Outbox.ChangeReceiver(ctx, id, action, change)
}

package delivery

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"log/slog"
	"sync"
	"time"
)

// DispatchEvery is how often a worker should look for events to send.
const DispatchEvery = 500 * time.Millisecond

// Message is one webhook, ready to be signed and sent.
type Message struct {
	URL     string
	ID      string // the same in every attempt at an event
	Body    []byte
	Secrets []string
	SentAt  time.Time
}

// Failure says why an attempt failed, and what the receiver asked for.
type Failure struct {
	Reason     string // empty when the receiver accepted the event
	RetryAfter time.Duration
	Gone       bool // it wants no more events
	TimedOut   bool
}

// Sender makes one attempt at a message. The reason must not quote the URL,
// which may hold a token.
type Sender interface {
	Send(ctx context.Context, message Message) Failure
}

// Post is what a Courier needs from outside.
type Post struct {
	Desk     *Desk
	Outbox   Outbox
	Lookout  Lookout
	Sender   Sender
	Schedule Schedule
	// Now is the database's clock, which times leases, retries and signatures.
	Now func() time.Time
	// Secrets, if there are any, sign for every strategy in place of its own.
	Secrets []string
	// Origin keeps the event ids of two databases apart at one receiver.
	Origin string
	// Vet refuses a URL that this server will not send to.
	Vet func(url string) error
	// Attempted is told of each attempt.
	Attempted func(accepted bool)
}

// Courier sends webhooks. Each receiver is visited in a goroutine of its own, so
// a slow one holds up no other. All pending work is in the store: any number of
// couriers may run, and any may be killed.
type Courier struct {
	Post
	name     string
	ctx      context.Context
	cancel   context.CancelFunc
	visiting sync.Map // by strategy
	visits   sync.WaitGroup

	// Receivers whose last requests timed out have a quota apart, and leave the other free.
	answering, hanging *quota
	timedOut           sync.Map // by strategy
}

// NewCourier makes a courier that sends nothing until Dispatch is called.
func NewCourier(post Post) *Courier {
	ctx, cancel := context.WithCancel(context.Background())
	return &Courier{
		Post: post, name: rand.Text(), ctx: ctx, cancel: cancel,
		answering: newQuota(answeringReceivers, answeringExtra), hanging: newQuota(hangingReceivers, hangingExtra),
	}
}

// Dispatch starts a visit to each receiver that has something coming, and does
// not wait for them.
func (c *Courier) Dispatch(ctx context.Context) error {
	behind, err := c.Desk.behind(ctx, c.Lookout, ForWebhook)
	if err != nil {
		return err
	}
	strategies, err := c.Outbox.Callable(ctx, behind, c.Now())
	for _, id := range strategies {
		if _, busy := c.visiting.LoadOrStore(id, true); busy {
			continue
		}
		c.visits.Go(func() {
			defer c.visiting.Delete(id)
			if err := c.visit(id); err != nil {
				slog.Warn("webhooks were interrupted and will go on", "strategy", id, "error", err)
			}
		})
	}
	return err
}

func (c *Courier) quotaOf(id int64) *quota {
	if _, hangs := c.timedOut.Load(id); hangs {
		return c.hanging
	}
	return c.answering
}

// Close ends the visits. What was not answered yet stays in the store.
func (c *Courier) Close() {
	c.cancel()
	c.visits.Wait()
}

// Webhook is the body of a message.
type Webhook struct {
	Type      EventType `json:"type"`
	Timestamp time.Time `json:"timestamp"`
	Data      WinView   `json:"data"`
}

func (c *Courier) message(receiver Receiver, event EventType, win WinView) Message {
	id := fmt.Sprintf("msg_%s_%d_%d", c.Origin, win.StrategyID, win.ID)
	if event == TakenBack {
		id += "_voided"
	}
	body, _ := json.Marshal(Webhook{event, cmp.Or(win.EndedAt, win.ClaimedAt, win.CreatedAt), win}) // the details were checked at the claim
	return Message{URL: receiver.URL, ID: id, Body: body, Secrets: c.secretsOf(receiver), SentAt: c.Now()}
}

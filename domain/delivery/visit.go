package delivery

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"time"

	"github.com/tombola-engine/tombola/domain/deadletter"
)

const (
	// AtOnce is the most requests that one receiver has open.
	AtOnce = 32
	// maxWindow is the most events that a visit has in hand. The window follows
	// the receiver's pace, so that events share transactions and none waits long.
	maxWindow = 1000
	// cycle is how long answers are gathered before they are stored.
	cycle = 250 * time.Millisecond
	// maxQueued is how long an event waits for a connection before it is left for
	// a later cycle, since its win or its URL may change meanwhile.
	maxQueued = 2 * time.Second

	// lease is how long a receiver waits for a courier that was killed.
	lease      = 6 * time.Second
	renewEvery = time.Second
	// LongestHold is how far ahead a lease can end. A later one was written by a wrong clock, and holds nothing.
	LongestHold = 2 * lease
	// storeTimeout ends a step that hangs on a store which has stopped answering.
	storeTimeout = 20 * time.Second
)

// visit is one courier's turn at one receiver. It lasts while there is something
// to send and the receiver is not down.
type visit struct {
	*Courier
	strategy int64
	receiver Receiver // as of the last renewal, with the health seen since
	renewed  time.Time
	// unreported is what the visit has learnt since the renewal. It is applied to
	// the stored receiver, so that it undoes nothing which an admin did meanwhile.
	unreported []func(*Receiver)
	blamed     bool // a first attempt has failed
	window     int
	stride     int            // the least wins to follow at once; it grows while they bring no events
	inHand     map[int64]bool // by draw
	share      *share
	results    chan *result
	// welcome ends when the receiver asks for a wait or for no more. Requests that are open go on.
	welcome    context.Context
	endWelcome context.CancelFunc
}

type result struct {
	Attempt
	win   *Win
	url   string
	tried bool
}

func (c *Courier) visit(id int64) error {
	share := c.quotaOf(id).admit(c.ctx)
	if share == nil {
		return nil
	}
	defer share.giveUp()
	v := &visit{
		Courier: c, strategy: id, window: AtOnce, inHand: map[int64]bool{},
		share: share, results: make(chan *result, 2*maxWindow),
	}
	if err := v.withStore(v.hold); err != nil || !v.holds() {
		return err
	}
	sending, abandon := context.WithCancel(c.ctx)
	defer abandon()
	v.welcome, v.endWelcome = context.WithCancel(sending)
	defer v.endWelcome()
	return errors.Join(v.run(sending), v.withStore(v.leave))
}

// withStore outlives Close, so that the answers which came are still stored.
func (v *visit) withStore(step func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(context.Background(), storeTimeout)
	defer cancel()
	return step(ctx)
}

func (v *visit) run(sending context.Context) error {
	for sent := false; ; {
		more := false
		err := v.withStore(func(ctx context.Context) (err error) {
			if v.Now().Sub(v.renewed).Abs() > renewEvery {
				err = v.renew(ctx)
			}
			if err == nil && v.holds() && v.receiver.URL != "" && v.welcome.Err() == nil && (!sent || !v.turnIsOver()) {
				more, err = v.send(ctx, sending)
			}
			return err
		})
		if err != nil || len(v.inHand) == 0 && !more {
			return err
		}
		sent = sent || len(v.inHand) > 0
		results := v.gather(more)
		if err := v.withStore(func(ctx context.Context) error { return v.record(ctx, results) }); err != nil {
			return err
		}
	}
}

// turnIsOver limits a visit to one handful of events: when the receiver is down,
// when another waits for its place, and when it belongs in the other quota.
func (v *visit) turnIsOver() bool {
	return v.receiver.Down() || v.share.wanted() || v.share.quota != v.quotaOf(v.strategy)
}

func (v *visit) holds() bool { return v.receiver.Holder == v.name }

func (v *visit) hold(ctx context.Context) (err error) {
	v.renewed = v.Now()
	v.receiver, err = v.Outbox.ChangeReceiver(ctx, v.strategy, "", func(r *Receiver) {
		if !r.heldAt(v.renewed) && v.renewed.After(r.PausedUntil) && !r.Gone {
			r.Holder, r.HeldUntil, r.PausedUntil = v.name, v.renewed.Add(lease), time.Time{}
		} else if r.Holder == v.name {
			r.Holder = ""
		}
	})
	return err
}

func (v *visit) renew(ctx context.Context) error {
	v.renewed = v.Now()
	return v.report(ctx, v.renewed.Add(lease))
}

// leave pauses a receiver that is down. Only new failures lengthen the pause, so
// that a heap of events which are always refused does not keep a sound one waiting.
func (v *visit) leave(ctx context.Context) error {
	if v.receiver.Down() {
		now := v.Now()
		v.learn(v.receiver.URL, func(health *Health) {
			if v.blamed {
				health.Pauses++
			}
			health.PausedUntil = later(health.PausedUntil, now.Add(min(v.Schedule.wait(health.Pauses), maxPause)))
		})
		if v.blamed && v.receiver.Pauses == 1 {
			slog.Warn("a webhook's receiver is down; its events wait", "strategy", v.strategy, "error", v.receiver.LastError)
		}
	}
	if v.receiver.Gone {
		slog.Warn("a webhook's receiver wants no more; its events wait for a retry or a new URL", "strategy", v.strategy, "error", v.receiver.LastError)
	}
	return v.report(ctx, time.Time{})
}

// learn changes the receiver's health, unless it has moved from the URL that this is about.
func (v *visit) learn(url string, change func(*Health)) {
	apply := func(r *Receiver) {
		if r.URL == url {
			change(&r.Health)
		}
	}
	apply(&v.receiver)
	v.unreported = append(v.unreported, apply)
}

// report stores what the visit has learnt, and reads what an admin has changed.
func (v *visit) report(ctx context.Context, heldUntil time.Time) error {
	receiver, err := v.Outbox.ChangeReceiver(ctx, v.strategy, "", func(r *Receiver) {
		if r.Holder != v.name {
			return
		}
		r.HeldUntil = heldUntil
		for _, change := range v.unreported {
			change(r)
		}
	})
	if err == nil {
		v.receiver, v.unreported = receiver, nil
	}
	return err
}

// send starts as many events as there is room for, and reports whether more wait.
// New events and retries each get the room, so that neither starves the other.
func (v *visit) send(ctx, sending context.Context) (more bool, err error) {
	room, enough := v.window-len(v.inHand), v.window
	if room <= 0 {
		return false, nil
	}
	notInHand := func(draws []int64) []int64 {
		draws = slices.DeleteFunc(draws, func(draw int64) bool { return v.inHand[draw] })
		return draws[:min(len(draws), room)]
	}
	untried, err := v.Outbox.Untried(ctx, v.strategy, enough)
	if untried = notInHand(untried); err == nil && len(untried) < room {
		if more, err = v.Desk.follow(ctx, v.strategy, ForWebhook, max(room-len(untried), v.stride), (*Win).Announce); err == nil {
			untried, err = v.Outbox.Untried(ctx, v.strategy, enough)
			untried = notInHand(untried)
		}
		if more && len(untried) < room {
			v.stride = min(2*v.stride+AtOnce, maxWindow)
		}
	}
	if err != nil {
		return false, err
	}
	again, err := v.Outbox.DueAgain(ctx, v.strategy, v.Now(), enough)
	if err != nil {
		return false, err
	}
	again = notInHand(again)
	return more || len(untried) == room || len(again) == room, v.start(ctx, sending, slices.Concat(untried, again))
}

func (v *visit) start(ctx, sending context.Context, draws []int64) error {
	wins, err := v.Desk.find(ctx, v.strategy, draws)
	if err != nil {
		return err
	}
	wins = slices.DeleteFunc(wins, func(w *Win) bool { return w.Event.Type == "" })
	slices.SortStableFunc(wins, func(a, b *Win) int { return min(a.Event.Attempts, 1) - min(b.Event.Attempts, 1) })
	views, err := v.Desk.Views(wins...)
	if err != nil {
		return err
	}
	for _, w := range wins {
		v.inHand[w.ID] = true
	}
	go func(receiver Receiver) {
		queued, cancel := context.WithTimeout(v.welcome, maxQueued)
		defer cancel()
		for i, w := range wins {
			done := v.share.open(queued)
			if done == nil {
				v.results <- &result{win: w}
				continue
			}
			go func() {
				defer done()
				v.results <- v.try(sending, w, v.message(receiver, w.Event.Type, views[i]))
			}()
		}
	}(v.receiver)
	return nil
}

func (v *visit) try(sending context.Context, w *Win, message Message) *result {
	failure := v.Sender.Send(sending, message)
	if failure.Gone {
		failure.Reason += fmt.Sprintf(" to the event of win %d", w.ID)
	}
	if failure.Gone || failure.RetryAfter > 0 {
		v.endWelcome()
	}
	attempt := Attempt{Event: w.Event, Failure: failure, At: v.Now()}
	return &result{attempt, w, message.URL, attempt.accepted() || sending.Err() == nil}
}

// gather waits for one cycle. With more to send it ends as soon as half of the
// events are answered, so that the receiver works while the store does.
func (v *visit) gather(more bool) (results []*result) {
	over := time.After(cycle)
	for !more || len(results) < len(v.inHand)/2 || len(v.results) > 0 {
		select {
		case r := <-v.results:
			results = append(results, r)
		case <-over:
			return results
		}
	}
	return results
}

func (v *visit) record(ctx context.Context, results []*result) error {
	var wins []*Win
	byDraw, byURL := map[int64]Attempt{}, map[string][]Attempt{}
	accepted, timedOut := 0, 0
	for _, r := range results {
		if delete(v.inHand, r.win.ID); !r.tried {
			continue
		}
		wins, byURL[r.url], byDraw[r.win.ID] = append(wins, r.win), append(byURL[r.url], r.Attempt), r.Attempt
		if r.TimedOut {
			timedOut++
		}
		if v.Attempted(r.accepted()); r.accepted() {
			accepted++
		} else if r.Event.Attempts == 0 {
			v.blamed = true
		}
	}
	v.window = min(max(3*accepted, AtOnce), maxWindow)
	for url, attempts := range byURL {
		v.learn(url, func(health *Health) { *health = health.after(attempts) })
	}
	if timedOut < len(wins) {
		v.timedOut.Delete(v.strategy)
	} else if timedOut > 0 {
		v.timedOut.Store(v.strategy, true)
	}

	dead := map[int64]bool{}
	return v.Desk.Store.ChangeWins(ctx, Change{
		Wins:  wins,
		Apply: always(func(w *Win) { dead[w.ID] = w.Attempted(byDraw[w.ID], v.Schedule, v.Desk.now()) }),
		Dead: func(w *Win) (deadletter.Letter, bool) {
			if !dead[w.ID] {
				return deadletter.Letter{}, false
			}
			return deadletter.Letter{Kind: WebhookLetter, Key: w.Key(), Attempts: byDraw[w.ID].Event.Attempts + 1, LastError: byDraw[w.ID].Reason}, true
		},
	})
}

package delivery

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"time"

	"golang.org/x/sync/semaphore"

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
	blamed   bool      // a first attempt has failed
	asked    time.Time // until when a Retry-After asked for quiet
	window   int
	stride   int            // the least wins to follow at once; it grows while they bring no events
	inHand   map[int64]bool // by draw
	lines    *semaphore.Weighted
	results  chan result
}

type result struct {
	Attempt
	win   *Win
	tried bool
}

func (c *Courier) visit(id int64) error {
	v := &visit{
		Courier: c, strategy: id, window: AtOnce, inHand: map[int64]bool{},
		lines: semaphore.NewWeighted(AtOnce), results: make(chan result, 2*maxWindow),
	}
	if err := v.withStore(v.hold); err != nil || !v.holds() {
		return err
	}
	sending, abandon := context.WithCancel(c.ctx)
	defer abandon()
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
			// A receiver that is down gets one handful a visit, to see if it is back.
			if err == nil && v.holds() && v.receiver.URL != "" && sending.Err() == nil && (!sent || !v.receiver.Down()) {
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

func (v *visit) holds() bool { return v.receiver.Holder == v.name }

func (v *visit) hold(ctx context.Context) (err error) {
	v.renewed = v.Now()
	v.receiver, err = v.Outbox.ChangeReceiver(ctx, v.strategy, "", func(r *Receiver) {
		if !r.heldAt(v.renewed) && v.renewed.After(r.PausedUntil) {
			r.Holder, r.HeldUntil = v.name, v.renewed.Add(lease)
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
	if health := &v.receiver.Health; health.Down() {
		if v.blamed {
			health.Pauses++
		}
		health.PausedUntil = v.Now().Add(min(v.Schedule.wait(health.Pauses), maxPause))
		if v.asked.After(health.PausedUntil) {
			health.PausedUntil = v.asked
		}
		if v.blamed && health.Pauses == 1 {
			slog.Warn("a webhook's receiver is down; its events wait", "strategy", v.strategy, "error", health.LastError)
		}
	}
	return v.report(ctx, time.Time{})
}

// report stores what the visit has learnt, and reads what an admin has changed.
func (v *visit) report(ctx context.Context, heldUntil time.Time) error {
	receiver, err := v.Outbox.ChangeReceiver(ctx, v.strategy, "", func(r *Receiver) {
		if r.Holder != v.name {
			return
		}
		if r.HeldUntil = heldUntil; r.URL == v.receiver.URL {
			r.Health = v.receiver.Health
		}
	})
	if err == nil {
		v.receiver = receiver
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
		queued, cancel := context.WithTimeout(sending, maxQueued)
		defer cancel()
		for i, w := range wins {
			if v.lines.Acquire(queued, 1) != nil {
				v.results <- result{win: w}
				continue
			}
			go func() {
				defer v.lines.Release(1)
				v.results <- v.try(sending, w, v.message(receiver, w.Event.Type, views[i]))
			}()
		}
	}(v.receiver)
	return nil
}

func (v *visit) try(sending context.Context, w *Win, message Message) result {
	retryAfter, err := v.Sender.Send(sending, message)
	r := result{Attempt{Event: w.Event, RetryAfter: retryAfter, At: v.Now()}, w, err == nil || sending.Err() == nil}
	if err != nil {
		r.Failure = err.Error()
	}
	return r
}

// gather waits for one cycle. With more to send it ends as soon as half of the
// events are answered, so that the receiver works while the store does.
func (v *visit) gather(more bool) (results []result) {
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

func (v *visit) record(ctx context.Context, results []result) error {
	var wins []*Win
	var attempts []Attempt
	byDraw, accepted := map[int64]Attempt{}, 0
	for _, r := range results {
		if delete(v.inHand, r.win.ID); !r.tried {
			continue
		}
		wins, attempts, byDraw[r.win.ID] = append(wins, r.win), append(attempts, r.Attempt), r.Attempt
		if r.RetryAfter > 0 {
			v.asked = r.At.Add(min(r.RetryAfter, v.Schedule.MaxBackoff))
		}
		if v.Attempted(r.Failure == ""); r.Failure == "" {
			accepted++
		} else if r.Event.Attempts == 0 {
			v.blamed = true
		}
	}
	v.window = min(max(3*accepted, AtOnce), maxWindow)
	v.receiver.Health = v.receiver.after(attempts)

	dead := map[int64]bool{}
	return v.Desk.Store.ChangeWins(ctx, Change{
		Wins:  wins,
		Apply: always(func(w *Win) { dead[w.ID] = w.Attempted(byDraw[w.ID], v.Schedule, v.Desk.now()) }),
		Dead: func(w *Win) (deadletter.Letter, bool) {
			if !dead[w.ID] {
				return deadletter.Letter{}, false
			}
			return deadletter.Letter{Kind: WebhookLetter, Key: w.Key(), Attempts: byDraw[w.ID].Event.Attempts + 1, LastError: byDraw[w.ID].Failure}, true
		},
	})
}

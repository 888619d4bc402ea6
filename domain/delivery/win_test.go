package delivery

import (
	"flag"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/tombola-engine/tombola/domain/inventory"
)

// TestMain fixes the histories; -rapid.seed tries others.
func TestMain(m *testing.M) {
	_, _, _ = flag.Set("rapid.seed", "1"), flag.Set("rapid.checks", "500"), flag.Set("rapid.nofailfile", "true")
	m.Run()
}

// The model is a few plain variables. Answers of the receiver come late, twice
// and out of order, as they do when two couriers overlap.
func TestAWinEndsOnceWhateverHappensToIt(t *testing.T) {
	schedule := Schedule{Attempts: 3, Backoff: time.Second, MaxBackoff: time.Minute}
	rapid.Check(t, func(t *rapid.T) {
		now := time.UnixMilli(1_800_000_000_000)
		terms := Terms{
			ClaimFor: rapid.SampledFrom([]time.Duration{0, 3 * time.Hour}).Draw(t, "claim_within"),
			SKU:      rapid.SampledFrom([]string{"", "PHONE"}).Draw(t, "sku"), Webhook: rapid.Bool().Draw(t, "webhook"),
		}
		w := &Win{At: now, Terms: terms, State: Pending}
		state, held, hours, details, deducted := Pending, terms.ClaimFor > 0, 0, "", 0
		var sent []Event
		end := func(err error, as State, allowed bool) {
			if state == Pending && allowed {
				state = as
			}
			require.Equal(t, state == as, err == nil, "%v", err)
		}
		t.Repeat(map[string]func(*rapid.T){
			"an hour passes": func(*rapid.T) {
				if now, hours = now.Add(time.Hour), hours+1; state == Pending && held && hours >= 3 {
					state = Lapsed
				}
			},
			"claim": func(t *rapid.T) {
				given := rapid.SampledFrom([]string{`{"a":1}`, `{"a":2}`}).Draw(t, "details")
				if state == Pending && held {
					held, details = false, given
				}
				require.Equal(t, details == given && state != Voided, w.Claim(given, now) == nil)
			},
			"deliver":  func(*rapid.T) { end(w.Deliver(now), Delivered, !held) },
			"void":     func(*rapid.T) { end(w.Void("", now), Voided, true) },
			"lapse":    func(*rapid.T) { w.Lapse(now) },
			"announce": func(*rapid.T) { w.Announce() },
			"replay":   func(*rapid.T) { w.Resend() },
			"send": func(*rapid.T) {
				if w.Event.Type != "" {
					sent = append(sent, w.Event)
				}
			},
			"answer": func(t *rapid.T) {
				if len(sent) == 0 {
					return
				}
				attempt := Attempt{Event: rapid.SampledFrom(sent).Draw(t, "event"), Reason: rapid.SampledFrom([]string{"", "500", "500"}).Draw(t, "failure"), At: now}
				if attempt.accepted() && attempt.Event.Type == Awarded && w.Event.Type == Awarded {
					state = Delivered
				}
				if w.Attempted(attempt, schedule, now) {
					require.Equal(t, schedule.Attempts, attempt.Event.Attempts+1)
				}
			},
			"": func(t *rapid.T) {
				if w.Owes == inventory.Deduct {
					deducted, w.Owes = deducted+1, ""
				}
				require.Equal(t, state, w.StateAt(now))
				require.Equal(t, details, w.Details)
				require.Equal(t, state == Delivered && terms.SKU != "", deducted == 1)
				require.LessOrEqual(t, deducted, 1)
				require.Less(t, w.Event.Attempts, schedule.Attempts)
				if w.Event.Type != "" {
					require.True(t, terms.Webhook && !held)
					require.Equal(t, map[State]EventType{Pending: Awarded, Voided: TakenBack}[state], w.Event.Type)
				}
			},
		})
	})
}

func TestTheWaitDoublesUpToItsCap(t *testing.T) {
	schedule := Schedule{Backoff: time.Second, MaxBackoff: 10 * time.Minute}
	for failures, middle := range map[int]time.Duration{1: time.Second, 2: 2 * time.Second, 10: 512 * time.Second, 11: 10 * time.Minute, 1_000_000: 10 * time.Minute} {
		waits := map[time.Duration]bool{}
		for range 100 {
			wait := schedule.wait(failures)
			require.InEpsilon(t, middle, wait, 0.2501)
			waits[wait] = true
		}
		require.Greater(t, len(waits), 50, "they are spread")
	}
}

func TestOneBadEventNeverTakesItsReceiverDown(t *testing.T) {
	var health Health
	for attempts := range 10 * downAfter {
		health = health.after([]Attempt{{Event: Event{Attempts: attempts}, Reason: "422"}})
	}
	require.False(t, health.Down())
	for range downAfter {
		health = health.after([]Attempt{{Reason: "503"}})
	}
	require.True(t, health.Down())
	accepted := []Attempt{{Reason: "503"}, {}, {Reason: "503"}}
	require.Equal(t, Health{}, health.after(accepted), "after a falter, events keep their waits")
	health.Pauses = hurryAfter
	require.Equal(t, Health{Hurry: true}, health.after(accepted))
}

package delivery_test

import (
	"fmt"
	"net/http"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tombola-engine/tombola/app/server"
	st "github.com/tombola-engine/tombola/app/servertest"
	"github.com/tombola-engine/tombola/domain/delivery"
)

// awaitLeft waits until the worker has stored the end of its turn at the receiver.
func awaitLeft(t *testing.T, s *st.Instance, state string) {
	t.Helper()
	st.Eventually(t, "the state "+state, func() bool {
		return status(s).State == state && s.Number("SELECT held_until FROM webhook_receiver WHERE strategy_id = 1") == 0
	})
}

// letTheWorkerPass gives the worker rounds enough to deliver two wins of another strategy, one after the other.
func letTheWorkerPass(t *testing.T, s *st.Instance) {
	other := newReceiver(t, accept)
	s.Apply(2, certain(other.URL, ""))
	for i := range 2 {
		s.Draw(2, "a")
		other.await(i + 1)
	}
}

func TestRetryAfterAsADateHoldsBackEveryEvent(t *testing.T) {
	t.Parallel()
	for _, code := range []int{http.StatusTooManyRequests, http.StatusServiceUnavailable} {
		var calls atomic.Int64
		s := st.Start(t, local)
		s.Apply(1, certain(serve(t, func(w http.ResponseWriter, _ *http.Request) {
			if calls.Add(1) == 1 {
				theirs := time.Now().UTC().Add(-5 * time.Hour)
				w.Header().Set("Date", theirs.Format(http.TimeFormat))
				w.Header().Set("Retry-After", theirs.Add(2*time.Hour).Format(http.TimeFormat))
				w.WriteHeader(code)
			}
		}), ""))
		s.Draw(1, "a")
		awaitLeft(t, s, "failing")
		assert.WithinDuration(t, time.Now().Add(2*time.Hour), status(s).PausedUntil, 5*time.Minute)
		s.Draw(1, "b")
		letTheWorkerPass(t, s)
		assert.EqualValues(t, 1, calls.Load())

		s.Admin(post, st.Path(1, "/webhook/retry"), nil).OK()
		awaitStage(t, s, "delivered", 2+2)
	}
}

func TestGoneStopsTheWebhookAndLosesNoEvent(t *testing.T) {
	t.Parallel()
	gone := func(call) int { return http.StatusGone }
	r := newReceiver(t, gone)
	site := st.NewSite(t)
	s := site.Start(local, attempts(1))
	s.Apply(1, certain(r.URL, ""))
	first := s.Draw(1, "a")
	awaitLeft(t, s, "gone")
	assert.Equal(t, fmt.Sprint("the receiver answered 410 to the event of win ", first.ID), status(s).LastError)

	s.Stop()
	s = site.Start(local, attempts(1))
	s.Apply(1, certain(r.URL, "stock: 1000"))
	drawMany(s, 1)
	letTheWorkerPass(t, s)
	assert.Len(t, r.got(), 1, "neither a restart nor a version with the same URL starts it")

	r.answerWith(accept)
	s.Admin(post, st.Path(1, "/webhook/retry"), nil).OK()
	awaitStage(t, s, "delivered", 101+2)
	r.heardOfEach(101)
	awaitLeft(t, s, "ok")

	r.answerWith(gone)
	drawMany(s, 1)
	awaitLeft(t, s, "gone")
	moved := newReceiver(t, accept)
	s.Apply(1, certain(moved.URL, "stock: 1000"))
	awaitStage(t, s, "delivered", 201+2)
	moved.heardOfEach(100)
	assert.Empty(t, deadLetters(s))
}

func TestALateGoneFromTheOldURLDoesNotStopTheNew(t *testing.T) {
	t.Parallel()
	right, moved := newReceiver(t, accept), make(chan struct{})
	old := newReceiver(t, func(call) int {
		select {
		case <-moved:
		case <-t.Context().Done():
		}
		return http.StatusGone
	})
	s := st.Start(t, local, func(c *server.Config) { c.WebhookTimeout = time.Hour })
	s.Apply(1, certain(old.URL, ""))
	s.Draw(1, "a")
	old.await(1)
	s.Apply(1, certain(right.URL, ""))
	st.Eventually(t, "the new URL is in use", func() bool { s.Draw(1, "b"); return len(right.got()) > 0 })
	close(moved)
	st.Eventually(t, "every win is delivered", func() bool { return len(listed(s, "state=pending")) == 0 })
	assert.Equal(t, "ok", status(s).State)
}

func TestHangingReceiversShareABoundAndStarveNoOther(t *testing.T) {
	t.Parallel()
	const hanging = 30 // with 32 requests each they would pass the bound
	stuck, healthy := newReceiver(t, hang(t)), newReceiver(t, accept)
	s := st.Start(t, local, func(c *server.Config) { c.WebhookTimeout = time.Hour })
	for id := range int64(hanging) {
		s.Apply(id+2, certain(stuck.URL, ""))
		st.Crowd(id+2, delivery.AtOnce, s)
	}
	stuck.await(8*delivery.AtOnce + hanging)
	s.Apply(1, certain(healthy.URL, ""))
	drawMany(s, 2)
	awaitStage(t, s, "delivered", 200)
	require.Len(t, stuck.got(), 8*delivery.AtOnce+hanging, "one each, and the extra ones that all share")
}

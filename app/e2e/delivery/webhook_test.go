package delivery_test

import (
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	standard "github.com/standard-webhooks/standard-webhooks/libraries/go"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tombola-engine/tombola/app/server"
	st "github.com/tombola-engine/tombola/app/servertest"
	"github.com/tombola-engine/tombola/domain/delivery"
	"github.com/tombola-engine/tombola/trigger/httpapi"
)

func attempts(count int) func(*server.Config) {
	return func(c *server.Config) { c.WebhookAttempts = count }
}

func secretOf(s *st.Instance, id int64) string {
	return st.As[delivery.WebhookSecret](s.Admin(get, st.Path(id, "/webhook/secret"), nil)).Secret
}

func status(s *st.Instance) delivery.WebhookStatus {
	return st.As[delivery.WebhookStatus](s.Admin(get, st.Path(1, "/webhook"), nil))
}

func (c call) signedWith(secret string) bool {
	verifier, err := standard.NewWebhook(secret)
	return err == nil && verifier.Verify(c.body, c.header) == nil
}

func TestAReceiverThatFailsTwiceSeesOneID(t *testing.T) {
	t.Parallel()
	r := newReceiver(t, func(c call) int { return []int{500, 404, 200}[min(c.nth, 3)-1] })
	s := st.Start(t, local)
	s.Apply(1, certain(r.URL, `stock: 1, value: "1,100"`))
	win := s.Draw(1, "a")
	s.Draw(1, "a loser")
	awaitStage(t, s, "delivered", 1)

	calls := r.got()
	require.Len(t, calls, 3)
	for _, c := range calls {
		assert.Equal(t, calls[0].id, c.id)
		assert.Equal(t, calls[0].body, c.body)
		assert.True(t, c.signedWith(secretOf(s, 1)))
	}
	assert.Equal(t, delivery.Webhook{Type: delivery.Awarded, Timestamp: win.CreatedAt, Data: delivery.WinView{
		ID: win.ID, StrategyID: 1, UserID: "a", RequestID: win.RequestID, Number: 1, Version: 1, AwardID: 1, AwardTitle: "Phone",
		AwardValue: win.AwardValue, Amount: win.Amount, CreatedAt: win.CreatedAt, State: delivery.Pending,
	}}, calls[0].Webhook)
	assert.Zero(t, s.Number("SELECT COUNT(*) FROM webhook_event"))
}

func TestAnEventThatNeverArrivesBacksOffAndIsReplayed(t *testing.T) {
	t.Parallel()
	r := newReceiver(t, refuse)
	s := st.Start(t, func(c *server.Config) { c.AllowPrivateWebhooks = true }, attempts(3))
	s.Apply(1, certain(r.URL+"/?token=hush", ""))
	win := s.Draw(1, "a")
	letter := awaitDeadLetters(t, s, 1)[0]

	calls := r.got()
	require.Len(t, calls, 3)
	assert.GreaterOrEqual(t, calls[1].at.Sub(calls[0].at), 740*time.Millisecond)
	assert.GreaterOrEqual(t, calls[2].at.Sub(calls[1].at), 1490*time.Millisecond)
	assert.Equal(t, []any{"webhook", fmt.Sprint("1/", win.ID), 3, "the receiver answered 500"}, []any{letter.Kind, letter.Key, letter.Attempts, letter.LastError})
	assert.Equal(t, delivery.Pending, winOf(s, win).State)
	assert.Contains(t, metrics(s), `tombola_dead_letters{kind="webhook"} 1`)
	assert.Zero(t, s.Number("SELECT COUNT(*) FROM webhook_event"))

	r.answerWith(accept)
	replay := fmt.Sprint("/v1/dead-letters/", letter.ID, "/replay")
	s.Admin(post, replay, nil).OK()
	s.Admin(post, replay, nil).Refused(http.StatusNotFound, "dead_letter_not_found")
	awaitStage(t, s, "delivered", 1)
	r.heardOfEach(1)
	assert.Contains(t, metrics(s), `tombola_dead_letters{kind="webhook"} 0`)
}

func TestDeadLettersArePagedDiscardedAndReplayedInBulk(t *testing.T) {
	t.Parallel()
	r := newReceiver(t, refuse)
	s := st.Start(t, local, attempts(1))
	s.Apply(1, certain(r.URL, ""))
	draws := s.Draws(1, httpapi.DrawRequest{UserID: "a", Count: new(int64(7))})
	awaitDeadLetters(t, s, 7)
	s.Admin(post, winPath(draws[0].ID, "/deliver"), nil).OK()
	letters := deadLetters(s)
	require.Len(t, letters, 6, "a win that was handed over needs its letter no more")
	s.Admin(http.MethodDelete, fmt.Sprint("/v1/dead-letters/", letters[0].ID), nil).OK()
	s.Admin(get, "/v1/dead-letters?kind=nothing", nil).Refused(http.StatusUnprocessableEntity, "invalid_request")

	r.answerWith(accept)
	first := st.As[httpapi.Replayed](s.Admin(post, "/v1/dead-letters/replay?kind=webhook&limit=3", nil))
	assert.Equal(t, 3, first.Replayed)
	assert.Equal(t, httpapi.Replayed{Replayed: 2}, st.As[httpapi.Replayed](s.Admin(post, "/v1/dead-letters/replay?cursor="+first.NextCursor, nil)))
	awaitStage(t, s, "delivered", 6)
	assert.Empty(t, deadLetters(s))
	assert.Len(t, listed(s, "state=pending"), 1)
}

func TestEventsThatAreAlwaysRefusedHoldUpNoOthers(t *testing.T) {
	t.Parallel()
	stuck := hang(t)
	r := newReceiver(t, func(c call) int {
		switch c.Data.UserID {
		case "refused":
			return http.StatusUnprocessableEntity
		case "ignored":
			return stuck(c)
		}
		return http.StatusOK
	})
	s := st.Start(t, local, attempts(3), func(c *server.Config) { c.WebhookTimeout = time.Hour })
	s.Apply(1, certain(r.URL, ""))
	s.Draw(1, "ignored")
	refused := s.Draw(1, "refused")
	r.await(2)
	drawMany(s, 3)
	awaitStage(t, s, "delivered", 300)
	assert.Equal(t, fmt.Sprint("1/", refused.ID), awaitDeadLetters(t, s, 1)[0].Key)
	assert.Len(t, r.got(), 1+3+300)
}

func TestASlowReceiverDelaysNoOtherAndTimesOut(t *testing.T) {
	t.Parallel()
	slow, quick := newReceiver(t, hang(t)), newReceiver(t, accept)
	s := st.Start(t, local, func(c *server.Config) { c.WebhookTimeout = time.Hour })
	s.Apply(1, certain(slow.URL, ""))
	s.Apply(2, certain(quick.URL, ""))
	drawMany(s, 2)
	slow.await(delivery.AtOnce)
	st.Crowd(2, 100, s)
	awaitStage(t, s, "delivered", 100)
	assert.Len(t, slow.got(), delivery.AtOnce)

	impatient := st.Start(t, local, attempts(1), func(c *server.Config) { c.WebhookTimeout = 100 * time.Millisecond })
	impatient.Apply(1, certain(slow.URL+"/?token=hush", ""))
	impatient.Draw(1, "a")
	assert.Equal(t, "the receiver did not answer within 100ms", awaitDeadLetters(t, impatient, 1)[0].LastError)
}

func TestABacklogWaitsCheaplyAndGoesToTheMendedURL(t *testing.T) {
	t.Parallel()
	wrong, right := newReceiver(t, refuse), newReceiver(t, accept)
	s := st.Start(t, func(c *server.Config) { c.AllowPrivateWebhooks, c.WebhookBackoff = true, time.Hour })
	s.Apply(1, certain(wrong.URL, ""))
	drawMany(s, 15)
	st.Eventually(t, "the pause", func() bool { return !status(s).PausedUntil.IsZero() })
	assert.Equal(t, "down", status(s).State)
	assert.Less(t, len(wrong.got()), 200)
	assert.Less(t, s.Number("SELECT COUNT(*) FROM win"), int64(200))
	assert.Len(t, listed(s, "state=pending&limit=400"), 1500)
	assert.Contains(t, metrics(s), `tombola_webhook_lag_seconds{strategy="1"}`)

	s.Apply(1, certain(right.URL, ""))
	s.Admin(post, st.Path(1, "/close"), nil).OK()
	awaitStage(t, s, "delivered", 1500)
	assert.Len(t, right.got(), 1500)
	right.heardOfEach(1500)
	assert.Empty(t, listed(s, "state=pending"))
	st.Eventually(t, "no lag", func() bool { return !strings.Contains(metrics(s), "tombola_webhook_lag_seconds{") })
	assert.Zero(t, s.Number("SELECT COUNT(*) FROM win_cursor WHERE at_id < until_id"), "a closed strategy is followed no more")
}

func TestAClosedStrategysEventsGoToAMendedURL(t *testing.T) {
	t.Parallel()
	wrong, right := newReceiver(t, refuse), newReceiver(t, accept)
	s := st.Start(t, func(c *server.Config) { c.AllowPrivateWebhooks, c.WebhookBackoff = true, time.Hour })
	redirect := func(url string) st.Response {
		return s.Admin(put, st.Path(1, "/webhook"), httpapi.Redirection{URL: url})
	}
	s.Apply(1, certain(wrong.URL, ""))
	drawMany(s, 3)
	redirect(right.URL).Refused(http.StatusConflict, "not_closed")
	s.Admin(post, st.Path(1, "/close"), nil).OK()
	st.Eventually(t, "the pause", func() bool { return !status(s).PausedUntil.IsZero() })

	redirect("").Refused(http.StatusUnprocessableEntity, "invalid_request")
	strict := s.Start(st.NoWorker)
	problem := strict.Admin(put, st.Path(1, "/webhook"), httpapi.Redirection{URL: right.URL}).Refused(http.StatusUnprocessableEntity, "invalid_request")
	assert.Contains(t, problem.Detail, "--allow-private-webhooks")

	assert.Equal(t, "ok", st.As[delivery.WebhookStatus](redirect(right.URL+"/?token=hush")).State)
	awaitStage(t, s, "delivered", 300)
	right.heardOfEach(300)
	log := string(s.Admin(get, "/v1/admin-log?limit=1", nil).OK().Body)
	assert.Contains(t, log, "redirect webhook")
	assert.Contains(t, log, right.URL)
	assert.NotContains(t, log, "hush")
}

func TestWorkersComeAndGoAndRedisIsLost(t *testing.T) {
	t.Parallel()
	var up atomic.Bool
	r := newReceiver(t, func(call) int {
		if time.Sleep(5 * time.Millisecond); up.Load() {
			return http.StatusOK
		}
		return http.StatusServiceUnavailable
	})
	site := st.NewSite(t)
	a, b := site.Start(local, st.NoWorker), site.Start(local, st.NoWorker)
	a.Apply(1, certain(r.URL, "stock: 600"))
	first := site.Start(local)
	st.Crowd(1, 300, a, b)
	r.await(1)
	site.EmptyRedis()
	first.Stop()
	// As a worker that was killed leaves it.
	site.Exec("UPDATE webhook_receiver SET holder = 'gone', held_until = ?", time.Now().Add(time.Second).UnixMilli())

	site.Start(local)
	site.Start(local)
	up.Store(true)
	st.Crowd(1, 400, a, b)
	site.EmptyRedis()
	awaitStage(t, a, "delivered", 600)
	r.heardOfEach(600)
}

func TestAClaimHoldsTheWebhookAndAVoidIsAnnounced(t *testing.T) {
	t.Parallel()
	r := newReceiver(t, func(c call) int {
		if c.Data.UserID == "cheat" && c.Type == delivery.Awarded {
			return http.StatusBadGateway
		}
		return http.StatusOK
	})
	s := st.Start(t, local, attempts(1000))
	s.Apply(1, certain(r.URL, "claim_within: 1h"))
	idle, unheard, cheat, honest := s.Draw(1, "idle"), s.Draw(1, "unheard"), s.Draw(1, "cheat"), s.Draw(1, "honest")
	s.Admin(post, winPath(unheard.ID, "/void"), nil).OK()
	claim(s, cheat, "{}").OK()
	awarded := r.await(1)[0]
	s.Admin(post, winPath(cheat.ID, "/void"), `{"reason": "a bot"}`).OK()
	claim(s, honest, `{"street": "1 High St"}`).OK()
	s.Advance(2 * time.Hour)
	awaitStage(t, s, "lapsed", 1)
	st.Eventually(t, "every event is accepted", func() bool { return s.Number("SELECT COUNT(*) FROM webhook_event") == 0 })

	last := map[int64]call{}
	for _, c := range r.got() {
		last[c.Data.ID] = c
	}
	assert.Len(t, last, 2)
	assert.JSONEq(t, `{"street": "1 High St"}`, string(last[honest.ID].Data.Details))
	assert.Equal(t, []any{delivery.TakenBack, awarded.id + "_voided", "a bot"}, []any{last[cheat.ID].Type, last[cheat.ID].id, last[cheat.ID].Data.Reason})
	assert.Equal(t, []int64{idle.ID}, listed(s, "state=lapsed"))
}

func TestOnlyWinsDrawnWithAWebhookAreSent(t *testing.T) {
	t.Parallel()
	r := newReceiver(t, accept)
	site := st.NewSite(t)
	s := site.Start(local, st.NoWorker)
	var hooked, plain []int64
	for _, url := range []string{"", r.URL, "", r.URL} {
		s.Apply(1, certain(url, ""))
		if id := s.Draw(1, "a").ID; url == "" {
			plain = append(plain, id)
		} else {
			hooked = append(hooked, id)
		}
	}
	site.Start(local)
	awaitStage(t, s, "delivered", 2)
	assert.ElementsMatch(t, hooked, listed(s, "state=delivered"))
	assert.ElementsMatch(t, plain, listed(s, "state=pending&limit=1"))
	assert.Len(t, r.got(), 2)
}

func TestSecretsAreMadeRotatedOrGiven(t *testing.T) {
	t.Parallel()
	r := newReceiver(t, accept)
	s := st.Start(t, local)
	s.Admin(get, st.Path(1, "/webhook/secret"), nil).Refused(http.StatusNotFound, "strategy_not_found")
	s.Admin(put, st.Path(1, ""), certain(r.URL, "")).OK()
	old := secretOf(s, 1) // known before the first win
	s.Apply(1, certain(r.URL, ""))
	s.Apply(2, certain(r.URL, ""))
	assert.NotEqual(t, old, secretOf(s, 2))

	fresh := st.As[delivery.WebhookSecret](s.Admin(post, st.Path(1, "/webhook/secret/rotate"), nil)).Secret
	assert.NotContains(t, string(s.Admin(get, "/v1/admin-log", nil).OK().Body), "whsec_")
	s.Draw(1, "a")
	both := r.await(1)[0]
	assert.Equal(t, []bool{true, true, false}, []bool{both.signedWith(fresh), both.signedWith(old), both.signedWith(secretOf(s, 2))})
	s.Advance(24 * time.Hour)
	s.Draw(1, "a")
	later := r.await(2)[1]
	assert.Equal(t, []bool{true, false}, []bool{later.signedWith(fresh), later.signedWith(old)})

	given := delivery.NewSecret()
	other := st.Start(t, local, func(c *server.Config) { c.WebhookSecret = []string{given} })
	other.Apply(1, certain(r.URL, ""))
	other.Draw(1, "a")
	assert.True(t, r.await(3)[2].signedWith(given))
	other.Admin(get, st.Path(1, "/webhook/secret"), nil).Refused(http.StatusConflict, "secret_is_given")
	assert.Error(t, server.Webhooks{WebhookSecret: []string{"password"}}.Validate())
	assert.NoError(t, server.Webhooks{WebhookSecret: []string{given}}.Validate())
}

func TestAPrivateReceiverNeedsTheFlag(t *testing.T) {
	t.Parallel()
	r := newReceiver(t, accept)
	site := st.NewSite(t)
	strict, lenient := site.Start(attempts(1)), site.Start(local, st.NoWorker)
	file := certain(r.URL+"/?token=hush", "")
	problem := strict.Admin(put, st.Path(1, ""), file).Refused(http.StatusUnprocessableEntity, "invalid_strategy")
	assert.Contains(t, problem.Error(), "webhook: the receiver is at a private")
	lenient.Admin(put, st.Path(1, ""), file).OK()
	strict.Admin(post, st.Path(1, "/assemble"), nil).Refused(http.StatusUnprocessableEntity, "invalid_strategy")

	// Only the strict instance sends, so what is left is the check at dial time.
	lenient.Apply(1, file)
	lenient.Apply(2, strings.Replace(file, "127.0.0.1", "localhost", 1))
	lenient.Draw(1, "a")
	lenient.Draw(2, "a")
	for _, letter := range awaitDeadLetters(t, strict, 2) {
		assert.Contains(t, letter.LastError, "--allow-private-webhooks")
		assert.NotContains(t, letter.LastError, "hush")
	}
	assert.Empty(t, r.got())
	strict.Admin(post, st.Path(1, "/close"), nil).OK()
}

func TestRedirectsAndEndlessAnswersAreNotFollowed(t *testing.T) {
	t.Parallel()
	target := newReceiver(t, accept)
	s := st.Start(t, local, attempts(1), func(c *server.Config) { c.WebhookTimeout = time.Hour })
	s.Apply(1, certain(serve(t, http.RedirectHandler(target.URL, http.StatusTemporaryRedirect).ServeHTTP), ""))
	s.Apply(2, certain(serve(t, func(w http.ResponseWriter, _ *http.Request) {
		for err := error(nil); err == nil; {
			_, err = w.Write(make([]byte, 4096))
		}
	}), ""))
	s.Draw(1, "a")
	s.Draw(2, "a")
	assert.Contains(t, awaitDeadLetters(t, s, 1)[0].LastError, "redirects are not followed")
	awaitStage(t, s, "delivered", 1)
	assert.Empty(t, target.got())
}

func TestRetryAfterIsHonouredUntilAnAdminAsks(t *testing.T) {
	t.Parallel()
	var calls atomic.Int64
	s := st.Start(t, local, func(c *server.Config) { c.WebhookMaxBackoff = 2 * time.Hour })
	s.Apply(1, certain(serve(t, func(w http.ResponseWriter, _ *http.Request) {
		if calls.Add(1) == 1 {
			w.Header().Set("Retry-After", "3600")
			w.WriteHeader(http.StatusTooManyRequests)
		}
	}), ""))
	s.Draw(1, "a")
	st.Eventually(t, "the failure", func() bool { return status(s).State == "failing" })
	assert.Greater(t, s.Number("SELECT due_at FROM webhook_event"), time.Now().Add(50*time.Minute).UnixMilli())
	s.Admin(post, st.Path(1, "/webhook/retry"), nil).OK()
	awaitStage(t, s, "delivered", 1)
}

func TestABacklogThatWasHandedOverByHandClears(t *testing.T) {
	t.Parallel()
	s := st.Start(t, func(c *server.Config) { c.AllowPrivateWebhooks, c.WebhookBackoff = true, time.Hour })
	s.Apply(1, certain(newReceiver(t, refuse).URL, ""))
	var all httpapi.WinIDs
	for _, draw := range drawMany(s, 10) {
		all.IDs = append(all.IDs, fmt.Sprint(draw.ID))
	}
	st.Eventually(t, "the pause", func() bool { return !status(s).PausedUntil.IsZero() })
	s.Admin(post, st.Path(1, "/wins/deliver"), all).OK()
	s.Admin(post, st.Path(1, "/webhook/retry"), nil).OK()
	st.Eventually(t, "no lag", func() bool { return !strings.Contains(metrics(s), "tombola_webhook_lag_seconds{") })
}

func TestAReceiverThatIsDownIsLeftAloneAsLongAsItAsks(t *testing.T) {
	t.Parallel()
	s := st.Start(t, local, func(c *server.Config) { c.WebhookMaxBackoff = time.Hour })
	s.Apply(1, certain(serve(t, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Retry-After", "600")
		w.WriteHeader(http.StatusTooManyRequests)
	}), ""))
	drawMany(s, 1)
	st.Eventually(t, "the receiver is paused", func() bool { return !status(s).PausedUntil.IsZero() })
	assert.Greater(t, time.Until(status(s).PausedUntil), 5*time.Minute)
	assert.EqualValues(t, 1, s.Number("SELECT MAX(attempts) FROM webhook_event"))
}

func TestRetriesReachEveryReceiverAmongManyStrategies(t *testing.T) {
	t.Parallel()
	far := newReceiver(t, refuse)
	s := st.Start(t, local)
	const strategies = 120
	for id := range int64(strategies) {
		s.Apply(id+1, certain(far.URL, ""))
	}
	winners := []int64{3, 52, 53, strategies} // at the edges of a page, and past idle ones
	for _, id := range winners {
		s.Draw(id, "ada")
	}
	st.Eventually(t, "each has failed", func() bool {
		return s.Number("SELECT COUNT(*) FROM webhook_event WHERE attempts > 0") == int64(len(winners))
	})
	far.answerWith(accept)
	st.Eventually(t, "each is sent again", func() bool { return s.Number("SELECT COUNT(*) FROM webhook_event") == 0 })
	far.heardOfEach(len(winners))
	assert.Empty(t, deadLetters(s))
}

package delivery_test

import (
	"encoding/json"
	"flag"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tombola-engine/tombola/app/server"
	st "github.com/tombola-engine/tombola/app/servertest"
	"github.com/tombola-engine/tombola/domain/deadletter"
	"github.com/tombola-engine/tombola/domain/delivery"
	"github.com/tombola-engine/tombola/domain/inventory"
	"github.com/tombola-engine/tombola/infrastructure/throwaway"
	"github.com/tombola-engine/tombola/trigger/httpapi"
)

// TestMain fixes the histories of the property test; -rapid.seed and -rapid.checks try others.
func TestMain(m *testing.M) {
	_, _, _ = flag.Set("rapid.seed", "1"), flag.Set("rapid.checks", "15"), flag.Set("rapid.nofailfile", "true")
	_ = flag.Set("test.parallel", "4") // most of these tests only wait for the worker
	m.Run()
}

const (
	get  = http.MethodGet
	post = http.MethodPost
	put  = http.MethodPut
)

// certain is a strategy whose one award is won while it lasts. more adds to the award.
func certain(webhook, more string) string {
	return fmt.Sprintf("webhook: %q\nawards: [{id: 1, title: Phone, weight: 1, %s}]", webhook, more)
}

// local lets webhooks go to the test's own receivers, and retries them quickly.
func local(c *server.Config) {
	c.AllowPrivateWebhooks, c.WebhookBackoff, c.WebhookMaxBackoff = true, 50*time.Millisecond, 200*time.Millisecond
}

func winPath(draw int64, rest string) string { return st.Path(1, fmt.Sprint("/wins/", draw, rest)) }

func claim(s *st.Instance, draw httpapi.Draw, details string) st.Response {
	return s.Call(throwaway.DrawKey, post, winPath(draw.ID, "/claim"), fmt.Sprintf(`{"user_id": %q, "details": %s}`, draw.UserID, details))
}

func winOf(s *st.Instance, draw httpapi.Draw) delivery.WinView {
	return st.As[delivery.WinView](s.Admin(get, winPath(draw.ID, ""), nil))
}

func listed(s *st.Instance, query string) []int64 { return listedIn(s, 1, query) }

// listedIn follows a strategy's list of wins to its end.
func listedIn(s *st.Instance, id int64, query string) (ids []int64) {
	for cursor := ""; ; {
		page := st.As[httpapi.WinList](s.Admin(get, st.Path(id, "/wins?cursor="+cursor+"&"+query), nil))
		for _, win := range page.Wins {
			ids = append(ids, win.ID)
		}
		if cursor = page.NextCursor; cursor == "" {
			return ids
		}
	}
}

func awaitStage(t *testing.T, s *st.Instance, stage string, count int64) {
	t.Helper()
	st.Eventually(t, fmt.Sprint(count, " wins ", stage), func() bool { return s.Number("SELECT COUNT(*) FROM win WHERE stage = ?", stage) == count })
}

func left(s *st.Instance) int64 {
	return *st.As[httpapi.Stock](s.Admin(get, st.Path(1, "/stock"), nil)).Awards[0].Left
}

func drawMany(s *st.Instance, hundreds int) (draws []httpapi.Draw) {
	for i := range hundreds {
		draws = append(draws, s.Draws(1, httpapi.DrawRequest{UserID: fmt.Sprint("many", i), Count: new(int64(100))})...)
	}
	return draws
}

func receive(s *st.Instance, sku string, quantity int) {
	s.Admin(post, "/v1/skus/"+sku+"/receipts", map[string]any{"request_id": fmt.Sprint("r", time.Now().UnixNano()), "quantity": quantity}).OK()
}

func balance(s *st.Instance, sku string) inventory.Balance {
	return st.As[inventory.Balance](s.Admin(get, "/v1/skus/"+sku, nil))
}

func deadLetters(s *st.Instance) []deadletter.Letter {
	return st.As[httpapi.DeadLetterList](s.Admin(get, "/v1/dead-letters", nil)).DeadLetters
}

func awaitDeadLetters(t *testing.T, s *st.Instance, count int) []deadletter.Letter {
	t.Helper()
	st.Eventually(t, "the dead letters", func() bool { return len(deadLetters(s)) == count })
	return deadLetters(s)
}

func metrics(s *st.Instance) string { return string(s.Admin(get, "/metrics", nil).OK().Body) }

// call is one request that a receiver got.
type call struct {
	delivery.Webhook
	id     string
	header http.Header
	body   []byte
	at     time.Time
	nth    int // among the calls with its id, from 1
}

// receiver is a webhook's far end, on loopback.
type receiver struct {
	URL    string
	t      *testing.T
	mu     sync.Mutex
	calls  []call
	counts map[string]int
	answer func(call) int
}

func accept(call) int { return http.StatusNoContent }

func refuse(call) int { return http.StatusInternalServerError }

func newReceiver(t *testing.T, answer func(call) int) *receiver {
	r := &receiver{t: t, answer: answer, counts: map[string]int{}}
	r.URL = serve(t, func(w http.ResponseWriter, request *http.Request) {
		c := call{id: request.Header.Get("webhook-id"), header: request.Header, at: time.Now()}
		var err error
		if c.body, err = io.ReadAll(request.Body); err != nil {
			return // the sender was stopped
		}
		assert.NoError(t, json.Unmarshal(c.body, &c.Webhook))
		r.mu.Lock()
		r.counts[c.id]++
		c.nth = r.counts[c.id]
		r.calls = append(r.calls, c)
		answer := r.answer
		r.mu.Unlock()
		w.WriteHeader(answer(c))
	})
	return r
}

func serve(t *testing.T, handler http.HandlerFunc) string {
	web := httptest.NewServer(handler)
	t.Cleanup(web.Close)
	return web.URL
}

// hang answers nothing until the test ends.
func hang(t *testing.T) func(call) int {
	return func(call) int {
		<-t.Context().Done()
		return http.StatusServiceUnavailable
	}
}

func (r *receiver) answerWith(answer func(call) int) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.answer = answer
}

func (r *receiver) got() []call {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clone(r.calls)
}

func (r *receiver) await(count int) []call {
	r.t.Helper()
	st.Eventually(r.t, fmt.Sprint(count, " calls"), func() bool { return len(r.got()) >= count })
	return r.got()
}

// heardOfEach ends the test unless the receiver has one event id for each of so many wins.
func (r *receiver) heardOfEach(count int) {
	r.t.Helper()
	wins, events := map[int64]bool{}, map[string]bool{}
	for _, c := range r.got() {
		wins[c.Data.ID], events[c.id] = true, true
	}
	require.Equal(r.t, []int{count, count}, []int{len(wins), len(events)})
}

func frozenAt(at time.Time) func(*server.Config) {
	return func(c *server.Config) { c.Now = func() time.Time { return at } }
}

package console_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"

	"github.com/tombola-engine/tombola/app/server"
	"github.com/tombola-engine/tombola/app/servertest"
)

func TestAWebhookThatIsGoneSaysSoAndStartsAgain(t *testing.T) {
	var calls atomic.Int64
	receiver := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		if calls.Add(1) == 1 {
			w.WriteHeader(http.StatusGone)
		}
	}))
	defer receiver.Close()
	i := servertest.Start(t, func(c *server.Config) { c.AllowPrivateWebhooks = true })
	i.Apply(1, fmt.Sprintf("{webhook: %q, awards: [{id: 1, title: Mug, weight: 1}]}", receiver.URL))
	i.Draw(1, "ada")
	servertest.Eventually(t, "the stop", func() bool { return i.Number("SELECT gone FROM webhook_receiver") == 1 })

	b := signedIn(t, i.URL)
	b.visit("strategies/1/winners")
	b.sees("main", "Stopped")
	b.sees("main", "asked for no more events")
	b.click("button.resume-webhook")
	servertest.Eventually(t, "the delivery", func() bool { return i.Number("SELECT COUNT(*) FROM win WHERE stage = 'delivered'") == 1 })
}

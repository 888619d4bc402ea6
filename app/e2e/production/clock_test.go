package production_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strconv"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/tombola-engine/tombola/app/server"
	"github.com/tombola-engine/tombola/app/servertest"
	"github.com/tombola-engine/tombola/domain/raffle"
	"github.com/tombola-engine/tombola/trigger/httpapi"
)

// skew is how far one instance's own clock is from the machine's.
type skew struct{ atomic.Int64 }

func skewOf(by time.Duration) *skew {
	s := new(skew)
	s.Store(int64(by))
	return s
}

// apply leaves the rules to the database's clock, as in production.
func (s *skew) apply(config *server.Config) {
	config.Now, config.ProcessClock = nil, func() time.Time { return time.Now().Add(time.Duration(s.Load())) }
}

// pacedPhones releases the first of 100 phones at once and the last in 10 hours.
func pacedPhones() string {
	now := time.Now().UTC()
	return fmt.Sprintf("starts_at: %s\nends_at: %s\nawards: [{id: %d, title: Phone, weight: 1, stock: 100, release: even}]",
		now.Add(-time.Minute).Format(time.RFC3339), now.Add(10*time.Hour).Format(time.RFC3339), phone)
}

// assertNothingIsDatedWrong looks at every time that a draw stores. An id holds its own above bit 22.
func assertNothingIsDatedWrong(t *testing.T, s *servertest.Instance, started time.Time) {
	t.Helper()
	const idEpoch = 1767225600000
	for _, millis := range []string{"created_at", fmt.Sprint("(id >> 22) + ", idEpoch)} {
		for _, extreme := range []string{"MIN", "MAX"} {
			stored := time.UnixMilli(s.Number("SELECT " + extreme + "(" + millis + ") FROM draw"))
			assert.WithinRange(t, stored, started.Add(-2*time.Second), time.Now().Add(2*time.Second), "%s(%s)", extreme, millis)
		}
	}
}

func TestInstancesWhoseClocksDifferByHoursDrawAsOne(t *testing.T) {
	t.Parallel()
	started, site := time.Now(), servertest.NewSite(t)
	fast, slow := site.Start(skewOf(8*time.Hour).apply), site.Start(skewOf(-8*time.Hour).apply)
	fast.Apply(1, pacedPhones())
	for _, s := range []*servertest.Instance{fast, slow, fast, slow} {
		s.Draws(1, httpapi.DrawRequest{UserID: "ada", Count: new(int64(100))})
	}
	assert.EqualValues(t, 1, site.Number("SELECT COUNT(*) FROM draw WHERE award_id = ?", phone))
	assertNothingIsDatedWrong(t, slow, started)
	slow.AuditIsClean()
}

// The clock is read again every second, so the leap is made to fall inside the draw.
func TestADrawIsDecidedAgainIfItsClockHasLeapt(t *testing.T) {
	for _, leap := range []time.Duration{8 * time.Hour, 3 * time.Second, -30 * time.Second} {
		t.Run(leap.String(), func(t *testing.T) {
			t.Parallel()
			own := skewOf(0)
			s := servertest.Start(t, servertest.NoWorker, own.apply)
			s.Apply(1, pacedPhones())
			started := time.Now()
			s.Draw(1, "bob") // wins the one phone that is on offer
			s.Draw(1, "bob")
			commits := 0
			s.Engine.Draws = interrupted{leaping{s.Engine.Draws, func() { own.Store(int64(leap)) }}, func() { commits++ }}

			s.Draws(1, httpapi.DrawRequest{UserID: "ada", Count: new(int64(100))})
			assert.Greater(t, commits, 1, "the first commit was to be refused")
			assert.EqualValues(t, 1, s.Number("SELECT COUNT(*) FROM draw WHERE award_id = ?", phone))
			assertNothingIsDatedWrong(t, s, started)
		})
	}
}

// leaping is a store at which something happens just after a draw has taken its reading of the clock.
type leaping struct {
	raffle.Draws
	event func()
}

func (l leaping) Clock() raffle.Clock {
	defer l.event()
	return l.Draws.Clock()
}

// Releases before the database's clock was used wrote their own time everywhere.
func TestWhatAFastClockOnceStoredHoldsNothingUp(t *testing.T) {
	t.Parallel()
	var heard atomic.Int64
	receiver := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { heard.Add(1) }))
	defer receiver.Close()
	site := servertest.NewSite(t)
	site.Advance(8 * time.Hour)
	old := site.Start(servertest.NoWorker, allowPrivate)
	old.Apply(1, "webhook: "+receiver.URL+"\n"+phones(10))
	old.Draw(1, "ada")
	old.Stop()
	const ahead = int64(8 * time.Hour / time.Millisecond)
	site.Exec("UPDATE draw SET id = id + ?", ahead<<22)
	site.Exec("UPDATE strategy_head SET revision = revision + ?, sealed_id = (SELECT MAX(id) FROM draw)", ahead)
	site.Exec("UPDATE webhook_receiver SET holder = 'dead', held_until = ?", time.Now().UnixMilli()+ahead)

	s := site.Start(servertest.NoWorker, allowPrivate, skewOf(0).apply)
	assert.EqualValues(t, 2, s.Draw(1, "ada").Number)
	s.Apply(2, phones(10))
	s.Draw(2, "bob")
	servertest.Eventually(t, "the flush lag shows", func() bool { return metric(s, "tombola_flush_lag_seconds") > 0 })
	s.Apply(1, "webhook: "+receiver.URL+"\n"+phones(20))
	s.Draw(1, "bob")

	site.Start(allowPrivate, skewOf(0).apply)
	servertest.Eventually(t, "every win is announced", func() bool { return heard.Load() >= 3 })
	s.AuditIsClean()
}

func allowPrivate(config *server.Config) { config.AllowPrivateWebhooks = true }

func TestAFastWorkerSignsAndHoldsByTheDatabasesClock(t *testing.T) {
	t.Parallel()
	site := servertest.NewSite(t)
	signed := make(chan int64, 10)
	answer := make(chan struct{})
	receiver := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, request *http.Request) {
		seconds, _ := strconv.ParseInt(request.Header.Get("Webhook-Timestamp"), 10, 64)
		signed <- seconds
		<-answer
	}))
	defer receiver.Close()
	defer close(answer)
	started := time.Now()
	fast := site.Start(allowPrivate, skewOf(8*time.Hour).apply)
	fast.Apply(1, "webhook: "+receiver.URL+"\n"+phones(10))
	fast.Draw(1, "ada")

	servertest.Eventually(t, "the webhook is sent", func() bool { return len(signed) > 0 })
	for _, stored := range []time.Time{
		time.Unix(<-signed, 0),
		time.UnixMilli(site.Number("SELECT held_until FROM webhook_receiver")),
		time.UnixMilli(site.Number("SELECT assembled_at FROM strategy_head")),
	} {
		assert.WithinRange(t, stored, started.Add(-2*time.Second), time.Now().Add(time.Minute))
	}
}

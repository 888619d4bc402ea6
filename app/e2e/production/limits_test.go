package production_test

import (
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tombola-engine/tombola/app/server"
	"github.com/tombola-engine/tombola/app/servertest"
	"github.com/tombola-engine/tombola/infrastructure/throwaway"
)

// onceAnHour is a rate at which a test never sees a second request allowed.
const onceAnHour = 1.0 / 3600

func assertThrottled(t *testing.T, response servertest.Response) {
	t.Helper()
	response.Refused(http.StatusTooManyRequests, "rate_limited")
	seconds, err := strconv.Atoi(response.Header.Get("Retry-After"))
	require.NoError(t, err)
	assert.InDelta(t, 3600, seconds, 300)
}

func TestThePlayerRateHoldsBackOnlyThatPlayer(t *testing.T) {
	t.Parallel()
	s := servertest.Start(t, servertest.NoWorker, func(c *server.Config) { c.PlayerRate = onceAnHour })
	s.Apply(1, phones(10))
	drawOnce(s, "ada", "1").OK()
	assertThrottled(t, drawOnce(s, "ada", "2"))
	drawOnce(s, "bob", "1").OK()
	assert.EqualValues(t, 2, s.Number("SELECT COUNT(*) FROM draw"))
}

func TestTheKeyRateHoldsBackOnlyThatKey(t *testing.T) {
	t.Parallel()
	s := sell(t, 0, 10).Start(servertest.NoWorker, func(c *server.Config) { c.KeyRate = onceAnHour })
	drawOnce(s, "ada", "1").OK()
	assertThrottled(t, drawOnce(s, "bob", "1"))
	s.Admin(http.MethodGet, servertest.Path(1, "/stock"), nil).OK()
	s.Call("", http.MethodGet, "/healthz", nil).OK()
}

// jam holds each request that reads the clock, until it is cleared.
type jam struct {
	held, refused atomic.Int64
	free          atomic.Bool
	gate          chan struct{}
	requests      sync.WaitGroup
}

func startJammed(t *testing.T, adjust func(*server.Config)) (*servertest.Instance, *jam) {
	j := &jam{gate: make(chan struct{})}
	j.free.Store(true)
	s := sell(t, 0, 1000).Start(servertest.NoWorker, adjust, func(c *server.Config) {
		c.Now = func() time.Time {
			if !j.free.Load() {
				j.held.Add(1)
				<-j.gate
			}
			return time.Now()
		}
	})
	j.free.Store(false)
	t.Cleanup(j.clear)
	return s, j
}

// send makes requests at once. Each must succeed in the end or be told when to come back.
func (j *jam) send(t *testing.T, count int, request func(i int) servertest.Response) {
	for i := range count {
		j.requests.Go(func() {
			if response := request(i); response.Status != http.StatusOK {
				assert.Regexp(t, `"code":"(overloaded|player_busy)"`, string(response.Body))
				assert.Equal(t, "1", response.Header.Get("Retry-After"))
				j.refused.Add(1)
			}
		})
	}
}

func (j *jam) clear() {
	j.free.Store(true)
	select {
	case <-j.gate:
	default:
		close(j.gate)
	}
	j.requests.Wait()
}

func TestPastCapacityRequestsAreTurnedAwayAtNoCost(t *testing.T) {
	t.Parallel()
	s, j := startJammed(t, func(c *server.Config) { c.MaxInFlight = 4 })
	j.send(t, 30, func(i int) servertest.Response { return drawOnce(s, fmt.Sprint(i), "1") })
	servertest.Eventually(t, "all but four draws are refused", func() bool { return j.held.Load() == 4 && j.refused.Load() == 26 })
	s.Admin(http.MethodGet, servertest.Path(1, "/stock"), nil).OK()

	j.send(t, 10, func(int) servertest.Response { return s.Admin(http.MethodGet, servertest.Path(1, "/awards"), nil) })
	servertest.Eventually(t, "all but four reads are refused", func() bool { return j.held.Load() == 8 && j.refused.Load() == 32 })
	s.Call("", http.MethodGet, "/healthz", nil).OK()
	j.clear()
	assert.EqualValues(t, 4, s.Number("SELECT COUNT(*) FROM draw"))
	drawOnce(s, "late", "1").OK()
	s.AuditIsClean()
}

func TestByDefaultOnePlayerCannotStarveTheRest(t *testing.T) {
	t.Parallel()
	s, j := startJammed(t, func(*server.Config) {})
	j.send(t, 300, func(i int) servertest.Response { return drawOnce(s, "greedy", fmt.Sprint(i)) })
	servertest.Eventually(t, "the player's queue overflows", func() bool { return j.held.Load() > 0 && j.refused.Load() >= 44 })
	assert.EqualValues(t, 1, j.held.Load(), "one of them is at work")
	j.free.Store(true)
	drawOnce(s, "ada", "1").OK()
	j.clear()
}

func TestStoppingAnswersTheDrawsInFlight(t *testing.T) {
	t.Parallel()
	s, j := startJammed(t, func(*server.Config) {})
	j.send(t, 5, func(i int) servertest.Response { return drawOnce(s, fmt.Sprint(i), "1") })
	servertest.Eventually(t, "the draws are in flight", func() bool { return j.held.Load() == 5 })
	j.requests.Go(s.Stop)
	servertest.Eventually(t, "the listener closes", func() bool {
		return throwaway.Listening(strings.TrimPrefix(s.URL, "http://"))(t.Context()) != nil
	})
	j.clear()
	assert.Zero(t, j.refused.Load())
	assert.EqualValues(t, 5, s.Number("SELECT COUNT(*) FROM draw"))
}

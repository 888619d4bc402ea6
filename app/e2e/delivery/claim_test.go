package delivery_test

import (
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	st "github.com/tombola-engine/tombola/app/servertest"
	"github.com/tombola-engine/tombola/domain/delivery"
	"github.com/tombola-engine/tombola/infrastructure/throwaway"
	"github.com/tombola-engine/tombola/trigger/httpapi"
)

func TestALapsedUnitHasOneNewOwner(t *testing.T) {
	t.Parallel()
	s := st.Start(t)
	s.Apply(1, certain("", "stock: 1, claim_within: 72h"))
	a := s.Draw(1, "a")
	assert.Equal(t, a.CreatedAt.Add(72*time.Hour), a.ClaimBy)
	assert.Zero(t, st.Won(s.Draw(1, "b")))

	s.Advance(73 * time.Hour)
	st.Eventually(t, "the unit is on sale again", func() bool { return left(s) == 1 })
	b := s.Draw(1, "b")
	require.EqualValues(t, 1, st.Won(b))
	claim(s, a, "{}").Refused(http.StatusConflict, "win_lapsed")
	claim(s, b, "{}").OK()
	assert.Zero(t, st.Won(s.Draw(1, "c")))
	assert.Equal(t, []int64{a.ID}, listed(s, "state=lapsed"))
	assert.Equal(t, []int64{b.ID}, listed(s, "state=claimed"))
	st.Eventually(t, "the surplus", func() bool { return s.Number("SELECT award_count_surplus FROM strategy_award") == 0 })
	s.AuditIsClean()
}

func TestTheDeadlineHoldsWithoutTheWorker(t *testing.T) {
	t.Parallel()
	s := st.Start(t, st.NoWorker)
	s.SetClock("2027-03-01T00:00:00Z")
	s.Apply(1, certain("", "claim_within: 1h"))
	early, late := s.Draw(1, "a"), s.Draw(1, "b")
	s.Apply(1, certain("", "claim_within: 100h")) // the wins keep the terms that they were drawn under

	s.SetClock("2027-03-01T00:59:59.999Z")
	claim(s, early, "{}").OK()
	s.SetClock("2027-03-01T01:00:00Z")
	claim(s, late, "{}").Refused(http.StatusConflict, "win_lapsed")
	claim(s, early, "{}").OK()
	s.Admin(post, winPath(late.ID, "/deliver"), nil).Refused(http.StatusConflict, "win_lapsed")
	assert.Equal(t, delivery.Lapsed, winOf(s, late).State)
	assert.Equal(t, []int64{early.ID}, listed(s, "state=pending"))
}

// One instance's clock is past the deadline and the other's is not, so every
// claim is a true race with the worker.
func TestAClaimRacingItsExpiryHasOneOutcome(t *testing.T) {
	t.Parallel()
	site := st.NewSite(t)
	site.SetClock("2027-03-01T00:00:00Z")
	stopped := site.Now()
	claimer := site.Start(st.NoWorker, frozenAt(stopped))
	claimer.Apply(1, certain("", "stock: 100, claim_within: 1h"))
	draws := drawMany(claimer, 1)
	claim(claimer, draws[0], "{}").OK()
	worker := site.Start()
	site.Start()
	awaitStage(t, claimer, "pending", 99)

	site.Advance(2 * time.Hour)
	var claimed atomic.Int64
	st.Together(len(draws), func(i int) {
		time.Sleep(time.Duration(i%64) * 25 * time.Millisecond) // across the workers' next runs
		if response := claim(claimer, draws[i], "{}"); response.Status == http.StatusOK {
			claimed.Add(1)
		} else {
			response.Refused(http.StatusConflict, "win_lapsed")
		}
	})
	awaitStage(t, claimer, "pending", 0)
	t.Log(claimed.Load(), "of 100 claims won")
	assert.Len(t, listed(claimer, "state=claimed"), int(claimed.Load()))
	assert.Equal(t, 100-int(claimed.Load()), st.Crowd(1, 110, worker)[1]) // on the later clock, so that these do not lapse too
	claimer.AuditIsClean()
}

func TestOnlyTheWinnerClaimsAndOnlyOnce(t *testing.T) {
	t.Parallel()
	s := st.Start(t, st.NoWorker)
	s.Apply(1, certain("", "stock: 1, claim_within: 1h"))
	win, loss := s.Draw(1, "abe"), s.Draw(1, "bo")
	thief := win
	thief.UserID = "ABE"
	claim(s, thief, "{}").Refused(http.StatusNotFound, "win_not_found")
	claim(s, loss, "{}").Refused(http.StatusNotFound, "win_not_found")
	s.Call(throwaway.DrawKey, post, winPath(win.ID, "/claim"), "{}").Refused(http.StatusUnprocessableEntity, "invalid_request")
	claim(s, win, `"a street"`).Refused(http.StatusUnprocessableEntity, "invalid_request")
	claim(s, win, `{"a": "`+strings.Repeat("x", 4096)+`"}`).Refused(http.StatusUnprocessableEntity, "invalid_request")
	s.Admin(post, winPath(win.ID, "/deliver"), nil).Refused(http.StatusConflict, "win_unclaimed")

	first := claim(s, win, `{"kilos": 1.3800138000138001380, "street": "南京路 1 号 'b' 🎉"}`).OK()
	assert.Equal(t, string(first.Body), string(claim(s, win, `{"street":"南京路 1 号 'b' 🎉","kilos":1.3800138000138001380}`).OK().Body))
	assert.Equal(t, `{"kilos":1.3800138000138001380,"street":"南京路 1 号 'b' 🎉"}`, string(winOf(s, win).Details))
	claim(s, win, `{"street": "another"}`).Refused(http.StatusConflict, "already_claimed")

	for _, route := range [][2]string{{get, "/wins"}, {get, "/feed"}, {get, "/webhook/secret"}, {post, "/wins/1/void"}, {post, "/wins/1/deliver"}} {
		s.Call(throwaway.DrawKey, route[0], st.Path(1, route[1]), nil).Refused(http.StatusForbidden, "forbidden")
	}
}

func TestARepeatedDrawKeepsItsAnswerWhileTheListMovesOn(t *testing.T) {
	t.Parallel()
	site := st.NewSite(t)
	s := site.Start(st.NoWorker)
	s.Apply(1, certain("", "claim_within: 1h"))
	request := httpapi.DrawRequest{UserID: "a", RequestID: "once"}
	first := s.TryDraw(1, request).OK()
	win := st.As[httpapi.Draws](first).Draws[0]
	claim(s, win, `{"street": "private"}`).OK()
	s.Admin(post, winPath(win.ID, "/deliver"), nil).OK()
	s.Apply(1, certain("", "stock: 9"))

	assert.Equal(t, string(first.Body), string(site.Start(st.NoWorker).TryDraw(1, request).Body))
	list := s.Call(throwaway.DrawKey, get, st.Path(1, "/draws?user_id=a"), nil)
	shown := st.As[httpapi.DrawList](list).Draws[0]
	assert.Equal(t, delivery.Delivered, shown.State)
	assert.NotZero(t, shown.ClaimedAt)
	assert.NotContains(t, string(list.Body), "private")
}

func TestAWinEndsOnceAndIsLogged(t *testing.T) {
	t.Parallel()
	site := st.NewSite(t)
	instances := []*st.Instance{site.Start(), site.Start()}
	s := instances[0]
	s.Apply(1, certain("", "stock: 12"))
	draws := s.Draws(1, httpapi.DrawRequest{UserID: "a", Count: new(int64(12))})
	assert.Zero(t, s.Number("SELECT (SELECT COUNT(*) FROM win) + (SELECT COUNT(*) FROM win_cursor) + (SELECT COUNT(*) FROM webhook_receiver)"))
	claim(s, draws[0], "{}").Refused(http.StatusConflict, "no_claim_needed")

	var successes [12][2]atomic.Int64
	st.Together(4*len(draws), func(i int) {
		win, move := i/4, (i+i/4)%2
		response := instances[i/2%2].Admin(post, winPath(draws[win].ID, []string{"/deliver", "/void"}[move]), nil)
		if response.Status == http.StatusOK {
			successes[win][move].Add(1)
		} else {
			response.Refused(http.StatusConflict, []string{"win_voided", "win_delivered"}[move])
		}
	})
	for i := range successes {
		assert.ElementsMatch(t, []int64{0, 2}, []int64{successes[i][0].Load(), successes[i][1].Load()})
	}
	assert.EqualValues(t, 12, s.Number("SELECT COUNT(*) FROM admin_log WHERE action IN ('deliver', 'void')"))
	assert.Equal(t, len(listed(s, "state=voided")), st.Crowd(1, 30, instances...)[1])
	s.AuditIsClean()
}

func TestSeveralWinsMoveTogetherOrNotAtAll(t *testing.T) {
	t.Parallel()
	s := st.Start(t, st.NoWorker)
	s.Apply(1, certain("", "stock: 3"))
	d := s.Draws(1, httpapi.DrawRequest{UserID: "a", Count: new(int64(3))})
	s.Admin(post, st.Path(1, "/wins/deliver"), fmt.Sprintf(`{"ids": ["%d"]}`, d[2].ID)).OK()
	void := func(a, b, c int64) st.Response {
		return s.Admin(post, st.Path(1, "/wins/void"), fmt.Sprintf(`{"ids": ["%d", "%d", "%d"], "reason": "a bot"}`, a, b, c))
	}
	void(d[0].ID, d[1].ID, d[2].ID).Refused(http.StatusConflict, "win_delivered")
	void(d[0].ID, d[1].ID, 7).Refused(http.StatusNotFound, "win_not_found")
	assert.Zero(t, left(s))
	assert.Len(t, st.As[httpapi.Wins](void(d[1].ID, d[0].ID, d[0].ID)).Wins, 2)
	assert.EqualValues(t, 2, left(s))
	assert.Equal(t, "a bot", winOf(s, d[0]).Reason)
}

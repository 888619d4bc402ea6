package raffle_test

import (
	"fmt"
	"net/http"
	"net/url"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	st "github.com/tombola-engine/tombola/app/servertest"
	"github.com/tombola-engine/tombola/infrastructure/throwaway"
	"github.com/tombola-engine/tombola/trigger/httpapi"
)

// pair is two instances on one site, with a strategy applied.
func pair(t *testing.T, file string) []*st.Instance {
	t.Parallel()
	site := st.NewSite(t)
	instances := []*st.Instance{site.Start(), site.Start()}
	instances[0].Apply(1, file)
	return instances
}

func times(user string, count int64) httpapi.DrawRequest {
	return httpapi.DrawRequest{UserID: user, Count: &count}
}

func wheelOf(i *st.Instance, query string) httpapi.Wheel {
	return st.As[httpapi.Wheel](i.Call(throwaway.DrawKey, http.MethodGet, st.Path(1, "/awards?"+query), nil).OK())
}

func TestOneRequestSentManyTimesIsOneDraw(t *testing.T) {
	both := pair(t, "limits: {total: 1}"+scarce(50))
	request := httpapi.DrawRequest{UserID: "ada", RequestID: "r", Attributes: map[string]any{"b": 1, "a": "x"}}
	answers := make([]string, 20)
	st.Together(20, func(n int) { answers[n] = string(both[n%2].TryDraw(1, request).Body) })
	for _, answer := range answers {
		assert.Equal(t, answers[0], answer)
	}
	i := both[0]
	assert.Equal(t, answers[0], string(i.Call(throwaway.DrawKey, http.MethodPost, st.Path(1, "/draws"),
		`{"attributes": {"a":"x", "b":1.0}, "count":1, "request_id":"r", "user_id":"ada"}`).Body))
	assert.EqualValues(t, 1, i.Number("SELECT COUNT(*) FROM draw"))

	i.TryDraw(1, httpapi.DrawRequest{UserID: "ada", RequestID: "r"}).Refused(409, "request_id_reused")
	request.Count = new(int64(2))
	i.TryDraw(1, request).Refused(409, "request_id_reused")
	assert.Equal(t, "bob", i.Draws(1, httpapi.DrawRequest{UserID: "bob", RequestID: "r"})[0].UserID, "request ids belong to a player")
	assert.Equal(t, 48, st.Crowd(1, 60, i)[1])
}

func TestOneAllowedDrawAskedForManyTimesBurnsOneUnit(t *testing.T) {
	both := pair(t, "limits: {day: 1}"+scarce(30))
	both[0].SetClock("2027-02-01T12:00:00Z")
	var made atomic.Int64
	st.Together(20, func(n int) {
		if response := both[n%2].TryDraw(1, times("ada", 1)); response.Status == http.StatusOK {
			made.Add(1)
		} else {
			response.Refused(409, "no_draws_left")
		}
	})
	assert.EqualValues(t, 1, made.Load())
	assert.Equal(t, 29, st.Crowd(1, 40, both...)[1])
}

func TestAWinCapHoldsAtOnceAndCountsEarlierVersions(t *testing.T) {
	both := pair(t, always(1))
	i := both[0]
	i.Draw(1, "early")
	i.Apply(1, `awards: [{id: 1, title: Prize, weight: 1, stock: 100, max_per_user: 1}]`)
	st.Together(20, func(n int) { both[n%2].Draw(1, "ada") })
	i.Draws(1, times("bob", 10))
	i.Draw(1, "early")
	assert.EqualValues(t, 3, i.Number("SELECT COUNT(*) FROM draw WHERE award_id = 1"))
	assert.EqualValues(t, 20, i.Number("SELECT MAX(number) FROM draw"))
	assert.True(t, wheelOf(i, "user_id=ada").Awards[0].Capped)
	i.AuditIsClean()
}

func TestPityIsTheSameSinglyAndInTens(t *testing.T) {
	both := pair(t, `
chain: [{rule: rule_expr, value: "player.draws == 19", awards: [2]}]
awards: [{id: 1, title: Usual, weight: 999999999999}, {id: 2, title: Rare, weight: 0.001, pity: 90, stock: 9}]`)
	for _, count := range []int64{1, 10} {
		var wins []int64
		for n := range 120 / count {
			if n == 6 {
				both[0].EmptyRedis()
			}
			for _, draw := range both[n%2].Draws(1, times(fmt.Sprint("in", count), count)) {
				if st.Won(draw) == 2 {
					wins = append(wins, draw.Number)
				}
			}
		}
		assert.Equal(t, []int64{20, 110}, wins)
	}
	assert.EqualValues(t, 80, wheelOf(both[0], "user_id=in1").Awards[1].PityWithin)
}

func TestAMultipleDrawIsAllOrNothing(t *testing.T) {
	i := pair(t, "limits: {total: 9}"+scarce(5))[0]
	i.TryDraw(1, times("ada", 10)).Refused(409, "no_draws_left")
	assert.Zero(t, stockOf(i).Won)
	var won []int64
	for _, draw := range i.Draws(1, times("ada", 9)) {
		won = append(won, st.Won(draw))
	}
	assert.Equal(t, []int64{1, 1, 1, 1, 1, 2, 2, 2, 2}, won)
}

func TestADailyLimitFollowsTheStrategysZone(t *testing.T) {
	i := pair(t, "timezone: Asia/Shanghai\nlimits: {day: 1}"+scarce(5))[0]
	for _, moment := range []string{"2027-02-01T15:59:59Z", "2027-02-01T16:00:00Z"} {
		i.SetClock(moment)
		i.Draw(1, "ada")
	}
	// The second is an instance whose clock is behind.
	for _, moment := range []string{"2027-02-02T00:00:01Z", "2027-02-01T15:59:58Z"} {
		i.SetClock(moment)
		problem := i.TryDraw(1, times("ada", 1)).Refused(409, "no_draws_left")
		assert.Equal(t, "2027-02-03T00:00:00+08:00", problem.RetryAt.Format(time.RFC3339))
		assert.True(t, problem.RetryAt.Equal(wheelOf(i, "user_id=ada").NextFreeAt))
	}
}

func TestDrawsAreTakenBetweenTheDatesOnly(t *testing.T) {
	i := pair(t, "timezone: Asia/Shanghai\nstarts_at: 2027-02-01 08:00\nends_at: 2027-02-02T00:00:00Z"+scarce(5))[0]
	i.SetClock("2027-01-31T23:59:59.999Z")
	assert.Equal(t, "2027-02-01T08:00:00+08:00", i.TryDraw(1, times("ada", 1)).Refused(409, "not_started").RetryAt.Format(time.RFC3339))
	for _, moment := range []string{"2027-02-01T00:00:00Z", "2027-02-01T23:59:59.999Z"} {
		i.SetClock(moment)
		i.Draw(1, "ada")
	}
	i.Advance(time.Millisecond)
	i.TryDraw(1, times("ada", 1)).Refused(409, "ended")
	i.Admin(http.MethodPost, st.Path(1, "/grants"), httpapi.GrantRequest{UserID: "ada", RequestID: "late", Count: 1}).Refused(409, "ended")
}

func TestGrantsAreKeptOnceAndSpentAfterFreeDraws(t *testing.T) {
	both := pair(t, "limits: {day: 2}"+scarce(50))
	i := both[0]
	i.SetClock("2027-02-01T12:00:00Z")
	grant := httpapi.GrantRequest{UserID: "ada", RequestID: "order-1", Count: 3}
	st.Together(10, func(n int) { st.As[struct{}](both[n%2].Admin(http.MethodPost, st.Path(1, "/grants"), grant)) })
	grant.Count = 4
	i.Admin(http.MethodPost, st.Path(1, "/grants"), grant).Refused(409, "request_id_reused")
	left := func() []int64 {
		wheel := wheelOf(i, "user_id=ada")
		return []int64{*wheel.DrawsLeft, wheel.GrantedDrawsLeft}
	}
	assert.Equal(t, []int64{5, 3}, left())
	i.Draws(1, times("ada", 3))
	assert.Equal(t, []int64{2, 2}, left())
	i.Advance(24 * time.Hour)
	assert.Equal(t, []int64{4, 2}, left())

	i.Apply(1, "limits: {total: 0}"+scarce(50))
	i.TryDraw(1, times("bob", 1)).Refused(409, "no_draws_left")
	st.Together(10, func(n int) { both[n%2].TryDraw(1, times("ada", 1)) })
	assert.EqualValues(t, 5, i.Number("SELECT COUNT(*) FROM draw"))
}

func TestTheBudgetHoldsAcrossInstancesAndVersions(t *testing.T) {
	const cash = "\n" + `awards: [{id: 1, title: Cash, weight: 1, value: "0.01,1", stock: 100000}]`
	both := pair(t, cash)
	i := both[0]
	paid := func() int64 { return i.Number("SELECT SUM(amount) FROM draw") }
	i.Draws(1, times("before", 20))
	for _, budget := range []int64{50, 90} {
		i.Apply(1, fmt.Sprint("budget: ", budget, cash))
		st.Together(150, func(n int) { both[n%2].Draws(1, times(fmt.Sprint(n), int64(1+n%3))) })
		assert.LessOrEqual(t, paid(), budget*1e6)
		assert.Greater(t, paid(), (budget-1)*1e6)
		i.EmptyRedis()
	}
	i.AuditIsClean()
}

func TestAPacedReleaseHoldsAcrossInstancesAndLossOfRedis(t *testing.T) {
	both := pair(t, "starts_at: 2027-02-01T00:00:00Z\nends_at: 2027-02-02T00:00:00Z\nawards: [{id: 1, title: Prize, weight: 1, stock: 240, release: random}]")
	i := both[0]
	i.SetClock("2027-02-01T00:59:59.999Z")
	before := wheelOf(i, "user_id=ada")
	assert.Equal(t, 10, st.Crowd(1, 100, both...)[1])
	assert.Equal(t, before, wheelOf(i, "user_id=ada"), "a player cannot tell whether a unit is on offer")
	i.EmptyRedis()
	assert.Zero(t, st.Crowd(1, 20, both...)[1])
	i.Advance(3 * time.Hour)
	assert.Equal(t, 30, st.Crowd(1, 100, both...)[1])
}

func TestTheWheelAgreesWithTheDrawThatFollows(t *testing.T) {
	both := pair(t, `
limits: {total: 6}
awards: [{id: 1, title: Prize, weight: 1, tree: t}]
trees:
  - {id: t, root: rule_lock, nodes: [{key: rule_lock, value: "3", allow: vip}, {key: vip, rule: rule_expr, value: attributes.level >= 3}]}`)
	for n := range int64(7) {
		level := 2 + n%2
		wheel := wheelOf(both[0], "user_id=ada&attributes="+url.QueryEscape(fmt.Sprintf(`{"level":%d}`, level)))
		response := both[1].TryDraw(1, httpapi.DrawRequest{UserID: "ada", Attributes: map[string]any{"level": level}})
		assert.Equal(t, []int64{6 - n, max(3-n, 0)}, []int64{*wheel.DrawsLeft, wheel.Awards[0].DrawsToUnlock})
		if require.Equal(t, n < 6, wheel.CanDraw); wheel.CanDraw {
			assert.Equal(t, n != 3 && n != 5, wheel.Awards[0].Locked)
			assert.Equal(t, wheel.Awards[0].Locked, st.Won(st.As[httpapi.Draws](response).Draws[0]) == 0)
		} else {
			response.Refused(409, wheel.Refusal)
		}
	}
}

// After a thousand new players in a row, an instance takes a stranger to be new.
func TestAPlayerWhoIsNewOnlyToAnInstanceIsNotTakenForNew(t *testing.T) {
	both := pair(t, "limits: {total: 2}"+scarce(5000))
	elsewhere, i := both[0], both[1]
	first := httpapi.DrawRequest{UserID: "repeats", RequestID: "r"}
	answer := elsewhere.Draws(1, first)
	elsewhere.Draw(1, "returns")
	elsewhere.Draws(1, times("spent", 2))
	for _, check := range []func(){
		func() { assert.Equal(t, answer, i.Draws(1, first)) },
		func() { assert.EqualValues(t, 2, i.Draw(1, "returns").Number) },
		func() { i.TryDraw(1, times("spent", 1)).Refused(409, "no_draws_left") },
	} {
		st.Crowd(1, 1050, i)
		check()
	}
	assert.EqualValues(t, 3155, stockOf(i).Won)
	i.AuditIsClean()
}

// After a thousand requests with no such repeat, an instance stops looking for one.
func TestARepeatOfAnOlderRequestStillGetsItsAnswer(t *testing.T) {
	i := pair(t, "limits: {total: 40}"+scarce(5000))[0]
	for user, later := range map[string]int64{"has draws left": 1, "has none": 39} {
		first := httpapi.DrawRequest{UserID: user, RequestID: "first"}
		answer := i.Draws(1, first)
		i.Draws(1, times(user, later))
		st.Together(1050, func(n int) { i.Draw(1, fmt.Sprint(user, n%50)) })
		assert.Equal(t, answer, i.Draws(1, first))
	}
	assert.EqualValues(t, 2142, stockOf(i).Won)
	i.AuditIsClean()
}

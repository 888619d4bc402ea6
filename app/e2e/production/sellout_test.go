package production_test

import (
	"fmt"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tombola-engine/tombola/app/servertest"
	"github.com/tombola-engine/tombola/infrastructure/throwaway"
	"github.com/tombola-engine/tombola/trigger/httpapi"
)

func void(s *servertest.Instance, win int64) {
	s.Admin(http.MethodPost, servertest.Path(1, fmt.Sprint("/wins/", win, "/void")), `{"reason":"fraud"}`).OK()
}

func TestASlotThatIsLockedAndNotWonIsStillWon(t *testing.T) {
	t.Parallel()
	first := sell(t, 3, 60)
	both := []*servertest.Instance{first, first.Start(servertest.NoWorker)}
	first.Strand(1, phone, 57)
	assert.EqualValues(t, phone, servertest.Won(first.Draw(1, "alone")))
	assert.Equal(t, 56, servertest.Crowd(1, 56, both...)[phone], "with no sweep, and no loss while a unit is left")
	assert.Zero(t, servertest.Crowd(1, 20, both...)[phone])
	first.AuditIsClean()
	first.Verifies(1)
}

func TestAStalledRedisCostsNobodyTheJackpot(t *testing.T) {
	needRealStores(t)
	t.Parallel()
	site := servertest.NewSite(t)
	proxy := proxyRedis(t, site)
	s := site.Start(servertest.NoWorker)
	s.Apply(1, phones(1))
	s.Apply(2, phones(1))
	s.Draw(2, "warm") // the connection is open and the script loaded, so the next take reaches Redis
	_, err := proxy.Toxics.AddToxicJson(strings.NewReader(`{"type":"latency","stream":"downstream","attributes":{"latency":1300}}`))
	require.NoError(t, err)
	defer time.AfterFunc(1300*time.Millisecond, func() { proxy.Toxics.ResetToxics(t.Context()) }).Stop()
	assert.EqualValues(t, phone, servertest.Won(s.Draw(1, "ada")))
}

func TestARestoredDatabaseSellsItsUnitsThoughRedisAndMemorySaySoldOut(t *testing.T) {
	t.Parallel()
	s := sell(t, 0, 20)
	restore := s.Backup()
	require.Equal(t, 20, servertest.Crowd(1, 30, s)[phone])
	restore()
	assert.Equal(t, 20, servertest.Crowd(1, 20, s)[phone])
	assert.Zero(t, servertest.Won(s.Draw(1, "late")))
	s.AuditIsClean()
	s.Verifies(1)
}

func TestASpentBudgetOpensAgainWithTheDatabaseThatFellBehind(t *testing.T) {
	t.Parallel()
	s := servertest.Start(t, servertest.NoWorker)
	s.Apply(1, "{budget: {CNY: 100}, awards: [{id: 7, title: Cash, weight: 1, amount: 10, unit: CNY}]}")
	s.Draw(1, "first")
	restore := s.Backup()
	require.Equal(t, 9, servertest.Crowd(1, 20, s)[7])
	restore()
	assert.Equal(t, 9, servertest.Crowd(1, 20, s)[7])
	s.Verifies(1)
}

func TestAUnitWhoseReturnWasLostIsNotGivenAgain(t *testing.T) {
	t.Parallel()
	s := sell(t, 0, 1)
	won := s.Draw(1, "ada")
	restore := s.Backup()
	void(s, won.ID)
	beforeNextCommit(s, restore)
	assert.Zero(t, servertest.Won(s.Draw(1, "bob")))
	s.AuditIsClean()
}

func TestALossIsDecidedAgainIfAUnitComesBackBeforeItsCommit(t *testing.T) {
	t.Parallel()
	s := sell(t, 0, 1)
	won := s.Draw(1, "ada")
	require.Zero(t, servertest.Won(s.Draw(1, "bob")))
	beforeNextCommit(s, func() { void(s, won.ID) })
	assert.EqualValues(t, phone, servertest.Won(s.Draw(1, "cy")))
	s.Verifies(1)
}

func TestASoldOutAwardCostsNoTripToRedis(t *testing.T) {
	t.Parallel()
	s := sell(t, 2, 2)
	s.Draw(1, "first to lose")
	const takes = `tombola_batch_size_sum{stage="take"}`
	before := metric(s, takes)
	require.Positive(t, before)
	assert.Zero(t, servertest.Crowd(1, 50, s)[phone])
	assert.Equal(t, before, metric(s, takes))
}

func TestRequestsForManyDrawsShareTheLastUnits(t *testing.T) {
	t.Parallel()
	site := servertest.NewSite(t)
	both := []*servertest.Instance{site.Start(), site.Start(servertest.NoWorker)}
	s := both[0]
	s.Apply(1, "awards: [{id: 1, title: A, weight: 1, stock: 333}, {id: 2, title: B, weight: 1, stock: 222}]")
	s.Strand(1, 1, 40)
	servertest.Together(48, func(i int) {
		both[i%2].Draws(1, httpapi.DrawRequest{UserID: fmt.Sprint(i), Count: new(int64(40))})
	})
	assert.EqualValues(t, 555, s.Number("SELECT COUNT(*) FROM draw WHERE award_id > 0"))
	s.Verifies(1)
}

func TestVoidsDoNotStarveRequestsForManyDraws(t *testing.T) {
	for name, stock := range map[string]int{"in stock": 5000, "sold out": 300} {
		t.Run(name, func(t *testing.T) {
			s := sell(t, 0, stock)
			var wins []httpapi.Draw
			for i := range 3 {
				wins = append(wins, s.Draws(1, httpapi.DrawRequest{UserID: fmt.Sprint("early", i), Count: new(int64(100))})...)
			}
			var drawn atomic.Bool
			var voiding sync.WaitGroup
			voiding.Go(func() {
				for i := 0; i < len(wins) && (!drawn.Load() || i < 10); i++ {
					void(s, wins[i].ID)
					time.Sleep(10 * time.Millisecond)
				}
			})
			for i := range 10 {
				request := httpapi.DrawRequest{UserID: fmt.Sprint("p", i), RequestID: "r", Count: new(int64(100))}
				response := s.Call(throwaway.DrawKey, http.MethodPost, servertest.Path(1, "/draws"), request)
				assert.Equal(t, http.StatusOK, response.Status, "%s", response.Body)
			}
			drawn.Store(true)
			voiding.Wait()
			s.Verifies(1)
		})
	}
}

func TestAVoidUndoesOnlyALossOfItsOwnAward(t *testing.T) {
	t.Parallel()
	s := servertest.Start(t, servertest.NoWorker)
	s.Apply(1, "{fallback_award: 2, awards: [{id: 1, title: Gone, weight: 1, stock: 0}, {id: 2, title: Mug, weight: 0, stock: 3}]}")
	wins := s.Draws(1, httpapi.DrawRequest{UserID: "ada", Count: new(int64(3))})
	void(s, wins[0].ID)
	s.Draw(1, "bob")
	void(s, wins[1].ID)
	_, err := s.Engine.Live(1)
	require.NoError(t, err)

	const takes = `tombola_batch_size_sum{stage="take"}`
	before := metric(s, takes)
	beforeNextCommit(s, func() { void(s, wins[2].ID) })
	assert.EqualValues(t, 2, servertest.Won(s.Draw(1, "cy")))
	assert.EqualValues(t, 1, metric(s, takes)-before, "it is decided once")
	assert.Equal(t, 1, servertest.Crowd(1, 5, s)[2])
	s.Verifies(1)
}

func TestAnEditOfOneStrategyHoldsUpNoOthersBudget(t *testing.T) {
	needRealStores(t)
	t.Parallel()
	s := servertest.Start(t, servertest.NoWorker)
	for id := int64(1); id <= 17; id += 8 {
		s.Apply(id, "{budget: 1000, awards: [{id: 7, title: Cash, weight: 1, amount: 1}]}")
		s.Draw(id, "first")
	}
	lock := func(id int64) (unlock func()) {
		edit, err := s.SQL.BeginTx(t.Context(), nil)
		require.NoError(t, err)
		_, err = edit.ExecContext(t.Context(), "UPDATE strategy_head SET sealed_id = sealed_id + 1 WHERE strategy_id = ?", id)
		require.NoError(t, err)
		return func() { require.NoError(t, edit.Commit()) }
	}
	var waiting sync.WaitGroup
	unlock := lock(1)
	waiting.Go(func() { s.Draw(1, "waits") })
	servertest.Eventually(t, "a commit at the head", func() bool {
		return s.Number("SELECT COUNT(*) FROM information_schema.processlist WHERE db = DATABASE() AND info LIKE '%strategy_budget (%' AND info NOT LIKE '%SKIP LOCKED%'") > 0
	})
	drawOf := func(id int64) int {
		return s.Call(throwaway.DrawKey, http.MethodPost, servertest.Path(id, "/draws"), httpapi.DrawRequest{UserID: "ada", RequestID: "r"}).Status
	}
	assert.Equal(t, http.StatusOK, drawOf(9))
	time.AfterFunc(50*time.Millisecond, lock(17))
	assert.Equal(t, http.StatusOK, drawOf(17), "one that waits for its own head has a lane to itself")
	assert.EqualValues(t, 1, s.Number("SELECT COUNT(*) FROM draw WHERE strategy_id = 1"))
	unlock()
	waiting.Wait()
}

func TestASlotThatWasPutBackDuringItsContestIsLockedOnceItIsWon(t *testing.T) {
	t.Parallel()
	s := sell(t, 0, 1)
	slots := s.Strand(1, phone, 1)
	beforeNextCommit(s, func() { s.Engine.Stock.Return(*s.Engine.Cached(1).Shelves[phone], slots) })
	assert.EqualValues(t, phone, servertest.Won(s.Draw(1, "ada")))
	s.AuditIsClean()
}

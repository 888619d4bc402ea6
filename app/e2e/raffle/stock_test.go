// Package raffle_test draws through the real server, on whichever stores the run names.
package raffle_test

import (
	"fmt"
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	st "github.com/tombola-engine/tombola/app/servertest"
	"github.com/tombola-engine/tombola/trigger/httpapi"
)

// scarce gives award 1 while it lasts, and then award 2.
func scarce(stock int) string {
	return fmt.Sprintf(`
awards:
  - {id: 1, title: Prize, weight: 1, stock: %d, tree: t}
  - {id: 2, title: Points, weight: 0}
trees:
  - id: t
    root: rule_lock
    nodes:
      - {key: rule_lock, value: "0", allow: rule_stock, take_over: rule_luck_award}
      - {key: rule_stock, allow: rule_luck_award}
      - {key: rule_luck_award, value: "2:1,100"}`, stock)
}

func surplus(site *st.Site) int64 {
	return site.Number("SELECT award_count_surplus FROM strategy_award WHERE award_id = 1")
}

func stockOf(i *st.Instance) httpapi.AwardStock {
	return st.As[httpapi.Stock](i.Admin(http.MethodGet, st.Path(1, "/stock"), nil).OK()).Awards[0]
}

func TestACrowdOnTwoInstancesWinsExactlyTheStock(t *testing.T) {
	t.Parallel()
	site := st.NewSite(t)
	a, b := site.Start(), site.Start()
	a.Apply(1, scarce(100))

	assert.Equal(t, map[int64]int{1: 100, 2: 4900}, st.Crowd(1, 5000, a, b))
	assert.Equal(t, httpapi.AwardStock{AwardID: 1, Total: new(int64(100)), Won: 100, Left: new(int64(0))}, stockOf(b))
	assert.EqualValues(t, 5000, site.Number("SELECT COUNT(*) FROM draw"))
	st.Eventually(t, "the surplus reaches 0", func() bool { return surplus(site) == 0 })
	a.AuditIsClean()
}

func TestTheFlushIsOneDelayedTaskForManyDraws(t *testing.T) {
	t.Parallel()
	i := st.Start(t, st.NoWorker)
	i.Apply(1, scarce(500))
	i.Draws(1, httpapi.DrawRequest{UserID: "ada", Count: new(int64(100))})

	st.Eventually(t, "a task is scheduled", func() bool { return len(i.RedisKeys(":scheduled")) == 1 })
	assert.Len(t, i.RedisKeys(":t:*"), 1)
	assert.EqualValues(t, 500, surplus(i.Site), "no draw writes the award's row")
	assert.EqualValues(t, 400, *stockOf(i).Left, "the route does not wait for the flush")

	i.Start()
	st.Eventually(t, "the surplus is flushed", func() bool { return surplus(i.Site) == 400 })
}

func TestRedisHoldsABitAUnitAndNothingADraw(t *testing.T) {
	t.Parallel()
	i := st.Start(t, st.NoWorker)
	i.Apply(1, scarce(1_000_000_000))
	st.Crowd(1, 800, i)
	i.Engine.Stock.Close() // puts back what it took ahead, which is at most twice what was won
	assert.Len(t, i.RedisKeys(":award:*"), 3)
	assert.LessOrEqual(t, i.Redis.StrLen(t.Context(), i.RedisKeys(":slots")[0]).Val(), int64(3*800/8+1))
	assert.EqualValues(t, 801, i.Redis.BitCount(t.Context(), i.RedisKeys(":slots")[0], nil).Val())
	assert.Equal(t, "999999200", i.Redis.Get(t.Context(), i.RedisKeys(":left")[0]).Val())
}

func TestASoldOutAwardStaysSoldOutUntilItIsRestocked(t *testing.T) {
	t.Parallel()
	i := st.Start(t)
	i.Apply(1, scarce(100))
	require.Equal(t, 100, st.Crowd(1, 120, i)[1])

	require.NoError(t, i.Redis.Set(t.Context(), i.RedisKeys(":left")[0], 100, 0).Err())
	assert.Zero(t, st.Crowd(1, 50, i)[1], "after the counter is set back by hand")
	i.EmptyRedis()
	assert.Zero(t, st.Crowd(1, 50, i)[1], "after Redis is emptied")
	i.Apply(1, scarce(100))
	assert.Zero(t, st.Crowd(1, 50, i)[1], "after another assembly")

	i.Apply(1, scarce(150))
	assert.Equal(t, 50, st.Crowd(1, 120, i)[1])
	i.AuditIsClean()
}

func TestStockCannotGoBelowWhatWasWon(t *testing.T) {
	t.Parallel()
	i := st.Start(t, st.NoWorker)
	i.Apply(1, scarce(100))
	st.Crowd(1, 30, i)

	problem := i.Admin(http.MethodPut, st.Path(1, ""), scarce(29)).Refused(422, "invalid_strategy")
	assert.Contains(t, problem.Error(), "awards[0].stock")
	i.Exec("UPDATE strategy_award SET award_count = 29 WHERE award_id = 1")
	i.Admin(http.MethodPost, st.Path(1, "/assemble"), nil).Refused(422, "invalid_strategy")

	i.Apply(1, scarce(35))
	assert.Equal(t, 5, st.Crowd(1, 30, i)[1])
	i.AuditIsClean()
}

func TestWinsCountAcrossRemovalAndUnlimitedSpells(t *testing.T) {
	t.Parallel()
	i := st.Start(t, st.NoWorker)
	i.Apply(1, scarce(10))
	st.Crowd(1, 4, i)
	i.Apply(1, `awards: [{id: 1, title: Prize, weight: 1}]`)
	require.Equal(t, 20, st.Crowd(1, 20, i)[1])
	i.Apply(1, `awards: [{id: 9, title: Another, weight: 1}]`)
	i.Admin(http.MethodPut, st.Path(1, ""), scarce(23)).Refused(422, "invalid_strategy")

	i.Apply(1, scarce(30))
	assert.Equal(t, 6, st.Crowd(1, 20, i)[1])
	i.AuditIsClean()
}

func TestATierPaysNoMoreThanItsAwardsStock(t *testing.T) {
	t.Parallel()
	i := st.Start(t)
	i.Apply(1, `
chain: [{rule: rule_weight, value: "1:1"}]
awards: [{id: 1, title: Prize, weight: 1, stock: 10}, {id: 2, title: Points, weight: 999999999999}]`)
	st.Together(200, func(n int) { i.Draws(1, httpapi.DrawRequest{UserID: fmt.Sprint(n), Count: new(int64(2))}) })
	assert.EqualValues(t, 10, i.Number("SELECT COUNT(*) FROM draw WHERE award_id = 1"))
}

func TestAFallbackNamesItsOwnPlaceOnTheWheel(t *testing.T) {
	t.Parallel()
	i := st.Start(t)
	i.Apply(1, scarce(0))
	draw := i.Draw(1, "ada")
	assert.EqualValues(t, 2, st.Won(draw))
	assert.Equal(t, []any{2, "Points", "1,100", ""}, []any{*draw.Position, draw.AwardTitle, draw.AwardValue, draw.Path})
	assert.Regexp(t, `^([1-9]\d?|100)$`, draw.Amount)
	stored := st.As[httpapi.Draw](i.Admin(http.MethodGet, st.Path(1, fmt.Sprint("/draws/", draw.ID)), nil))
	assert.Equal(t, "pick@1=picked rule_lock=unlocked rule_stock@1=sold_out rule_luck_award@2=given", stored.Path)

	i.Apply(2, `awards: [{id: 1, title: Prize, weight: 1, stock: 0}]`)
	assert.Contains(t, string(i.TryDraw(2, httpapi.DrawRequest{UserID: "ada"}).OK().Body), `"award_id":null`)
}

func TestEveryDrawOutlivesARestart(t *testing.T) {
	t.Parallel()
	site := st.NewSite(t)
	first := site.Start()
	first.Apply(1, scarce(3))
	request := httpapi.DrawRequest{UserID: "ada", RequestID: "r", Count: new(int64(2))}
	answer := first.Draws(1, request)
	first.Stop()
	site.EmptyRedis()

	second := site.Start()
	assert.Equal(t, answer, second.Draws(1, request))
	assert.EqualValues(t, 3, second.Draw(1, "ada").Number)
	assert.Zero(t, st.Crowd(1, 10, second)[1])
}

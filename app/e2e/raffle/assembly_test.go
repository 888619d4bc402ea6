package raffle_test

import (
	"fmt"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	st "github.com/tombola-engine/tombola/app/servertest"
	"github.com/tombola-engine/tombola/domain/raffle"
	"github.com/tombola-engine/tombola/domain/strategy"
	"github.com/tombola-engine/tombola/trigger/httpapi"
)

func always(award int) string {
	return fmt.Sprintf(`awards: [{id: %d, title: Prize, weight: 1, stock: 1000000}]`, award)
}

func TestSavingChangesNothingForPlayers(t *testing.T) {
	t.Parallel()
	i := st.Start(t)
	i.TryDraw(1, httpapi.DrawRequest{UserID: "ada"}).Refused(404, "strategy_not_found")
	i.Admin(http.MethodPost, st.Path(1, "/assemble"), nil).Refused(404, "strategy_not_found")
	i.Admin(http.MethodPut, st.Path(1, ""), always(1)).OK()
	i.TryDraw(1, httpapi.DrawRequest{UserID: "ada"}).Refused(409, "not_assembled")
	assert.EqualValues(t, 1, st.As[raffle.Assembly](i.Admin(http.MethodPost, st.Path(1, "/assemble"), nil)).Version)
	i.Admin(http.MethodPut, st.Path(1, ""), always(2)).OK()
	assert.EqualValues(t, 1, st.Won(i.Draw(1, "ada")))
}

func TestRowsEditedInSQLTakeEffectAtAssembly(t *testing.T) {
	t.Parallel()
	i := st.Start(t)
	i.Apply(1, scarce(100))
	i.Apply(2, scarce(100))
	assemble := func() st.Response { return i.Admin(http.MethodPost, st.Path(1, "/assemble"), nil) }

	i.Exec("UPDATE rule_tree_node SET rule_value = '2' WHERE strategy_id = 1 AND rule_key = 'rule_lock'")
	assert.EqualValues(t, 1, st.Won(i.Draw(1, "ada")))
	assemble().OK()
	assert.EqualValues(t, []int64{2, 1}, []int64{st.Won(i.Draw(1, "ada")), st.Won(i.Draw(1, "ada"))})
	assert.EqualValues(t, 1, st.Won(i.Draw(2, "ada")), "another strategy's tree of the same name")

	i.Exec("UPDATE rule_tree_node SET rule_value = '1,100' WHERE strategy_id = 1 AND rule_key = 'rule_luck_award'")
	i.Exec("UPDATE strategy_award SET award_rate = -1 WHERE strategy_id = 1 AND award_id = 2")
	i.Exec("UPDATE rule_tree_node_line SET rule_limit_value = 'TAKEOVER' WHERE strategy_id = 1 AND rule_limit_value = 'TAKE_OVER'")
	problem := assemble().Refused(422, "invalid_strategy")
	assert.Len(t, problem.Problems, 3)
	for _, expected := range []string{"awardId:value", "negative", "ALLOW or TAKE_OVER"} {
		assert.Contains(t, problem.Error(), expected)
	}
	assert.EqualValues(t, 2, i.Draw(1, "ada").Version, "the running version keeps serving")
	for _, form := range []string{"", "/file"} {
		read := i.Admin(http.MethodGet, st.Path(1, form), nil).OK().Body
		problem = i.Admin(http.MethodPut, st.Path(1, ""), read).Refused(422, "invalid_strategy")
		assert.Contains(t, problem.Error(), "TAKEOVER", "saving what was read must not drop the bad edge unseen")
	}
}

func TestNewOddsUnderLoadFailNoDrawAndBindEveryInstanceAtOnce(t *testing.T) {
	t.Parallel()
	site := st.NewSite(t)
	a, b := site.Start(), site.Start()
	a.Apply(1, always(1))
	var live, drawn atomic.Int64
	live.Store(1)
	var load sync.WaitGroup
	load.Go(func() {
		st.Together(16, func(n int) {
			for version := int64(0); version < 6 && !t.Failed(); drawn.Add(1) {
				atLeast := live.Load()
				draw := []*st.Instance{a, b}[n%2].Draw(1, fmt.Sprint(n))
				version = draw.Version
				assert.Equal(t, version, st.Won(draw), "version n pays award n")
				assert.GreaterOrEqual(t, version, atLeast)
			}
		})
	})
	for version := 2; version <= 6; version++ {
		seen := drawn.Load()
		st.Eventually(t, "more draws", func() bool { return drawn.Load() > seen+20 || t.Failed() })
		a.Apply(1, always(version))
		live.Store(int64(version))
	}
	load.Wait()
	assert.Equal(t, drawn.Load(), site.Number("SELECT COUNT(*) FROM draw"))
	a.AuditIsClean()
}

const everySetting = `
name: "春节 🎁 '; DROP TABLE draw; -- \\"
fallback_award: 1
timezone: Asia/Shanghai
starts_at: 2027-02-01T00:00:00+08:00
ends_at: 2127-02-15 00:00
limits: {day: 3, total: 0}
budget: 999999999999.999999
chain:
  - {rule: rule_blacklist, value: "1:007,abé"}
  - {rule: rule_weight, value: "60:2", attribute: spent}
  - {rule: rule_expr, value: attributes.vip, awards: [2, 3]}
awards:
  - {id: 3, title: "007", subtitle: Sub, chance: 0.0000000000000001%, stock: 0, tree: "007", release: random, pity: 9}
  - {id: 2, title: Two, chance: 12.5%, max_per_user: 1, claim_within: 72h, tree: "7"}
  - {id: 1, title: One, chance: 0%, value: "0.01,1"}
trees:
  - {id: "7", root: b, nodes: [{key: b, rule: rule_lock, value: "1:day", allow: B}, {key: B, rule: rule_stock}]}
  - {id: "007", root: rule_stock, nodes: [{key: rule_stock}]}`

func TestEverySettingSurvivesTheRows(t *testing.T) {
	t.Parallel()
	i := st.Start(t)
	i.Apply(1, everySetting)
	for _, body := range [][]byte{
		[]byte(everySetting), i.Admin(http.MethodGet, st.Path(1, ""), nil).OK().Body, i.Admin(http.MethodGet, st.Path(1, "/file"), nil).OK().Body,
	} {
		assert.Empty(t, st.As[httpapi.Changes](i.Admin(http.MethodPost, st.Path(1, "/preview"), body)).Changes)
	}
	saved := st.As[httpapi.SavedStrategy](i.Admin(http.MethodGet, st.Path(1, ""), nil))
	assert.Equal(t, `春节 🎁 '; DROP TABLE draw; -- \`, saved.Name)
	assert.Equal(t, "0.0000000000000001%", saved.Awards[0].Chance)
	assert.EqualValues(t, "999999999999.999999", saved.Budget[""])
}

func TestTwoAdminsDoNotOverwriteEachOther(t *testing.T) {
	t.Parallel()
	i := st.Start(t)
	tag := i.Admin(http.MethodPut, st.Path(1, ""), always(1), "If-None-Match", "*").OK().Header.Get("ETag")
	i.Admin(http.MethodPut, st.Path(1, ""), always(2), "If-None-Match", "*").Refused(412, "edit_conflict")

	var saved atomic.Int64
	st.Together(8, func(n int) {
		if response := i.Admin(http.MethodPut, st.Path(1, ""), always(n+2), "If-Match", tag); response.Status == http.StatusOK {
			saved.Add(1)
		} else {
			response.Refused(412, "edit_conflict")
		}
	})
	assert.EqualValues(t, 1, saved.Load())
	i.Admin(http.MethodPost, st.Path(1, "/assemble"), nil, "If-Match", tag).Refused(412, "edit_conflict")
}

func TestAssembliesAtOnceGetNumbersOfTheirOwn(t *testing.T) {
	t.Parallel()
	i := st.Start(t)
	st.Together(6, func(n int) {
		st.As[struct{}](i.Admin(http.MethodPut, st.Path(1, ""), always(n+1)))
		st.As[struct{}](i.Admin(http.MethodPost, st.Path(1, "/assemble"), nil))
	})
	page := st.As[httpapi.VersionList](i.Admin(http.MethodGet, st.Path(1, "/versions?limit=4"), nil))
	rest := st.As[httpapi.VersionList](i.Admin(http.MethodGet, st.Path(1, "/versions?cursor="+page.NextCursor), nil))
	var numbers []int64
	for _, version := range append(page.Versions, rest.Versions...) {
		numbers = append(numbers, version.Version)
	}
	assert.Equal(t, []int64{6, 5, 4, 3, 2, 1}, numbers)
}

func TestARollbackRestoresRulesAndResetsNothing(t *testing.T) {
	t.Parallel()
	i := st.Start(t)
	i.Apply(1, "limits: {total: 5}"+scarce(2))
	second := "limits: {total: 9}" + strings.Replace(scarce(10), "weight: 0", "weight: 0.000000001", 1)
	preview := st.As[httpapi.Changes](i.Admin(http.MethodPost, st.Path(1, "/preview"), second)).Changes
	assert.Contains(t, preview, strategy.Change{Topic: "stock", What: "award 1 stock", From: "2", To: "10"})
	assert.Contains(t, preview, strategy.Change{Topic: "odds", What: "award 2 odds", From: "0%", To: "0.0000001%"})
	assert.Contains(t, preview, strategy.Change{Topic: "odds", What: "award 1 odds", From: "100%", To: "99.9999999%"})
	assert.EqualValues(t, 1, i.Number("SELECT COUNT(*) FROM strategy_version"), "a preview stores nothing")

	i.Apply(1, second)
	assert.Equal(t, preview, st.As[httpapi.Changes](i.Admin(http.MethodGet, st.Path(1, "/diff?from=1"), nil)).Changes)
	i.Draws(1, httpapi.DrawRequest{UserID: "ada", Count: new(int64(4))})
	i.Admin(http.MethodPost, st.Path(1, "/rollback"), httpapi.Rollback{Version: 7}).Refused(404, "version_not_found")
	i.Admin(http.MethodPost, st.Path(1, "/rollback"), httpapi.Rollback{Version: 1}).OK()

	draw := i.Draw(1, "ada")
	assert.Equal(t, []int64{3, 5, 2}, []int64{draw.Version, draw.Number, st.Won(draw)})
	i.TryDraw(1, httpapi.DrawRequest{UserID: "ada"}).Refused(409, "no_draws_left")
	assert.EqualValues(t, 4, *stockOf(i).Total)
	i.AuditIsClean()
}

func TestPauseResumeAndCloseBindEveryInstance(t *testing.T) {
	t.Parallel()
	site := st.NewSite(t)
	a, b := site.Start(), site.Start()
	a.Apply(1, scarce(10))
	request := httpapi.DrawRequest{UserID: "ada", RequestID: "first"}
	answer := b.Draws(1, request)
	move := func(verb string) st.Response { return a.Admin(http.MethodPost, st.Path(1, "/"+verb), nil) }

	require.Equal(t, raffle.Paused, st.As[httpapi.SavedStrategy](move("pause")).State)
	b.TryDraw(1, httpapi.DrawRequest{UserID: "ada"}).Refused(409, "paused")
	a.Apply(1, scarce(2))
	b.TryDraw(1, httpapi.DrawRequest{UserID: "ada"}).Refused(409, "paused")
	move("resume").OK()
	assert.EqualValues(t, 1, st.Won(b.Draw(1, "ada")), "the refused draws took no unit")

	move("close").OK()
	move("close").OK()
	b.TryDraw(1, httpapi.DrawRequest{UserID: "ada"}).Refused(409, "closed")
	move("resume").Refused(409, "closed")
	a.Admin(http.MethodPut, st.Path(1, ""), scarce(20)).Refused(409, "closed")
	assert.Equal(t, answer, b.Draws(1, request), "a repeat still gets its answer")
	a.AuditIsClean()
}

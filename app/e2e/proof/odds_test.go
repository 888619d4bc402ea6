package proof_test

import (
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tombola-engine/tombola/app/servertest"
	"github.com/tombola-engine/tombola/domain/odds"
	"github.com/tombola-engine/tombola/domain/proof"
	"github.com/tombola-engine/tombola/domain/simulation"
	"github.com/tombola-engine/tombola/infrastructure/throwaway"
	"github.com/tombola-engine/tombola/trigger/httpapi"
)

func exact(s *servertest.Instance, query string) string {
	var fractions []string
	for _, chance := range servertest.As[httpapi.Odds](get(s, "/odds?"+query)).Awards {
		fractions = append(fractions, chance.Exact)
	}
	return strings.Join(fractions, " ")
}

func TestOddsFollowThePlayerAndTheStock(t *testing.T) {
	t.Parallel()
	s := servertest.Start(t, servertest.NoWorker)
	s.SetClock("2027-02-01T00:00:00Z")
	s.Apply(1, `
starts_at: 2027-02-01
ends_at: 2027-02-03T00:00
fallback_award: 1
budget: 10
chain:
  - {rule: rule_blacklist, value: "1:mallory"}
  - {rule: rule_expr, value: "attributes.wants == 2", awards: [2]}
awards:
  - {id: 1, title: Cash, chance: 15%, value: "10,10"}
  - {id: 2, title: Mug, chance: 20%, stock: 2, release: even, max_per_user: 1}
  - {id: 3, title: Phone, chance: 0.03%, pity: 2}`)
	wants := map[string]any{"wants": 2}
	assert.Equal(t, "3/20 1/5 3/10000 6497/10000", exact(s, ""))
	assert.Equal(t, "1 0 0", exact(s, "user_id=mallory"))
	assert.Equal(t, "0 1 0", exact(s, "attributes="+url.QueryEscape(`{"wants":2}`)))

	s.Draws(1, httpapi.DrawRequest{UserID: "a", Attributes: wants})
	assert.Equal(t, "7/20 0 3/10000 6497/10000", exact(s, ""), "the released unit is gone")
	assert.Equal(t, "0 0 1", exact(s, "user_id=a"), "pity")
	s.Draw(1, "a")
	s.Advance(24 * time.Hour)
	assert.Equal(t, "3/20 1/5 3/10000 6497/10000", exact(s, ""), "the next unit is out")
	assert.Equal(t, "7/20 0 3/10000 6497/10000", exact(s, "user_id=a"), "capped")
	s.Draw(1, "mallory")
	assert.Equal(t, "0 1/5 3/10000 7997/10000", exact(s, ""), "the budget is spent")
	post(s, "/pause", nil).OK()
	assert.Equal(t, "paused", servertest.As[httpapi.Odds](get(s, "/odds")).Refusal)
}

func TestOnlyTheDisclosureTakesTheDrawKey(t *testing.T) {
	t.Parallel()
	s := servertest.Start(t)
	s.Apply(1, everyRule)
	disclosed := s.Call(throwaway.DrawKey, http.MethodGet, servertest.Path(1, "/disclosure?lang=zh"), nil).OK()
	assert.Contains(t, servertest.As[odds.Disclosure](disclosed).Text, "每天 5 次")
	assert.NotRegexp(t, "u3|u4", string(disclosed.Body))
	for _, route := range []string{"GET /odds", "GET /export", "GET /draws/1/explanation", "GET /versions/1/observed", "GET /versions/1/commitment", "POST /check", "POST /simulate"} {
		method, rest, _ := strings.Cut(route, " ")
		s.Call(throwaway.DrawKey, method, servertest.Path(1, rest), nil).Refused(http.StatusForbidden, "forbidden")
	}
}

func TestCheckAndSimulateStoreNothing(t *testing.T) {
	t.Parallel()
	s := servertest.Start(t)
	checked := servertest.As[httpapi.Checked](post(s, "/check", everyRule))
	assert.Len(t, checked.Strategy.Awards, 5)
	assert.Equal(t, "1/2", checked.Odds.Stages[0].Awards[0].Exact)
	forecast := servertest.As[simulation.Forecast](post(s, "/simulate?players=10&draws=1000&runs=2", everyRule))
	assert.EqualValues(t, 10*5*10, forecast.Made)
	for _, route := range []string{"/check", "/simulate"} {
		problem := post(s, route, "awards:\n  - {id: 1, title: A, weight: -1}").Refused(http.StatusUnprocessableEntity, "invalid_strategy")
		assert.Equal(t, 2, problem.Problems[0].Line)
	}
	post(s, "/simulate?draws=10000000&runs=2", everyRule).Refused(http.StatusUnprocessableEntity, "invalid_request")
	get(s, "").Refused(http.StatusNotFound, "strategy_not_found")
}

func TestObservedSeesDriftButNoSellOut(t *testing.T) {
	t.Parallel()
	s := servertest.Start(t, servertest.NoWorker)
	s.Apply(1, `{fallback_award: 1, awards: [{id: 1, title: A, weight: 1}, {id: 2, title: B, weight: 1, stock: 5}]}`)
	servertest.Together(4, func(i int) { s.Draws(1, httpapi.DrawRequest{UserID: fmt.Sprint(i), Count: new(int64(100))}) })
	observed := servertest.As[odds.Observed](get(s, "/versions/1/observed"))
	assert.Greater(t, observed.PValue, 1e-7)
	b := observed.Awards[1]
	assert.Equal(t, []int64{400, 200, 5, 5}, []int64{observed.Draws, int64(b.Expected), b.Given, b.Observed - b.Diverted})

	s.Exec("UPDATE draw_tally SET draws = draws + 400 WHERE picked = 1")
	assert.Equal(t, "drift", servertest.As[odds.Observed](get(s, "/versions/1/observed")).Verdict)
}

func TestEveryDrawIsExplained(t *testing.T) {
	t.Parallel()
	s := playCampaign(t)
	draws := servertest.As[httpapi.DrawList](get(s, "/draws?limit=1000")).Draws
	require.Len(t, draws, players*drawsEach)
	for i, draw := range draws {
		answer := get(s, fmt.Sprint("/draws/", draw.ID, "/explanation?lang=", []string{"en", "zh"}[i%2]))
		e := servertest.As[proof.Explanation](answer)
		require.Empty(t, e.Mismatch)
		require.NotContains(t, string(answer.Body), "%!")
		require.Len(t, e.Steps, len(strings.Fields(draw.Path)))
		require.Equal(t, []any{draw.Version, draw.AwardID, draw.Slot, draw.Amount}, []any{e.Version, e.AwardID, e.Slot, e.Amount})
		require.Equal(t, strings.Contains(draw.Path, "pick"), e.Roll != nil)
		if e.Roll != nil {
			require.True(t, e.Roll.From <= e.Roll.Value && e.Roll.Value <= e.Roll.To && e.Roll.To < e.Roll.Sides)
		}
	}
}

func TestExplanationSaysWhyInWords(t *testing.T) {
	t.Parallel()
	s := servertest.Start(t)
	s.Apply(1, `{awards: [{id: 1, title: Mug, weight: 1, stock: 1, tree: t}], trees: [{id: t, root: wait, nodes: [{key: wait, rule: rule_lock, value: "2"}]}]}`)
	s.Draw(1, "a")
	draws := s.Draws(1, httpapi.DrawRequest{UserID: "a", Count: new(int64(3))})
	explain := func(i int) proof.Explanation {
		return servertest.As[proof.Explanation](get(s, fmt.Sprint("/draws/", draws[i].ID, "/explanation")))
	}
	assert.Equal(t, proof.ExplainedStep{
		Tree: "t", Node: "wait", Rule: "rule_lock", Input: "1", Needs: "2", Verdict: "TAKE_OVER", Reason: "locked",
		Text: "“Mug” was still locked: the player had completed 1 draw, and it needs 2.",
	}, explain(0).Steps[1])
	assert.Equal(t, "“Mug” was in stock, and the player got unit 1.", explain(1).Steps[2].Text)
	assert.Regexp(t, "^The player's draw 4 won nothing.* “Mug” was sold out.$", explain(2).Summary)

	s.Exec("UPDATE draw SET award_id = 1 WHERE number = 2")
	assert.Contains(t, explain(0).Mismatch, `its award is "1"`)
	s.Exec("DELETE FROM draw WHERE number = 1")
	get(s, fmt.Sprint("/draws/", draws[0].ID, "/explanation")).Refused(http.StatusConflict, "records_missing")
	get(s, "/draws/7/explanation").Refused(http.StatusNotFound, "draw_not_found")
}

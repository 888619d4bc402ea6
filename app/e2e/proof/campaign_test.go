package proof_test

import (
	"bytes"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/tombola-engine/tombola/app/servertest"
	"github.com/tombola-engine/tombola/domain/proof"
	"github.com/tombola-engine/tombola/trigger/httpapi"
)

// everyRule leaves no rule out, so that a replay of its draws covers them all.
const everyRule = `
name: 春节
timezone: Asia/Shanghai
starts_at: 2027-02-01
ends_at: 2027-02-11T00:00
limits: {day: 5}
budget: 1000
fallback_award: 1
chain:
  - {rule: rule_blacklist, value: "1:u3"}
  - {rule: rule_expr, value: 'user_id != "u4"'}
  - {rule: rule_weight, value: "3:2,5", attribute: level}
  - {rule: rule_weight, value: "14:1,4"}
awards:
  - {id: 1, title: 积分, chance: 30%, value: "1,20"}
  - {id: 2, title: Mug, chance: 20%, stock: 12, tree: lock}
  - {id: 3, title: Phone, chance: 15%, stock: 10, release: random}
  - {id: 4, title: Badge, chance: 10%, max_per_user: 1}
  - {id: 5, title: Coffee, chance: 5%, pity: 4, tree: vip}
trees:
  - id: lock
    root: rule_lock
    nodes:
      - {key: rule_lock, value: "2:day", allow: rule_stock, take_over: rule_luck_award}
      - {key: rule_stock, allow: rule_luck_award}
      - {key: rule_luck_award, value: "1:0.1,0.5"}
  - id: vip
    root: vip
    nodes:
      - {key: vip, rule: rule_expr, value: "attributes.level >= 1", take_over: rule_luck_award}
      - {key: rule_luck_award, value: "1"}
`

const players, drawsEach = 12, 18

func get(s *servertest.Instance, rest string) servertest.Response {
	return s.Admin(http.MethodGet, servertest.Path(1, rest), nil)
}

func post(s *servertest.Instance, rest string, body any) servertest.Response {
	return s.Admin(http.MethodPost, servertest.Path(1, rest), body)
}

// playCampaign draws for three days, on two instances, with a restock after the second.
func playCampaign(t *testing.T) *servertest.Instance {
	t.Helper()
	site := servertest.NewSite(t)
	site.SetClock("2027-02-01T09:00:00+08:00")
	instances := []*servertest.Instance{site.Start(), site.Start(servertest.NoWorker)}
	s := instances[0]
	s.Apply(1, everyRule)
	for day := range 3 {
		if day == 2 {
			s.Apply(1, strings.NewReplacer("stock: 12", "stock: 20", "stock: 10", "stock: 14").Replace(everyRule))
		}
		servertest.Together(players, func(i int) {
			user := fmt.Sprint("u", i)
			post(s, "/grants", httpapi.GrantRequest{UserID: user, RequestID: fmt.Sprint(day), Count: 1})
			for _, count := range []int64{1, 4, 1} {
				request := httpapi.DrawRequest{UserID: user, Count: &count}
				if i%5 > 0 {
					request.Attributes = map[string]any{"level": i%5 - 1}
				}
				instances[(i+int(count))%2].Draws(1, request)
			}
		})
		site.Advance(48 * time.Hour)
	}
	return s
}

func bundleOf(s *servertest.Instance) []byte { return get(s, "/export?proof=true").OK().Body }

func verify(t *testing.T, bundle []byte, pins ...proof.Pin) proof.Report {
	t.Helper()
	report, err := proof.Verify(t.Context(), bytes.NewReader(bundle), proof.Published{Hashes: pins})
	require.NoError(t, err)
	return report
}

// replays ends the test unless every draw of a bundle does.
func replays(t *testing.T, bundle []byte, draws int) proof.Report {
	t.Helper()
	report := verify(t, bundle)
	require.Nil(t, report.Fault)
	require.EqualValues(t, draws, report.Replayed)
	require.Equal(t, proof.Verified, report.Verdict, report.Doubts)
	return report
}

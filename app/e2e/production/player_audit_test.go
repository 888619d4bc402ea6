package production_test

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tombola-engine/tombola/app/servertest"
	"github.com/tombola-engine/tombola/domain/raffle"
	"github.com/tombola-engine/tombola/trigger/httpapi"
)

func drawTimes(s *servertest.Instance, user string, count int64) {
	s.Draws(1, httpapi.DrawRequest{UserID: user, Count: &count})
}

func cappedAt(most string) string {
	return "awards: [{id: 7, title: Phone, weight: 1, max_per_user: " + most + "}]"
}

func TestTheAuditFindsGapsInAPlayersDraws(t *testing.T) {
	t.Parallel()
	s := servertest.Start(t, servertest.NoWorker)
	s.Apply(1, "awards: [{id: 7, title: Phone, weight: 1}]")
	for _, user := range []string{"ada", "Ada", "bob"} {
		drawTimes(s, user, 5)
	}
	s.AuditIsClean()

	s.Exec("DELETE FROM draw WHERE user_id = 'ada' AND number IN (2, 3, 4) OR user_id = 'bob' AND number = 1")
	for _, path := range []string{"/v1/audit", servertest.Path(1, "/audit")} {
		result := servertest.As[httpapi.Audit](s.Admin(http.MethodGet, path, nil))
		assert.False(t, result.Clean)
		assert.Equal(t, raffle.PlayerAudit{Differences: 2, Findings: []raffle.PlayerFinding{
			{Strategy: 1, User: "ada", Kind: "gap", Difference: "the draws are numbered from 1 to 5, and the records hold 2"},
			{Strategy: 1, User: "bob", Kind: "gap", Difference: "the draws are numbered from 2 to 5, and the records hold 4"},
		}}, result.Players)
	}
}

func TestTheAuditHoldsEachWinToTheCapOfItsVersion(t *testing.T) {
	t.Parallel()
	s := servertest.Start(t, servertest.NoWorker)
	s.Apply(1, "awards: [{id: 7, title: Phone, weight: 1}]")
	drawTimes(s, "before any cap", 4)
	s.Apply(1, cappedAt("2"))
	drawTimes(s, "ada", 3)
	s.Apply(1, cappedAt("3"))
	drawTimes(s, "ada", 2)
	s.Apply(1, cappedAt("1"))
	drawTimes(s, "bob", 1)
	drawTimes(s, "before any cap", 1)
	require.EqualValues(t, 8, s.Number("SELECT COUNT(*) FROM draw WHERE award_id = 7"))
	s.AuditIsClean()

	s.Exec("UPDATE draw SET award_id = 7 WHERE user_id = 'before any cap' OR user_id = 'ada' AND number = 3")
	result := audit(s)
	assert.False(t, result.Clean)
	assert.Equal(t, []raffle.PlayerFinding{
		{Strategy: 1, User: "ada", Kind: "cap", Award: 7, Difference: "draw number 3 is win 3 of award 7, whose max_per_user was 2 in version 2"},
		{Strategy: 1, User: "ada", Kind: "cap", Award: 7, Difference: "draw number 4 is win 4 of award 7, whose max_per_user was 3 in version 3"},
		{Strategy: 1, User: "before any cap", Kind: "cap", Award: 7, Difference: "draw number 5 is win 5 of award 7, whose max_per_user was 1 in version 4"},
	}, result.Players.Findings)
}

func TestTheAuditCountsThePlayersThatItDoesNotList(t *testing.T) {
	t.Parallel()
	s := servertest.Start(t, servertest.NoWorker)
	s.Apply(1, cappedAt("1"))
	servertest.Crowd(1, 130, s)
	s.Exec("UPDATE draw SET number = 2")
	players := audit(s).Players
	assert.EqualValues(t, 130, players.Differences)
	assert.Len(t, players.Findings, 100)
}

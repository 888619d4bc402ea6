package production_test

import (
	"net/http"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tombola-engine/tombola/app/servertest"
	"github.com/tombola-engine/tombola/domain/raffle"
	"github.com/tombola-engine/tombola/trigger/httpapi"
)

// interrupted is a store at which something happens just before a commit.
type interrupted struct {
	raffle.Draws
	event func()
}

func (i interrupted) Commit(commit *raffle.Commit) error {
	i.event()
	return i.Draws.Commit(commit)
}

// beforeNextCommit runs event once, after a draw has been decided.
func beforeNextCommit(s *servertest.Instance, event func()) {
	s.Engine.Draws = interrupted{s.Engine.Draws, sync.OnceFunc(event)}
}

// withAndWithoutBudget covers both forms of the commit.
func withAndWithoutBudget(t *testing.T, test func(t *testing.T, rules string)) {
	for name, rules := range map[string]string{
		"plain":    "awards: [{id: 7, title: Points, weight: 1}]\n",
		"budgeted": "awards: [{id: 7, title: Points, weight: 1, value: \"1,2\"}]\nbudget: 1000\n",
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, rules)
		})
	}
}

func TestReturningPlayersGoOnFromADatabaseThatFellBehind(t *testing.T) {
	sure, _ := trusting(t)
	sure.Apply(2, "awards: [{id: 7, title: Phone, weight: 1, stock: 10, max_per_user: 1}]")
	sure.Apply(3, phones(10))
	sure.Draw(3, "ada")
	restore := sure.Backup()
	require.EqualValues(t, phone, servertest.Won(sure.Draw(2, "ada")))
	for range 3 {
		sure.Draw(3, "ada")
	}
	restore()

	assert.EqualValues(t, 2, sure.Draw(3, "ada").Number)
	assert.EqualValues(t, 1, sure.Draw(2, "ada").Number)
	sure.Draw(2, "ada")
	assert.EqualValues(t, 1, sure.Number("SELECT COUNT(*) FROM draw WHERE strategy_id = 2 AND award_id = 7"))
}

func TestADrawIsDecidedAgainIfTheDatabaseFallsBehindItsLoad(t *testing.T) {
	withAndWithoutBudget(t, func(t *testing.T, rules string) {
		s := servertest.Start(t, servertest.NoWorker)
		s.Apply(1, rules)
		s.Draw(1, "ada")
		restore := s.Backup()
		for range 3 {
			s.Draw(1, "ada")
		}
		beforeNextCommit(s, restore)
		assert.EqualValues(t, 2, s.Draw(1, "ada").Number)
		s.AuditIsClean()
	})
}

// The number of the last draw is as it was loaded, but it is another draw.
func TestADrawDoesNotFollowAHistoryThatWasReplaced(t *testing.T) {
	t.Parallel()
	s := servertest.Start(t, servertest.NoWorker)
	other := s.Start(servertest.NoWorker)
	s.Apply(1, `
awards: [{id: 7, title: Phone, weight: 1, max_per_user: 1}]
chain: [{rule: rule_expr, value: "attributes.member == true"}]
`)
	restore := s.Backup()
	require.Zero(t, servertest.Won(s.Draw(1, "ada")))
	member := httpapi.DrawRequest{UserID: "ada", Attributes: map[string]any{"member": true}}
	beforeNextCommit(s, func() {
		restore()
		assert.EqualValues(t, phone, servertest.Won(other.Draws(1, member)[0]))
	})
	second := s.Draws(1, member)[0]
	assert.EqualValues(t, 2, second.Number)
	assert.Zero(t, servertest.Won(second), "a second phone")
}

func TestADrawDoesNotSpendAGrantThatTheDatabaseLost(t *testing.T) {
	withAndWithoutBudget(t, func(t *testing.T, rules string) {
		s := servertest.Start(t, servertest.NoWorker)
		s.Apply(1, rules+"limits: {total: 1}")
		grant := func(id string) {
			s.Admin(http.MethodPost, servertest.Path(1, "/grants"), map[string]any{"user_id": "ada", "request_id": id, "count": 1}).OK()
		}
		grant("kept")
		s.Draw(1, "ada")
		s.Draw(1, "ada")
		restore := s.Backup()
		grant("lost")
		beforeNextCommit(s, restore)
		s.TryDraw(1, httpapi.DrawRequest{UserID: "ada"}).Refused(http.StatusConflict, "no_draws_left")
	})
}

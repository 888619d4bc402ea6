package delivery_test

import (
	"fmt"
	"net/http"
	"slices"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	st "github.com/tombola-engine/tombola/app/servertest"
	"github.com/tombola-engine/tombola/trigger/httpapi"
)

// pull reads the feed until it has caught up.
func pull(s *st.Instance, cursor *string, limit int) (ids []int64) {
	for more := true; more; {
		page := st.As[httpapi.WinFeed](s.Admin(get, st.Path(1, fmt.Sprint("/feed?limit=", limit, "&cursor=", *cursor)), nil))
		for _, win := range page.Wins {
			ids = append(ids, win.ID)
		}
		*cursor, more = page.NextCursor, page.More
	}
	return ids
}

func TestTheFeedSkipsNothingWhileTwoInstancesCommit(t *testing.T) {
	t.Parallel()
	site := st.NewSite(t)
	a, b := site.Start(st.NoWorker), site.Start(st.NoWorker)
	a.Apply(1, `awards: [{id: 1, title: Phone, chance: 60%}]`)
	var done atomic.Bool
	var wins int
	go func() {
		defer done.Store(true)
		wins = st.Crowd(1, 800, a, b)[1]
	}()
	var ids []int64
	var cursor string
	for last := false; !last; {
		last = done.Load()
		ids = append(ids, pull(b, &cursor, 37)...)
	}
	assert.True(t, slices.IsSorted(ids))
	assert.Len(t, slices.Compact(slices.Clone(ids)), len(ids))
	assert.Len(t, ids, wins)
	assert.Empty(t, pull(a, &cursor, 37))
	assert.Zero(t, a.Number("SELECT COUNT(*) FROM win"))
	for _, bad := range []string{"x", "-1", "9223372036854775807"} {
		a.Admin(get, st.Path(1, "/feed?cursor="+bad), nil).Refused(http.StatusUnprocessableEntity, "invalid_request")
	}
}

// losses adds draws that won nothing, just past the newest, faster than the API could.
func losses(s *st.Instance, count int) {
	const digits = "(SELECT 0 n UNION SELECT 1 UNION SELECT 2 UNION SELECT 3 UNION SELECT 4 UNION SELECT 5 UNION SELECT 6 UNION SELECT 7 UNION SELECT 8 UNION SELECT 9)"
	first := s.Number("SELECT MAX(id) FROM draw") + 1
	s.Exec(`INSERT INTO draw (strategy_id, id, user_id, number, request_id, part, award_id, slot, outcome_id, created_at)
		SELECT 1, id, 'filler', id, id, 0, 0, -id, (SELECT MIN(outcome_id) FROM draw_outcome), 1 FROM (SELECT ? + a.n + 10*b.n + 100*c.n + 1000*d.n + 10000*e.n id FROM `+
		digits+" a, "+digits+" b, "+digits+" c, "+digits+" d, "+digits+" e WHERE e.n < ?) ids", first, count/10000)
}

func TestRareWinsAreFoundPastALongRunOfLosses(t *testing.T) {
	t.Parallel()
	s := st.Start(t, st.NoWorker)
	s.Apply(1, certain("", ""))
	before := s.Draw(1, "a")
	losses(s, 20000)
	after := s.Draw(1, "a")

	page := st.As[httpapi.WinList](s.Admin(get, st.Path(1, "/wins?award_id=1"), nil))
	require.Len(t, page.Wins, 2)
	assert.Empty(t, page.NextCursor)
	assert.Equal(t, []int64{after.ID, before.ID}, listed(s, "limit=1"))
	assert.Equal(t, []int64{before.ID, after.ID}, pull(s, new(string), 1))
}

func TestACouponCodeReachesTheReceiverAndTheFeed(t *testing.T) {
	t.Parallel()
	r := newReceiver(t, accept)
	s := st.Start(t, local)
	s.Apply(1, certain(r.URL, "codes: true"))
	s.Admin(post, st.Path(1, "/awards/1/codes"), "A1\n").OK()
	s.Draw(1, "a")
	assert.Equal(t, "A1", r.await(1)[0].Data.Code)
	assert.Equal(t, "A1", st.As[httpapi.WinFeed](s.Admin(get, st.Path(1, "/feed"), nil)).Wins[0].Code)
}

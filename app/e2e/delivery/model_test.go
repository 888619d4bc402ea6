package delivery_test

import (
	"fmt"
	"net/http"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	st "github.com/tombola-engine/tombola/app/servertest"
	"github.com/tombola-engine/tombola/domain/delivery"
	"github.com/tombola-engine/tombola/domain/inventory"
	"github.com/tombola-engine/tombola/domain/stock"
	"github.com/tombola-engine/tombola/trigger/httpapi"
)

const (
	received   = 8
	claimHours = 2
)

// campaign is the model of one strategy with one award, beside the real one.
type campaign struct {
	s      *st.Instance
	desk   *delivery.Desk
	id     int64
	sku    string
	stock  int
	linked bool // the live version names the SKU
	claims bool // and has claim_within
	closed bool
	wins   []*modelWin
}

type modelWin struct {
	httpapi.Draw
	stage     string
	linked    bool
	hoursLeft int // to claim it; 0 when it needs no claim
}

func (w *modelWin) open() bool { return w.stage == "pending" || w.stage == "claimed" }

func (w *modelWin) stands() bool { return w.open() || w.stage == "delivered" }

func (c *campaign) count(matches func(*modelWin) bool) (count int) {
	for _, w := range c.wins {
		if matches(w) {
			count++
		}
	}
	return count
}

func (c *campaign) assemble(t *rapid.T) {
	stock, linked, claims := rapid.IntRange(1, received+1).Draw(t, "stock"), rapid.IntRange(0, 3).Draw(t, "linked") > 0, rapid.Bool().Draw(t, "claims")
	award := fmt.Sprint("stock: ", stock)
	if linked {
		award += ", sku: " + c.sku
	}
	if claims {
		award += fmt.Sprintf(", claim_within: %dh", claimHours)
	}
	response := c.s.Admin(put, st.Path(c.id, ""), certain("", award))
	if response.Status == http.StatusOK {
		response = c.s.Admin(post, st.Path(c.id, "/assemble"), nil)
	}
	standing := c.count((*modelWin).stands)
	wonUnlinked := !c.linked && standing > 0 && c.count(func(w *modelWin) bool { return !w.linked }) > 0
	allowed := !c.closed && stock >= standing && (!linked || stock <= received && !wonUnlinked)
	require.Equal(t, allowed, response.Status == http.StatusOK, "%s", response.Body)
	if allowed {
		c.stock, c.linked, c.claims = stock, linked, claims
	}
}

func (c *campaign) draw(t *rapid.T) {
	if c.closed {
		t.Skip()
	}
	draw := c.s.Draw(c.id, "player")
	require.Equal(t, c.count((*modelWin).stands) < c.stock, draw.AwardID != nil)
	if draw.AwardID != nil {
		w := &modelWin{Draw: draw, stage: "pending", linked: c.linked}
		if c.claims {
			w.hoursLeft = claimHours
		}
		c.wins = append(c.wins, w)
	}
}

// move asks for a verb on some win. The model says whether it is allowed, and moves the win.
func (c *campaign) move(verb string, model func(*modelWin) bool) func(*rapid.T) {
	return func(t *rapid.T) {
		if len(c.wins) == 0 {
			t.Skip()
		}
		w := c.wins[rapid.IntRange(0, len(c.wins)-1).Draw(t, "win")]
		body := map[string]any{"claim": `{"user_id": "player"}`}[verb]
		response := c.s.Admin(post, st.Path(c.id, fmt.Sprint("/wins/", w.ID, "/", verb)), body)
		require.Equal(t, map[bool]int{true: http.StatusOK, false: http.StatusConflict}[model(w)], response.Status, "%s", response.Body)
	}
}

func (c *campaign) passAnHour(t *rapid.T) {
	c.s.Advance(time.Hour)
	require.NoError(t, c.desk.FollowClaims(t.Context(), stock.NewLookout(c.desk.Engine.Stock)))
	require.NoError(t, c.desk.LapseOverdue(t.Context()))
	for _, w := range c.wins {
		if w.stage == "pending" && w.hoursLeft > 0 {
			if w.hoursLeft--; w.hoursLeft == 0 {
				w.stage = "lapsed"
			}
		}
	}
}

func (c *campaign) check(t *rapid.T) {
	expected := inventory.Balance{
		Frozen:   int64(c.count(func(w *modelWin) bool { return w.linked && w.open() })),
		Deducted: int64(c.count(func(w *modelWin) bool { return w.linked && w.stage == "delivered" })),
	}
	if c.linked && !c.closed {
		expected.Frozen += int64(c.stock - c.count((*modelWin).stands))
	}
	expected.Available = received - expected.Frozen - expected.Deducted
	require.Equal(t, expected, balance(c.s, c.sku))

	stage := rapid.SampledFrom([]string{"", "pending", "claimed", "delivered", "lapsed", "voided"}).Draw(t, "state")
	var ids []int64
	for _, w := range slices.Backward(c.wins) {
		if stage == "" || stage == w.stage || stage == "pending" && w.open() {
			ids = append(ids, w.ID)
		}
	}
	require.Equal(t, ids, listedIn(c.s, c.id, "state="+stage+rapid.SampledFrom([]string{"", "&limit=1", "&limit=2&award_id=1"}).Draw(t, "page")))
}

func TestWinsStockAndInventoryFollowTheModel(t *testing.T) {
	t.Parallel()
	s := st.Start(t, st.NoWorker)
	s.SetClock("2027-03-01T00:00:00Z")
	// The worker's steps are taken by hand, so that a seed gives one history.
	desk := delivery.NewDesk(delivery.Ports{Store: s.Engine.Draws.(delivery.Store), Engine: s.Engine})
	var id int64
	rapid.Check(t, func(t *rapid.T) {
		id++
		c := &campaign{s: s, desk: desk, id: id, sku: fmt.Sprint("SKU", id), stock: 3, linked: true, claims: true}
		receive(s, c.sku, received)
		s.Apply(id, certain("", fmt.Sprintf("stock: 3, sku: %s, claim_within: %dh", c.sku, claimHours)))
		t.Repeat(map[string]func(*rapid.T){
			"": c.check, "assemble": c.assemble, "draw": c.draw, "draw again": c.draw, "an hour passes": c.passAnHour,
			"close": func(t *rapid.T) {
				if len(c.wins) < 4 {
					t.Skip()
				}
				s.Admin(post, st.Path(c.id, "/close"), nil).OK()
				c.closed = true
			},
			"claim": c.move("claim", func(w *modelWin) bool {
				if w.stage == "pending" && w.hoursLeft > 0 {
					w.stage = "claimed"
				}
				return w.hoursLeft > 0 && w.stands()
			}),
			"deliver": c.move("deliver", func(w *modelWin) bool {
				if w.stage == "claimed" || w.stage == "pending" && w.hoursLeft == 0 {
					w.stage = "delivered"
				}
				return w.stage == "delivered"
			}),
			"void": c.move("void", func(w *modelWin) bool {
				if w.open() {
					w.stage = "voided"
				}
				return w.stage == "voided"
			}),
		})
	})
	s.AuditIsClean()
}

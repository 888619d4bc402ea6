package delivery_test

import (
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	st "github.com/tombola-engine/tombola/app/servertest"
	"github.com/tombola-engine/tombola/domain/delivery"
	"github.com/tombola-engine/tombola/domain/inventory"
)

func assemble(s *st.Instance, id int64, file string) st.Response {
	s.Admin(put, st.Path(id, ""), file).OK()
	return s.Admin(post, st.Path(id, "/assemble"), nil)
}

func TestTwoCampaignsCannotPromiseTheSamePhones(t *testing.T) {
	t.Parallel()
	site := st.NewSite(t)
	instances := []*st.Instance{site.Start(st.NoWorker), site.Start(st.NoWorker)}
	s, file := instances[0], certain("", "stock: 6, sku: PHONE")
	assert.Contains(t, assemble(s, 1, file).Refused(http.StatusConflict, "not_enough_stock").Problems[0].Message, `award 1: there is no SKU "PHONE"`)
	receive(s, "PHONE", 10)
	s.Admin(post, st.Path(1, "/preview"), file).OK()
	assert.Equal(t, inventory.Balance{Available: 10}, balance(s, "PHONE"))

	statuses := make([]int, 4)
	st.Together(4, func(i int) { statuses[i] = assemble(instances[i%2], int64(i+1), file).Status })
	assert.ElementsMatch(t, []int{200, 409, 409, 409}, statuses)
	problem := assemble(s, 9, file).Refused(http.StatusConflict, "not_enough_stock").Problems[0]
	assert.Equal(t, `awards[0].stock: award 1: SKU "PHONE" has 4 available, and 6 are needed`, problem.String())
	assert.Equal(t, inventory.Balance{Available: 4, Frozen: 6}, balance(s, "PHONE"))
	s.AuditIsClean()
}

func TestAUnitFollowsItsWinPastTheClose(t *testing.T) {
	t.Parallel()
	r := newReceiver(t, accept)
	s := st.Start(t, local)
	receive(s, "PHONE", 10)
	s.Apply(1, certain(r.URL, "stock: 5, sku: PHONE, claim_within: 1h"))
	claimed, early, late := s.Draw(1, "a"), s.Draw(1, "b"), s.Draw(1, "c")
	s.Draw(1, "idle")
	s.Apply(1, certain(r.URL, "stock: 8, sku: PHONE, claim_within: 1h"))
	s.Admin(post, winPath(early.ID, "/void"), nil).OK()
	assert.Equal(t, inventory.Balance{Available: 2, Frozen: 8}, balance(s, "PHONE"))

	s.Admin(post, st.Path(1, "/close"), nil).OK()
	s.Admin(post, st.Path(1, "/close"), nil).OK()
	assert.Equal(t, inventory.Balance{Available: 7, Frozen: 3}, balance(s, "PHONE"))
	claim(s, claimed, "{}").OK()
	s.Admin(post, winPath(late.ID, "/void"), nil).OK()
	s.Advance(2 * time.Hour)
	awaitStage(t, s, "pending", 0)
	awaitStage(t, s, "lapsed", 1)
	awaitStage(t, s, "delivered", 1)
	assert.Equal(t, inventory.Balance{Available: 9, Deducted: 1}, balance(s, "PHONE"))
	assert.Equal(t, "PHONE", r.got()[0].Data.SKU)
	s.AuditIsClean()
}

func TestASKUChangesOnlyWhileNoWinStands(t *testing.T) {
	t.Parallel()
	s := st.Start(t, st.NoWorker)
	receive(s, "OLD", 5)
	receive(s, "NEW", 5)
	s.Apply(1, certain("", "stock: 5, sku: OLD"))
	s.Apply(1, certain("", "stock: 5, sku: NEW"))
	assert.Equal(t, inventory.Balance{Available: 5}, balance(s, "OLD"))
	win := s.Draw(1, "a")
	problem := assemble(s, 1, certain("", "stock: 5, sku: OLD")).Refused(http.StatusUnprocessableEntity, "invalid_strategy")
	assert.Equal(t, "awards[0].sku", problem.Problems[0].Path)

	s.Apply(1, certain("", "stock: 5"))
	assert.Equal(t, inventory.Balance{Available: 4, Frozen: 1}, balance(s, "NEW"))
	s.Apply(1, certain("", "stock: 5, sku: NEW"))
	s.Admin(post, winPath(win.ID, "/deliver"), nil).OK()
	assert.Equal(t, inventory.Balance{Frozen: 4, Deducted: 1}, balance(s, "NEW"))
}

func TestADeductionThatIsRefusedBecomesADeadLetter(t *testing.T) {
	t.Parallel()
	s := st.Start(t, st.NoWorker)
	receive(s, "PHONE", 2)
	s.Apply(1, certain("", "stock: 2, sku: PHONE"))
	win := s.Draw(1, "a")
	s.Exec("UPDATE sku SET frozen = 0")
	assert.Equal(t, delivery.Delivered, st.As[delivery.WinView](s.Admin(post, winPath(win.ID, "/deliver"), nil)).State)
	s.Admin(post, "/v1/dead-letters/replay", nil).OK()
	letters := deadLetters(s)
	require.Len(t, letters, 1, "it is refused again, and stays")
	assert.Equal(t, delivery.UnitLetter, letters[0].Kind)

	s.Exec("UPDATE sku SET frozen = 2")
	s.Admin(post, "/v1/dead-letters/replay", nil).OK()
	s.Admin(post, winPath(win.ID, "/deliver"), nil).OK()
	assert.Empty(t, deadLetters(s))
	assert.Equal(t, inventory.Balance{Frozen: 1, Deducted: 1}, balance(s, "PHONE"))
}

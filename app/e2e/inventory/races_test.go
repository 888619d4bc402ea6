package inventory_test

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/tombola-engine/tombola/app/servertest"
	"github.com/tombola-engine/tombola/domain/inventory"
)

func TestTwoOrdersForTheLastTen(t *testing.T) {
	t.Parallel()
	shops := openTwo(t)
	for round := range 20 {
		sku := fmt.Sprint("sku", round)
		shops[0].stock(sku, 10)
		var statuses [2]int
		servertest.Together(2, func(i int) { statuses[i] = shops[i].reserve(fmt.Sprint(sku, "/", i), of(sku, 10)).Status })
		assert.ElementsMatch(t, []int{200, 409}, statuses[:])
		assert.Equal(t, balance{Frozen: 10}, shops[1].balance(sku))
	}
}

func TestOrdersInOppositeSKUOrderAddUpUnderAudit(t *testing.T) {
	t.Parallel()
	shops := openTwo(t)
	skus := []string{"A", "B", "C", "D", "E", "F"}
	for _, sku := range skus {
		shops[0].stock(sku, 1000)
	}
	var auditing sync.WaitGroup
	var done atomic.Bool
	auditing.Go(func() {
		for !done.Load() {
			audit := shops[1].audit()
			assert.True(t, audit.Clean, "%+v", audit.Inventory)
		}
	})
	servertest.Together(600, func(i int) {
		a, b, id := of(skus[i/2%6], 1), of(skus[(i/2+1)%6], 1), fmt.Sprint(i)
		if i%2 == 1 {
			a, b = b, a
		}
		assert.Equal(t, inventory.Frozen, stateOf(shops[i%2].reserve(id, a, b)))
		if i < 300 {
			assert.Equal(t, inventory.Deducted, stateOf(shops[1-i%2].confirm(id)))
		}
	})
	done.Store(true)
	auditing.Wait()
	for _, sku := range skus {
		assert.Equal(t, balance{Available: 800, Frozen: 100, Deducted: 100}, shops[0].balance(sku))
	}
}

func TestEveryCommandOfOneOrderRacesAcrossInstances(t *testing.T) {
	t.Parallel()
	shops := openTwo(t)
	const orders = 120
	sku := func(order, variant int) string { return fmt.Sprint("sku", (order+variant)%5) }
	for i := range 5 {
		shops[0].stock(sku(i, 0), 1000)
	}
	var confirmed, released [orders]atomic.Bool
	servertest.Together(orders*6, func(i int) {
		n, s := i/6, shops[rand.IntN(2)]
		id := fmt.Sprint(n)
		var response servertest.Response
		switch step := (i + n) % 6; step {
		case 0, 1, 2: // twice the same, and once with other content
			response = s.reserve(id, of(sku(n, step/2), 1))
		case 3, 4:
			if response = s.confirm(id); response.Status == http.StatusOK {
				confirmed[n].Store(true)
			}
		case 5:
			response = s.release(id)
			released[n].Store(response.Status == http.StatusOK)
		}
		assert.Contains(t, []int{200, 404, 409}, response.Status, "%s", response.Body)
	})
	var deducted int64
	for n := range orders {
		assert.NotEqual(t, confirmed[n].Load(), released[n].Load(), "order %d must end one way", n)
		if confirmed[n].Load() {
			deducted++
		}
	}
	assert.Equal(t, deducted, shops[0].Number("SELECT SUM(deducted) FROM sku"))
	assert.Zero(t, shops[0].Number("SELECT SUM(frozen) FROM sku"))
	shops[0].AuditIsClean()
}

func TestFirstReceiptsRaceAcrossInstances(t *testing.T) {
	t.Parallel()
	shops := openTwo(t)
	servertest.Together(240, func(i int) { // each SKU gets two receipts, each sent three times
		assert.Equal(t, http.StatusOK, shops[i%2].adjust(fmt.Sprint(i/6), "receipts", fmt.Sprint(i/3), 5).Status)
	})
	assert.EqualValues(t, 40, shops[0].Number("SELECT COUNT(*) FROM sku WHERE available = 10"))
	shops[0].AuditIsClean()
}

func TestAnOrderThatSQLRefusesFailsAlone(t *testing.T) {
	t.Parallel()
	s := open(t)
	s.stock("sound", 1000)
	s.stock("broken", 1000)
	s.Exec("UPDATE sku SET moves = 0 WHERE sku = 'broken'") // its next ledger line is then a duplicate
	servertest.Together(200, func(i int) {
		if i%40 == 20 {
			s.Admin(http.MethodPost, "/v1/reservations", order{OrderID: fmt.Sprint(i), Lines: []line{of("broken", 1)}}).Refused(503, "unavailable")
		} else {
			assert.Equal(t, inventory.Frozen, stateOf(s.Admin(http.MethodPost, "/v1/reservations", order{OrderID: fmt.Sprint(i), Lines: []line{of("sound", 1)}})))
		}
	})
	assert.Equal(t, balance{Available: 805, Frozen: 195}, s.balance("sound"))
}

package inventory_test

import (
	"fmt"
	"math"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tombola-engine/tombola/app/servertest"
	"github.com/tombola-engine/tombola/domain/inventory"
	"github.com/tombola-engine/tombola/infrastructure/throwaway"
	"github.com/tombola-engine/tombola/trigger/httpapi"
)

func TestAReservationEndsOnce(t *testing.T) {
	t.Parallel()
	s := open(t)
	s.stock("A", 10)
	first := s.reserve("kept", of("A", 3)).OK()
	s.reserve("dropped", of("A", 2)).OK()
	assert.Equal(t, balance{Available: 5, Frozen: 5}, s.balance("A"))
	assert.JSONEq(t, string(first.Body), string(s.reserve("kept", of("A", 1), of("A", 2)).Body))

	for range 2 {
		assert.Equal(t, inventory.Deducted, stateOf(s.confirm("kept")))
		assert.Equal(t, inventory.Released, stateOf(s.release("dropped")))
	}
	s.release("kept").Refused(409, "reservation_deducted")
	s.confirm("dropped").Refused(409, "reservation_released")
	s.confirm("unknown").Refused(404, "reservation_not_found")
	s.read("unknown").Refused(404, "reservation_not_found")

	s.Advance(1000 * 24 * time.Hour)
	assert.Equal(t, inventory.Released, stateOf(s.reserve("dropped", of("A", 2))))
	s.reserve("kept", of("A", 4)).Refused(409, "order_id_reused")
	s.place(order{OrderID: "kept", Lines: []line{of("A", 3)}, AutoConfirm: true}).Refused(409, "order_id_reused")
	assert.Equal(t, balance{Available: 7, Deducted: 3}, s.balance("A"))
	s.AuditIsClean()
}

func TestARefusedOrderTakesNothingAndMayBeTriedAgain(t *testing.T) {
	t.Parallel()
	s := open(t)
	s.stock("A", 5)
	assert.Contains(t, s.reserve("o", of("A", 5), of("B", 2)).Refused(409, "not_enough_stock").Detail, `"B"`)
	s.stock("B", 1)
	s.reserve("o", of("A", 5), of("B", 2)).Refused(409, "not_enough_stock")
	assert.Equal(t, balance{Available: 5}, s.balance("A"))
	s.stock("B", 1)
	s.reserve("o", of("A", 5), of("B", 2)).OK()
	assert.Equal(t, inventory.Frozen, stateOf(s.reserve("o", of("B", 2), of("A", 5))), "a repeat needs no stock")
}

func TestAReleaseThatComesFirstTurnsItsOrderAway(t *testing.T) {
	t.Parallel()
	s := open(t)
	s.stock("A", 5)
	assert.Contains(t, string(s.release("o").OK().Body), `"state":"released","lines":[]`)
	s.reserve("o", of("A", 1)).Refused(409, "reservation_released")
	assert.Equal(t, balance{Available: 5}, s.balance("A"))
}

func TestTheTTLHoldsWithoutTheWorker(t *testing.T) {
	t.Parallel()
	s := open(t, servertest.NoWorker)
	s.SetClock("2027-03-01T00:00:00Z")
	s.stock("A", 9)
	for _, id := range []string{"in time", "late", "read"} {
		assert.Contains(t, string(s.reserve(id, of("A", 3)).Body), `"expires_at":"2027-03-01T00:15:00Z"`)
	}
	s.Advance(15*time.Minute - time.Millisecond)
	s.confirm("in time").OK()
	s.Advance(time.Millisecond)
	s.confirm("late").Refused(409, "reservation_expired")
	assert.Equal(t, inventory.Expired, stateOf(s.read("read")))
	assert.Equal(t, balance{Available: 6, Deducted: 3}, s.balance("A"))
}

func TestTheWorkerExpiresAndDeducts(t *testing.T) {
	t.Parallel()
	s := open(t, servertest.NoWorker)
	s.stock("A", 1000)
	s.place(order{OrderID: "short", Lines: []line{of("A", 7)}, TTLSeconds: new(int64(60))}).OK()
	s.place(order{OrderID: "long", Lines: []line{of("A", 3)}, TTLSeconds: new(int64(7200))}).OK()
	servertest.Together(600, func(i int) {
		assert.Equal(t, inventory.Frozen, stateOf(s.place(order{OrderID: fmt.Sprint(i), Lines: []line{of("A", 1)}, AutoConfirm: true})))
	})
	s.Advance(time.Hour) // a worker that was down must not let an auto_confirm order expire
	s.Start()
	s.Start()
	servertest.Eventually(t, "the due orders end", func() bool { return s.balance("A").Frozen == 3 })
	assert.Equal(t, balance{Available: 397, Frozen: 3, Deducted: 600}, s.balance("A"))
	s.AuditIsClean()
}

func TestADeductionThatKeepsFailingBecomesADeadLetter(t *testing.T) {
	t.Parallel()
	t.Run("until it is replayed", func(t *testing.T) { testDeadDeduction(t, false) })
	t.Run("until it is confirmed", func(t *testing.T) { testDeadDeduction(t, true) })
}

func testDeadDeduction(t *testing.T, confirmed bool) {
	t.Parallel()
	s := open(t, servertest.NoWorker)
	s.Advance(0)
	for _, sku := range []string{"broken", "sound"} {
		s.stock(sku, 5)
		s.place(order{OrderID: sku, Lines: []line{of(sku, 2)}, AutoConfirm: true}).OK()
	}
	s.Exec("UPDATE sku SET frozen = 0 WHERE sku = 'broken'")
	s.Start()
	for attempt := int64(1); attempt <= 10; attempt++ {
		servertest.Eventually(t, "another attempt", func() bool { return s.Number("SELECT MAX(attempts) FROM reservation") == attempt })
		if pause := time.Second << (attempt - 1); attempt < 10 {
			require.Equal(t, s.Now().Add(pause).UnixMilli(), s.Number("SELECT due_at FROM reservation WHERE order_id = 'broken'"))
			s.Advance(pause)
		}
	}
	assert.Equal(t, inventory.Deducted, stateOf(s.read("sound")))
	letters := func() httpapi.DeadLetterList {
		return servertest.As[httpapi.DeadLetterList](s.Admin(http.MethodGet, "/v1/dead-letters?kind=deduction", nil))
	}
	require.Len(t, letters().DeadLetters, 1)
	letter := letters().DeadLetters[0]
	assert.Equal(t, "broken", letter.Key)
	assert.Contains(t, letter.LastError, "has 0 frozen")

	replay := fmt.Sprint("/v1/dead-letters/", letter.ID, "/replay")
	s.post(replay, nil).Refused(409, "not_frozen")
	s.Exec("UPDATE sku SET frozen = 2 WHERE sku = 'broken'")
	if confirmed {
		s.post("/v1/reservations/broken/confirm", nil).OK()
	} else {
		s.post(replay, nil).OK()
	}
	assert.Empty(t, letters().DeadLetters)
	assert.Equal(t, balance{Available: 3, Deducted: 2}, s.balance("broken"))
	s.AuditIsClean()
}

func TestReceiptsAndDamages(t *testing.T) {
	t.Parallel()
	s := open(t)
	s.adjust("A", "damages", "d", 1).Refused(404, "sku_not_found")
	s.Admin(http.MethodGet, "/v1/skus/A/ledger", nil).Refused(404, "sku_not_found")
	for range 2 {
		s.adjust("A", "receipts", "r", 10).OK()
		s.adjust("A", "damages", "d", 3).OK()
	}
	s.adjust("A", "receipts", "r", 11).Refused(409, "request_id_reused")
	s.adjust("A", "damages", "r", 10).Refused(409, "request_id_reused")
	s.reserve("o", of("A", 5)).OK()
	s.adjust("A", "damages", "frozen ones", 3).Refused(409, "not_enough_stock")
	assert.Equal(t, balance{Available: 2, Frozen: 5, Damaged: 3}, s.balance("A"))
	assert.Regexp(t, "^admin:", s.ledgerOfA("").Lines[1].Actor)
}

func TestQuantitiesUseAll64Bits(t *testing.T) {
	t.Parallel()
	s := open(t)
	s.stock("A", math.MaxInt64-1)
	for i := range 3 { // the ledger's quantities add up to far more than 64 bits
		s.reserve(fmt.Sprint(i), of("A", math.MaxInt64-2)).OK()
		s.release(fmt.Sprint(i)).OK()
	}
	s.reserve("o", of("A", 1<<53+1)).OK()
	s.confirm("o").OK()
	s.adjust("A", "receipts", "too many", 2).Refused(409, "quantity_overflow")
	s.stock("A", 1)
	s.reserve("wraps", of("A", math.MaxInt64), of("A", math.MaxInt64), of("A", 3)).Refused(422, "invalid_request")
	assert.Equal(t, balance{Available: math.MaxInt64 - (1<<53 + 1), Deducted: 1<<53 + 1}, s.balance("A"))
	s.AuditIsClean()
}

func TestIDsAreComparedByteForByte(t *testing.T) {
	t.Parallel()
	s := open(t)
	ids := []string{"a b", "a+b", "A+B", "a+b ", "a/b", "a%2Fb", "é", "e", "007", "7", `'"\?`, "🎁", strings.Repeat("x", 128)}
	for i, id := range ids {
		s.stock(id, int64(i+2))
		s.reserve(id, of(id, 1)).OK()
	}
	for i, id := range ids {
		assert.Equal(t, []line{of(id, 1)}, servertest.As[httpapi.Reservation](s.confirm(id)).Lines)
		assert.Equal(t, balance{Available: int64(i + 1), Deducted: 1}, s.balance(id), id)
	}

	var listed []string
	for cursor := "first"; cursor != ""; {
		page := servertest.As[httpapi.SKUList](s.Admin(http.MethodGet, "/v1/skus?limit=2&cursor="+strings.TrimPrefix(cursor, "first"), nil))
		for _, sku := range page.SKUs {
			listed = append(listed, sku.ID)
		}
		cursor = page.NextCursor
	}
	assert.ElementsMatch(t, ids, listed)
	assert.IsIncreasing(t, listed)
	assert.Len(t, servertest.As[httpapi.SKUList](s.Admin(http.MethodGet, "/v1/skus?prefix=a%2Bb", nil)).SKUs, 2)
	s.AuditIsClean()
}

func TestTheLedgerIsPaged(t *testing.T) {
	t.Parallel()
	s := open(t)
	s.adjust("A", "receipts", "r", 10).OK()
	s.reserve("o", of("A", 4)).OK()
	s.confirm("o").OK()
	told := func(page httpapi.Ledger) (lines []string) {
		for _, e := range page.Lines {
			lines = append(lines, fmt.Sprintln(e.Number, e.Kind, e.Quantity, e.Source, e.Reference))
		}
		return lines
	}
	all := []string{"1 receive 10 request r\n", "2 freeze 4 order o\n", "3 deduct 4 order o\n"}
	first := s.ledgerOfA("?limit=2")
	second := s.ledgerOfA("?limit=2&cursor=" + first.NextCursor)
	assert.Equal(t, all, append(told(first), told(second)...))
	assert.Empty(t, second.NextCursor)
	newest := s.ledgerOfA("?limit=1&order=desc")
	assert.Equal(t, []string{all[2], all[1], all[0]}, append(told(newest), told(s.ledgerOfA("?order=desc&cursor="+newest.NextCursor))...))
}

func TestBadOrdersNameTheirFault(t *testing.T) {
	t.Parallel()
	s := open(t)
	const one = `{"sku":"A","quantity":1}`
	for body, fault := range map[string]string{
		`{"lines":[` + one + `]}`:     "order_id is required",
		`{"order_id":"o","lines":[]}`: "lines must hold 1 to 100",
		`{"order_id":"o","lines":[` + strings.Repeat(one+",", 100) + one + `]}`: "lines must hold 1 to 100",
		`{"order_id":"o","lines":[` + one + `,{"sku":"B","quantity":-1}]}`:      "lines[1].quantity must be",
		`{"order_id":"o","lines":[{"quantity":1}]}`:                             "lines[0].sku is required",
		`{"order_id":"o","lines":[{"sku":"A","quantity":1.5}]}`:                 "quantity must be a whole number",
		`{"order_id":"o","lines":[{"sku":"A","quantity":9223372036854775808}]}`: "quantity must be a whole number",
		`{"order_id":"o","lines":[` + one + `],"ttl_seconds":0}`:                "ttl_seconds must be",
		`{"order_id":"o","lines":[` + one + `],"ttl_seconds":10000000000}`:      "ttl_seconds must be",
	} {
		assert.Contains(t, s.post("/v1/reservations", body).Refused(422, "invalid_request").Detail, fault)
	}
	for _, path := range []string{"/v1/reservations", "/v1/reservations/o/release", "/v1/skus/A/receipts", servertest.Path(1, "/awards/1/codes")} {
		s.Call(throwaway.DrawKey, http.MethodPost, path, "{}").Refused(403, "forbidden")
	}
}

func TestTheAuditFindsEveryEditByHand(t *testing.T) {
	t.Parallel()
	s := open(t)
	edits := map[string][2]string{
		"balance":  {"UPDATE sku SET available = 9 WHERE sku = ?", "available is 9, but the ledger gives 6"},
		"gap":      {"DELETE FROM sku_ledger WHERE number = 1 AND sku = ?", "ledger line 1 is missing"},
		"end":      {"DELETE FROM sku_ledger WHERE number = 2 AND sku = ?", "moves is 2, but the ledger ends at 1"},
		"negative": {"UPDATE sku_ledger SET quantity = 11 WHERE number = 2 AND sku = ?", "ledger line 2 is impossible"},
		"stranded": {"UPDATE reservation SET state = 'released' WHERE order_id = ?", "frozen is 4, but reservations and awards hold 0"},
		"orphan":   {"DELETE FROM sku WHERE sku = ?", "ledger lines, but no balance"},
		"award":    {"INSERT INTO sku_hold VALUES (?, 'strategy 1 award 1', 0, 1)", "deducted is 0, but reservations and awards took 1"},
	}
	s.stock("untouched", 1)
	for sku := range edits {
		s.stock(sku, 10)
		s.reserve(sku, of(sku, 4)).OK()
	}
	s.AuditIsClean()
	for sku, edit := range edits {
		s.Exec(edit[0], sku)
	}
	audit := s.audit()
	assert.False(t, audit.Clean)
	require.Len(t, audit.Inventory.Findings, len(edits))
	for _, finding := range audit.Inventory.Findings {
		assert.Contains(t, strings.Join(finding.Differences, "; "), edits[finding.SKU][1])
	}
}

func TestOrdersAndAwardsShareASKU(t *testing.T) {
	t.Parallel()
	s := open(t)
	s.stock("PHONE", 5)
	s.reserve("o", of("PHONE", 2)).OK()
	s.Apply(1, "name: Phones\nawards: [{id: 1, title: Phone, weight: 1, stock: 3, sku: PHONE}]")
	s.reserve("one too many", of("PHONE", 1)).Refused(409, "not_enough_stock")
	s.post(servertest.Path(1, fmt.Sprint("/wins/", s.Draw(1, "ann").ID, "/deliver")), nil).OK()
	assert.Equal(t, balance{Frozen: 4, Deducted: 1}, s.balance("PHONE"))
	s.AuditIsClean()
	s.post(servertest.Path(1, "/close"), nil).OK()
	assert.Equal(t, balance{Available: 2, Frozen: 2, Deducted: 1}, s.balance("PHONE"))
	s.AuditIsClean()
}

// After a run of new orders, the next are taken to be new without a look.
func TestARepeatAmongNewOrdersFreezesNothingMore(t *testing.T) {
	t.Parallel()
	s := open(t, servertest.NoWorker)
	s.stock("hot", 41)
	first := order{OrderID: "first", Lines: []line{of("hot", 1)}}
	answer := s.place(first).OK().Body
	for _, left := range []int64{20, 0} {
		for n := range 20 {
			s.place(order{OrderID: fmt.Sprint(left, "-", n), Lines: first.Lines}).OK()
		}
		assert.Equal(t, string(answer), string(s.place(first).OK().Body))
		assert.Equal(t, balance{Available: left, Frozen: 41 - left}, s.balance("hot"))
	}
	s.AuditIsClean()
}

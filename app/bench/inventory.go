package main

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"net/http"
	"strings"
	"time"

	"github.com/gin-gonic/gin"

	"github.com/tombola-engine/tombola/infrastructure/throwaway"
	"github.com/tombola-engine/tombola/trigger/httpapi"
)

func init() {
	cases["inventory"] = benchCase{run: benchInventory}
	rivals["plain-reservation"] = servePlainReservation
}

const (
	manySKUs    = 500_000
	unitsPerSKU = 1_000_000_000
)

// reserving is a load of orders, each for one unit of a SKU picked at random.
func reserving(addr string, skus int64, more string) load {
	return load{addr: addr, key: throwaway.AdminKey, request: func(n int64, path, body []byte) ([]byte, []byte) {
		body = scatter(append(body, `{"order_id":"`...), n)
		body = scatter(append(body, `","lines":[{"sku":"`...), rand.Int64N(skus))
		return append(path, "/v1/reservations"...), append(append(append(body, `","quantity":1}]`...), more...), '}')
	}}
}

// benchInventory gives one SKU and many a server each, so that their memory can be compared.
func benchInventory(b *bench) error {
	hot, err := b.serveSKUs(1)
	if err != nil {
		return err
	}
	wide, err := b.serveSKUs(manySKUs)
	if err != nil {
		return err
	}
	dsn, err := b.newDatabase()
	if err != nil {
		return err
	}
	plain, err := b.rival("plain-reservation", dsn)
	if err != nil {
		return err
	}
	results, err := b.compare(256, b.echo(), contender{"SELECT ... FOR UPDATE, one SKU", reserving(plain, 1, "")},
		contender{"Tombola, one SKU", reserving(hot.Addr, 1, "")}, contender{"Tombola, 500,000 SKUs", reserving(wide.Addr, manySKUs, "")})
	if err != nil {
		return err
	}
	baseline, one, many := results[1], results[2], results[3]
	fmt.Printf("one SKU: %.1f times the baseline; 500,000 SKUs: %.0f%% of one SKU's rate\n", one.rate()/baseline.rate(), 100*many.rate()/one.rate())
	fmt.Printf("peak resident: %s with one SKU, %s with 500,000\n", hot.memory("VmHWM"), wide.memory("VmHWM"))

	// On its own, since the worker's backlog would slow whatever ran next.
	auto, err := b.compare(256, contender{"Tombola, one SKU, auto_confirm", reserving(hot.Addr, 1, `,"auto_confirm":true`)})
	if err != nil {
		return err
	}
	if err := hot.reportDeductions(auto[0].ok); err != nil {
		return err
	}
	if err := hot.checkReservations(one.ok + auto[0].ok); err != nil {
		return err
	}
	return wide.checkReservations(many.ok)
}

func (b *bench) serveSKUs(count int64) (*site, error) {
	s, err := b.serve()
	if err != nil {
		return nil, err
	}
	return s, s.addSKUs(count)
}

// addSKUs writes the first receipts straight into SQL, to spend the time on the load.
func (s *site) addSKUs(count int64) error {
	const chunk = 10_000
	for first := int64(0); first < count; first += chunk {
		var rows []string
		for n := first; n < min(first+chunk, count); n++ {
			rows = append(rows, fmt.Sprintf("('%s',%d,0,0,0,1)", scatter(nil, n), unitsPerSKU))
		}
		if _, err := s.db.Exec("INSERT INTO sku VALUES " + strings.Join(rows, ",")); err != nil {
			return err
		}
	}
	_, err := s.db.Exec("INSERT INTO sku_ledger SELECT sku, 1, 'receive', available, 'request', 'first', 'system', 0 FROM sku")
	return err
}

// reportDeductions times how long the worker takes to catch up with auto_confirm.
func (s *site) reportDeductions(orders int64) error {
	for started := time.Now(); time.Since(started) < time.Minute; time.Sleep(20 * time.Millisecond) {
		deducted, err := s.number("SELECT SUM(deducted) FROM sku")
		if err != nil {
			return err
		}
		if deducted == orders {
			fmt.Printf("the worker had deducted all %d orders %s after the last\n", orders, time.Since(started).Round(100*time.Millisecond))
			return nil
		}
	}
	return fmt.Errorf("the worker never deducted the %d orders", orders)
}

// checkReservations fails unless the units taken are the answers, and the audit is clean.
func (s *site) checkReservations(answered int64) error {
	taken, err := s.number("SELECT SUM(frozen + deducted) FROM sku")
	if err != nil {
		return err
	}
	body, err := s.admin(http.MethodGet, "/v1/audit", "")
	if err != nil {
		return err
	}
	var audit httpapi.Audit
	if err := json.Unmarshal(body, &audit); err != nil || taken != answered || !audit.Clean {
		return fmt.Errorf("%d orders answered, %d units taken; audit: %.500s", answered, taken, body)
	}
	fmt.Printf("%d orders answered, %d units taken, audit of %d SKUs and %d ledger lines clean\n", answered, taken, audit.Inventory.SKUs, audit.Inventory.Lines)
	return nil
}

// servePlainReservation is the obvious design: one transaction an order, which
// stores it, then locks the SKU, updates it and writes the ledger.
func servePlainReservation(args []string) error {
	db, err := openRivalDB(args[1],
		"CREATE TABLE sku (sku VARBINARY(128) PRIMARY KEY, available BIGINT NOT NULL, frozen BIGINT NOT NULL)",
		fmt.Sprintf("INSERT INTO sku VALUES ('%s', %d, 0)", scatter(nil, 0), unitsPerSKU),
		"CREATE TABLE reservation (order_id VARBINARY(128) PRIMARY KEY, expires_at BIGINT NOT NULL, KEY (expires_at))",
		"CREATE TABLE ledger (id BIGINT AUTO_INCREMENT PRIMARY KEY, sku VARBINARY(128) NOT NULL, quantity BIGINT NOT NULL, order_id VARBINARY(128) NOT NULL)")
	if err != nil {
		return err
	}
	return serveRival(args[0], func(order httpapi.ReservationRequest) (any, error) {
		tx, err := db.Begin()
		if err != nil {
			return nil, err
		}
		defer func() { _ = tx.Rollback() }()
		if _, err := tx.Exec("INSERT INTO reservation VALUES (?, ?)", order.OrderID, time.Now().Add(15*time.Minute).UnixMilli()); err != nil {
			return nil, err
		}
		for _, line := range order.Lines {
			var available int64
			if err := tx.QueryRow("SELECT available FROM sku WHERE sku = ? FOR UPDATE", line.SKU).Scan(&available); err != nil {
				return nil, err
			}
			if available < line.Quantity {
				return nil, fmt.Errorf("%s is short", line.SKU)
			}
			if _, err := tx.Exec("UPDATE sku SET available = available - ?, frozen = frozen + ? WHERE sku = ?", line.Quantity, line.Quantity, line.SKU); err != nil {
				return nil, err
			}
			if _, err := tx.Exec("INSERT INTO ledger VALUES (NULL, ?, ?, ?)", line.SKU, line.Quantity, order.OrderID); err != nil {
				return nil, err
			}
		}
		return gin.H{"order_id": order.OrderID, "state": "frozen"}, tx.Commit()
	})
}

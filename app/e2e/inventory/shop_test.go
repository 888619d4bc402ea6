// Package inventory_test moves SKUs and gives coupon codes through the real server, on whichever stores the run names.
package inventory_test

import (
	"crypto/rand"
	"net/http"
	"net/url"
	"testing"
	"time"

	"github.com/tombola-engine/tombola/app/server"
	"github.com/tombola-engine/tombola/app/servertest"
	"github.com/tombola-engine/tombola/domain/inventory"
	"github.com/tombola-engine/tombola/trigger/httpapi"
)

type (
	balance = inventory.Balance
	line    = inventory.Line
	order   = httpapi.ReservationRequest
)

// shop calls the inventory's routes on one instance.
type shop struct{ *servertest.Instance }

func open(t *testing.T, adjust ...func(*server.Config)) shop {
	return shop{servertest.Start(t, adjust...)}
}

func openTwo(t *testing.T) [2]shop {
	site := servertest.NewSite(t)
	return [2]shop{{site.Start()}, {site.Start()}}
}

// post sends a request again after a 503, as any sound client would.
func (s shop) post(path string, body any) (response servertest.Response) {
	for range 20 {
		if response = s.Admin(http.MethodPost, path, body); response.Status != http.StatusServiceUnavailable {
			break
		}
		time.Sleep(100 * time.Millisecond)
	}
	return response
}

func skuPath(sku string) string { return "/v1/skus/" + url.PathEscape(sku) }

func orderPath(id string) string { return "/v1/reservations/" + url.PathEscape(id) }

func (s shop) adjust(sku, route, requestID string, quantity int64) servertest.Response {
	return s.post(skuPath(sku)+"/"+route, httpapi.Adjustment{RequestID: requestID, Quantity: quantity})
}

func (s shop) stock(sku string, quantity int64) {
	s.adjust(sku, "receipts", rand.Text(), quantity).OK()
}

func (s shop) balance(sku string) balance {
	return servertest.As[balance](s.Admin(http.MethodGet, skuPath(sku), nil))
}

func of(sku string, quantity int64) line { return line{SKU: sku, Quantity: quantity} }

func (s shop) place(o order) servertest.Response { return s.post("/v1/reservations", o) }

func (s shop) reserve(id string, lines ...line) servertest.Response {
	return s.place(order{OrderID: id, Lines: lines})
}

func (s shop) confirm(id string) servertest.Response { return s.post(orderPath(id)+"/confirm", nil) }

func (s shop) release(id string) servertest.Response { return s.post(orderPath(id)+"/release", nil) }

func (s shop) read(id string) servertest.Response { return s.Admin(http.MethodGet, orderPath(id), nil) }

func stateOf(response servertest.Response) inventory.State {
	return servertest.As[httpapi.Reservation](response).State
}

func (s shop) ledgerOfA(query string) httpapi.Ledger {
	return servertest.As[httpapi.Ledger](s.Admin(http.MethodGet, "/v1/skus/A/ledger"+query, nil))
}

func (s shop) audit() httpapi.Audit {
	return servertest.As[httpapi.Audit](s.Admin(http.MethodGet, "/v1/audit", nil))
}

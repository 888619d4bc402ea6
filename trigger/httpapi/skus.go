package httpapi

import (
	"context"
	"encoding/base64"
	"math"
	"net/http"
	"net/url"
	"strings"

	"github.com/danielgtaylor/huma/v2"

	"github.com/tombola-engine/tombola/domain"
	"github.com/tombola-engine/tombola/domain/inventory"
)

// Adjustment is a receipt or a write-off.
type Adjustment struct {
	RequestID string `json:"request_id" minLength:"1" maxLength:"128" doc:"Chosen by the caller. Sending it again for this SKU moves nothing."`
	Quantity  int64  `json:"quantity" minimum:"1" doc:"In the SKU's smallest unit."`
}

// SKUList is a page of SKUs, in byte order.
type SKUList struct {
	SKUs       []inventory.SKU `json:"skus"`
	NextCursor string          `json:"next_cursor" doc:"Empty on the last page."`
}

// Ledger is a page of a SKU's moves.
type Ledger struct {
	Lines      []inventory.Entry `json:"lines"`
	NextCursor string            `json:"next_cursor" doc:"Empty on the last page."`
}

// SKUPath is the part of a path that names a SKU.
type SKUPath struct {
	SKU string `path:"sku"`
}

// Resolve is called by huma.
func (p *SKUPath) Resolve(ctx huma.Context) []error {
	p.SKU = idInPath(ctx)
	return nil
}

// idInPath reads the id in /v1/things/{id}. Gin unescapes it as it would a
// query, which turns A+B into another id.
func idInPath(ctx huma.Context) string {
	address := ctx.URL()
	id, _ := url.PathUnescape(strings.Split(address.EscapedPath(), "/")[3]) // EscapedPath is always well formed
	return id
}

// ServeInventory adds SKUs, reservations and the audit of everything.
func (a *API) ServeInventory(goods *inventory.Inventory) {
	a.serveSKUs(goods)
	a.serveReservations(goods)
	a.serveWholeAudit(goods)
}

func (a *API) serveSKUs(goods *inventory.Inventory) {
	type adjustInput struct {
		SKUPath
		Body Adjustment
	}
	handle(a, route{admin, http.MethodPost, "/v1/skus/{sku}/receipts", "receive", "Add units; the first receipt creates the SKU"},
		func(ctx context.Context, in *adjustInput) (*reply[inventory.SKU], error) {
			return replyWith(goods.Receive(ctx, in.SKU, in.Body.RequestID, in.Body.Quantity))
		})
	handle(a, route{admin, http.MethodPost, "/v1/skus/{sku}/damages", "writeOff", "Write off available units as damaged"},
		func(ctx context.Context, in *adjustInput) (*reply[inventory.SKU], error) {
			return replyWith(goods.WriteOff(ctx, in.SKU, in.Body.RequestID, in.Body.Quantity))
		})
	handle(a, route{admin, http.MethodGet, "/v1/skus/{sku}", "getSKU", "Read a SKU's balance"},
		func(ctx context.Context, in *SKUPath) (*reply[inventory.SKU], error) {
			return replyWith(goods.Store.SKU(ctx, in.SKU))
		})
	handle(a, route{admin, http.MethodGet, "/v1/skus", "listSKUs", "List SKUs"},
		func(ctx context.Context, in *struct {
			Page
			Prefix string `query:"prefix" maxLength:"128" doc:"Only the SKUs that start with these bytes."`
		},
		) (*reply[SKUList], error) {
			after, err := base64.RawURLEncoding.DecodeString(in.Cursor)
			if err != nil || in.Cursor != "" && domain.CheckID("cursor", string(after)) != nil {
				return nil, domain.ErrBadCursor
			}
			skus, err := goods.Store.SKUs(ctx, in.Prefix, string(after), in.Limit+1)
			if len(skus) <= in.Limit {
				return replyWith(SKUList{SKUs: skus}, err)
			}
			return replyWith(SKUList{skus[:in.Limit], base64.RawURLEncoding.EncodeToString([]byte(skus[in.Limit-1].ID))}, err)
		})
	handle(a, route{admin, http.MethodGet, "/v1/skus/{sku}/ledger", "listLedger", "List a SKU's moves"},
		func(ctx context.Context, in *struct {
			SKUPath
			Page
			Order string `query:"order" enum:"asc,desc" default:"asc" doc:"Oldest or newest first."`
		},
		) (*reply[Ledger], error) {
			newestFirst, start := in.Order == "desc", int64(0)
			if newestFirst {
				start = math.MaxInt64
			}
			lines, next, err := pageOf(in.Page, start,
				func(from int64, limit int) ([]inventory.Entry, error) {
					return goods.Store.Ledger(ctx, in.SKU, from, newestFirst, limit)
				},
				func(line inventory.Entry) int64 { return line.Number })
			return replyWith(Ledger{lines, next}, err)
		})
}

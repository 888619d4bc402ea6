package httpapi

import (
	"context"
	"net/http"
	"time"

	"github.com/danielgtaylor/huma/v2"
	"github.com/gin-gonic/gin"

	"github.com/tombola-engine/tombola/domain/inventory"
)

// ReservationRequest asks for all of some units or none.
type ReservationRequest struct {
	OrderID     string           `json:"order_id" minLength:"1" maxLength:"128" doc:"Chosen by the caller. Sending it again gives the reservation as it stands and freezes nothing more."`
	Lines       []inventory.Line `json:"lines" minItems:"1" maxItems:"100"`
	TTLSeconds  *int64           `json:"ttl_seconds,omitempty" minimum:"1" maximum:"31622400" default:"900" doc:"The units go back unless they are confirmed within this time."`
	AutoConfirm bool             `json:"auto_confirm,omitempty" doc:"Leave the deduction to the worker. The order then never expires."`
}

// Reservation is an order that was accepted.
type Reservation struct {
	OrderID     string           `json:"order_id"`
	State       inventory.State  `json:"state" enum:"frozen,deducted,released,expired"`
	Lines       []inventory.Line `json:"lines" doc:"One for each SKU, in byte order. Empty when a release came before the order."`
	AutoConfirm bool             `json:"auto_confirm"`
	CreatedAt   time.Time        `json:"created_at"`
	ExpiresAt   time.Time        `json:"expires_at,omitzero" required:"false"`
	EndedAt     time.Time        `json:"ended_at,omitzero" required:"false" doc:"When it left the state frozen."`
}

func reservationOf(r inventory.Reservation) Reservation {
	shown := Reservation{OrderID: r.ID, State: r.State, Lines: r.Lines, AutoConfirm: r.AutoConfirm(), CreatedAt: r.CreatedAt.UTC(), EndedAt: r.EndedAt.UTC()}
	if r.Lines == nil {
		shown.Lines = []inventory.Line{}
	}
	if r.TTL > 0 {
		shown.ExpiresAt = r.DueAt().UTC()
	}
	return shown
}

// OrderPath is the part of a path that names an order.
type OrderPath struct {
	OrderID string `path:"order_id"`
}

// Resolve is called by huma.
func (p *OrderPath) Resolve(ctx huma.Context) []error {
	p.OrderID = idInPath(ctx)
	return nil
}

func (a *API) serveReservations(goods *inventory.Inventory) {
	reserve := route{admin, http.MethodPost, "/v1/reservations", "reserve", "Freeze units; the answer is committed before it is sent"}
	describePlain[ReservationRequest, Reservation](a, reserve)
	a.router.POST(reserve.path, func(c *gin.Context) {
		if r, err := a.reserve(c, goods); err != nil {
			fail(c, err)
		} else {
			writeJSON(c, reservationOf(r))
		}
	})
	const path = "/v1/reservations/{order_id}"
	for r, call := range map[route]func(context.Context, string) (inventory.Reservation, error){
		{admin, http.MethodGet, path, "getReservation", "Read a reservation"}:                           goods.Reservation,
		{admin, http.MethodPost, path + "/confirm", "confirmReservation", "Deduct the frozen units"}:    goods.Confirm,
		{admin, http.MethodPost, path + "/release", "releaseReservation", "Give the frozen units back"}: goods.Release,
	} {
		handle(a, r, func(ctx context.Context, in *OrderPath) (*reply[Reservation], error) {
			reservation, err := call(ctx, in.OrderID)
			return replyWith(reservationOf(reservation), err)
		})
	}
}

// reserve is on plain Gin, like the draw.
func (a *API) reserve(c *gin.Context, goods *inventory.Inventory) (inventory.Reservation, error) {
	var body ReservationRequest
	if err := readJSON(c, &body); err != nil {
		return inventory.Reservation{}, err
	}
	order, err := inventory.NewOrder(body.OrderID, body.Lines, body.TTLSeconds, body.AutoConfirm)
	if err != nil {
		return inventory.Reservation{}, err
	}
	return goods.Reserve(c.Request.Context(), order)
}

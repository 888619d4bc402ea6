package inventory

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/tombola-engine/tombola/domain"
)

// The limits of an order.
const (
	MaxLines   = 100
	DefaultTTL = 15 * time.Minute
	MaxTTL     = 366 * 24 * time.Hour
)

// Line is some units of one SKU.
type Line struct {
	SKU      string `json:"sku" minLength:"1" maxLength:"128"`
	Quantity int64  `json:"quantity" minimum:"1"`
}

// Order asks for all of its lines or none.
type Order struct {
	ID    string
	Lines []Line        // one for each SKU, in SKU order
	TTL   time.Duration // 0 when the worker confirms it, for then it never expires
}

// NewOrder checks an order and gives it its one form: lines may come in any
// order, and those of one SKU add up.
func NewOrder(id string, lines []Line, ttlSeconds *int64, autoConfirm bool) (Order, error) {
	if err := domain.CheckID("order_id", id); err != nil {
		return Order{}, err
	}
	order := Order{ID: id, TTL: DefaultTTL}
	if ttlSeconds != nil {
		if most := int64(MaxTTL / time.Second); *ttlSeconds < 1 || *ttlSeconds > most {
			return Order{}, domain.Invalidf("ttl_seconds must be from 1 to %d", most)
		}
		order.TTL = time.Duration(*ttlSeconds) * time.Second
	}
	if autoConfirm {
		order.TTL = 0
	}
	var err error
	order.Lines, err = mergeLines(lines)
	return order, err
}

func mergeLines(lines []Line) ([]Line, error) {
	if len(lines) < 1 || len(lines) > MaxLines {
		return nil, domain.Invalidf("lines must hold 1 to %d entries, each with sku and quantity", MaxLines)
	}
	for i, line := range lines {
		if err := cmp.Or(domain.CheckID("sku", line.SKU), checkQuantity("quantity", line.Quantity)); err != nil {
			return nil, domain.Invalidf("lines[%d].%v", i, err)
		}
	}
	lines = slices.Clone(lines)
	slices.SortFunc(lines, func(a, b Line) int { return cmp.Compare(a.SKU, b.SKU) })
	merged := lines[:1]
	for _, line := range lines[1:] {
		switch last := &merged[len(merged)-1]; {
		case last.SKU != line.SKU:
			merged = append(merged, line)
		case line.Quantity > math.MaxInt64-last.Quantity:
			return nil, domain.Invalidf("the lines of SKU %q add up to more than 64 bits hold", line.SKU)
		default:
			last.Quantity += line.Quantity
		}
	}
	return merged, nil
}

// State is where a reservation is in its life. It leaves Frozen once.
type State string

// The states of a reservation.
const (
	Frozen   State = "frozen"
	Deducted State = "deducted"
	Released State = "released"
	Expired  State = "expired"
)

// Reservation is an order that was accepted. One without lines marks a release
// that came before its order, so that the order is turned away.
type Reservation struct {
	Order
	State     State
	CreatedAt time.Time
	EndedAt   time.Time // zero while it is frozen
	Attempts  int       // of the worker, that failed
}

// AutoConfirm reports whether the deduction is left to the worker.
func (o Order) AutoConfirm() bool { return o.TTL == 0 && len(o.Lines) > 0 }

// DueAt is when the worker should end the reservation.
func (r *Reservation) DueAt() time.Time { return r.CreatedAt.Add(r.TTL) }

func (r *Reservation) overdue(now time.Time) bool {
	return r.State == Frozen && r.TTL > 0 && !now.Before(r.DueAt())
}

func (r *Reservation) errEnded() error {
	return domain.Errorf(domain.Refused, fmt.Sprint("reservation_", r.State), "order %q was %s at %s, and that is final",
		r.ID, r.State, r.EndedAt.UTC().Format(time.RFC3339))
}

func (o Order) moves(kind Kind) []Move {
	moves := make([]Move, len(o.Lines))
	for i, line := range o.Lines {
		moves[i] = Move{SKU: line.SKU, Kind: kind, Quantity: line.Quantity, Reference: o.ID}
	}
	return moves
}

// ReservationNotFound is the error for an order that was never accepted.
func ReservationNotFound(order string) error {
	return domain.Errorf(domain.NotFound, "reservation_not_found", "there is no reservation for order %q", order)
}

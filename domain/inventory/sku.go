// Package inventory keeps the units of SKUs: available, frozen, deducted or
// damaged. Reservations and awards move them through one state machine, and
// every move is a line in the ledger.
package inventory

import (
	"fmt"
	"math"
	"time"

	"github.com/tombola-engine/tombola/domain"
)

// Balance is where a SKU's units are. No part is negative, and their sum fits 64 bits.
type Balance struct {
	Available int64 `json:"available"`
	Frozen    int64 `json:"frozen" doc:"Held by reservations and awards."`
	Deducted  int64 `json:"deducted"`
	Damaged   int64 `json:"damaged"`
}

// SKU is one kind of goods, counted in its smallest unit.
type SKU struct {
	ID string `json:"sku"`
	Balance
	Moves int64 `json:"moves" doc:"The number of its last ledger line."`
}

// Kind is one edge of the state machine.
type Kind string

// The moves, as the ledger names them.
const (
	Receive Kind = "receive" // into available
	Freeze  Kind = "freeze"  // available to frozen
	Deduct  Kind = "deduct"  // frozen to deducted
	Release Kind = "release" // frozen to available
	Damage  Kind = "damage"  // available to damaged
)

// Source says what a move's reference names.
type Source string

// The sources of moves.
const (
	FromRequest Source = "request"
	FromOrder   Source = "order"
	FromAward   Source = "award"
)

// Move takes some units of one SKU along one edge.
type Move struct {
	SKU       string `json:"sku"`
	Kind      Kind   `json:"move" enum:"receive,freeze,deduct,release,damage"`
	Quantity  int64  `json:"quantity"`
	Reference string `json:"reference" doc:"The request id, the order id, or the strategy and award."`
}

// Entry is a line of the ledger.
type Entry struct {
	Number int64 `json:"number" doc:"Among the SKU's lines, from 1."`
	Move
	Source Source    `json:"source" enum:"request,order,award" doc:"What the reference names."`
	Actor  string    `json:"actor"`
	At     time.Time `json:"created_at"`
}

// After gives the balance that a move leaves, or refuses the move.
func (b Balance) After(m Move) (Balance, error) {
	room := math.MaxInt64 - b.Available - b.Frozen - b.Deducted - b.Damaged
	var from, to *int64
	switch m.Kind {
	case Receive:
		from, to = &room, &b.Available
	case Freeze:
		from, to = &b.Available, &b.Frozen
	case Deduct:
		from, to = &b.Frozen, &b.Deducted
	case Release:
		from, to = &b.Frozen, &b.Available
	case Damage:
		from, to = &b.Available, &b.Damaged
	}
	if from == nil || m.Quantity < 1 {
		return b, fmt.Errorf("%q of %d units is no move", m.Kind, m.Quantity)
	}
	if *from < m.Quantity {
		return b, m.shortOf(*from)
	}
	*from -= m.Quantity
	*to += m.Quantity
	return b, nil
}

func (m Move) shortOf(there int64) error {
	switch m.Kind {
	case Receive:
		return domain.Errorf(domain.Refused, "quantity_overflow", "SKU %q has room for %d more units, not %d: its total must fit 64 bits", m.SKU, there, m.Quantity)
	case Deduct, Release:
		return domain.Errorf(domain.Refused, "not_frozen", "SKU %q has %d frozen, too few to %s %d", m.SKU, there, m.Kind, m.Quantity)
	default:
		return domain.Errorf(domain.Refused, "not_enough_stock", "SKU %q has %d available, and %d are needed", m.SKU, there, m.Quantity)
	}
}

// SKUNotFound is the error for a SKU without a receipt.
func SKUNotFound(id string) error {
	return domain.Errorf(domain.NotFound, "sku_not_found", "there is no SKU %q; its first receipt creates it", id)
}

func checkQuantity(field string, quantity int64) error {
	if quantity < 1 {
		return domain.Invalidf("%s must be a whole number from 1 to %d", field, int64(math.MaxInt64))
	}
	return nil
}

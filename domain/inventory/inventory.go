package inventory

import (
	"cmp"
	"context"
	"time"

	"github.com/tombola-engine/tombola/domain"
)

// Store keeps the inventory. It runs commands on a Book, in a transaction.
type Store interface {
	// Do runs a command along with those that arrive with it. An error that is
	// no *domain.Error leaves the outcome unknown.
	Do(command Command) Outcome
	// Run gives some commands a transaction of their own.
	Run(ctx context.Context, commands []Command) []Outcome

	SKU(ctx context.Context, id string) (SKU, error)
	// SKUs lists, in byte order, the SKUs above one that start with a prefix.
	SKUs(ctx context.Context, prefix, after string, limit int) ([]SKU, error)
	// Ledger lists a SKU's lines from beyond a number, up or down.
	Ledger(ctx context.Context, sku string, from int64, newestFirst bool, limit int) ([]Entry, error)
	Reservation(ctx context.Context, order string) (Reservation, error)

	// Due lists the frozen reservations that the worker should end, oldest first.
	Due(ctx context.Context, now time.Time, limit int) ([]Reservation, error)
	Postpone(ctx context.Context, failures []Failure) error
	// Recount shows an auditor the whole inventory as of one moment.
	Recount(ctx context.Context, auditor *Auditor) error
}

// Inventory is the front door. It keeps nothing that the store does not have.
type Inventory struct {
	Store Store
	Now   func() time.Time
}

// Receive adds available units. The first receipt creates the SKU.
func (i *Inventory) Receive(ctx context.Context, sku, requestID string, quantity int64) (SKU, error) {
	return i.adjust(ctx, Move{SKU: sku, Kind: Receive, Quantity: quantity, Reference: requestID})
}

// WriteOff marks available units as damaged.
func (i *Inventory) WriteOff(ctx context.Context, sku, requestID string, quantity int64) (SKU, error) {
	return i.adjust(ctx, Move{SKU: sku, Kind: Damage, Quantity: quantity, Reference: requestID})
}

func (i *Inventory) adjust(ctx context.Context, m Move) (SKU, error) {
	if err := cmp.Or(domain.CheckID("sku", m.SKU), domain.CheckID("request_id", m.Reference), checkQuantity("quantity", m.Quantity)); err != nil {
		return SKU{}, err
	}
	outcome := i.Store.Do(Command{Verb: Adjust, Move: m, Actor: domain.Actor(ctx)})
	return outcome.SKU, outcome.Err
}

// Reserve freezes every line of an order from NewOrder, or none. An order that
// is known gives its reservation as it now stands.
func (i *Inventory) Reserve(ctx context.Context, order Order) (Reservation, error) {
	outcome := i.Store.Do(Command{Verb: Reserve, Order: order, Actor: domain.Actor(ctx)})
	return outcome.Reservation, outcome.Err
}

// Confirm deducts an order's frozen units.
func (i *Inventory) Confirm(ctx context.Context, order string) (Reservation, error) {
	return i.end(ctx, Confirm, order)
}

// Release gives an order's frozen units back. For an order that has not come
// yet, it sees to it that none will be frozen.
func (i *Inventory) Release(ctx context.Context, order string) (Reservation, error) {
	return i.end(ctx, Cancel, order)
}

func (i *Inventory) end(ctx context.Context, verb Verb, order string) (Reservation, error) {
	if err := domain.CheckID("order_id", order); err != nil {
		return Reservation{}, err
	}
	outcome := i.Store.Do(Command{Verb: verb, Order: Order{ID: order}, Actor: domain.Actor(ctx)})
	return outcome.Reservation, outcome.Err
}

// Reservation reads an order. One past its TTL is ended first, so that it is
// never shown as frozen when it could no longer be confirmed.
func (i *Inventory) Reservation(ctx context.Context, order string) (Reservation, error) {
	r, err := i.Store.Reservation(ctx, order)
	if err == nil && r.overdue(i.Now()) {
		return i.end(ctx, Settle, order)
	}
	return r, err
}

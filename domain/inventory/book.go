package inventory

import (
	"slices"
	"time"

	"github.com/tombola-engine/tombola/domain"
)

// Key is a reference within one SKU.
type Key struct{ SKU, Reference string }

// Key tells a move's request or holder from every other.
func (m Move) Key() Key { return Key{m.SKU, m.Reference} }

// Book is the part of the inventory that one transaction has locked. A store
// fills it, runs commands on it in order of arrival, and writes what changed.
// A move that is refused leaves it as it was.
type Book struct {
	Now          time.Time
	SKUs         map[string]*SKU
	Reservations map[string]*Reservation
	Requests     map[Key]Move    // receipts and write-offs
	Holds        map[Key]Balance // each award's frozen and deducted units

	Entries []Entry        // new ledger lines
	Opened  []*Reservation // new reservations, which may have ended too
	Ended   []*Reservation
}

// Verb is what a command asks for.
type Verb int

// The verbs.
const (
	Adjust  Verb = iota + 1 // a receipt or a write-off
	Reserve                 // freeze an order
	Confirm                 // deduct an order
	Cancel                  // release an order
	Settle                  // end an order that is due, as the worker does
)

// Command is one caller's share of a transaction.
type Command struct {
	Verb  Verb
	Order Order // whole for Reserve; otherwise its id is enough
	Move  Move  // for Adjust
	Actor string
}

// Outcome is a command's SKU or reservation, as the command left it.
type Outcome struct {
	SKU         SKU
	Reservation Reservation
	Err         error
}

// Run carries out one command. The book must hold the SKUs that the command
// names, and for Confirm, Cancel and Settle those of its reservation.
func (b *Book) Run(c Command) Outcome {
	if c.Verb == Adjust {
		if err := b.adjust(c.Move, c.Actor); err != nil {
			return Outcome{Err: err}
		}
		return Outcome{SKU: *b.SKUs[c.Move.SKU]}
	}
	var err error
	if r := b.Reservations[c.Order.ID]; r == nil {
		err = b.begin(c)
	} else {
		err = b.resume(r, c)
	}
	if err != nil {
		return Outcome{Err: err}
	}
	return Outcome{Reservation: *b.Reservations[c.Order.ID]}
}

func (b *Book) adjust(m Move, actor string) error {
	if b.SKUs[m.SKU] == nil {
		if m.Kind != Receive {
			return SKUNotFound(m.SKU)
		}
		b.SKUs[m.SKU] = &SKU{ID: m.SKU}
	}
	switch first, known := b.Requests[m.Key()]; {
	case first == m:
		return nil
	case known:
		return domain.Errorf(domain.Refused, "request_id_reused", "request_id %q was used to %s %d units of this SKU", m.Reference, first.Kind, first.Quantity)
	}
	err := b.move(FromRequest, actor, m)
	if err == nil {
		b.Requests[m.Key()] = m
	}
	return err
}

// begin takes a command for an order that is not known.
func (b *Book) begin(c Command) error {
	r := &Reservation{Order: c.Order, State: Frozen, CreatedAt: b.Now}
	switch c.Verb {
	case Reserve:
		if err := b.move(FromOrder, c.Actor, r.moves(Freeze)...); err != nil {
			return err
		}
	case Cancel:
		r.State, r.EndedAt = Released, b.Now
	default:
		return ReservationNotFound(r.ID)
	}
	b.Reservations[r.ID], b.Opened = r, append(b.Opened, r)
	return nil
}

// resume takes a command for a known order. One that asks for what has already
// happened succeeds and moves nothing, so every command may be sent again.
func (b *Book) resume(r *Reservation, c Command) error {
	if c.Verb == Reserve {
		if len(r.Lines) == 0 {
			return r.errEnded()
		}
		if r.TTL != c.Order.TTL || !slices.Equal(r.Lines, c.Order.Lines) {
			return domain.Errorf(domain.Refused, "order_id_reused", "order_id %q was used with other lines, ttl_seconds or auto_confirm", r.ID)
		}
	}
	var err error
	switch {
	case r.overdue(b.Now):
		err = b.end(r, Expired, Release, "system")
	case r.State != Frozen:
	case c.Verb == Confirm, c.Verb == Settle && r.AutoConfirm():
		err = b.end(r, Deducted, Deduct, c.Actor)
	case c.Verb == Cancel:
		err = b.end(r, Released, Release, c.Actor)
	}
	if err == nil && (c.Verb == Confirm && r.State != Deducted || c.Verb == Cancel && r.State == Deducted) {
		return r.errEnded()
	}
	return err
}

func (b *Book) end(r *Reservation, state State, kind Kind, actor string) error {
	err := b.move(FromOrder, actor, r.moves(kind)...)
	if err == nil {
		r.State, r.EndedAt, b.Ended = state, b.Now, append(b.Ended, r)
	}
	return err
}

// Hold freezes, deducts or releases units for the award that the move's
// reference names. An award can deduct and release only what it froze.
func (b *Book) Hold(m Move, actor string) error {
	share := b.Holds[m.Key()]
	if m.Kind == Freeze {
		share.Available = m.Quantity // whether the SKU has them is for the move to say
	}
	share, err := share.After(m)
	if err == nil {
		err = b.move(FromAward, actor, m)
	}
	if err == nil {
		b.Holds[m.Key()] = Balance{Frozen: share.Frozen, Deducted: share.Deducted}
	}
	return err
}

// move makes all of some moves, each on another SKU, or none.
func (b *Book) move(source Source, actor string, moves ...Move) error {
	after := make([]Balance, 0, 4)
	for _, m := range moves {
		sku := b.SKUs[m.SKU]
		if sku == nil {
			return domain.Errorf(domain.Refused, "not_enough_stock", "there is no SKU %q; its first receipt creates it", m.SKU)
		}
		balance, err := sku.After(m)
		if err != nil {
			return err
		}
		after = append(after, balance)
	}
	for i, m := range moves {
		sku := b.SKUs[m.SKU]
		sku.Balance, sku.Moves = after[i], sku.Moves+1
		b.Entries = append(b.Entries, Entry{Number: sku.Moves, Move: m, Source: source, Actor: actor, At: b.Now})
	}
	return nil
}

// Package delivery is a win's life after the draw. A win is pending until it is
// delivered, lapses or is voided, and it ends exactly once.
//
// The draw's record is the win, so a draw does no work for delivery. Progress is
// stored only for a win that something has happened to.
package delivery

import (
	"time"

	"github.com/tombola-engine/tombola/domain"
	"github.com/tombola-engine/tombola/domain/inventory"
	"github.com/tombola-engine/tombola/domain/raffle"
	"github.com/tombola-engine/tombola/domain/strategy"
)

// State is where a win is in its life.
type State string

// Every state but Pending is for good.
const (
	Pending   State = "pending"
	Delivered State = "delivered" // the receiver or an admin has confirmed it
	Lapsed    State = "lapsed"    // nobody claimed it in time
	Voided    State = "voided"
)

// Returned reports whether the win's unit goes back on sale.
func (s State) Returned() bool { return s == Lapsed || s == Voided }

// Terms is what the version that a win was drawn under asks of it.
type Terms struct {
	ClaimFor time.Duration // 0 when it needs no claim
	SKU      string
	Webhook  bool
}

func termsOf(plan *strategy.Plan, award int64) Terms {
	terms := Terms{Webhook: plan.Strategy.Webhook != ""}
	if prize := plan.Prize(award); prize != nil {
		terms.ClaimFor, terms.SKU = prize.ClaimFor, prize.SKU
	}
	return terms
}

// Progress is all that can change about a win.
type Progress struct {
	State     State
	ClaimedAt time.Time
	Details   string // JSON, from the claim
	EndedAt   time.Time
	Reason    string // for a void
	Announced bool   // the receiver has been told of it, or may have been
	Event     Event  // what waits to be sent
	// Owes is a move of the win's unit that the inventory has yet to make.
	Owes inventory.Kind
}

// Win is a draw that gave an award.
type Win struct {
	raffle.Record
	Terms
	Progress
	Stored bool // whether the store has its progress
}

// ClaimBy is the first moment at which a claim is too late, or zero.
func (w *Win) ClaimBy() time.Time {
	if w.ClaimFor == 0 {
		return time.Time{}
	}
	return w.At.Add(w.ClaimFor).Truncate(time.Millisecond)
}

// Claimed reports whether the winner has claimed it.
func (w *Win) Claimed() bool { return !w.ClaimedAt.IsZero() }

// Unclaimed reports whether the win is held for a claim.
func (w *Win) Unclaimed() bool { return w.State == Pending && w.ClaimFor > 0 && !w.Claimed() }

// StateAt goes by the clock, so a win has lapsed before the worker says so.
func (w *Win) StateAt(now time.Time) State {
	if w.Unclaimed() && !now.Before(w.ClaimBy()) {
		return Lapsed
	}
	return w.State
}

func (w *Win) errEnded(state State) error {
	return domain.Errorf(domain.Refused, "win_"+string(state), "win %d is already %s", w.ID, state)
}

// Claim takes the winner's details. The same claim may be sent again.
func (w *Win) Claim(details string, now time.Time) error {
	switch state := w.StateAt(now); {
	case w.ClaimFor == 0:
		return domain.Errorf(domain.Refused, "no_claim_needed", "win %d was drawn without claim_within, so it takes no claim", w.ID)
	case state.Returned():
		return w.errEnded(state)
	case w.Claimed() && !domain.SameObject(w.Details, details):
		return domain.Errorf(domain.Refused, "already_claimed", "win %d was claimed with other details", w.ID)
	case w.Claimed():
		return nil
	}
	w.ClaimedAt, w.Details = now, details
	w.Announce()
	return nil
}

// Deliver ends a win as handed over. Asking twice changes nothing.
func (w *Win) Deliver(now time.Time) error {
	switch state := w.StateAt(now); {
	case state == Delivered:
		return nil
	case state != Pending:
		return w.errEnded(state)
	case w.Unclaimed():
		return domain.Errorf(domain.Refused, "win_unclaimed", "win %d has not been claimed; claim it for its winner first", w.ID)
	}
	w.State, w.EndedAt, w.Event = Delivered, now, Event{}
	if w.SKU != "" {
		w.Owes = inventory.Deduct
	}
	return nil
}

// Void takes a win back. Asking twice changes nothing.
func (w *Win) Void(reason string, now time.Time) error {
	switch state := w.StateAt(now); {
	case state == Voided:
		return nil
	case state != Pending:
		return w.errEnded(state)
	}
	w.State, w.EndedAt, w.Reason = Voided, now, reason
	w.Resend()
	return nil
}

// Lapse ends a win whose deadline has passed, and leaves any other as it is.
func (w *Win) Lapse(now time.Time) {
	if w.State == Pending && w.StateAt(now) == Lapsed {
		w.State, w.EndedAt = Lapsed, w.ClaimBy()
	}
}

// Restock settles the frozen unit of a win that has just been returned. It stays
// frozen only if it is on sale again. onSale is nil for a closed strategy.
func (w *Win) Restock(onSale *strategy.Plan) {
	if w.SKU != "" && (onSale == nil || termsOf(onSale, w.Award).SKU != w.SKU) {
		w.Owes = inventory.Release
	}
}

// Moves adds up what some wins owe the inventory, one move an award and kind.
func Moves(wins []*Win) []inventory.Move {
	var moves []inventory.Move
	places := map[inventory.Move]int{}
	for _, w := range wins {
		move := inventory.Move{SKU: w.SKU, Kind: w.Owes, Reference: raffle.AwardReference(w.Strategy, w.Award)}
		if _, known := places[move]; !known {
			places[move], moves = len(moves), append(moves, move)
		}
		moves[places[move]].Quantity++
	}
	return moves
}

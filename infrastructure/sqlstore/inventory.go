package sqlstore

import (
	"context"
	"database/sql"
	"errors"
	"slices"

	"gorm.io/gorm"

	"github.com/tombola-engine/tombola/domain"
	"github.com/tombola-engine/tombola/domain/inventory"
	"github.com/tombola-engine/tombola/infrastructure/batch"
)

// Inventory keeps SKUs, their ledger and reservations.
type Inventory struct {
	store    *Store
	commands *batch.Batcher[inventory.Command, inventory.Outcome]
	// calm says that a group holds only new orders, none of them refused.
	calm domain.Guess
}

// NewInventory starts the batcher. Its one sender keeps the order of arrival.
func NewInventory(store *Store) *Inventory {
	i := &Inventory{store: store}
	i.commands = batch.New(store.batching("inventory"), func(ctx context.Context, calls []*batch.Call[inventory.Command, inventory.Outcome]) error {
		commands := make([]inventory.Command, len(calls))
		for n, call := range calls {
			commands[n] = call.In
		}
		for n, outcome := range i.Run(ctx, commands) {
			calls[n].Out = outcome
		}
		return nil
	})
	return i
}

// Close commits what has queued.
func (i *Inventory) Close() { i.commands.Close() }

// Do runs a command in a transaction with those that arrive with it.
func (i *Inventory) Do(command inventory.Command) inventory.Outcome {
	outcome, err := i.commands.Do(command)
	if err != nil {
		outcome.Err = err
	}
	return outcome
}

// maxRaces is how often commands start again, all together, after another
// instance has created one of their orders or SKUs.
const maxRaces = 3

// calmAfter is how many groups of new orders it takes before the next are taken
// to be new without a look. The key of an order refuses a wrong guess.
const calmAfter = 16

var errOvertaken = errors.New("an order may have been reserved without the transaction knowing")

// Run carries out commands in order. If they keep meeting a conflict it halves
// them, so that in the end only the one at fault fails.
func (i *Inventory) Run(ctx context.Context, commands []inventory.Command) []inventory.Outcome {
	outcomes := make([]inventory.Outcome, len(commands))
	var err error
	for races := 1; ; races++ {
		if err = i.store.transact(ctx, func(tx *gorm.DB) error { return i.runIn(ctx, tx, commands, outcomes) }); err == nil {
			return outcomes
		}
		i.calm.Learn(false)
		if !isConstraint(err) && !errors.Is(err, errOvertaken) {
			break
		}
		if races < maxRaces {
			continue
		}
		if half := len(commands) / 2; half > 0 {
			return append(i.Run(ctx, commands[:half]), i.Run(ctx, commands[half:])...)
		}
		break
	}
	for n := range outcomes {
		outcomes[n] = inventory.Outcome{Err: err}
	}
	return outcomes
}

// runIn locks nothing but SKUs, so it cannot deadlock. A reservation changes
// only under the locks of all its SKUs, and a new one is settled by its key.
func (i *Inventory) runIn(ctx context.Context, tx *gorm.DB, commands []inventory.Command, outcomes []inventory.Outcome) error {
	skus, orders := make([]string, 0, len(commands)), make([]string, 0, len(commands))
	var bare []string // the orders that came without their lines
	var requests []inventory.Key
	for _, c := range commands {
		if c.Verb == inventory.Adjust {
			skus, requests = append(skus, c.Move.SKU), append(requests, c.Move.Key())
			continue
		}
		if skus, orders = appendSKUs(skus, c.Order), append(orders, c.Order.ID); c.Order.Lines == nil {
			bare = append(bare, c.Order.ID)
		}
	}
	known, err := i.reservationsOf(ctx, tx, bare)
	if err != nil {
		return err
	}
	for _, r := range known {
		skus = appendSKUs(skus, r.Order)
	}

	book, err := i.store.openBook(ctx, tx, skus)
	if err != nil {
		return err
	}
	placing := !slices.ContainsFunc(commands, func(c inventory.Command) bool { return c.Verb != inventory.Reserve })
	guessing := placing && i.calm.HeldFor(calmAfter)
	if guessing {
		orders = nil
	}
	if book.Reservations, err = i.reservationsOf(ctx, tx, orders); err != nil {
		return err
	}
	if slices.ContainsFunc(bare, func(id string) bool { return known[id] == nil && book.Reservations[id] != nil }) {
		return errOvertaken
	}
	if book.Requests, err = i.store.requestsOf(ctx, tx, requests); err != nil {
		return err
	}
	book.Entries = make([]inventory.Entry, 0, len(commands))
	for n, c := range commands {
		outcomes[n] = book.Run(c)
	}
	allNew := len(book.Opened) == len(commands)
	if guessing && !allNew { // no key would test the guess behind a refusal
		return errOvertaken
	}
	if placing {
		i.calm.Learn(allNew)
	}

	return i.store.together(ctx, tx, func(tx *gorm.DB) error {
		if err := i.store.writeMoves(ctx, tx, book); err != nil {
			return err
		}
		if err := writeRequests(ctx, tx, book.Entries); err != nil {
			return err
		}
		return i.writeReservations(ctx, tx, book)
	})
}

func appendSKUs(skus []string, order inventory.Order) []string {
	for _, line := range order.Lines {
		skus = append(skus, line.SKU)
	}
	return skus
}

func (s *Store) requestsOf(ctx context.Context, db *gorm.DB, keys []inventory.Key) (map[inventory.Key]inventory.Move, error) {
	requests := map[inventory.Key]inventory.Move{}
	return requests, s.eachKeyed(ctx, db, "SELECT sku, request_id, move, quantity FROM sku_request", "request_id", keys, func(rows *sql.Rows) error {
		var m inventory.Move
		err := rows.Scan(&m.SKU, &m.Reference, &m.Kind, &m.Quantity)
		requests[m.Key()] = m
		return err
	})
}

func writeRequests(ctx context.Context, tx *gorm.DB, entries []inventory.Entry) error {
	var moves []inventory.Move
	for _, entry := range entries {
		if entry.Source == inventory.FromRequest {
			moves = append(moves, entry.Move)
		}
	}
	return insertRows(ctx, tx, "sku_request (sku,request_id,move,quantity)", "", moves, func(q *query, m inventory.Move) {
		q.bind(m.SKU).sql(",").bind(m.Reference).sql(",").bind(string(m.Kind)).sql(",").int(m.Quantity)
	})
}

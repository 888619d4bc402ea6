package inventory_test

import (
	"errors"
	"flag"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/tombola-engine/tombola/app/servertest"
	"github.com/tombola-engine/tombola/domain"
	"github.com/tombola-engine/tombola/domain/inventory"
	"github.com/tombola-engine/tombola/infrastructure/sqlstore"
)

// TestMain fixes the seed; -rapid.seed on the command line still overrides it.
func TestMain(m *testing.M) {
	if err := errors.Join(flag.Set("rapid.seed", "20270102"), flag.Set("rapid.checks", "40"), flag.Set("rapid.nofailfile", "true")); err != nil {
		panic(err)
	}
	os.Exit(m.Run())
}

// model keeps no balances: it works them out from the requests and orders.
type model struct {
	requests map[inventory.Key]inventory.Move
	orders   map[string]*modelOrder
}

type modelOrder struct {
	inventory.Order
	state inventory.State
	at    time.Time
}

func (m model) balances() map[string]balance {
	all := map[string]balance{}
	for _, move := range m.requests {
		b := all[move.SKU]
		if move.Kind == inventory.Receive {
			b.Available += move.Quantity
		} else {
			b.Available, b.Damaged = b.Available-move.Quantity, b.Damaged+move.Quantity
		}
		all[move.SKU] = b
	}
	for _, o := range m.orders {
		for _, l := range o.Lines {
			b := all[l.SKU]
			switch o.state {
			case inventory.Frozen:
				b.Available, b.Frozen = b.Available-l.Quantity, b.Frozen+l.Quantity
			case inventory.Deducted:
				b.Available, b.Deducted = b.Available-l.Quantity, b.Deducted+l.Quantity
			}
			all[l.SKU] = b
		}
	}
	return all
}

func (m model) oversold() bool {
	return slices.ContainsFunc(slices.Collect(maps.Values(m.balances())), func(b balance) bool { return b.Available < 0 })
}

// adjust and order give the error code that a command must get, or else the order's state.
func (m model) adjust(move inventory.Move) string {
	if _, known := m.balances()[move.SKU]; !known && move.Kind == inventory.Damage {
		return "sku_not_found"
	}
	if first, known := m.requests[move.Key()]; known && first != move {
		return "request_id_reused"
	}
	if m.requests[move.Key()] = move; m.oversold() {
		delete(m.requests, move.Key())
		return "not_enough_stock"
	}
	return ""
}

func (m model) order(c inventory.Command, now time.Time) string {
	o := m.orders[c.Order.ID]
	switch {
	case o == nil && c.Verb == inventory.Confirm:
		return "reservation_not_found"
	case o == nil && c.Verb == inventory.Cancel:
		m.orders[c.Order.ID] = &modelOrder{state: inventory.Released}
		return "released"
	case o == nil:
		if m.orders[c.Order.ID] = (&modelOrder{c.Order, inventory.Frozen, now}); m.oversold() {
			delete(m.orders, c.Order.ID)
			return "not_enough_stock"
		}
		return "frozen"
	case c.Verb == inventory.Reserve && o.Lines == nil:
		return "reservation_released"
	case c.Verb == inventory.Reserve && fmt.Sprint(o.Order) != fmt.Sprint(c.Order):
		return "order_id_reused"
	}
	o.expire(now)
	wanted := map[inventory.Verb][]inventory.State{inventory.Confirm: {inventory.Deducted}, inventory.Cancel: {inventory.Released, inventory.Expired}}[c.Verb]
	if wanted != nil && o.state == inventory.Frozen {
		o.state = wanted[0]
	}
	if wanted != nil && !slices.Contains(wanted, o.state) {
		return "reservation_" + string(o.state)
	}
	return string(o.state)
}

func (o *modelOrder) expire(now time.Time) {
	if o.state == inventory.Frozen && o.TTL > 0 && now.Sub(o.at) >= o.TTL {
		o.state = inventory.Expired
	}
}

// commands draws from few ids, so that repeats and conflicts are common.
func commands(prefix string) *rapid.Generator[inventory.Command] {
	id := func(most int) *rapid.Generator[string] {
		return rapid.Map(rapid.IntRange(0, most), func(n int) string { return fmt.Sprint(prefix, n) })
	}
	lines := rapid.Custom(func(t *rapid.T) line { return of(id(2).Draw(t, "sku"), rapid.Int64Range(1, 3).Draw(t, "quantity")) })
	verbs := rapid.SampledFrom([]inventory.Verb{inventory.Reserve, inventory.Adjust, inventory.Reserve, inventory.Confirm, inventory.Cancel})
	return rapid.Custom(func(t *rapid.T) inventory.Command {
		c := inventory.Command{Verb: verbs.Draw(t, "verb"), Order: inventory.Order{ID: id(24).Draw(t, "order")}}
		switch c.Verb {
		case inventory.Adjust:
			l, kinds := lines.Draw(t, "line"), rapid.SampledFrom([]inventory.Kind{inventory.Receive, inventory.Receive, inventory.Damage})
			c.Move = inventory.Move{SKU: l.SKU, Kind: kinds.Draw(t, "kind"), Quantity: 3 * l.Quantity, Reference: id(8).Draw(t, "request")}
		case inventory.Reserve:
			var err error
			c.Order, err = inventory.NewOrder(c.Order.ID, rapid.SliceOfN(lines, 1, 3).Draw(t, "lines"),
				new(rapid.Int64Range(1, 3).Draw(t, "ttl")), rapid.IntRange(0, 3).Draw(t, "auto") == 3)
			require.NoError(t, err)
		}
		return c
	})
}

func openStore(t *testing.T, site *servertest.Site) *sqlstore.Inventory {
	var store *sqlstore.Store
	var err error
	if options := (sqlstore.Options{Now: site.Now, ObserveBatch: func(string, int) {}}); site.Stores.Embedded() {
		store, err = sqlstore.OpenSQLite(t.Context(), filepath.Join(site.Stores.DataDir, "tombola.db"), options)
	} else {
		store, err = sqlstore.OpenMySQL(t.Context(), site.Stores.MySQL, nil, options)
	}
	require.NoError(t, err)
	goods := sqlstore.NewInventory(store)
	t.Cleanup(func() {
		goods.Close()
		require.NoError(t, store.Close())
	})
	return goods
}

// The test goes to the store, where it can choose what shares a transaction.
func TestBatchesActAsTheirCommandsWouldOneByOne(t *testing.T) {
	t.Parallel()
	site := servertest.NewSite(t)
	site.SetClock("2027-03-01T00:00:00Z")
	store, ctx, runs := openStore(t, site), t.Context(), 0
	goods := &inventory.Inventory{Store: store, Now: site.Now}
	rapid.Check(t, func(t *rapid.T) {
		runs++
		prefix := fmt.Sprint(runs, "/")
		m := model{map[inventory.Key]inventory.Move{}, map[string]*modelOrder{}}
		t.Repeat(map[string]func(*rapid.T){
			"batch": func(t *rapid.T) {
				batch := rapid.SliceOfN(commands(prefix), 1, 12).Draw(t, "batch")
				for i, outcome := range store.Run(ctx, batch) {
					got := string(outcome.Reservation.State)
					if refusal, ok := errors.AsType[*domain.Error](outcome.Err); ok {
						got = refusal.Code
					} else {
						require.NoError(t, outcome.Err)
					}
					if c := batch[i]; c.Verb == inventory.Adjust {
						require.Equal(t, m.adjust(c.Move), got, "command %d", i)
					} else {
						require.Equal(t, m.order(c, site.Now()), got, "command %d", i)
					}
				}
			},
			"a second passes": func(*rapid.T) { site.Advance(time.Second) },
			"worker": func(t *rapid.T) {
				require.NoError(t, goods.SettleDue(ctx))
				for _, o := range m.orders {
					if o.expire(site.Now()); o.state == inventory.Frozen && o.TTL == 0 {
						o.state = inventory.Deducted
					}
				}
			},
			"": func(t *rapid.T) {
				skus, err := store.SKUs(ctx, prefix, "", 10)
				require.NoError(t, err)
				stored := map[string]balance{}
				for _, sku := range skus {
					stored[sku.ID] = sku.Balance
				}
				require.Equal(t, m.balances(), stored)
			},
		})
	})
	report, err := goods.Audit(ctx)
	require.NoError(t, err)
	require.Empty(t, report.Findings)
	require.EqualValues(t, 4, site.Number("SELECT COUNT(DISTINCT state) FROM reservation"), "the commands must reach every state")
}

func TestAnAwardMovesOnlyItsOwnUnits(t *testing.T) {
	t.Parallel()
	rapid.Check(t, func(t *rapid.T) {
		sku := &inventory.SKU{ID: "A", Available: 10, Frozen: 5} // an order holds 5
		book := inventory.Book{SKUs: map[string]*inventory.SKU{"A": sku}, Holds: map[inventory.Key]balance{}}
		frozen, deducted, lines := map[string]int64{}, int64(0), 0
		t.Repeat(map[string]func(*rapid.T){"move": func(t *rapid.T) {
			m := inventory.Move{
				SKU: "A", Kind: rapid.SampledFrom([]inventory.Kind{inventory.Freeze, inventory.Deduct, inventory.Release}).Draw(t, "kind"),
				Quantity: rapid.Int64Range(1, 6).Draw(t, "quantity"), Reference: rapid.SampledFrom([]string{"x", "y"}).Draw(t, "award"),
			}
			there, change := frozen[m.Reference], -m.Quantity
			if m.Kind == inventory.Freeze {
				there, change = 10-frozen["x"]-frozen["y"]-deducted, m.Quantity
			}
			if err := book.Hold(m, "system"); there < m.Quantity {
				require.Equal(t, domain.Refused, domain.KindOf(err))
			} else {
				require.NoError(t, err)
				frozen[m.Reference] += change
				if lines++; m.Kind == inventory.Deduct {
					deducted += m.Quantity
				}
			}
			held := frozen["x"] + frozen["y"]
			require.Equal(t, balance{Available: 10 - held - deducted, Frozen: 5 + held, Deducted: deducted}, sku.Balance)
			require.Len(t, book.Entries, lines)
		}})
	})
}

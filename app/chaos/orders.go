package main

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/tombola-engine/tombola/domain/inventory"
	"github.com/tombola-engine/tombola/trigger/httpapi"
)

var goods = []string{"goods-a", "goods-b", "goods-c"}

// orders reserve a few SKUs that keep running out, and end in every way there is.
type orders struct {
	*trial
	told              sync.Mutex
	received, damaged map[string]int64
	placed            map[string]order
}

// order is what a client knows of its reservation.
type order struct {
	lines []inventory.Line // none if it froze nothing
	ends  inventory.State
}

func newOrders(t *trial) *orders {
	return &orders{trial: t, received: map[string]int64{}, damaged: map[string]int64{}, placed: map[string]order{}}
}

func (o *orders) supply(ctx context.Context) error {
	const units, broken = 120, 2
	return together(len(goods), func(i int) error {
		for _, move := range []struct {
			path     string
			quantity int64
			into     map[string]int64
		}{{"/receipts", units, o.received}, {"/damages", broken, o.damaged}} {
			body := httpapi.Adjustment{RequestID: o.newID("move"), Quantity: move.quantity}
			code, err := o.send(ctx, call{server: i, method: http.MethodPost, path: "/v1/skus/" + goods[i] + move.path, body: body, refusals: []string{"not_enough_stock"}})
			if err != nil {
				return err
			}
			if code == "" {
				o.told.Lock()
				move.into[goods[i]] += move.quantity
				o.told.Unlock()
			}
		}
		return nil
	})
}

func (o *orders) visit(ctx context.Context, v visitor) error {
	o.onlyDraws.RLock()
	defer o.onlyDraws.RUnlock()
	request := httpapi.ReservationRequest{OrderID: o.newID("order")}
	for _, i := range v.Perm(len(goods))[:1+v.IntN(len(goods))] {
		request.Lines = append(request.Lines, inventory.Line{SKU: goods[i], Quantity: 1 + v.Int64N(3)})
	}
	// The steps run in turn; the calls of one step race, on different servers.
	steps, ends := [][]string{{"reserve"}}, inventory.State("")
	switch v.IntN(8) {
	case 0:
		steps = append(steps, []string{"confirm", "confirm"})
	case 1, 2:
		steps = append(steps, []string{"release"})
	case 3:
		steps = append(steps, []string{"confirm", "release"})
	case 4:
		steps = [][]string{{"reserve", "release"}}
	case 5:
		steps, request.AutoConfirm, ends = [][]string{{"reserve", "reserve"}}, true, "deducted"
	case 6:
		request.TTLSeconds, ends = new(int64(1)), "expired"
	case 7:
		steps, request.TTLSeconds = append(steps, nil, []string{"confirm"}), new(int64(1))
	}

	var known order
	for len(steps) > 0 {
		step := steps[0]
		if steps = steps[1:]; step == nil {
			time.Sleep(time.Duration(950+v.IntN(100)) * time.Millisecond) // to race the expiry
		}
		answers, codes := make([]httpapi.Reservation, len(step)), make([]string, len(step))
		err := together(len(step), func(i int) (err error) {
			c := call{server: v.home + i, method: http.MethodPost, path: "/v1/reservations", body: request, into: &answers[i],
				refusals: []string{"not_enough_stock", "reservation_deducted", "reservation_released", "reservation_expired"}}
			if step[i] != "reserve" {
				c.path, c.body = c.path+"/"+request.OrderID+"/"+step[i], nil
			}
			codes[i], err = o.send(ctx, c)
			return err
		})
		if err != nil {
			return err
		}
		for i, answer := range answers {
			if len(answer.Lines) > 0 {
				known.lines = request.Lines
			}
			state := answer.State
			if ended, refused := strings.CutPrefix(codes[i], "reservation_"); refused {
				state = inventory.State(ended)
			}
			if state == "deducted" {
				known.lines = request.Lines
			}
			if state != "" && state != "frozen" {
				o.expect(known.ends == "" || known.ends == state, "a reservation ends once", "%s was %s, then %s", request.OrderID, known.ends, state)
				known.ends = state
			}
		}
		// An attempt whose answer was lost may yet find stock, so a client that gives up says so.
		if slices.Contains(codes, "not_enough_stock") {
			steps = [][]string{{"release"}}
		}
	}
	known.ends = cmp.Or(known.ends, ends)
	o.told.Lock()
	defer o.told.Unlock()
	o.placed[request.OrderID] = known
	return nil
}

// finish takes all that should be left of each SKU, and then asks for one more.
func (o *orders) finish(ctx context.Context) error {
	for sku, deducted := range o.deducted() {
		for _, quantity := range []int64{o.received[sku] - o.damaged[sku] - deducted, 0} {
			request := httpapi.ReservationRequest{OrderID: o.newID("order"), Lines: []inventory.Line{{SKU: sku, Quantity: max(quantity, 1)}}, AutoConfirm: true}
			code, err := o.send(ctx, call{method: http.MethodPost, path: "/v1/reservations", body: request, refusals: []string{"not_enough_stock"}})
			if err != nil {
				return err
			}
			o.expect((code == "") == (quantity > 0), "exactly the units that are left can be reserved", "%s with %d left: %q", sku, quantity, code)
			if code == "" {
				o.placed[request.OrderID] = order{request.Lines, "deducted"}
			}
		}
	}
	return nil
}

func (o *orders) deducted() map[string]int64 {
	deducted := map[string]int64{}
	for _, placed := range o.placed {
		for _, line := range placed.lines {
			if placed.ends == "deducted" {
				deducted[line.SKU] += line.Quantity
			}
		}
	}
	return deducted
}

func (o *orders) check(ctx context.Context) (string, error) {
	err := o.awaitNone(ctx, "reservations are still frozen", "SELECT COUNT(*) FROM reservation WHERE state = 'frozen'")
	if err != nil {
		return "", err
	}
	var id string
	var state inventory.State
	stored, ends := map[string]inventory.State{}, map[inventory.State]int{}
	if err := o.each(ctx, "SELECT order_id, state FROM reservation", []any{&id, &state}, func() { stored[id] = state }); err != nil {
		return "", err
	}
	moves, err := o.checkLedger(ctx)
	for id, placed := range o.placed {
		o.expect(stored[id] == placed.ends, "a reservation ends as its client was told", "%s is %q, not %s", id, stored[id], placed.ends)
		want := map[string]int64{}
		for _, line := range placed.lines {
			end := "release "
			if placed.ends == "deducted" {
				end = "deduct "
			}
			want["freeze "+line.SKU], want[end+line.SKU] = line.Quantity, line.Quantity
		}
		o.expect(err != nil || maps.Equal(want, moves[id]), "an order moves its units once", "%s moved %v, not %v", id, moves[id], want)
		if placed.lines != nil {
			ends[placed.ends]++
		}
	}
	o.expect(len(stored) == len(o.placed), "no reservation that nobody made", "%d stored, %d made", len(stored), len(o.placed))
	o.expect(len(ends) == 3, "the workload ran", "orders ended only as %v", ends)
	return fmt.Sprintf("orders: %d placed; %d deducted, %d released, %d expired, and the rest froze nothing",
		len(o.placed), ends["deducted"], ends["released"], ends["expired"]), err
}

// checkLedger replays each SKU, and gives what each reference moved.
func (o *orders) checkLedger(ctx context.Context) (map[string]map[string]int64, error) {
	const available, frozen, deducted, damaged, outside = 0, 1, 2, 3, 4
	routes := map[string][2]int{
		"receive": {outside, available}, "freeze": {available, frozen}, "deduct": {frozen, deducted}, "release": {frozen, available}, "damage": {available, damaged},
	}
	moves, sold := map[string]map[string]int64{}, o.deducted()
	for _, sku := range goods {
		var replayed, stored [5]int64
		var number, lines, quantity int64
		var move, reference string
		err := o.each(ctx, "SELECT number, move, quantity, reference FROM sku_ledger WHERE sku = ? ORDER BY number", []any{&number, &move, &quantity, &reference}, func() {
			lines++
			replayed[routes[move][0]] -= quantity
			replayed[routes[move][1]] += quantity
			o.expect(number == lines && slices.Min(replayed[:outside]) >= 0, "a ledger has no gap and no negative balance", "%s line %d leaves %v", sku, number, replayed)
			if moves[reference] == nil {
				moves[reference] = map[string]int64{}
			}
			moves[reference][move+" "+sku] += quantity
		}, sku)
		if err == nil {
			err = o.db.QueryRowContext(ctx, "SELECT available, frozen, deducted, damaged, -(available + frozen + deducted + damaged) FROM sku WHERE sku = ?", sku).
				Scan(&stored[available], &stored[frozen], &stored[deducted], &stored[damaged], &stored[outside])
		}
		if err != nil {
			return nil, err
		}
		want := [5]int64{o.received[sku] - o.damaged[sku] - sold[sku], 0, sold[sku], o.damaged[sku], -o.received[sku]}
		o.expect(stored == want && replayed == want, "balances and ledger add up to what clients were told", "%s is %v and replays to %v, not %v", sku, stored, replayed, want)
	}
	return moves, nil
}

package main

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/tombola-engine/tombola/domain/delivery"
	"github.com/tombola-engine/tombola/domain/strategy"
	"github.com/tombola-engine/tombola/trigger/httpapi"
)

// The winners' awards.
const (
	badge = 301 + iota
	coupon
	parcel // must be claimed, and comes out of the inventory
)

const (
	claimWithin = 2 * time.Second
	parcelSKU   = "parcel"
)

// winners are followed to the end: claims, lapses, voids, webhooks, the feed and codes.
type winners struct {
	*campaign
	receiver *httptest.Server

	// These are under the campaign's lock.
	codes  map[string]bool          // imported
	ends   map[int64]delivery.State // of a win that should not end delivered
	events map[event]*arrivals

	feeding sync.Mutex
	cursor  string
	fed     map[int64]int
}

type event struct {
	draw int64
	kind delivery.EventType
}

type arrivals struct {
	id, code          string
	attempts, accepts int
}

func newWinners(t *trial) *winners {
	w := &winners{
		campaign: newCampaign(t, 3), codes: map[string]bool{}, ends: map[int64]delivery.State{}, events: map[event]*arrivals{}, fed: map[int64]int{},
	}
	w.receiver = httptest.NewServer(http.HandlerFunc(w.receive))
	t.onStop(w.receiver.Close)
	return w
}

// receive fails now and then, as receivers do.
func (w *winners) receive(response http.ResponseWriter, request *http.Request) {
	var body struct {
		Type delivery.EventType
		Data delivery.WinView
	}
	if json.NewDecoder(request.Body).Decode(&body) != nil {
		response.WriteHeader(http.StatusBadRequest) // its sender was killed
		return
	}
	w.told.Lock()
	defer w.told.Unlock()
	key, id := event{body.Data.ID, body.Type}, request.Header.Get("Webhook-Id")
	if w.events[key] == nil {
		w.events[key] = &arrivals{id: id, code: body.Data.Code}
	}
	seen := w.events[key]
	w.expect(id != "" && id == seen.id, "an event keeps one id", "%v came as %q and as %q", key, seen.id, id)
	if seen.attempts++; rand.IntN(30) == 0 {
		response.WriteHeader(http.StatusInternalServerError)
	} else {
		seen.accepts++
	}
}

func (w *winners) supply(ctx context.Context) error {
	err := w.admin(ctx, http.MethodPost, "/v1/skus/"+parcelSKU+"/receipts", httpapi.Adjustment{RequestID: "once", Quantity: 1_000_000}, nil)
	if err != nil {
		return err
	}
	err = w.revise(ctx, func(topUp func(award, units int64) *int64) strategy.Strategy {
		return strategy.Strategy{Name: "Winners", Webhook: w.receiver.URL, Awards: []strategy.Award{
			{ID: badge, Title: "Badge", Weight: "20"},
			{ID: coupon, Title: "Coupon", Weight: "40", Codes: true},
			{ID: parcel, Title: "Parcel", Weight: "40", Stock: topUp(parcel, 15), SKU: parcelSKU, ClaimWithin: claimWithin.String()},
		}}
	})
	if err != nil {
		return err
	}
	codes := make([]string, 25)
	w.told.Lock()
	for i := range codes {
		codes[i] = fmt.Sprintf("C%08d", w.ids.Add(1))
		w.codes[codes[i]] = true
	}
	w.told.Unlock()
	return w.admin(ctx, http.MethodPost, w.path(fmt.Sprint("/awards/", coupon, "/codes")), strings.Join(codes, "\n"), nil)
}

func (w *winners) visit(ctx context.Context, v visitor) error {
	w.onlyDraws.RLock()
	defer w.onlyDraws.RUnlock()
	if v.IntN(8) == 0 && w.feeding.TryLock() {
		defer w.feeding.Unlock()
		return w.follow(ctx, v.home)
	}
	draws, err := w.drawNew(ctx, v.home, httpapi.DrawRequest{UserID: w.newID("winner"), RequestID: "1"})
	if err != nil || draws[0].AwardID == nil {
		return err
	}
	win := draws[0]
	move := call{method: http.MethodPost, server: v.home + 1, path: w.path(fmt.Sprint("/wins/", win.ID)), refusals: []string{"win_lapsed", "win_delivered"}}
	ends := delivery.Delivered
	switch choice := v.IntN(10); {
	case choice == 0 && *win.AwardID != coupon:
		move.path, ends = move.path+"/void", delivery.Voided
	case *win.AwardID != parcel:
		return nil
	case choice < 4:
		move.path, ends = "", delivery.Lapsed
	default:
		if choice == 4 { // to race the lapse
			time.Sleep(min(time.Until(win.ClaimBy), claimWithin) - time.Duration(v.IntN(30))*time.Millisecond)
		}
		move.path, move.body = move.path+"/claim", httpapi.ClaimRequest{UserID: win.UserID}
	}
	if move.path != "" {
		code, err := w.send(ctx, move)
		if err != nil {
			return err
		}
		if code != "" {
			ends = delivery.State(strings.TrimPrefix(code, "win_"))
		}
	}
	w.told.Lock()
	defer w.told.Unlock()
	w.ends[win.ID] = ends
	return nil
}

// follow reads the feed to its present end.
func (w *winners) follow(ctx context.Context, server int) error {
	for {
		var page httpapi.WinFeed
		if _, err := w.send(ctx, call{server: server, method: http.MethodGet, path: w.path("/feed?limit=500&cursor=" + w.cursor), into: &page}); err != nil {
			return err
		}
		for _, win := range page.Wins {
			w.fed[win.ID]++
		}
		if w.cursor = page.NextCursor; !page.More {
			return nil
		}
	}
}

func (w *winners) finish(ctx context.Context) error {
	if err := w.campaign.finish(ctx); err != nil {
		return err
	}
	return w.sellOut(ctx, coupon, int64(len(w.codes)))
}

func (w *winners) check(ctx context.Context) (string, error) {
	err := w.awaitNone(ctx, "wins have not ended", `SELECT (SELECT COUNT(*) FROM webhook_event) + COUNT(*) FROM draw d
		LEFT JOIN win w ON w.strategy_id = d.strategy_id AND w.draw_id = d.id
		WHERE d.strategy_id = ? AND d.award_id > 0 AND (w.stage IS NULL OR w.stage IN ('pending', 'claimed') OR w.owes <> '')`, w.id)
	if err != nil {
		return "", err
	}
	var id, award, at int64
	var stage delivery.State
	stages := map[int64]delivery.State{}
	w.returned = map[int64][]int64{}
	err = w.each(ctx, "SELECT draw_id, award_id, stage, ended_at FROM win WHERE strategy_id = ? ORDER BY ended_at", []any{&id, &award, &stage, &at}, func() {
		if stages[id] = stage; stage != delivery.Delivered {
			w.returned[award] = append(w.returned[award], at)
		}
	}, w.id)
	if err := errors.Join(err, w.follow(ctx, 0)); err != nil {
		return "", err
	}
	records, summary, err := w.checkRecords(ctx)
	if err != nil {
		return "", err
	}
	w.checkSellOuts(records)
	records = slices.DeleteFunc(records, func(r record) bool { return r.award == 0 })

	w.told.Lock()
	defer w.told.Unlock()
	ends, given, parcels := map[delivery.State]int{}, map[string]bool{}, int64(0)
	for _, r := range records {
		stage := stages[r.id]
		ends[stage]++
		w.expect(stage == cmp.Or(w.ends[r.id], delivery.Delivered), "a win ends as its winner was told", "draw %d is %s, not %q", r.id, stage, w.ends[r.id])
		w.expect(w.fed[r.id] == 1, "the feed gives each win once", "draw %d came %d times", r.id, w.fed[r.id])
		w.checkEvents(r, stage)
		if r.award == parcel && stage == delivery.Delivered {
			parcels++
		}
		for _, draw := range w.answers[r.requestKey].draws {
			if heard := w.events[event{r.id, delivery.Awarded}]; draw.ID == r.id && r.award == coupon {
				w.expect(w.codes[draw.Code] && !given[draw.Code] && heard != nil && heard.code == draw.Code, "each code goes to one winner", "draw %d has %q", r.id, draw.Code)
				given[draw.Code] = true
			}
		}
	}
	ids, repeats := map[string]bool{}, 0
	for key, seen := range w.events {
		w.expect(!ids[seen.id] && stages[key.draw] != "", "each event is of a win, and has an id of its own", "%v as %s", key, seen.id)
		ids[seen.id], repeats = true, repeats+seen.attempts-1
	}
	w.expect(len(w.fed) == len(records), "the feed gives each win once", "%d fed, %d won", len(w.fed), len(records))
	w.expect(ends[delivery.Delivered] > 0 && ends[delivery.Lapsed] > 0, "the workload ran", "wins ended only as %v", ends)

	var frozen, deducted int64
	err = w.db.QueryRowContext(ctx, "SELECT frozen, deducted FROM sku WHERE sku = ?", parcelSKU).Scan(&frozen, &deducted)
	stock := stockIn(w.rulesOf(w.version.Load()), parcel)
	w.expect(deducted == parcels && frozen == stock-parcels, "an award's units follow its wins", "%d of %d delivered; %d deducted, %d frozen", parcels, stock, deducted, frozen)
	return fmt.Sprintf("winners: %s; %d delivered, %d lapsed, %d voided, %d codes given, %d webhooks sent again",
		summary, ends[delivery.Delivered], ends[delivery.Lapsed], ends[delivery.Voided], len(given), repeats), err
}

func (w *winners) checkEvents(r record, stage delivery.State) {
	awarded, takenBack := w.events[event{r.id, delivery.Awarded}], w.events[event{r.id, delivery.TakenBack}]
	var sound bool
	switch stage {
	case delivery.Delivered:
		sound = awarded != nil && awarded.accepts > 0 && takenBack == nil
	case delivery.Voided:
		sound = awarded == nil || takenBack != nil && takenBack.accepts > 0
	default:
		sound = awarded == nil && takenBack == nil
	}
	w.expect(sound, "the receiver hears of each win that stands, and of each void of one it heard of", "draw %d is %s: %+v, %+v", r.id, stage, awarded, takenBack)
}

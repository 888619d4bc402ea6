package main

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"time"

	"github.com/shopspring/decimal"

	"github.com/tombola-engine/tombola/domain/strategy"
	"github.com/tombola-engine/tombola/trigger/httpapi"
)

// The regulars' awards.
const (
	sticker = 201 + iota
	cash
	onceEach
	pitied
	pacedEvenly
	pacedRandomly
	forVIPs
)

const (
	dayLimit, totalLimit = 8, 12
	pityAt               = 7
	vipLevel, vipAfter   = 3, 2
	releaseEvery         = 500 * time.Millisecond
)

// regulars draw again and again under every campaign rule, until they are refused.
type regulars struct {
	*campaign
	starts  time.Time
	span    time.Duration
	granted map[string]int64 // by player, under the campaign's lock
}

func newRegulars(t *trial, faults int) *regulars {
	return &regulars{
		campaign: newCampaign(t, 2), granted: map[string]int64{},
		starts: time.Now().UTC().Truncate(time.Second), span: fastBy + time.Hour + time.Duration(faults)*10*time.Second,
	}
}

func (g *regulars) supply(ctx context.Context) error {
	paced := new(int64(g.span / releaseEvery))
	return g.revise(ctx, func(topUp func(award, units int64) *int64) strategy.Strategy {
		return strategy.Strategy{
			Name: "Regulars", FallbackAward: sticker, StartsAt: g.starts.Format(time.RFC3339), EndsAt: g.starts.Add(g.span).Format(time.RFC3339),
			Limits: &strategy.Limits{Day: new(int64(dayLimit)), Total: new(int64(totalLimit))},
			Budget: strategy.Budget{"": strategy.Digits(strconv.Itoa(15 * (len(g.editions) + 1)))},
			Awards: []strategy.Award{
				{ID: sticker, Title: "Sticker", Weight: "10"},
				{ID: cash, Title: "Cash", Weight: "25", Value: "0.01,1"},
				{ID: onceEach, Title: "Mug", Weight: "25", Stock: topUp(onceEach, 30), MaxPerUser: new(int64(1))},
				{ID: pitied, Title: "Coffee", Weight: "2", Pity: new(int64(pityAt))},
				{ID: pacedEvenly, Title: "Ticket", Weight: "10", Stock: paced, Release: "even"},
				{ID: pacedRandomly, Title: "Voucher", Weight: "10", Stock: paced, Release: "random"},
				{ID: forVIPs, Title: "Phone", Weight: "18", Stock: topUp(forVIPs, 10), Tree: "vip"},
			},
			Trees: []strategy.Tree{{ID: "vip", Root: "rule_lock", Nodes: []strategy.Node{
				{Key: "rule_lock", Value: strconv.Itoa(vipAfter), Allow: "rule_expr"},
				{Key: "rule_expr", Value: fmt.Sprint("attributes.level >= ", vipLevel), Allow: "rule_stock"},
				{Key: "rule_stock"},
			}}},
		}
	})
}

func (g *regulars) visit(ctx context.Context, v visitor) error {
	user := g.newID("regular")
	var made, granted int64
	for refusals := 0; refusals < 2; v.think() {
		// One request; or the same one to both servers at once; or two that race.
		requests := []httpapi.DrawRequest{g.request(v, user)}
		if kind := v.IntN(4); kind < 2 && !g.homebound.Load() {
			requests = append(requests, []httpapi.DrawRequest{requests[0], g.request(v, user)}[kind])
		}
		answers := make([][]httpapi.Draw, len(requests))
		err := together(len(requests), func(i int) (err error) {
			if len(requests) > 1 && requests[1].RequestID == requests[0].RequestID {
				answers[i], err = g.draw(ctx, v.home+i, requests[i])
			} else {
				answers[i], err = g.drawNew(ctx, v.home+i, requests[i])
			}
			return err
		})
		if err != nil {
			return err
		}
		var refused int64
		for i, draws := range answers {
			if len(draws) == 0 {
				refused = *requests[i].Count
			} else {
				made = max(made, draws[len(draws)-1].Number)
			}
		}
		if refused > 0 {
			g.expect(made+refused > dayLimit+granted, "no player is refused a draw that is theirs",
				"%s made %d, was granted %d, and was refused %d", user, made, granted, refused)
			if refusals++; refusals == 1 {
				granted = 1 + v.Int64N(25)
				if err := g.grant(ctx, v, user, granted); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

// spendBudget has enough new players draw to use up what one restock adds to the budget, twice over.
func (g *regulars) spendBudget(ctx context.Context) error {
	return together(32, func(server int) error {
		_, err := g.drawNew(ctx, server, httpapi.DrawRequest{UserID: g.newID("regular"), RequestID: "1", Count: new(int64(dayLimit))})
		return err
	})
}

func (g *regulars) request(v visitor, user string) httpapi.DrawRequest {
	request := httpapi.DrawRequest{UserID: user, RequestID: g.newID("r"), Count: &[]int64{1, 1, 1, 3, 10}[v.IntN(5)]}
	if level := v.IntN(6); level > 0 {
		request.Attributes = map[string]any{"level": level}
	}
	return request
}

// grant sends one grant to both servers at once.
func (g *regulars) grant(ctx context.Context, v visitor, user string, count int64) error {
	g.onlyDraws.RLock()
	defer g.onlyDraws.RUnlock()
	g.told.Lock()
	g.granted[user] += count
	g.told.Unlock()
	body := httpapi.GrantRequest{UserID: user, RequestID: g.newID("g"), Count: count}
	return together(2, func(i int) error {
		_, err := g.send(ctx, call{server: v.home + i, method: http.MethodPost, path: g.path("/grants"), body: body})
		return err
	})
}

func (g *regulars) check(ctx context.Context) (string, error) {
	records, summary, err := g.checkRecords(ctx)
	if err != nil {
		return "", err
	}
	records = slices.DeleteFunc(records, func(r record) bool { return g.lastPlay > 0 && r.version > g.lastPlay })
	byPlayer, won := map[string][]record{}, map[int64]int{}
	for _, r := range records {
		byPlayer[r.user] = append(byPlayer[r.user], r)
		won[r.award]++
		g.checkDraw(r)
	}
	for award := int64(sticker); award <= forVIPs; award++ {
		g.expect(won[award] > 0, "the workload ran", "nobody won award %d", award)
	}
	for user, draws := range byPlayer {
		g.checkPlayer(user, draws)
	}
	g.checkBudget(records)

	var user string
	var draws int64
	stored := map[string]int64{}
	err = g.each(ctx, "SELECT user_id, draws FROM player_grant WHERE strategy_id = ?", []any{&user, &draws}, func() { stored[user] = draws }, g.id)
	g.expect(maps.Equal(stored, g.granted), "every grant counts once", "the sums of %d players are stored, and differ from those of the %d granted", len(stored), len(g.granted))
	return fmt.Sprintf("regulars: %s; %d players, %d grants", summary, len(byPlayer), len(g.granted)), err
}

func (g *regulars) checkDraw(r record) {
	switch r.award {
	case cash:
		g.expect(r.paid.Cmp(decimal.New(1, -2)) >= 0 && r.paid.Cmp(decimal.New(1, 0)) <= 0, "an amount is within its range", "draw %d paid %s", r.id, r.paid)
	case pacedEvenly, pacedRandomly:
		opens := g.starts.Add(time.Duration(r.slot-1) * releaseEvery)
		g.expect(!r.trueTime().Before(opens), "no unit is won before its release", "draw %d won slot %d at %s, before %s", r.id, r.slot, r.trueTime(), opens)
	case forVIPs:
		var attributes struct{ Level int }
		_ = json.Unmarshal([]byte(r.attributes), &attributes) // none is level 0
		g.expect(attributes.Level >= vipLevel && r.number > vipAfter, "a lock and a condition hold", "draw %d, number %d, with %q", r.id, r.number, r.attributes)
	}
}

func (g *regulars) checkPlayer(user string, draws []record) {
	freeOn := map[string]int{}
	var free, granted, without int64
	for _, r := range draws {
		if day := r.trueTime().UTC().Format(time.DateOnly); freeOn[day] < dayLimit && free < totalLimit {
			freeOn[day]++
			free++
		} else {
			granted++
		}
		if without++; r.award == pitied {
			without = 0
		}
		g.expect(without < pityAt, "pity comes in time", "%s is %d draws without at number %d", user, without, r.number)
	}
	g.expect(granted <= g.granted[user], "no player draws past the limits and grants", "%s spent %d granted draws of %d", user, granted, g.granted[user])
}

// checkBudget follows what was paid. Cash is given exactly while the budget covers the top of its range.
func (g *regulars) checkBudget(records []record) {
	var paid decimal.Decimal
	for _, r := range inOrderOfID(records) {
		budget := decimal.RequireFromString(string(g.rulesOf(r.version).Budget[""]))
		paid = paid.Add(r.paid)
		g.expect(paid.Cmp(budget) <= 0, "the budget holds", "%s was paid by draw %d, of %s", paid, r.id, budget)
		if r.picked == cash && r.award != cash {
			g.expect(paid.Add(decimal.New(1, 0)).Cmp(budget) > 0, "cash is refused only when the budget is spent", "draw %d, with %s paid of %s", r.id, paid, budget)
		}
	}
}

package main

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/tombola-engine/tombola/domain/raffle"
	"github.com/tombola-engine/tombola/domain/strategy"
	"github.com/tombola-engine/tombola/trigger/httpapi"
)

// campaign is one strategy, with all that its admin sent and its players were told.
type campaign struct {
	*trial
	id int64

	editing  sync.Mutex
	editions []edition
	version  atomic.Int64 // the last that was assembled
	lastPlay int64        // the last version before the clearance, once that has begun

	returned map[int64][]int64 // by award: when its wins lapsed or were voided, in ascending epoch milliseconds

	told    sync.Mutex
	answers map[requestKey]answer
	voided  map[int64][]time.Time // by award: when each void was answered, in order
}

// answer is what a request was told, and the time from its first sending until then.
type answer struct {
	draws []httpapi.Draw // nil for a refusal
	span
}

// edition is the rules of the versions after the edition before, up to this one.
// An assembly that is sent again may make more than one.
type edition struct {
	version int64
	rules   strategy.Strategy
}

type requestKey struct{ user, request string }

func newCampaign(t *trial, id int64) *campaign {
	return &campaign{trial: t, id: id, answers: map[requestKey]answer{}, voided: map[int64][]time.Time{}}
}

func (c *campaign) path(rest string) string { return fmt.Sprint("/v1/strategies/", c.id, rest) }

func (c *campaign) rulesOf(version int64) strategy.Strategy {
	i, _ := slices.BinarySearchFunc(c.editions, version, func(e edition, version int64) int { return int(e.version - version) })
	return c.editions[min(i, len(c.editions)-1)].rules
}

// stockIn is an award's stock under some rules; 0 if it is unlimited or not there.
func stockIn(rules strategy.Strategy, id int64) int64 {
	for _, award := range rules.Awards {
		if award.ID == id && award.Stock != nil {
			return *award.Stock
		}
	}
	return 0
}

// revise assembles new rules. topUp gives a stock that leaves some units to win
// and is never below the one before.
func (c *campaign) revise(ctx context.Context, write func(topUp func(award, units int64) *int64) strategy.Strategy) error {
	c.editing.Lock()
	defer c.editing.Unlock()
	var stock httpapi.Stock
	var before strategy.Strategy
	if len(c.editions) > 0 {
		before = c.editions[len(c.editions)-1].rules
		if err := c.admin(ctx, http.MethodGet, c.path("/stock"), nil, &stock); err != nil {
			return err
		}
	}
	rules := write(func(award, units int64) *int64 {
		for _, live := range stock.Awards {
			if live.AwardID == award {
				units += live.Won
			}
		}
		return new(max(units, stockIn(before, award)))
	})
	rules.ID = c.id
	var assembly raffle.Assembly
	if err := c.admin(ctx, http.MethodPut, c.path(""), rules, nil); err != nil {
		return err
	}
	if err := c.admin(ctx, http.MethodPost, c.path("/assemble"), nil, &assembly); err != nil {
		return err
	}
	c.editions = append(c.editions, edition{assembly.Version, rules})
	c.version.Store(assembly.Version)
	return nil
}

// draw sees a request through, and gives no draws if the player had none left.
func (c *campaign) draw(ctx context.Context, server int, request httpapi.DrawRequest) ([]httpapi.Draw, error) {
	var body httpapi.Draws
	sent := time.Now()
	_, err := c.send(ctx, call{server: server, method: http.MethodPost, path: c.path("/draws"), body: request, into: &body, refusals: []string{"no_draws_left"}})
	if err != nil {
		return nil, err
	}
	c.note(requestKey{request.UserID, request.RequestID}, answer{body.Draws, span{sent, time.Now()}})
	return body.Draws, nil
}

// note keeps the answer that the records must bear out.
func (c *campaign) note(key requestKey, latest answer) {
	c.told.Lock()
	defer c.told.Unlock()
	first, repeated := c.answers[key]
	if !repeated {
		c.answers[key] = latest
		return
	}
	kept := first
	switch {
	case c.lost.voids(latest):
	case c.lost.voids(first):
		kept = latest
	default:
		c.expect(slices.Equal(essence(first.draws), essence(latest.draws)), "a repeated request gets its first answer", "%v: %+v, then %+v", key, first.draws, latest.draws)
	}
	// Either sending may be the one that made the draw.
	kept.from = slices.MinFunc([]time.Time{first.from, latest.from}, time.Time.Compare)
	c.answers[key] = kept
}

// drawNew is draw for a request that was never sent before.
func (c *campaign) drawNew(ctx context.Context, server int, request httpapi.DrawRequest) ([]httpapi.Draw, error) {
	assembled := c.version.Load()
	draws, err := c.draw(ctx, server, request)
	for _, draw := range draws {
		c.expect(draw.Version >= assembled, "an assembly binds every server at once", "draw %d has version %d after %d", draw.ID, draw.Version, assembled)
	}
	return draws, err
}

// wanting is a link that gives an award to whoever asks for it, while stock lasts.
func wanting(award int64) strategy.Link {
	return strategy.Link{Rule: "rule_expr", Value: fmt.Sprint("attributes.want == ", award), Awards: []int64{award}}
}

func (c *campaign) requestFor(award, count int64) httpapi.DrawRequest {
	return httpapi.DrawRequest{UserID: c.newID("buyer"), RequestID: "1", Count: &count, Attributes: map[string]any{"want": award}}
}

// finish is a clearance: with every rule but the stock lifted, exactly the units
// that the records leave must be won, and no more.
func (c *campaign) finish(ctx context.Context) error {
	c.lastPlay = c.version.Load()
	before := c.rulesOf(c.lastPlay)
	open := strategy.Strategy{Webhook: before.Webhook}
	for _, award := range before.Awards {
		if award.Release != "" { // its stock was for a whole day, and would take minutes to win
			highest, err := c.number(ctx, "SELECT COALESCE(MAX(slot), 0) FROM draw WHERE strategy_id = ? AND award_id = ?", c.id, award.ID)
			if err != nil {
				return err
			}
			award.Stock = new(highest + 500)
		}
		open.Awards = append(open.Awards, strategy.Award{ID: award.ID, Title: award.Title, Weight: "1", Stock: award.Stock, SKU: award.SKU, Codes: award.Codes})
		open.Chain = append(open.Chain, wanting(award.ID))
	}
	if err := c.revise(ctx, func(func(int64, int64) *int64) strategy.Strategy { return open }); err != nil {
		return err
	}
	for _, award := range open.Awards {
		if award.Stock != nil {
			if err := c.sellOut(ctx, award.ID, *award.Stock); err != nil {
				return err
			}
		}
	}
	return nil
}

func (c *campaign) sellOut(ctx context.Context, award, stock int64) error {
	const clients, pull = 16, 25
	gone, err := c.number(ctx, "SELECT COUNT(*) FROM draw WHERE strategy_id = ? AND award_id = ?", c.id, award)
	if err != nil {
		return err
	}
	gone -= int64(len(c.returned[award]))
	var asked, won atomic.Int64
	err = together(clients, func(server int) error {
		for asked.Add(pull) <= stock-gone+2*pull {
			draws, err := c.drawNew(ctx, server, c.requestFor(award, pull))
			if err != nil {
				return err
			}
			for _, draw := range draws {
				if draw.AwardID != nil {
					won.Add(1)
				}
			}
		}
		return nil
	})
	c.expect(err != nil || gone+won.Load() == stock, "all stock can still be won", "award %d: %d won before and %d now, of %d", award, gone, won.Load(), stock)
	return err
}

package main

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/tombola-engine/tombola/domain/strategy"
	"github.com/tombola-engine/tombola/infrastructure/throwaway"
	"github.com/tombola-engine/tombola/trigger/httpapi"
)

const (
	crowdID = 1
	// The crowd's awards. The scarce one runs out around each fault; the plentiful one should not.
	points, plentiful, scarce = 101, 102, 103
	// headroom reaches past the units that are never taken ahead, so that servers hold some when they are struck.
	headroom = 12_000
)

// crowd is a stream of new players on a strategy without limits.
type crowd struct {
	*campaign
	trusted int // times that both servers were seen to draw without reading
}

func newCrowd(t *trial) *crowd { return &crowd{campaign: newCampaign(t, crowdID)} }

func (c *crowd) supply(ctx context.Context) error {
	return c.revise(ctx, func(topUp func(award, units int64) *int64) strategy.Strategy {
		return strategy.Strategy{
			Name: "Crowd", FallbackAward: points, Chain: []strategy.Link{wanting(points), wanting(plentiful), wanting(scarce)},
			Awards: []strategy.Award{
				{ID: points, Title: "Points", Weight: "10", Value: "1,100"},
				{ID: plentiful, Title: "Free shipping", Weight: "88", Stock: topUp(plentiful, headroom)},
				{ID: scarce, Title: "Headphones", Weight: "2", Stock: topUp(scarce, 40)},
			},
		}
	})
}

func (c *crowd) visit(ctx context.Context, v visitor) error {
	request := httpapi.DrawRequest{UserID: c.newID("new"), RequestID: "1"}
	if v.IntN(10) == 0 {
		request.Count = new(int64(10))
	}
	_, err := c.drawNew(ctx, v.home, request)
	if err != nil || v.IntN(5) > 0 || c.homebound.Load() {
		return err
	}
	// The other server has never seen this player, who repeats the request or makes another.
	if v.IntN(2) == 0 {
		request.RequestID = "2"
	}
	if _, err = c.draw(ctx, v.home+1, request); err != nil {
		return err
	}
	request.RequestID = "3" // back home, where the second request is unknown
	_, err = c.draw(ctx, v.home, request)
	return err
}

// scramble has some players race for the scarce award until it is gone.
func (c *crowd) scramble(ctx context.Context) error {
	return together(12, func(server int) error {
		for {
			draws, err := c.drawNew(ctx, server, c.requestFor(scarce, 2))
			if err != nil || essence(draws)[1].award != scarce {
				return err
			}
		}
	})
}

// probe returns once a server has made a draw that needs both stores.
func (c *crowd) probe(ctx context.Context, server int) error {
	request := c.requestFor(plentiful, 1)
	err := throwaway.Await(ctx, func(ctx context.Context) error {
		_, err := c.succeeds(ctx, call{server: server, method: http.MethodPost, path: c.path("/draws"), body: request})
		return err
	})
	if err == nil {
		_, err = c.draw(ctx, server, request) // puts the answer among those to be checked
	}
	return err
}

// earnTrust sends players who draw twice until each server commits their first
// requests without a load, three rounds in a row. It does so only while it takes
// strangers to be new, and the next player to change servers proves that wrong.
func (c *crowd) earnTrust(ctx context.Context) error {
	c.homebound.Store(true)
	c.trusted++
	return together(len(c.servers), func(server int) error {
		before, err := c.unloaded(ctx, server)
		for round, held := 0, 0; err == nil && round < 80; round++ {
			err = together(64, func(int) (err error) {
				for i := 0; i < 2 && err == nil; i++ {
					request := c.requestFor(points, 1)
					if _, err = c.drawNew(ctx, server, request); err == nil {
						request.RequestID += "-again"
						_, err = c.draw(ctx, server, request)
					}
				}
				return err
			})
			after, failure := c.unloaded(ctx, server)
			if held++; after-before < 100 {
				held = 0
			}
			if err = errors.Join(err, failure); err == nil && held == 3 {
				return nil
			}
			before = after
		}
		return errors.Join(err, errors.New("the server never drew without reading"))
	})
}

// unloaded is how many more commits than loads a server has made.
func (c *crowd) unloaded(ctx context.Context, server int) (float64, error) {
	var metrics []byte
	err := throwaway.Await(ctx, func(ctx context.Context) (err error) {
		metrics, err = c.succeeds(ctx, call{server: server, method: http.MethodGet, path: "/metrics"})
		return err
	})
	sum := func(stage string) (calls float64) {
		_, rest, _ := strings.Cut(string(metrics), `tombola_batch_size_sum{stage="`+stage+`"}`)
		_, _ = fmt.Sscan(rest, &calls) // a stage that has not run has no line
		return calls
	}
	return sum("commit") - sum("load"), err
}

func (c *crowd) check(ctx context.Context) (string, error) {
	records, summary, err := c.checkRecords(ctx)
	c.checkSellOuts(records)
	return fmt.Sprintf("crowd: %s; the guesses were in play at %d faults", summary, c.trusted), err
}

package main

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/tombola-engine/tombola/domain/strategy"
	"github.com/tombola-engine/tombola/trigger/httpapi"
)

// The jackpots' awards. Whoever asks for one is certain of it while it lasts.
const (
	consolation = 401 + iota
	jackpot     // sells out, and comes back by voids
	lastUnit    // has one unit, for the one player who asks while Redis stalls
	voucher     // has enough for requests of 100
	keepsake    // is unlimited, but one for each player
)

// jackpots is a strategy of certain wins, so every loss in it claims a sell-out.
type jackpots struct{ *campaign }

func (j *jackpots) supply(ctx context.Context) error {
	return j.revise(ctx, func(topUp func(award, units int64) *int64) strategy.Strategy {
		return strategy.Strategy{
			Name: "Jackpots", FallbackAward: consolation,
			Chain: []strategy.Link{wanting(jackpot), wanting(lastUnit), wanting(voucher), wanting(keepsake)},
			Awards: []strategy.Award{
				{ID: consolation, Title: "Thanks", Weight: "1"},
				{ID: jackpot, Title: "Jackpot", Weight: "0", Stock: topUp(jackpot, 10)},
				{ID: lastUnit, Title: "Car", Weight: "0", Stock: topUp(lastUnit, 1)},
				{ID: voucher, Title: "Voucher", Weight: "0", Stock: topUp(voucher, 1000)},
				{ID: keepsake, Title: "Keepsake", Weight: "0", MaxPerUser: new(int64(1))},
			},
		}
	})
}

func (j *jackpots) visit(ctx context.Context, v visitor) error {
	draws, err := j.drawNew(ctx, v.home, j.requestFor(jackpot, 1))
	if err != nil || essence(draws)[0].award != jackpot || v.IntN(3) == 0 {
		return err
	}
	j.onlyDraws.RLock()
	defer j.onlyDraws.RUnlock()
	if _, lost := j.lost.of(draws); lost {
		return nil
	}
	return j.void(ctx, v.home+1, draws[0])
}

func (j *jackpots) void(ctx context.Context, server int, win httpapi.Draw) error {
	if _, err := j.send(ctx, call{server: server, method: http.MethodPost, path: j.path(fmt.Sprint("/wins/", win.ID, "/void"))}); err != nil {
		return err
	}
	j.told.Lock()
	defer j.told.Unlock()
	j.voided[*win.AwardID] = append(j.voided[*win.AwardID], time.Now())
	return nil
}

// duringStall has one player ask for the last unit, just after a stall has begun.
func (j *jackpots) duringStall(ctx context.Context, stall func() error) error {
	return together(2, func(i int) error {
		if i == 0 {
			return stall()
		}
		time.Sleep(50 * time.Millisecond)
		_, err := j.drawNew(ctx, 0, j.requestFor(lastUnit, 1))
		return err
	})
}

// aroundRestore has some players make a first draw that the restore takes, and then ask
// each server for the keepsake. A server that went by the lost draw would skip a number.
func (j *jackpots) aroundRestore(ctx context.Context, restore func() error) error {
	const players = 16
	name := j.newID("returning")
	ask := func(request, server int, award int64) error {
		return together(players, func(i int) error {
			_, err := j.drawNew(ctx, i+server, httpapi.DrawRequest{
				UserID: fmt.Sprint(name, "-", i), RequestID: fmt.Sprint(request), Attributes: map[string]any{"want": award},
			})
			return err
		})
	}
	if err := ask(1, 0, consolation); err != nil {
		return err
	}
	time.Sleep(500 * time.Millisecond)
	if err := restore(); err != nil {
		return err
	}
	return errors.Join(ask(2, 0, keepsake), ask(3, 1, keepsake))
}

// voidStorm voids wins one after the other while players ask for 100 draws at once.
// It is over when they all have their answers, or after 300 voids.
func (j *jackpots) voidStorm(ctx context.Context) error {
	const voiders, players, rounds = 3, 2, 2
	var waiting atomic.Int64
	waiting.Store(players)
	wins := make([][]httpapi.Draw, voiders)
	err := together(voiders, func(i int) (err error) {
		wins[i], err = j.drawNew(ctx, i, j.requestFor(voucher, 100))
		return err
	})
	if err != nil {
		return err
	}
	return together(voiders+players, func(i int) (err error) {
		if i >= voiders {
			defer waiting.Add(-1)
			for round := 0; round < rounds && err == nil; round++ {
				time.Sleep(100 * time.Millisecond)
				_, err = j.drawNew(ctx, i, j.requestFor(voucher, 100))
			}
			return err
		}
		for _, win := range wins[i] {
			if waiting.Load() == 0 || *win.AwardID != voucher {
				return nil
			}
			if err := j.void(ctx, i, win); err != nil {
				return err
			}
			time.Sleep(20 * time.Millisecond)
		}
		j.expect(waiting.Load() == 0, "voids hold up no draw", "%d players were still waiting after %d voids in a row", waiting.Load(), len(wins[i]))
		return nil
	})
}

func (j *jackpots) check(ctx context.Context) (string, error) {
	var award, at int64
	j.returned = map[int64][]int64{}
	err := j.each(ctx, "SELECT award_id, ended_at FROM win WHERE strategy_id = ? AND stage = 'voided' ORDER BY ended_at", []any{&award, &at},
		func() { j.returned[award] = append(j.returned[award], at) }, j.id)
	if err != nil {
		return "", err
	}
	records, summary, err := j.checkRecords(ctx)
	for _, award := range []int64{jackpot, voucher} {
		j.expect(len(j.returned[award]) == len(j.voided[award]), "every void counts once", "award %d: %d stored, %d answered", award, len(j.returned[award]), len(j.voided[award]))
	}
	sellOuts := j.checkSellOuts(records)
	j.expect(err != nil || sellOuts > 0, "the workload ran", "the jackpot never sold out")
	return fmt.Sprintf("jackpots: %s; %d losses held against the stock, %d voids", summary, sellOuts, len(j.voided[jackpot])+len(j.voided[voucher])), err
}

package main

import (
	"fmt"
	"strconv"
	"time"

	"github.com/tombola-engine/tombola/infrastructure/throwaway"
)

func init() {
	cases["draw"] = benchCase{run: benchDraw}
	cases["embedded"] = benchCase{run: benchEmbedded}
}

// plainStrategy sends every draw through rule_lock and rule_stock.
const plainStrategy = `
name: Plain
awards:
  - {id: 101, title: Points, weight: 40, stock: 100000000, tree: tree_lock}
  - {id: 102, title: Free shipping, weight: 30, stock: 100000000, tree: tree_lock}
  - {id: 103, title: Coffee, weight: 20, stock: 100000000, tree: tree_lock}
  - {id: 104, title: Headphones, weight: 10, stock: 100000000, tree: tree_lock}
trees:
  - id: tree_lock
    root: rule_lock
    nodes:
      - {key: rule_lock, value: "0", allow: rule_stock, take_over: rule_luck_award}
      - {key: rule_stock, allow: rule_luck_award}
      - {key: rule_luck_award, value: "101:1,100"}
`

// drawing is a load of draws on one strategy. player gives the nth request's
// player, and more is further fields of the body, such as `,"count":10`.
func drawing(addr string, strategy int64, player func(n int64) int64, more string) load {
	return load{addr: addr, key: throwaway.DrawKey, request: func(n int64, path, body []byte) ([]byte, []byte) {
		path = append(strconv.AppendInt(append(path, "/v1/strategies/"...), strategy, 10), "/draws"...)
		body = scatter(append(body, `{"user_id":"`...), player(n))
		body = scatter(append(body, `","request_id":"`...), -n)
		return path, append(append(append(body, '"'), more...), '}')
	}}
}

func newPlayer(n int64) int64 { return n }

func (b *bench) echo() contender { return contender{"Gin echo", drawing(b.echoAddr, 1, newPlayer, "")} }

func benchDraw(b *bench) error {
	s, err := b.serve()
	if err != nil {
		return err
	}
	if err := s.apply(1, plainStrategy); err != nil {
		return err
	}
	dsn, err := b.newDatabase()
	if err != nil {
		return err
	}
	plain, err := b.rival("plain-draw", dsn)
	if err != nil {
		return err
	}
	var answered int64
	for _, connections := range []int{1, 64, 256} {
		results, err := b.compare(connections, b.echo(),
			contender{"a transaction per draw", drawing(plain, 1, newPlayer, "")}, contender{"Tombola", drawing(s.Addr, 1, newPlayer, "")})
		if err != nil {
			return err
		}
		answered += results[2].ok
	}
	rush := drawing(s.Addr, 1, newPlayer, "")
	rush.connections, rush.duration = 256, time.Duration(b.rounds)*b.round
	err = b.reportCPU(s, "draw at 256 connections", func() (int64, error) {
		r, err := rush.run()
		answered += r.ok
		return r.ok, err
	})
	if err != nil {
		return err
	}
	if err := s.reportFlush(answered); err != nil {
		return err
	}
	return s.checkRecords(answered)
}

// reportFlush times how long the surplus takes to count the last of the wins.
func (s *site) reportFlush(wins int64) error {
	for started := time.Now(); time.Since(started) < time.Minute; time.Sleep(20 * time.Millisecond) {
		counted, err := s.number("SELECT SUM(award_count - award_count_surplus) FROM strategy_award")
		if err != nil {
			return err
		}
		if counted == wins {
			fmt.Printf("award_count_surplus was up to date %s after the last draw\n", time.Since(started).Round(100*time.Millisecond))
			return nil
		}
	}
	return fmt.Errorf("award_count_surplus never counted the %d wins", wins)
}

func benchEmbedded(b *bench) error {
	s, err := b.serveEmbedded()
	if err != nil {
		return err
	}
	if err := s.apply(1, plainStrategy); err != nil {
		return err
	}
	results, err := b.compare(256, b.echo(), contender{"Tombola, embedded", drawing(s.Addr, 1, newPlayer, "")})
	if err != nil {
		return err
	}
	return s.checkRecords(results[1].ok)
}

package main

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"
)

func init() {
	cases["campaign"] = benchCase{run: benchCampaign}
	cases["fairness"] = benchCase{run: benchFairness}
}

// fullStrategy has every campaign rule on, with none so tight that it refuses a draw.
func fullStrategy() string {
	return fmt.Sprintf(`
name: Everything
timezone: Asia/Shanghai
starts_at: %s
ends_at: %s
limits: {day: 100000, month: 1000000, total: 10000000}
budget: 100000000000
fallback_award: 101
chain:
  - {rule: rule_blacklist, value: "101:%s"}
  - {rule: rule_expr, value: "attributes.level >= 1"}
  - {rule: rule_weight, attribute: level, value: "50:103,104"}
awards:
  - {id: 101, title: Points, weight: 40, value: "1,100", stock: 100000000, tree: tree_lock}
  - {id: 102, title: Free shipping, weight: 30, stock: 100000000, tree: tree_lock, release: even}
  - {id: 103, title: Coffee, weight: 20, stock: 100000000, tree: tree_lock, release: random, max_per_user: 100000}
  - {id: 104, title: Headphones, weight: 10, stock: 100000000, tree: tree_lock, pity: 10}
trees:
  - id: tree_lock
    root: rule_lock
    nodes:
      - {key: rule_lock, value: "1:day", allow: vip, take_over: rule_luck_award}
      - {key: vip, rule: rule_expr, value: "attributes.level >= 3 and player.draws >= 1", allow: rule_stock, take_over: rule_luck_award}
      - {key: rule_stock, allow: rule_luck_award}
      - {key: rule_luck_award, value: "101:1,100"}
`, time.Now().Add(-24*time.Hour).Format(time.RFC3339), time.Now().Add(24*time.Hour).Format(time.RFC3339), blacklist(1000))
}

// scarceStrategy has no award with so many units that they are taken ahead.
func scarceStrategy() string {
	var file strings.Builder
	file.WriteString("awards:\n")
	for id := 1; id <= 100; id++ {
		fmt.Fprintf(&file, "  - {id: %d, title: Award %[1]d, weight: 1, stock: 10000}\n", id)
	}
	return file.String()
}

func blacklist(users int) string {
	names := make([]string, users)
	for i := range names {
		names[i] = string(scatter([]byte("banned-"), int64(i)))
	}
	return strings.Join(names, ",")
}

// among cycles through a fixed crowd, so that every player returns.
func among(players int64) func(int64) int64 { return func(n int64) int64 { return n % players } }

// prime makes a number of requests, untimed.
func prime(l load, requests int64) error {
	l.connections, l.requests, l.duration = 256, requests, 20*time.Minute
	r, err := l.run()
	if err == nil && r.ok != requests {
		err = fmt.Errorf("only %d of %d requests succeeded", r.ok, requests)
	}
	return err
}

func benchCampaign(b *bench) error {
	s, err := b.serve()
	if err != nil {
		return err
	}
	listed := plainStrategy + `chain: [{rule: rule_blacklist, value: "101:` + blacklist(100_000) + `"}]`
	for id, file := range []string{plainStrategy, fullStrategy(), listed, plainStrategy, plainStrategy, scarceStrategy()} {
		if err := s.apply(int64(id+1), file); err != nil {
			return err
		}
	}
	const crowd, veterans, past = 50_000, 32, 10_000
	full := drawing(s.Addr, 2, among(crowd), `,"attributes":{"level":5}`)
	if err := prime(full, crowd); err != nil {
		return err
	}
	results, err := b.compare(256,
		contender{"plain, new players", drawing(s.Addr, 1, newPlayer, "")},
		contender{"plain, the crowd of 50,000", drawing(s.Addr, 1, among(crowd), "")},
		contender{"everything on, the crowd of 50,000", full},
		contender{"plain with a blacklist of 100,000", drawing(s.Addr, 3, newPlayer, "")},
		contender{"plain ten-pulls", drawing(s.Addr, 1, newPlayer, `,"count":10`)},
		contender{"100 awards of 10,000 units", drawing(s.Addr, 6, newPlayer, "")})
	if err != nil {
		return err
	}
	fmt.Printf("a ten-pull costs %.1f single draws\n", results[0].rate()/results[4].rate())
	answered := crowd + 9*results[4].ok
	for _, r := range results {
		answered += r.ok
	}

	if err := prime(drawing(s.Addr, 4, among(veterans), `,"count":100`), veterans*past/100); err != nil {
		return err
	}
	if err := prime(drawing(s.Addr, 5, among(crowd), ""), crowd); err != nil {
		return err
	}
	results, err = b.compare(8,
		contender{"players with a draw or two", drawing(s.Addr, 5, among(crowd), "")},
		contender{"players with over 10,000", drawing(s.Addr, 4, among(veterans), "")})
	if err != nil {
		return err
	}
	return s.checkRecords(answered + veterans*past + crowd + results[0].ok + results[1].ok)
}

// benchFairness times new players while as many connections again misbehave.
func benchFairness(b *bench) error {
	s, err := b.serve()
	if err != nil {
		return err
	}
	for id, file := range []string{plainStrategy, strings.ReplaceAll(plainStrategy, "100000000", "10")} {
		if err := s.apply(int64(id+1), file); err != nil {
			return err
		}
	}
	players, retries := drawing(s.Addr, 1, newPlayer, ""), drawing(s.Addr, 1, newPlayer, "")
	retries.request = func(n int64, path, body []byte) ([]byte, []byte) { return players.request(-1-n%1000, path, body) }
	troubles := []contender{
		{"alone", load{}},
		{"beside one hot player", drawing(s.Addr, 1, among(1), "")},
		{"beside a sold-out strategy", drawing(s.Addr, 2, newPlayer, "")},
		{"beside a storm of retries", retries},
	}
	const connections = 64
	results, others := make([]result, len(troubles)), make([]result, len(troubles))
	players.connections, players.duration = connections, b.round
	for range b.rounds {
		for i, trouble := range troubles {
			var troubled errgroup.Group
			if trouble.load.request != nil {
				trouble.load.connections, trouble.load.duration = connections, b.round
				troubled.Go(func() error {
					r, err := trouble.load.run()
					others[i] = others[i].plus(r)
					return err
				})
			}
			r, err := players.run()
			if err := errors.Join(err, troubled.Wait()); err != nil {
				return err
			}
			results[i] = results[i].plus(r)
		}
	}
	for i, r := range results {
		fmt.Printf("%d connections %-28s %6.0f/s, %d errors, p99 %s, %.2f times the usual; the others got %d answers and %d errors\n",
			connections, troubles[i].name+":", r.rate(), r.failed, r.percentile(99).Round(10*time.Microsecond),
			float64(r.percentile(99))/float64(results[0].percentile(99)), others[i].ok, others[i].failed)
	}
	return nil
}

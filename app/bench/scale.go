package main

import (
	"errors"
	"fmt"
	"strings"
	"time"
)

func init() {
	for name, serve := range map[string]func(*bench, ...string) (*site, error){"": (*bench).serve, "-embedded": (*bench).serveEmbedded} {
		cases["small"+name] = benchCase{long: true, run: func(b *bench) error { return b.benchCampaignOf(serve, size{2000, 8, 3, 10}) }}
		cases["large"+name] = benchCase{long: true, run: func(b *bench) error { return b.benchCampaignOf(serve, size{1_000_000, 1000, 1000, manySKUs}) }}
	}
}

// size is a campaign. Each player has made five draws.
type size struct{ players, awards, strategies, skus int64 }

// wideStrategy has odds that fall off as 1/n. Every tenth award has stock and
// a tree, and the first needs a claim.
func wideStrategy(awards int64) string {
	var file strings.Builder
	file.WriteString("name: Wide\nlimits: {day: 100000}\nfallback_award: 2\nawards:\n")
	for id := int64(1); id <= awards; id++ {
		more := ""
		switch {
		case id == 1:
			more = ", claim_within: 720h, weight: 0.02"
		case id%10 == 3:
			more = ", stock: 10000000, tree: tree_lock"
			fallthrough
		default:
			more += fmt.Sprintf(", weight: %.6f", 1/float64(id))
		}
		fmt.Fprintf(&file, "  - {id: %d, title: Award %[1]d%s}\n", id, more)
	}
	return file.String() + `  - {id: 9999, title: Coupon, weight: 0.000001, codes: true}
trees:
  - id: tree_lock
    root: rule_lock
    nodes:
      - {key: rule_lock, value: "1", allow: rule_stock, take_over: rule_luck_award}
      - {key: rule_stock, allow: rule_luck_award}
      - {key: rule_luck_award, value: "2:1,100"}
`
}

// benchCampaignOf fills a site through the API, then times all that a user can call.
func (b *bench) benchCampaignOf(serve func(*bench, ...string) (*site, error), z size) error {
	file := wideStrategy(z.awards - 1)
	full, err := serve(b, "--token-secret", "a-secret-that-only-the-benchmark-uses")
	if err != nil {
		return err
	}
	started := time.Now()
	if err := full.addSKUs(z.skus); err != nil {
		return err
	}
	for id := z.strategies; id > 1; id-- {
		if err := full.apply(id, plainStrategy); err != nil {
			return err
		}
	}
	if err := full.apply(1, file); err != nil {
		return err
	}
	if err := prime(drawing(full.Addr, 1, newPlayer, `,"count":5`), z.players); err != nil {
		return err
	}
	fmt.Printf("%d draws by %d players, %d awards, %d strategies and %d SKUs, stored in %s\n",
		5*z.players, z.players, z.awards, z.strategies, z.skus, time.Since(started).Round(time.Second))
	time.Sleep(10 * time.Second) // for the worker

	empty, err := serve(b)
	if err != nil {
		return err
	}
	if err := errors.Join(empty.apply(1, plainStrategy), empty.apply(2, file)); err != nil {
		return err
	}
	fresh := contender{"this campaign, no draws stored", drawing(empty.Addr, 2, newPlayer, "")}
	_, err = b.compare(256, fresh,
		contender{"this campaign, as stored", drawing(full.Addr, 1, newPlayer, "")},
		contender{"plain, no draws stored", drawing(empty.Addr, 1, newPlayer, "")},
		contender{"plain, beside this campaign", drawing(full.Addr, z.strategies, newPlayer, "")})
	if err != nil {
		return err
	}

	if err := b.timeCalls(full, file); err != nil {
		return err
	}
	if err := full.timePages(1, 3); err != nil {
		return err
	}
	if err := b.reportProof(full, 1); err != nil {
		return err
	}
	// Reading every record may have pushed the indexes out of the database's memory.
	_, err = b.compare(256, fresh, contender{"this campaign, straight after its exports", drawing(full.Addr, 1, newPlayer, "")})
	fmt.Printf("peak resident %s\n", full.memory("VmHWM"))
	return err
}

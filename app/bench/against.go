package main

import (
	"errors"
	"flag"
	"fmt"
	"slices"
	"strings"
	"time"
)

func init() { cases["against"] = benchCase{run: benchAgainst, long: true} }

var (
	otherBinary = flag.String("against", "", "another build of tombola, for the case against")
	onlyLoads   = flag.String("loads", "", "the loads of the case against, with commas between; default: all")
)

// sharedLoad is a load that any build can take, on strategies 1 and up that all have one file.
type sharedLoad struct {
	name       string
	file       string
	strategies int64
	crowd      int64 // returning players; 0 for new ones
	more       string
	embedded   bool
}

func sharedLoads() []sharedLoad {
	const budgeted = `{budget: 100000000000, awards: [{id: 1, title: Points, weight: 1, value: "1,100"}]}`
	// A unit comes out every 2 ms, and far more draws land on it than that.
	paced := fmt.Sprintf("starts_at: %s\nends_at: %s\nawards: [{id: 1, title: Coffee, chance: 20%%, stock: 1800000, release: even}]",
		time.Now().Format(time.RFC3339), time.Now().Add(time.Hour).Format(time.RFC3339))
	return []sharedLoad{
		{name: "paced", file: paced, strategies: 1},
		{name: "new", file: plainStrategy, strategies: 1},
		{name: "returning", file: plainStrategy, strategies: 1, crowd: 50_000},
		{name: "returning-many", file: plainStrategy, strategies: 1, crowd: 200_000},
		{name: "everything", file: fullStrategy(), strategies: 1, crowd: 50_000, more: `,"attributes":{"level":5}`},
		{name: "sold-out", file: strings.ReplaceAll(plainStrategy, "100000000", "10"), strategies: 1},
		{name: "budgets", file: budgeted, strategies: 300},
		{name: "embedded-new", file: plainStrategy, strategies: 1, embedded: true},
		{name: "embedded-returning", file: plainStrategy, strategies: 1, crowd: 20_000, embedded: true},
	}
}

// benchAgainst has this build and another take turns at the same loads.
func benchAgainst(b *bench) error {
	if *otherBinary == "" {
		return errors.New("name the other build with -against")
	}
	for _, shared := range sharedLoads() {
		if *onlyLoads != "" && !slices.Contains(strings.Split(*onlyLoads, ","), shared.name) {
			continue
		}
		keep := len(b.cleanups)
		other, err := b.prepare(shared, *otherBinary)
		if err != nil {
			return err
		}
		this, err := b.prepare(shared, b.binary)
		if err != nil {
			return err
		}
		if _, err := b.compare(256, contender{shared.name + ", the other build", other}, contender{shared.name + ", this build", this}); err != nil {
			return err
		}
		b.cleanUp(keep)
	}
	return nil
}

// prepare starts a build, and warms it up with the load that it gives.
func (b *bench) prepare(shared sharedLoad, binary string) (load, error) {
	defer func(own string) { b.binary = own }(b.binary)
	b.binary = binary
	serve := b.serve
	if shared.embedded {
		serve = b.serveEmbedded
	}
	s, err := serve()
	if err != nil {
		return load{}, err
	}
	player := newPlayer
	if shared.crowd > 0 {
		player = among(shared.crowd)
	}
	loads := make([]load, shared.strategies)
	for i := range shared.strategies {
		if err := s.apply(i+1, shared.file); err != nil {
			return load{}, err
		}
		loads[i] = drawing(s.Addr, i+1, player, shared.more)
	}
	mixed := loads[0]
	mixed.request = func(n int64, path, body []byte) ([]byte, []byte) {
		return loads[n%shared.strategies].request(n, path, body)
	}
	return mixed, prime(mixed, max(shared.crowd+5000, 20_000))
}

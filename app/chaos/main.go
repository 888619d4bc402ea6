// Command chaos runs two servers, a worker, a database and Redis as real
// processes, breaks them under load, and then checks the records against what
// the clients were told.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"os/signal"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/tombola-engine/tombola/infrastructure/throwaway"
)

type options struct {
	seed       uint64
	faults     int
	topologies []throwaway.Topology
	only       []string
	clients    int
	think      time.Duration
	without    string
	binary     string
	timings    bool
	keep       bool
}

func main() {
	o := options{topologies: throwaway.Topologies}
	flag.Uint64Var(&o.seed, "seed", 1, "decides the faults, their order and their targets; 0 picks one")
	flag.IntVar(&o.faults, "faults", 0, "how many faults, shared among the topologies; default: every kind once")
	flag.Func("topology", "standalone, sentinel or cluster; default: each in turn", func(name string) error {
		if o.topologies = []throwaway.Topology{throwaway.Topology(name)}; !slices.Contains(throwaway.Topologies, o.topologies[0]) {
			return fmt.Errorf("expected one of %v", throwaway.Topologies)
		}
		return nil
	})
	flag.Func("only", "the kinds of fault, with commas between: "+strings.Join(faultNames(), ", "), func(names string) error {
		o.only = strings.Split(names, ",")
		return among(faultNames(), o.only...)
	})
	flag.IntVar(&o.clients, "clients", 8, "clients of each workload")
	flag.DurationVar(&o.think, "think", 150*time.Millisecond, "a client's mean pause, which it skips as a fault strikes")
	guardNames := slices.Sorted(maps.Keys(guards))
	flag.Func("without", "take a guard out of the database, to see the run fail: "+strings.Join(guardNames, ", "), func(name string) error {
		o.without = name
		return among(guardNames, name)
	})
	flag.StringVar(&o.binary, "binary", "", "run this build of tombola, such as an older release; default: build the source")
	flag.BoolVar(&o.timings, "timings", false, "also fail when draws resume, or slots return, later than promised")
	flag.BoolVar(&o.keep, "keep", false, "keep the logs and data of a run that passes")
	flag.Parse()
	for o.seed == 0 {
		o.seed = uint64(rand.Uint32())
	}

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := run(ctx, o)
	if ctx.Err() != nil {
		err = errors.New("interrupted")
	}
	if stop(); err != nil {
		fmt.Fprintf(os.Stderr, "chaos: FAILED with -seed %d: %v\n", o.seed, err)
		os.Exit(1)
	}
	fmt.Println("chaos: passed")
}

func among(known []string, names ...string) error {
	for _, name := range names {
		if !slices.Contains(known, name) {
			return fmt.Errorf("%q is not one of %s", name, strings.Join(known, ", "))
		}
	}
	return nil
}

func run(ctx context.Context, o options) (err error) {
	started := time.Now()
	plans := plan(o)
	if len(plans) == 0 || o.clients < 1 {
		return errors.New("these flags leave no fault to inject, or no client")
	}
	dir, err := os.MkdirTemp("", "tombola-chaos")
	if err != nil {
		return err
	}
	defer func() {
		if err != nil || o.keep {
			fmt.Println("logs and data are in", dir)
		} else {
			err = os.RemoveAll(dir)
		}
	}()
	if o.binary == "" {
		if o.binary, err = buildSkewable(dir); err != nil {
			return err
		}
	}
	mysql, err := throwaway.StartMySQL(dir)
	if err != nil {
		return err
	}
	defer mysql.Kill()
	fmt.Printf("seed %d, %d cores, SQL %s\n", o.seed, runtime.NumCPU(), mysql.Version)

	var results report
	for _, topology := range o.topologies {
		if len(plans[topology]) == 0 {
			continue
		}
		fmt.Printf("\n== %s: %d faults\n", topology, len(plans[topology]))
		s := &site{mysql: mysql}
		if err = s.start(ctx, dir, o.binary, topology); err == nil {
			err = newTrial(s, o, &results).run(ctx, plans[topology])
		}
		if s.stop(); err != nil {
			return fmt.Errorf("%s: %w", topology, err)
		}
	}
	late := results.print(os.Stdout)
	fmt.Printf("took %s\n", time.Since(started).Round(time.Second))
	if o.timings {
		return late
	}
	return nil
}

// plan deals the faults out to the topologies.
func plan(o options) map[throwaway.Topology][]fault {
	dice := rand.New(rand.NewPCG(o.seed, 0))
	deck := func(topologies ...throwaway.Topology) []fault {
		kinds := slices.DeleteFunc(slices.Clone(faults), func(f fault) bool {
			return f.needs != "" && !slices.Contains(topologies, f.needs) || o.only != nil && !slices.Contains(o.only, f.name)
		})
		dice.Shuffle(len(kinds), func(i, j int) { kinds[i], kinds[j] = kinds[j], kinds[i] })
		return kinds
	}
	plans := map[throwaway.Topology][]fault{}
	if o.faults == 0 {
		for i, f := range deck(o.topologies...) {
			topology := f.needs
			if topology == "" {
				topology = o.topologies[i%len(o.topologies)]
			}
			plans[topology] = append(plans[topology], f)
		}
		return plans
	}
	able := slices.DeleteFunc(slices.Clone(o.topologies), func(t throwaway.Topology) bool { return len(deck(t)) == 0 })
	for i, topology := range able {
		for share := (o.faults + i) / len(able); len(plans[topology]) < share; {
			next := deck(topology)
			plans[topology] = append(plans[topology], next[:min(len(next), share-len(plans[topology]))]...)
		}
	}
	return plans
}

// Command bench measures the built binary on servers of its own, each case
// beside a bare Gin echo from the same run.
package main

import (
	"flag"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"time"
)

// cases are the benchmarks by name. Each file adds its own.
var cases = map[string]benchCase{}

type benchCase struct {
	run  func(*bench) error
	long bool // runs only when named
}

func main() {
	only := flag.String("only", "", "the cases to run, with commas between; default: all but the long ones. One of "+
		strings.Join(slices.Sorted(maps.Keys(cases)), ", "))
	round := flag.Duration("round", 4*time.Second, "how long one round of load lasts")
	rounds := flag.Int("rounds", 3, "rounds of each load, taken in turn with the loads that it is compared to")
	role := flag.String("serve", "", "internal: run as the echo or a baseline")
	flag.Parse()

	var err error
	if *role != "" {
		err = rivals[*role](flag.Args())
	} else {
		err = runCases(*only, *round, *rounds)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func runCases(only string, round time.Duration, rounds int) error {
	names := slices.DeleteFunc(slices.Sorted(maps.Keys(cases)), func(name string) bool { return cases[name].long })
	if only != "" {
		names = strings.Split(only, ",")
	}
	for _, name := range names {
		if cases[name].run == nil {
			return fmt.Errorf("there is no case %q", name)
		}
	}
	b := &bench{round: round, rounds: rounds}
	defer b.cleanUp(0)
	if err := b.start(); err != nil {
		return err
	}
	for _, name := range names {
		fmt.Printf("\n== %s\n", name)
		keep := len(b.cleanups)
		if err := cases[name].run(b); err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
		b.cleanUp(keep)
	}
	return nil
}

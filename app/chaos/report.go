package main

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"
	"text/tabwriter"
	"time"
)

// What -timings holds the run to.
const (
	resumeWithin = 2 * time.Second
	freeWithin   = 30 * time.Second
)

// strike is one fault that was injected.
type strike struct {
	fault
	at, over time.Time       // over is when every server drew again
	resumed  time.Duration   // from the stores being back until then
	freed    []time.Duration // from at, for each slot that it stranded
}

type report struct {
	mu      sync.Mutex
	strikes []*strike
}

func (r *report) begin(f fault) *strike {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.strikes = append(r.strikes, &strike{fault: f, at: time.Now()})
	return r.strikes[len(r.strikes)-1]
}

func (r *report) freed(cause *strike, after time.Duration) {
	r.mu.Lock()
	defer r.mu.Unlock()
	cause.freed = append(cause.freed, after)
}

func (r *report) timedStrandsOf(f fault) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.ContainsFunc(r.strikes, func(s *strike) bool { return s.name == f.name && len(s.freed) > 0 })
}

// during reports whether a moment fell between a fault and the recovery from it.
func (r *report) during(at time.Time) bool {
	return slices.ContainsFunc(r.strikes, func(s *strike) bool { return !at.Before(s.at) && !at.After(s.over) })
}

// print writes the table, and gives the timings that were later than promised.
func (r *report) print(w io.Writer) (late error) {
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "\nfault\ttimes\tdraws resumed: median\tworst\tslots stranded\ton sale again: median\tworst")
	for _, name := range faultNames() {
		var resumed, freed []time.Duration
		for _, s := range r.strikes {
			if s.name == name {
				resumed, freed = append(resumed, s.resumed), append(freed, s.freed...)
			}
		}
		if len(resumed) > 0 {
			fmt.Fprintf(table, "%s\t%d\t%s\t%d\t%s\n", name, len(resumed), spread(resumed), len(freed), spread(freed))
		}
		if len(resumed) > 0 && slices.Max(resumed) > resumeWithin {
			late = errors.Join(late, fmt.Errorf("%s: draws took more than %s to resume", name, resumeWithin))
		}
		if len(freed) > 0 && slices.Max(freed) > freeWithin {
			late = errors.Join(late, fmt.Errorf("%s: a slot took more than %s to go back on sale", name, freeWithin))
		}
	}
	_ = table.Flush()
	if fmt.Fprintf(w, "%d faults\n", len(r.strikes)); late != nil {
		fmt.Fprintln(w, "later than promised:", late)
	}
	return late
}

func spread(times []time.Duration) string {
	if len(times) == 0 {
		return "-\t-"
	}
	slices.Sort(times)
	return fmt.Sprintf("%.2f s\t%.2f s", times[len(times)/2].Seconds(), times[len(times)-1].Seconds())
}

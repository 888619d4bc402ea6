package main

import (
	"fmt"
	"time"
)

func init() { cases["soak"] = benchCase{run: benchSoak, long: true} }

// benchSoak shows the resident memory after each of ten minutes under load.
func benchSoak(b *bench) error {
	s, err := b.serve()
	if err != nil {
		return err
	}
	if err := s.apply(1, plainStrategy); err != nil {
		return err
	}
	draws := drawing(s.Addr, 1, newPlayer, "")
	draws.connections, draws.duration = 256, time.Minute
	var answered int64
	for minute := 1; minute <= 10; minute++ {
		r, err := draws.run()
		if err != nil {
			return err
		}
		answered += r.ok
		fmt.Printf("minute %2d: %6.0f draws/s, p99 %s, %d errors, %s resident\n", minute, r.rate(), r.percentile(99).Round(time.Millisecond), r.failed, s.memory("VmRSS"))
	}
	return s.checkRecords(answered)
}

package stock

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"time"
)

// Recount is one award counted afresh from the records, beside the figures that
// SQL keeps for it, all as of one moment.
type Recount struct {
	Shelf
	Recorded    int64  // wins in the records
	Flushed     int64  // of those, the ones that the last flush covered
	HighestSlot int64  // 0 with none; those that a cut in stock left above it do not count
	Count       *int64 // strategy_award.award_count
	Surplus     *int64 // strategy_award.award_count_surplus
	Pool        PoolRecount
}

// PoolRecount is what coupon_code holds for an award that needs codes.
type PoolRecount struct {
	Won, Unwon int64
	Closed     bool // its strategy is, so other pools may have taken the unwon
}

// Finding is the audit of one award.
type Finding struct {
	Strategy    int64    `json:"strategy_id"`
	Award       int64    `json:"award_id"`
	Total       *int64   `json:"total" doc:"Null for an unlimited award."`
	Won         int64    `json:"won" doc:"Counted from the records, less the wins that lapsed or were voided."`
	Left        *int64   `json:"left"`
	Surplus     *int64   `json:"sql_surplus" doc:"strategy_award.award_count_surplus."`
	Unflushed   int64    `json:"unflushed" doc:"Wins that the surplus does not count yet. No fault."`
	RedisLeft   *int64   `json:"redis_left" doc:"Null when Redis lacks the award; the next draw rebuilds it. No fault."`
	Differences []string `json:"differences"`
}

// Audit recounts a strategy from its records and compares SQL's and Redis's
// figures with that. It changes nothing, and draws in flight are no difference.
func (k *Keeper) Audit(ctx context.Context, strategy int64) ([]Finding, error) {
	recounts, err := k.ledger.Recount(ctx, strategy)
	if err != nil {
		return nil, err
	}
	views, stranded, err := k.watch(ctx, strategy)
	if err != nil {
		return nil, err
	}
	findings := make([]Finding, len(recounts))
	for i, r := range recounts {
		f := r.finding()
		if v, found := views[r.Award]; found && !v.locks.Missing {
			f.RedisLeft = new(v.locks.Left + v.Slots(0) - v.locks.Total)
			f.differsIf(v.behind(), "Redis offers slots that are already won")
			f.differsIf(v.miscounted(), "the Redis counter is %d, but its locks leave %d", v.locks.Left, v.locks.Total-v.locks.Held)
			f.differsIf(len(stranded[r.Award]) > 0, "%d slots are locked in Redis and have no record", len(stranded[r.Award]))
		}
		findings[i] = f
	}
	return findings, nil
}

// AuditAll audits every strategy that was ever assembled.
func (k *Keeper) AuditAll(ctx context.Context) ([]Finding, error) {
	strategies, err := k.ledger.StrategiesAfter(ctx, 0, math.MaxInt32)
	all := []Finding{}
	for i := 0; err == nil && i < len(strategies); i++ {
		var findings []Finding
		findings, err = k.Audit(ctx, strategies[i])
		all = append(all, findings...)
	}
	return all, err
}

func (r Recount) finding() Finding {
	f := Finding{
		Strategy: r.Strategy, Award: r.Award, Total: r.Stock, Won: r.Recorded - r.Returned,
		Surplus: r.Surplus, Unflushed: r.Recorded - r.Flushed, Differences: []string{},
	}
	f.differsIf(r.Won != r.Flushed, "the flush counted %d wins where the records hold %d", r.Won, r.Flushed)
	if r.Count != nil {
		expected := *r.Count + r.Returned - r.Flushed
		f.differsIf(r.Surplus == nil || *r.Surplus != expected, "award_count_surplus should be %d", expected)
	}
	if r.Finite() {
		r.Won = r.Recorded
		f.Left = new(r.Left())
		f.Total = cmp.Or(r.Stock, new(f.Won+*f.Left)) // its codes are all the stock that some awards have
		f.differsIf(*f.Left < 0, "oversold by %d", -*f.Left)
		// A withdrawal can leave won codes above the count, so those are checked one by one.
		byStock := r.Shelf
		byStock.NeedsCodes = false
		f.differsIf(r.Stock != nil && r.HighestSlot > byStock.Slots(0), "slot %d is past the stock", r.HighestSlot)
	}
	if r.NeedsCodes {
		f.differsIf(r.Pool.Won != r.Recorded, "%d wins have no coupon code", r.Recorded-r.Pool.Won)
		held := r.Pool.Won + r.Pool.Unwon
		f.differsIf(held != r.Codes && !r.Pool.Closed, "the pool counts %d coupon codes and holds %d", r.Codes, held)
	}
	return f
}

func (f *Finding) differsIf(differs bool, format string, args ...any) {
	if differs {
		f.Differences = append(f.Differences, fmt.Sprintf(format, args...))
	}
}

// watch looks at both stores until every slot that it first saw locked has been
// recorded or freed. Those that outlast any commit are stranded. It also gives the
// sweep time to lock a slot that a contender has just won.
func (k *Keeper) watch(ctx context.Context, strategy int64) (map[int64]view, map[int64][]int64, error) {
	views, stranded, behind := map[int64]view{}, map[int64][]int64{}, map[int64]bool{}
	for pause := 20 * time.Millisecond; ; pause *= 2 {
		first := len(views) == 0
		seen, err := k.look(ctx, strategy, func(s Shelf) bool { return s.Finite() && (first || stranded[s.Award] != nil || behind[s.Award]) })
		if err != nil {
			return nil, nil, err
		}
		for _, v := range seen {
			slots := v.unrecorded()
			if !first {
				slots = both(slots, stranded[v.Award])
			}
			if first || behind[v.Award] {
				views[v.Award], behind[v.Award] = v, true
			}
			if !v.behind() {
				delete(behind, v.Award)
			}
			if stranded[v.Award] = slots; slots == nil {
				delete(stranded, v.Award)
			}
		}
		if len(stranded)+len(behind) == 0 || pause > patience {
			return views, stranded, nil
		}
		select {
		case <-ctx.Done():
			return nil, nil, ctx.Err()
		case <-time.After(pause):
		}
	}
}

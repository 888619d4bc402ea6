package main

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"os"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/tombola-engine/tombola/infrastructure/throwaway"
	"github.com/tombola-engine/tombola/trigger/httpapi"
)

// workload is one kind of user, with the promises made to it.
type workload interface {
	// supply runs before the load, and again with each fault, so that there is
	// always something about to run out.
	supply(ctx context.Context) error
	// visit is one user's business, seen through to definite answers.
	visit(ctx context.Context, v visitor) error
	// finish runs once the load has stopped, and brings the workload to rest.
	finish(ctx context.Context) error
	// check holds the records against the answers, and sums up what it saw.
	check(ctx context.Context) (summary string, err error)
}

// visitor is one client of a workload.
type visitor struct {
	*rand.Rand
	home  int // the server that it tries first
	think func()
}

// trial is the faults of one topology.
type trial struct {
	*site
	options
	results   *report
	dice      *rand.Rand
	crowd     *crowd
	jackpots  *jackpots
	regulars  *regulars
	lost      losses
	unfreed   []*strike // whose stranded slots have not been waited for
	workloads []workload
	strands   strandWatch

	ids, resent atomic.Int64
	surge       atomic.Bool // clients do not pause
	homebound   atomic.Bool // no player visits both servers

	requesting sync.RWMutex // is read-locked by each request in flight
	// onlyDraws is locked from a backup to its restore, and read-locked by every other
	// write. So the restore takes nothing but draws from what clients were told.
	onlyDraws sync.RWMutex

	mu     sync.Mutex
	broken map[string][]string // examples, by promise
}

func newTrial(s *site, o options, results *report) *trial {
	t := &trial{site: s, options: o, results: results, dice: rand.New(rand.NewPCG(o.seed, uint64(len(s.group.Nodes)))), broken: map[string][]string{}}
	t.crowd, t.jackpots, t.lost.draws = newCrowd(t), &jackpots{newCampaign(t, 4)}, map[int64]time.Time{}
	return t
}

func (t *trial) newID(prefix string) string { return prefix + strconv.FormatInt(t.ids.Add(1), 10) }

// expect notes a broken promise unless it holds.
func (t *trial) expect(holds bool, promise, format string, args ...any) {
	if !holds {
		t.mu.Lock()
		defer t.mu.Unlock()
		t.broken[promise] = append(t.broken[promise], fmt.Sprintf(format, args...))
	}
}

func (t *trial) run(ctx context.Context, plan []fault) error {
	if t.without != "" {
		if _, err := t.db.ExecContext(ctx, guards[t.without]); err != nil {
			return err
		}
	}
	t.regulars = newRegulars(t, len(plan))
	t.workloads = []workload{t.crowd, t.jackpots, t.regulars, newOrders(t), newWinners(t)}
	err := t.supply(ctx)
	if err == nil {
		err = t.underLoad(ctx, plan)
	}
	if err == nil {
		err = t.verify(ctx)
	}
	for promise, examples := range t.broken {
		err = errors.Join(err, fmt.Errorf("BROKEN %d times: %s\n    %s", len(examples), promise, strings.Join(examples[:min(len(examples), 3)], "\n    ")))
	}
	return err
}

func (t *trial) supply(ctx context.Context) error {
	t.onlyDraws.RLock()
	defer t.onlyDraws.RUnlock()
	return together(len(t.workloads), func(i int) error { return t.workloads[i].supply(ctx) })
}

func together(count int, work func(i int) error) error {
	var group errgroup.Group
	for i := range count {
		group.Go(func() error { return work(i) })
	}
	return group.Wait()
}

func (t *trial) underLoad(ctx context.Context, plan []fault) error {
	group, ctx := errgroup.WithContext(ctx)
	var over atomic.Bool
	repeat := func(step func() error) {
		group.Go(func() (err error) {
			for err == nil && ctx.Err() == nil && !over.Load() {
				err = step()
			}
			return err
		})
	}
	for i := range t.clients * len(t.workloads) {
		v := visitor{Rand: rand.New(rand.NewPCG(t.dice.Uint64(), 0)), home: i % len(t.servers)}
		v.think = func() {
			if !t.surge.Load() && !over.Load() {
				time.Sleep(time.Duration(v.Float64() * 2 * float64(t.think)))
			}
		}
		repeat(func() error {
			v.think()
			return t.workloads[i/t.clients].visit(ctx, v)
		})
	}
	repeat(func() error {
		time.Sleep(200 * time.Millisecond)
		t.strands.look(ctx, t)
		return nil
	})
	group.Go(func() error {
		defer over.Store(true)
		for i, f := range plan {
			if err := t.strike(ctx, f, i == 0); err != nil {
				return fmt.Errorf("%s: %w", f.name, err)
			}
		}
		return t.strands.await(ctx, nil)
	})
	return group.Wait()
}

// strike injects one fault and times the recovery.
func (t *trial) strike(ctx context.Context, f fault, first bool) error {
	// Each fault has dice of its own, so that its timing cannot change a later one.
	b := &blow{trial: t, dice: rand.New(rand.NewPCG(t.dice.Uint64(), 0))}
	if err := throwaway.Await(ctx, t.group.Redundant); err != nil {
		return err
	}
	if f.forgets {
		if err := t.awaitStrands(ctx); err != nil {
			return err
		}
	}
	if b.dice.IntN(12) == 0 || first || f.guessed {
		if err := t.crowd.earnTrust(ctx); err != nil {
			return err
		}
	}
	// Half of the time the admins are still at work when the fault comes.
	supplied := make(chan error, 1)
	if b.dice.IntN(2) == 0 {
		supplied <- t.supply(ctx)
	} else {
		time.AfterFunc(t.think, func() { supplied <- t.supply(ctx) })
	}
	t.surge.Store(true)
	time.Sleep(t.think + time.Duration(b.dice.IntN(50))*time.Millisecond)
	time.AfterFunc(100*time.Millisecond, func() { t.surge.Store(false) })
	t.homebound.Store(f.guessed)

	struck := t.results.begin(f)
	t.strands.blame(struck)
	scrambled := make(chan error, 1)
	go func() { scrambled <- t.crowd.scramble(ctx) }()
	if err := f.inject(b, ctx); err != nil {
		return err
	}
	t.homebound.Store(false)
	back := time.Now()
	if err := together(len(t.servers), func(server int) error { return t.crowd.probe(ctx, server) }); err != nil {
		return err
	}
	struck.over = time.Now()
	struck.resumed = struck.over.Sub(back)
	fmt.Printf("  %-18s stores back after %5d ms, draws %4d ms later\n", f.name, back.Sub(struck.at).Milliseconds(), struck.resumed.Milliseconds())

	err := together(len(t.servers), func(server int) error {
		return throwaway.Await(ctx, func(ctx context.Context) error {
			_, err := t.succeeds(ctx, call{server: server, method: http.MethodGet, path: "/readyz"})
			return err
		})
	})
	if err = errors.Join(err, <-supplied, <-scrambled); err == nil && b.mend != nil {
		err = b.mend()
	}
	t.unfreed = append(t.unfreed, struck)
	return err
}

// awaitStrands comes before a loss of Redis, which would free stranded slots early. Each kind of fault is waited out once.
func (t *trial) awaitStrands(ctx context.Context) error {
	for _, struck := range t.unfreed {
		if !t.results.timedStrandsOf(struck.fault) {
			if err := t.strands.await(ctx, struck); err != nil {
				return err
			}
		}
	}
	t.unfreed = nil
	return nil
}

func (t *trial) verify(ctx context.Context) error {
	// A record that is wrong stays wrong, so only a sound site is worth waiting for.
	const waitForWorker = 3 // the workloads from here on
	for _, group := range [][]workload{t.workloads[:waitForWorker], t.workloads[waitForWorker:]} {
		err := together(len(group), func(i int) error {
			_, err := group[i].check(ctx)
			return err
		})
		if err != nil || len(t.broken) > 0 {
			return err
		}
	}
	if err := t.audit(ctx); err != nil {
		return err
	}
	if err := together(len(t.workloads), func(i int) error { return t.workloads[i].finish(ctx) }); err != nil {
		return err
	}
	for _, w := range t.workloads {
		summary, err := w.check(ctx)
		if err != nil {
			return err
		}
		fmt.Println(summary)
	}
	fmt.Printf("%d requests were sent again, and restores took %d draws\n", t.resent.Load(), len(t.lost.draws))
	for _, process := range append(t.servers, t.worker) {
		log, err := os.ReadFile(process.Log)
		if err != nil {
			return err
		}
		for _, text := range []string{redisPassword, throwaway.AdminKey, throwaway.DrawKey, "panic"} {
			t.expect(!strings.Contains(string(log), text), "no secret and no panic in a log", "%s holds %q", process.Log, text)
		}
	}
	return t.audit(ctx)
}

// audit waits for the product's own audit to be clean, with every draw flushed.
func (t *trial) audit(ctx context.Context) error {
	return throwaway.Await(ctx, func(ctx context.Context) error {
		var audit httpapi.Audit
		if err := t.admin(ctx, http.MethodGet, "/v1/audit", nil, &audit); err != nil {
			return err
		}
		settled := audit.Clean
		for _, award := range audit.Awards {
			settled = settled && award.Unflushed == 0
		}
		if !settled {
			time.Sleep(time.Second)
			return fmt.Errorf("the audit is not clean: %+v", audit)
		}
		return nil
	})
}

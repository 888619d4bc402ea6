package main

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"syscall"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/tombola-engine/tombola/infrastructure/throwaway"
)

func init() {
	cases["rebuild"] = benchCase{run: benchRebuild}
	cases["overload"] = benchCase{run: benchOverload}
}

// rebuildStrategy gives award 2, unless a request asks for award 1.
const rebuildStrategy = `
chain: [{rule: rule_expr, value: "attributes.want == 1", awards: [1]}]
awards:
  - {id: 1, title: Sold a million times, weight: 0, stock: 2000000}
  - {id: 2, title: The other award, weight: 1, stock: 100000000}
`

const unitsSold = 1_000_000

// benchRebuild takes an award's keys out of Redis and times the next draw of it.
// There is no worker, so the draw does all of the rebuild and the mark stays put.
func benchRebuild(b *bench) error {
	s, err := b.serve("--no-worker")
	if err != nil {
		return err
	}
	if err := s.sellAMillion(); err != nil {
		return err
	}
	var namespace string
	if err := s.db.QueryRow("SELECT CONCAT('tombola:', name) FROM installation").Scan(&namespace); err != nil {
		return err
	}
	client := redis.NewClient(&redis.Options{Addr: b.redis.Addr})
	defer client.Close()

	other := drawing(s.Addr, 1, newPlayer, "")
	other.connections, other.duration = 64, b.round
	calm, err := other.run()
	if err != nil {
		return err
	}
	fmt.Printf("the other award, undisturbed: %s\n", summary(calm))
	answered := unitsSold + calm.ok
	for _, mark := range []int64{unitsSold, 0} {
		if _, err := s.db.Exec("UPDATE award_stock SET mark = ? WHERE award_id = 1", mark); err != nil {
			return err
		}
		var took time.Duration
		meanwhile, err := other.during(func() error {
			key := namespace + ":{1}:award:1:"
			if lost, err := client.Del(context.Background(), key+"left", key+"total", key+"slots").Result(); lost != 3 {
				return errors.Join(errors.New("the award's keys were not in Redis"), err)
			}
			started := time.Now()
			answer, err := s.admin(http.MethodPost, "/v1/strategies/1/draws", fmt.Sprintf(`{"user_id":"first","request_id":"%d","attributes":{"want":1}}`, mark))
			if took = time.Since(started); err == nil && !strings.Contains(string(answer), `"award_id":1,`) {
				err = fmt.Errorf("the draw did not win the award: %s", answer)
			}
			return err
		})
		if err != nil {
			return err
		}
		fmt.Printf("mark at %d: rebuilt and won in %s; the other award meanwhile: %s\n", mark, took.Round(time.Millisecond), summary(meanwhile))
		answered += 1 + meanwhile.ok
	}
	return s.checkRecords(answered)
}

// sellAMillion writes the records directly, and assembles again to have them counted.
func (s *site) sellAMillion() error {
	if err := s.apply(1, rebuildStrategy); err != nil {
		return err
	}
	for _, statement := range []string{
		"CREATE TABLE digit (d INT PRIMARY KEY)",
		"INSERT INTO digit VALUES (0), (1), (2), (3), (4), (5), (6), (7), (8), (9)",
		"INSERT INTO draw_outcome VALUES (1, 1, 1, 1, '', '', '', 1, '')",
		`INSERT INTO draw (strategy_id, id, user_id, number, request_id, part, award_id, slot, outcome_id, created_at)
			SELECT 1, n, LPAD(n, 8, '0'), 1, '1', 0, 1, n, 1, 0 FROM (
				SELECT 1 + a.d + 10*b.d + 100*c.d + 1000*e.d + 10000*f.d + 100000*g.d AS n FROM digit a, digit b, digit c, digit e, digit f, digit g) numbers ORDER BY n`,
	} {
		if _, err := s.db.Exec(statement); err != nil {
			return err
		}
	}
	return s.apply(1, rebuildStrategy)
}

// during keeps a load up, in short runs, for as long as some work takes.
func (l load) during(work func() error) (total result, err error) {
	l.duration = 500 * time.Millisecond
	done := make(chan error, 1)
	time.AfterFunc(l.duration/5, func() { done <- work() })
	for len(done) == 0 && err == nil {
		var r result
		r, err = l.run()
		total = total.plus(r)
	}
	return total, errors.Join(err, <-done)
}

func summary(r result) string {
	round := func(p float64) time.Duration { return r.percentile(p).Round(100 * time.Microsecond) }
	return fmt.Sprintf("%.0f draws/s, %.0f refusals/s; answers p50 %s, p99 %s, slowest %s", r.rate(), float64(r.failed)/r.took.Seconds(), round(50), round(99), round(100))
}

// benchOverload sends far more than the server may take on, from clients that
// ignore Retry-After; and then does the same while each store hangs.
func benchOverload(b *bench) error {
	s, err := b.serve("--max-in-flight", "256")
	if err != nil {
		return err
	}
	if err := s.apply(1, plainStrategy); err != nil {
		return err
	}
	flood := drawing(s.Addr, 1, newPlayer, "")
	flood.duration = b.round
	rounds := func(name string, connections int) (total result, err error) {
		flood.connections = connections
		for range b.rounds {
			r, err := flood.run()
			if err != nil {
				return total, err
			}
			fmt.Printf("%s, %d connections: %s; resident %s\n", name, connections, summary(r), s.memory("VmRSS"))
			total.ok, total.failed = total.ok+r.ok, total.failed+r.failed
		}
		return total, nil
	}
	within, err := rounds("at the limit", 256)
	if err != nil {
		return err
	}
	past, err := rounds("past it", 8192)
	if err != nil {
		return err
	}
	if err := s.checkRefusals(within.failed + past.failed); err != nil {
		return err
	}
	// A starved process may send a script twice, and the worker then has slots to free.
	if err := throwaway.Await(context.Background(), func(context.Context) error { return s.checkRecords(within.ok + past.ok) }); err != nil {
		return err
	}
	for _, store := range []struct {
		name string
		*throwaway.Process
	}{{"Redis", b.redis.Process}, {"the database", b.mysql.Process}} {
		store.Signal(syscall.SIGSTOP)
		_, err := rounds(store.name+" hung", 1024)
		if store.Signal(syscall.SIGCONT); err != nil {
			return err
		}
	}
	return nil
}

// checkRefusals fails unless every answer that was no success was a 503 for overload.
func (s *site) checkRefusals(refused int64) error {
	metrics, err := s.admin(http.MethodGet, "/metrics", "")
	_, rest, _ := strings.Cut(string(metrics), `{code="overloaded",route="/v1/strategies/:id/draws",status="503"}`)
	var overloaded float64
	if _, _ = fmt.Sscan(rest, &overloaded); err == nil && int64(overloaded) != refused {
		err = fmt.Errorf("%d requests were refused, %.0f of them as overloaded", refused, overloaded)
	}
	return err
}

package main

import (
	"fmt"
	"io"
	"net/http"
	"sync"
	"time"
)

func init() {
	cases["webhook"] = benchCase{run: benchWebhook}
	rivals["receiver"] = serveReceiver
}

const backlog = 100_000

// serveReceiver accepts what comes to /up and turns away what comes to /down. A
// GET tells how many events it has accepted, and in how many calls.
func serveReceiver(args []string) error {
	var mu sync.Mutex
	events, calls := map[string]bool{}, 0
	routes := http.NewServeMux()
	routes.HandleFunc("POST /down", func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusServiceUnavailable) })
	routes.HandleFunc("POST /up", func(_ http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		mu.Lock()
		defer mu.Unlock()
		events[r.Header.Get("webhook-id")] = true
		calls++
	})
	routes.HandleFunc("GET /", func(w http.ResponseWriter, _ *http.Request) {
		mu.Lock()
		defer mu.Unlock()
		fmt.Fprintln(w, len(events), calls)
	})
	return http.ListenAndServe(args[0], routes)
}

func withWebhook(address, path string) string {
	return plainStrategy + "webhook: http://" + address + path + "\n"
}

// benchWebhook gives each side a server of its own, so that the plain draws do
// not pay for the other's worker. Every draw is a win.
func benchWebhook(b *bench) error {
	receiver, err := b.rival("receiver")
	if err != nil {
		return err
	}
	var sites [2]*site
	for i, file := range []string{plainStrategy, withWebhook(receiver, "/down")} {
		if sites[i], err = b.serve("--allow-private-webhooks"); err != nil {
			return err
		}
		if err := sites[i].apply(1, file); err != nil {
			return err
		}
	}
	plain, hooked := sites[0], sites[1]
	results, err := b.compare(256,
		contender{"plain draws", drawing(plain.Addr, 1, newPlayer, "")}, contender{"with a receiver that is down", drawing(hooked.Addr, 1, newPlayer, "")})
	if err != nil {
		return err
	}
	if err := hooked.drain(receiver); err != nil {
		return err
	}
	return hooked.checkRecords(results[1].ok + backlog)
}

// drain piles up a backlog, mends the URL, and times the events until the last
// is stored as delivered.
func (s *site) drain(receiver string) error {
	if err := s.apply(2, withWebhook(receiver, "/down")); err != nil {
		return err
	}
	pile := drawing(s.Addr, 2, newPlayer, `,"count":10`)
	pile.connections, pile.duration, pile.requests = 64, 2*time.Minute, backlog/10
	if piled, err := pile.run(); err != nil {
		return err
	} else if piled.ok != pile.requests {
		return fmt.Errorf("only %d of %d requests for the backlog succeeded", piled.ok, pile.requests)
	}

	started := time.Now()
	if err := s.apply(2, withWebhook(receiver, "/up")); err != nil {
		return err
	}
	for ; time.Since(started) < 2*time.Minute; time.Sleep(50 * time.Millisecond) {
		events, calls, err := received(receiver)
		if err != nil {
			return err
		}
		if events < backlog {
			continue
		}
		if delivered, err := s.number("SELECT COUNT(*) FROM win WHERE strategy_id = 2 AND stage = 'delivered'"); err != nil {
			return err
		} else if took := time.Since(started); delivered == backlog {
			fmt.Printf("a backlog of %d events drained in %s: %.0f a second, %d sent twice\n", events, took.Round(100*time.Millisecond), backlog/took.Seconds(), calls-events)
			return nil
		}
	}
	return fmt.Errorf("the backlog of %d events never drained", backlog)
}

func received(receiver string) (events, calls int, err error) {
	response, err := http.Get("http://" + receiver)
	if err != nil {
		return 0, 0, err
	}
	defer response.Body.Close()
	_, err = fmt.Fscan(response.Body, &events, &calls)
	return events, calls, err
}

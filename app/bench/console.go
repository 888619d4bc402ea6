package main

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/tombola-engine/tombola/app/chromium"
	"github.com/tombola-engine/tombola/infrastructure/throwaway"
	"github.com/tombola-engine/tombola/trigger/httpapi"
)

func init() { cases["console"] = benchCase{run: benchConsole, long: true} }

const (
	consoleDraws      = 1_000_000
	consoleStrategies = 1000
)

func benchConsole(b *bench) error {
	s, err := b.serve("--token-secret", "a-token-secret-for-benchmarks-only")
	if err != nil {
		return err
	}
	for id := int64(1); id <= consoleStrategies; id++ {
		if err := s.apply(id, plainStrategy+"limits: {day: 1000}\n"); err != nil {
			return err
		}
	}
	// The busy strategy has the highest id, so that it is on the overview's first page.
	filling := drawing(s.Addr, consoleStrategies, newPlayer, `,"count":10`)
	filling.connections, filling.duration, filling.requests = 64, 15*time.Minute, consoleDraws/10
	filled, err := filling.run()
	stored := 10 * filled.ok
	if err != nil {
		return err
	} else if stored != consoleDraws {
		return fmt.Errorf("only %d draws were made", stored)
	}
	if err := s.reportFlush(stored); err != nil {
		return err
	}
	fmt.Printf("%d strategies, %d draws stored\n", consoleStrategies, stored)
	return s.timePages(consoleStrategies, b.rounds)
}

// stopwatch leaves in window.shown the first frame after a condition holds, by
// the page's own clock, which starts when the browser begins to load it.
const stopwatch = `(function watch() {
	if (%s) requestAnimationFrame(() => setTimeout(() => (window.shown = performance.now())));
	else setTimeout(watch, 2);
})()`

// inConsole gives use a tab of Chromium that is signed in, with a stopwatch on each page that it loads.
func (s *site) inConsole(use func(tab context.Context) error) error {
	ctx, cancel := context.WithTimeout(context.Background(), 15*time.Minute)
	defer cancel()
	tab, stop, err := chromium.Start(ctx)
	if err != nil {
		return err
	}
	defer stop()
	watch := fmt.Sprintf(stopwatch, "("+chromium.PageShown+") || "+chromium.WheelShown)
	if _, err := chromedp.Call(tab, page.AddScriptToEvaluateOnNewDocument, page.AddScriptToEvaluateOnNewDocumentParams{Source: watch}); err != nil {
		return err
	}
	if err := chromedp.Do(tab, chromedp.EmulateViewport(1280, 900), chromedp.Navigate(s.URL()), chromedp.SendKeys("[name=key]", throwaway.AdminKey+kb.Enter)); err != nil {
		return err
	}
	if err := chromium.Await(tab, chromium.PageShown); err != nil {
		return err
	}
	return use(tab)
}

// timePages times each page until its content shows, on any site whose strategy
// has draws. Without --token-secret, or limits in the strategy, it leaves the
// wheel out and says so.
func (s *site) timePages(strategy int64, rounds int) error {
	pages, err := s.pagesOf(strategy)
	if err != nil {
		return err
	}
	return s.inConsole(func(tab context.Context) error { return s.timeEach(tab, pages, rounds) })
}

func (s *site) timeEach(tab context.Context, pages []consolePage, rounds int) (err error) {
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintf(table, "page, %d times\tloaded afresh: median\tslowest\tby a link: median\tslowest\n", rounds)
	for _, p := range pages {
		fmt.Fprint(table, "  ", p.name)
		ways := []func(context.Context, string) (time.Duration, error){timeLoad, timeLink}
		if !strings.HasPrefix(p.address, "/#") {
			ways = ways[:1]
		}
		for _, way := range ways {
			times := make([]time.Duration, rounds)
			for i := range times {
				if times[i], err = way(tab, s.URL()+p.address); err != nil {
					return fmt.Errorf("%s: %w", p.name, err)
				}
			}
			fmt.Fprint(table, "\t", medianAndSlowest(times))
		}
		fmt.Fprintln(table)
	}
	return table.Flush()
}

// timeLoad loads a page into an empty tab, scripts and all.
func timeLoad(tab context.Context, address string) (time.Duration, error) {
	if err := chromedp.Do(tab, chromedp.Navigate("about:blank"), chromedp.Navigate(address)); err != nil {
		return 0, err
	}
	return readStopwatch(tab)
}

// timeLink goes to a page from another of the console, which must be open.
func timeLink(tab context.Context, address string) (elapsed time.Duration, err error) {
	const follow = `((old) => (window.shown = 0, window.started = performance.now(), location.href = %q, %s, true))(document.querySelector('h1'))`
	for _, target := range []string{"#/elsewhere", address} {
		if _, err = chromedp.Run(tab, chromedp.Evaluate[bool](fmt.Sprintf(follow, target, fmt.Sprintf(stopwatch, "!old.isConnected && "+chromium.PageShown)))); err != nil {
			return 0, err
		}
		if elapsed, err = readStopwatch(tab); err != nil {
			return 0, err
		}
	}
	return elapsed, nil
}

// readStopwatch gives no time for a page that shows an error.
func readStopwatch(tab context.Context) (time.Duration, error) {
	if err := chromium.Await(tab, "window.shown"); err != nil {
		return 0, err
	}
	shown, err := chromedp.Run(tab, chromedp.Evaluate[struct {
		After   float64
		Failure string
	}](`({after: shown - (window.started ?? 0),
		failure: (document.querySelector('tombola-wheel')?.shadowRoot ?? document).querySelector('[role=alert]')?.textContent})`))
	if err == nil && shown.Failure != "" {
		err = fmt.Errorf("the page says: %s", shown.Failure)
	}
	return time.Duration(shown.After) * time.Millisecond, err
}

type consolePage struct{ name, address string }

func (s *site) pagesOf(strategy int64) ([]consolePage, error) {
	path := fmt.Sprint("/v1/strategies/", strategy)
	var list httpapi.DrawList
	answer, err := s.admin(http.MethodGet, path+"/draws?limit=1", "")
	if err != nil {
		return nil, err
	}
	if json.Unmarshal(answer, &list) != nil || len(list.Draws) == 0 {
		return nil, fmt.Errorf("strategy %d has no draws", strategy)
	}
	if _, err := s.admin(http.MethodPost, "/v1/skus/PAGE/receipts", `{"request_id":"page","quantity":1}`); err != nil {
		return nil, err
	}
	own := strings.Replace(path, "/v1/", "/#/", 1)
	pages := []consolePage{
		{"strategies", "/#/"}, {"templates", "/#/new"}, {"new strategy", "/#/new/wheel"},
		{"dashboard", own}, {"dashboard, 30 days", own + "?span=month"}, {"editor", own + "/edit"},
		{"rules", own + "/flow"}, {"a draw's path", fmt.Sprint(own, "/flow?draw=", list.Draws[0].ID)},
		{"winners", own + "/winners"}, {"winners, filtered", own + "/winners?state=delivered"}, {"codes", own + "/codes"}, {"versions", own + "/versions"},
		{"inventory", "/#/inventory"}, {"ledger", "/#/inventory/PAGE"}, {"dead letters", "/#/dead-letters"}, {"audit, before it is run", "/#/audit"}, {"admin log", "/#/log"},
	}
	var token httpapi.Token
	if answer, err = s.admin(http.MethodPost, path+"/tokens", fmt.Sprintf(`{"user_id":%q,"ttl_seconds":3600}`, list.Draws[0].UserID)); err != nil {
		fmt.Println("the wheel is left out:", err)
		return pages, nil
	}
	err = json.Unmarshal(answer, &token)
	return append(pages, consolePage{"wheel", "/wheel#token=" + token.Token}), err
}

package main

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// call is one route of the API's own description, so that none can be forgotten.
type call struct{ id, method, path string }

// firstCalls must run in this order, since each needs what the one before left.
var firstCalls = []string{"getStrategy", "saveStrategy", "assembleStrategy", "rollBack", "pauseStrategy", "resumeStrategy", "reserve", "claimWin"}

func (s *site) calls() ([]call, error) {
	text, err := s.admin(http.MethodGet, "/openapi.json", "")
	var description struct {
		Paths map[string]map[string]struct{ OperationID string }
	}
	if err := cmp.Or(err, json.Unmarshal(text, &description)); err != nil {
		return nil, err
	}
	calls := []call{{"metrics", http.MethodGet, "/metrics"}}
	for path, methods := range description.Paths {
		for method, operation := range methods {
			if operation.OperationID != "exportDraws" { // it has a case of its own
				calls = append(calls, call{operation.OperationID, strings.ToUpper(method), path})
			}
		}
	}
	slices.SortFunc(calls, func(a, b call) int {
		return cmp.Or(cmp.Compare(uint(slices.Index(firstCalls, a.id)), uint(slices.Index(firstCalls, b.id))), cmp.Compare(a.id, b.id))
	})
	return calls, nil
}

// nextWin moves on to a win of an unlimited award that no call has used, and gives its winner.
func (s *site) nextWin(award int, win *int64) (user string, err error) {
	err = s.db.QueryRow("SELECT id, user_id FROM draw WHERE strategy_id = 1 AND award_id = ? AND slot > ? ORDER BY slot LIMIT 1",
		award, math.MinInt64+*win).Scan(win, &user)
	return user, err
}

// request gives the path and body of a call's nth try.
func (c call) request(n int, file string, win int64, user string) (path, body string) {
	order := fmt.Sprint("order-", n)
	if strings.HasSuffix(c.path, "/release") {
		order += "-released"
	}
	strategy := "1"
	if c.id == "closeStrategy" || c.id == "redirectWebhook" {
		strategy = "3"
	}
	sku := string(scatter(nil, 0))
	path = strings.NewReplacer("{id}", strategy, "{version}", "1", "{draw_id}", fmt.Sprint(win), "{award_id}", "9999", "{sku}", sku, "{order_id}", order,
		"{letter_id}", "1").Replace(c.path)
	switch c.id {
	case "saveStrategy", "previewStrategy", "checkStrategy", "simulateStrategy", "convertStrategy":
		body = file
	case "draw", "grantDraws":
		body = fmt.Sprintf(`{"user_id":%q,"request_id":"timed-%d","count":1}`, user, n)
	case "issueToken", "claimWin":
		body = fmt.Sprintf(`{"user_id":%q}`, user)
	case "receive", "writeOff":
		body = fmt.Sprintf(`{"request_id":"%s-%d","quantity":1}`, c.id, n)
	case "reserve":
		body = fmt.Sprintf(`{"order_id":%q,"lines":[{"sku":%q,"quantity":1}]}`, order, sku)
	case "deliverWins", "voidWins":
		body = fmt.Sprintf(`{"ids":["%d"]}`, win)
	case "rollBack":
		body = `{"version":1}`
	case "redirectWebhook":
		body = `{"url":"https://shop.example/wins"}`
	case "importCodes", "withdrawCodes":
		body = fmt.Sprintf("CODE-%d-A\nCODE-%[1]d-B\n", n)
	case "compareVersions":
		path += "?from=1"
	case "getWheel", "getOdds":
		path += "?user_id=" + user
	}
	return path, body
}

// timeCalls prints the median of three tries of each route and command, the slowest first.
func (b *bench) timeCalls(s *site, file string) error {
	calls, err := s.calls()
	if err != nil {
		return err
	}
	for _, query := range []string{"draws?order=desc&limit=1000", "draws?award_id=7", "wins?state=voided", "wins?state=pending&award_id=1"} {
		calls = append(calls, call{"list", http.MethodGet, "/v1/strategies/{id}/" + query})
	}
	took := map[string]time.Duration{}
	measure := func(name string, try func(n int) (time.Duration, error)) error {
		var times []time.Duration
		for n := range 3 {
			once, err := try(n)
			if err != nil {
				return fmt.Errorf("%s: %w", name, err)
			}
			times = append(times, once)
		}
		took[name] = slices.Sorted(slices.Values(times))[1]
		return nil
	}

	var win int64
	var user string
	for _, c := range calls {
		err := measure(c.method+" "+c.path, func(n int) (time.Duration, error) {
			if user == "" || c.method == http.MethodPost && strings.Contains(c.id, "Win") {
				award := 2
				if c.id == "claimWin" {
					award = 1
				}
				if user, err = s.nextWin(award, &win); err != nil {
					return 0, err
				}
			}
			if strings.Contains(c.path, "{letter_id}") {
				if _, err := s.db.Exec("INSERT INTO dead_letter VALUES (1, 'deduction', ?, 1, '', 0)", fmt.Sprint("order-", n)); err != nil {
					return 0, err
				}
			}
			path, body := c.request(n, file, win, user)
			started := time.Now()
			_, err = s.admin(c.method, path, body)
			return time.Since(started), err
		})
		if err != nil {
			return err
		}
	}
	path := filepath.Join(b.dir, "wide.yaml")
	if err := os.WriteFile(path, []byte("id: 1\n"+file), 0o600); err != nil {
		return err
	}
	for name, args := range map[string][]string{
		"check": {path}, "simulate": {path}, "apply": {path}, "apply --dry-run": {path}, "draw": {"1", "--user", "ada"},
		"explain": {"1", fmt.Sprint(win)}, "audit": {}, "schema": {},
	} {
		err := measure("tombola "+name, func(int) (time.Duration, error) {
			cost, err := b.command(context.Background(), s.environment(), append(strings.Fields(name), args...)...)
			return cost.took, err
		})
		if err != nil {
			return err
		}
	}
	for _, name := range slices.SortedFunc(maps.Keys(took), func(a, b string) int { return cmp.Compare(took[b], took[a]) }) {
		fmt.Printf("%9.1f ms  %s\n", took[name].Seconds()*1000, name)
	}
	return nil
}

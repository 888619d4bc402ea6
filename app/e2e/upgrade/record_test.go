package upgrade_test

import (
	"encoding/json"
	"flag"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	driver "github.com/go-sql-driver/mysql"
	"github.com/stretchr/testify/require"

	"github.com/tombola-engine/tombola/app/server"
	st "github.com/tombola-engine/tombola/app/servertest"
	"github.com/tombola-engine/tombola/trigger/httpapi"
)

var record = flag.String("record", "", "write the database of this run's stores under testdata, in a folder of this name")

// recordedAt is the clock of the rules, both when a folder is written and when it is read.
const recordedAt = "2027-02-08T04:00:00Z"

// The strategies of a kept database.
const (
	festival  = 1 // uses most settings, and stays open
	announced = 2 // has a webhook that fails
	guarded   = 3 // is written in the ways that edition 2 of the rules reads differently, and stays open
	finished  = 4 // the same, closed; its bundle is kept
)

func campaign(stock int) string {
	return fmt.Sprintf(`
name: 春节 wheel
timezone: Asia/Shanghai
starts_at: 2027-02-01 00:00
ends_at: 2027-02-15 00:00
limits: {day: 10}
budget: 1000
fallback_award: 1
chain:
  - {rule: rule_blacklist, value: "1:eve"}
  - {rule: rule_expr, value: 'attributes.wants == "phone"', awards: [3]}
  - {rule: rule_expr, value: 'attributes.wants == "coupon"', awards: [4]}
  - {rule: rule_weight, value: "8:1,2"}
awards:
  - {id: 1, title: Points, weight: 60, value: "0.01,1"}
  - {id: 2, title: Coffee, weight: 40, stock: %d, tree: t, pity: 4, release: random}
  - {id: 3, title: Phone, weight: 0, stock: 3, sku: PHONE, claim_within: 72h, max_per_user: 1}
  - {id: 4, title: Coupon, weight: 0, codes: true}
trees:
  - {id: t, root: rule_lock, nodes: [{key: rule_lock, value: "1:day", allow: rule_stock}, {key: rule_stock}]}`, stock)
}

// guardedFile is in edition 1 of the rules: a later release refuses it, and records a file of its own.
func guardedFile(more string) string {
	return `
timezone: America/New_York
budget: 150
fallback_award: 1
chain: [{rule: rule_weight, value: "3:2"}]
trees:
  - {id: adults, root: age, nodes: [{key: age, rule: rule_expr, value: attributes.age >= 18, allow: rule_stock, take_over: rule_luck_award},
      {key: rule_stock}, {key: rule_luck_award, value: "3"}]}
awards:
  - {id: 1, title: Points, weight: 1, value: "1,20"}
  - {id: 2, title: Whisky, weight: 5, tree: adults}
  - {id: 3, title: Voucher, weight: 1, value: "50", stock: 6}
` + more
}

func wanting(user, what string) httpapi.DrawRequest {
	return httpapi.DrawRequest{UserID: user, RequestID: what, Attributes: map[string]any{"wants": what}}
}

func TestRecord(t *testing.T) {
	if *record == "" {
		t.Skip("only with -record")
	}
	site := st.NewSite(t)
	site.SetClock(recordedAt)
	i := site.Start(func(c *server.Config) {
		c.AllowPrivateWebhooks, c.WebhookAttempts, c.WebhookBackoff = true, 2, time.Hour
	})
	playFestival(i)
	playAnnounced(t, i)
	playGuarded(i, guarded)
	playGuarded(i, finished)
	i.Admin(http.MethodPost, st.Path(finished, "/close"), nil).OK()
	i.AuditIsClean()

	files := map[string][]byte{"bundle.jsonl": i.Admin(http.MethodGet, st.Path(finished, "/export?proof=true"), nil).OK().Body}
	i.Stop()
	i = site.Start(st.NoWorker) // nothing changes from here on
	files["answers.json"] = answersOf(t, i)
	i.Stop()
	requireEveryTableInUse(t, site)
	require.NoError(t, site.SQL.Close())
	if site.Stores.Embedded() {
		database, err := os.ReadFile(filepath.Join(site.Stores.DataDir, "tombola.db"))
		require.NoError(t, err)
		files["tombola.db"] = database
	} else {
		files["dump.sql"] = dump(t, site.Stores.MySQL)
	}
	kept := filepath.Join("testdata", *record)
	require.NoError(t, os.Mkdir(kept, 0o755))
	for name, content := range files {
		require.NoError(t, os.WriteFile(filepath.Join(kept, name), content, 0o644))
	}
}

func playFestival(i *st.Instance) {
	post := func(path string, body any) { i.Admin(http.MethodPost, path, body).OK() }
	post("/v1/skus/PHONE/receipts", `{"request_id":"in","quantity":10}`)
	post("/v1/skus/PHONE/damages", `{"request_id":"out","quantity":1}`)
	post("/v1/reservations", `{"order_id":"order","lines":[{"sku":"PHONE","quantity":2}]}`)
	i.Apply(festival, campaign(20))
	post(st.Path(festival, "/awards/4/codes"), "A1\n007\n")
	post(st.Path(festival, "/grants"), httpapi.GrantRequest{UserID: "ada", RequestID: "grant", Count: 5})
	i.Draws(festival, httpapi.DrawRequest{UserID: "ada", RequestID: "ten", Count: new(int64(10))})
	i.Draw(festival, "eve")
	i.Apply(festival, campaign(30))
	i.Draws(festival, wanting("ada", "coupon"))
	post(st.Path(festival, fmt.Sprint("/wins/", i.Draws(festival, wanting("ada", "phone"))[0].ID, "/claim")), `{"user_id":"ada","details":{"street":"1 High St"}}`)
	post(st.Path(festival, fmt.Sprint("/wins/", i.Draws(festival, wanting("bob", "phone"))[0].ID, "/void")), `{"reason":"a duplicate account"}`)
}

// playAnnounced leaves one event as a dead letter, and one waiting for its second attempt.
func playAnnounced(t *testing.T, i *st.Instance) {
	receiver := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusInternalServerError) }))
	defer receiver.Close()
	i.Apply(announced, fmt.Sprintf("webhook: %s\nawards: [{id: 1, title: Cash, weight: 1, value: '5,9'}]", receiver.URL))
	i.Draws(announced, httpapi.DrawRequest{UserID: "ada", Count: new(int64(2))})
	st.Eventually(t, "the first attempts", func() bool { return i.Number("SELECT COUNT(*) FROM webhook_event WHERE attempts = 1") == 2 })
	i.Exec("UPDATE webhook_event SET due_at = 1 WHERE draw_id = ?", i.Number("SELECT MIN(draw_id) FROM webhook_event"))
	st.Eventually(t, "the dead letter", func() bool { return i.Number("SELECT COUNT(*) FROM dead_letter") == 1 })
}

func playGuarded(i *st.Instance, id int64) {
	for round, more := range []string{"", "  - {id: 4, title: Hat, weight: 0.001, pity: 3, stock: 2}"} {
		i.Apply(id, guardedFile(more))
		for n := range 12 {
			request := httpapi.DrawRequest{UserID: fmt.Sprint("p", n), Count: new(int64(2 + round))}
			if n%3 > 0 {
				request.Attributes = map[string]any{"age": 10 * (n % 3), "shop": "R&D <1>"}
			}
			i.Draws(id, request)
		}
	}
}

func answersOf(t *testing.T, i *st.Instance) []byte {
	paths := []string{
		st.Path(festival, "/versions/1/commitment"), st.Path(festival, "/awards?user_id=ada"), st.Path(festival, "/awards/4/codes"),
		"/v1/skus/PHONE", "/v1/skus/PHONE/ledger", "/v1/reservations/order", "/v1/admin-log", "/v1/dead-letters",
	}
	for _, id := range []int64{festival, announced, guarded, finished} {
		for _, rest := range []string{"", "/versions", "/draws", "/stock", "/feed"} {
			paths = append(paths, st.Path(id, rest))
		}
	}
	answers := map[string]json.RawMessage{}
	for _, path := range paths {
		answers[path] = i.Admin(http.MethodGet, path, nil).OK().Body
	}
	text, err := json.Marshal(answers)
	require.NoError(t, err)
	return append(text, '\n')
}

func requireEveryTableInUse(t *testing.T, site *st.Site) {
	query := "SHOW TABLES"
	if site.Stores.Embedded() {
		query = "SELECT name FROM sqlite_schema WHERE type = 'table'"
	}
	rows, err := site.SQL.QueryContext(t.Context(), query)
	require.NoError(t, err)
	defer rows.Close()
	for rows.Next() {
		var table string
		require.NoError(t, rows.Scan(&table))
		require.Positive(t, site.Number("SELECT COUNT(*) FROM "+table), table)
	}
	require.NoError(t, rows.Err())
}

func dump(t *testing.T, dsn string) []byte {
	config, err := driver.ParseDSN(dsn)
	require.NoError(t, err)
	host, port, err := net.SplitHostPort(config.Addr)
	require.NoError(t, err)
	text, err := exec.CommandContext(t.Context(), "mariadb-dump", "--no-defaults", "--compact", "--hex-blob", "--single-transaction",
		"--host", host, "--port", port, "--user", config.User, config.DBName).Output()
	require.NoError(t, err)
	return text
}

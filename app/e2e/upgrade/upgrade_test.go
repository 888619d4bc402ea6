// Package upgrade_test opens the data folders that earlier versions wrote. At
// each release, add one and never change it:
//
//	go test ./app/e2e/upgrade -run TestRecord -record NAME
package upgrade_test

import (
	"bytes"
	"encoding/json"
	"flag"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tombola-engine/tombola/app/server"
	st "github.com/tombola-engine/tombola/app/servertest"
	"github.com/tombola-engine/tombola/domain/proof"
	"github.com/tombola-engine/tombola/trigger/httpapi"
)

var record = flag.String("record", "", "write a new data folder under testdata, with this name")

// recordedAt is the clock of the rules, both when a folder is written and when it is read.
const recordedAt = "2027-02-08T04:00:00Z"

// embeddedIn starts a server on a data folder, whichever stores the run names.
func embeddedIn(t *testing.T, dir string) *st.Instance {
	site := st.NewSite(t)
	site.SetClock(recordedAt)
	return site.Start(func(config *server.Config) { config.Stores = server.Stores{DataDir: dir} })
}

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

func wanting(user, what string) httpapi.DrawRequest {
	return httpapi.DrawRequest{UserID: user, RequestID: what, Attributes: map[string]any{"wants": what}}
}

func TestRecord(t *testing.T) {
	if *record == "" {
		t.Skip("only with -record")
	}
	dir := t.TempDir()
	i := embeddedIn(t, dir)
	post := func(path string, body any) { i.Admin(http.MethodPost, path, body).OK() }
	post("/v1/skus/PHONE/receipts", `{"request_id":"in","quantity":10}`)
	post("/v1/skus/PHONE/damages", `{"request_id":"out","quantity":1}`)
	post("/v1/reservations", `{"order_id":"order","lines":[{"sku":"PHONE","quantity":2}]}`)
	i.Apply(1, campaign(20))
	post(st.Path(1, "/awards/4/codes"), "A1\n007\n")
	post(st.Path(1, "/grants"), httpapi.GrantRequest{UserID: "ada", RequestID: "grant", Count: 5})
	i.Draws(1, httpapi.DrawRequest{UserID: "ada", RequestID: "ten", Count: new(int64(10))})
	i.Draw(1, "eve")
	i.Apply(1, campaign(30))
	i.Draws(1, wanting("ada", "coupon"))
	post(st.Path(1, fmt.Sprint("/wins/", i.Draws(1, wanting("ada", "phone"))[0].ID, "/claim")), `{"user_id":"ada","details":{"street":"1 High St"}}`)
	post(st.Path(1, fmt.Sprint("/wins/", i.Draws(1, wanting("bob", "phone"))[0].ID, "/void")), `{"reason":"a duplicate account"}`)

	answers := map[string]json.RawMessage{}
	for _, path := range []string{
		st.Path(1, ""), st.Path(1, "/versions"), st.Path(1, "/versions/1/commitment"), st.Path(1, "/draws"), st.Path(1, "/stock"),
		st.Path(1, "/awards?user_id=ada"), st.Path(1, "/feed"), st.Path(1, "/awards/4/codes"),
		"/v1/skus/PHONE", "/v1/skus/PHONE/ledger", "/v1/reservations/order", "/v1/admin-log",
	} {
		answers[path] = i.Admin(http.MethodGet, path, nil).OK().Body
	}
	i.Stop()
	text, err := json.MarshalIndent(answers, "", " ")
	require.NoError(t, err)
	database, err := os.ReadFile(filepath.Join(dir, "tombola.db"))
	require.NoError(t, err)
	kept := filepath.Join("testdata", *record)
	require.NoError(t, os.Mkdir(kept, 0o755))
	require.NoError(t, os.WriteFile(filepath.Join(kept, "tombola.db"), database, 0o644))
	require.NoError(t, os.WriteFile(filepath.Join(kept, "answers.json"), append(text, '\n'), 0o644))
}

// assertHolds lets a later version add fields, and nothing else.
func assertHolds(t *testing.T, place string, then, now any) {
	switch then := then.(type) {
	case map[string]any:
		fields, _ := now.(map[string]any)
		for name, value := range then {
			assertHolds(t, place+"."+name, value, fields[name])
		}
	case []any:
		items, _ := now.([]any)
		require.Len(t, items, len(then), place)
		for n := range then {
			assertHolds(t, fmt.Sprint(place, "[", n, "]"), then[n], items[n])
		}
	default:
		assert.Equal(t, then, now, place)
	}
}

func TestEveryKeptFolderOpensWholeAndDrawsOn(t *testing.T) {
	folders, err := os.ReadDir("testdata")
	require.NoError(t, err)
	require.NotEmpty(t, folders)
	for _, folder := range folders {
		t.Run(folder.Name(), func(t *testing.T) {
			dir := t.TempDir()
			require.NoError(t, os.CopyFS(dir, os.DirFS(filepath.Join("testdata", folder.Name()))))
			text, err := os.ReadFile(filepath.Join(dir, "answers.json"))
			require.NoError(t, err)
			var answers map[string]any
			require.NoError(t, json.Unmarshal(text, &answers))
			require.NotEmpty(t, answers)

			i := embeddedIn(t, dir)
			for path, then := range answers {
				assertHolds(t, path, then, st.As[any](i.Admin(http.MethodGet, path, nil)))
			}
			assert.Equal(t, "A1", i.Draws(1, wanting("ada", "coupon"))[0].Code, "a repeated request")
			assert.Equal(t, "007", i.Draws(1, wanting("bob", "coupon"))[0].Code)
			assert.EqualValues(t, 13, i.Draw(1, "ada").Number)
			i.Admin(http.MethodPost, "/v1/reservations/order/confirm", nil).OK()
			i.Admin(http.MethodPost, st.Path(1, "/close"), nil).OK()
			i.AuditIsClean()

			report, err := proof.Verify(t.Context(), bytes.NewReader(i.Admin(http.MethodGet, st.Path(1, "/export?proof=true"), nil).OK().Body), proof.Published{})
			require.NoError(t, err)
			assert.Equal(t, proof.Verified, report.Verdict)
		})
	}
}

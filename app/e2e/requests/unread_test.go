package requests_test

import (
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	st "github.com/tombola-engine/tombola/app/servertest"
	"github.com/tombola-engine/tombola/domain/inventory"
	"github.com/tombola-engine/tombola/domain/raffle"
	"github.com/tombola-engine/tombola/trigger/httpapi"
)

var pathParameter = regexp.MustCompile(`\{\w+\}`)

var guardedRoutes = []string{
	"put /v1/strategies/{id}", "post /v1/strategies/{id}/assemble", "post /v1/strategies/{id}/rollback",
	"post /v1/strategies/{id}/pause", "post /v1/strategies/{id}/resume", "post /v1/strategies/{id}/close",
}

func TestEveryRouteRefusesWhatItDoesNotRead(t *testing.T) {
	t.Parallel()
	s := st.Start(t, st.NoWorker)
	type operation struct {
		Parameters  []struct{ Name, In string }
		RequestBody *struct{ Content map[string]any }
	}
	paths := st.As[struct {
		Paths map[string]map[string]operation
	}](s.Call("", get, "/openapi.json", nil)).Paths
	require.Greater(t, len(paths), 40)
	paths["/session"] = map[string]operation{"get": {}, "delete": {}}
	paths["/openapi.json"] = map[string]operation{"get": {}}

	for route, operations := range paths {
		for method, op := range operations {
			send := func(query string, body any, headers ...string) st.Response {
				return s.Admin(strings.ToUpper(method), pathParameter.ReplaceAllString(route, "1")+query, body, append(headers, "X-Tombola-Console", "1")...)
			}
			refused := func(answer st.Response, cause string) {
				assert.Contains(t, []int{http.StatusBadRequest, http.StatusUnprocessableEntity}, answer.Status, "%s %s", method, route)
				assert.Contains(t, string(answer.Body), cause, "%s %s", method, route)
			}
			refused(send("?surprise=1", nil), "query.surprise")
			refused(send("?limit=1;surprise=1", nil), "percent-encode")
			for _, p := range op.Parameters {
				if p.In == "query" && !strings.HasSuffix(p.Name, "[]") {
					refused(send("?"+p.Name+"=1&"+p.Name+"=2", nil), "more than once")
				}
			}
			for _, header := range []string{"If-Match", "If-None-Match", "If-Unmodified-Since"} {
				if method != "get" && (header == "If-Unmodified-Since" || !slices.Contains(guardedRoutes, method+" "+route)) {
					refused(send("", nil, header, "*"), "header."+header)
				}
			}
			if op.RequestBody == nil {
				refused(send("", `{"surprise": true}`), "body.surprise")
				refused(send("", "surprise=1"), "takes no body")
				assert.Equal(t, send("", nil).Status, send("", "{ }\n").Status, "%s %s", method, route)
			} else if op.RequestBody.Content["application/json"] != nil {
				refused(send("", `{"surprise": true}`), "surprise")
			}
		}
	}
}

func TestARefusedBodyChangesNothing(t *testing.T) {
	t.Parallel()
	s := st.Start(t, st.NoWorker)
	s.Apply(1, mugs)
	s.Admin(post, "/v1/skus/RICE/receipts", `{"request_id":"r","quantity":600}`).OK()
	s.Admin(post, "/v1/reservations", `{"order_id":"o","lines":[{"sku":"RICE","quantity":600}]}`).OK()
	for path, body := range map[string]string{
		st.Path(1, "/close"):                      `{"at": "2027-12-31T00:00:00Z"}`,
		st.Path(1, "/assemble"):                   `{"dry_run": true}`,
		st.Path(1, "/awards/1/codes?dry_run"):     "A1\n",
		st.Path(1, "/draws?count=10"):             `{"user_id":"ada","request_id":"r"}`,
		"/v1/reservations/o/confirm":              `{"lines":[{"sku":"RICE","quantity":200}]}`,
		"/v1/reservations/o/confirm?quantity=200": ``,
		"/v1/skus/RICE/receipts":                  `{"request_id":"s","quantity":1,"Quantity":100}`,
	} {
		s.Admin(post, path, body).Refused(http.StatusUnprocessableEntity, "invalid_request")
		s.Call("", post, path, body).Refused(http.StatusUnauthorized, "unauthorized")
	}
	saved := st.As[httpapi.SavedStrategy](s.Admin(get, st.Path(1, ""), nil))
	assert.Equal(t, raffle.Open, saved.State)
	assert.EqualValues(t, 1, saved.Version)
	assert.Zero(t, s.Number("SELECT COUNT(*) FROM draw"))
	assert.EqualValues(t, 2, st.As[inventory.SKU](s.Admin(get, "/v1/skus/RICE", nil)).Moves)

	assert.Equal(t, inventory.Deducted, st.As[httpapi.Reservation](s.Admin(post, "/v1/reservations/o/confirm", "{}")).State)
	s.Call("", get, "/wheel?utm_source=mail", nil).OK()
}

func TestAStateChangesOnlyOverTheRowsThatWereRead(t *testing.T) {
	t.Parallel()
	s := st.Start(t, st.NoWorker)
	s.Apply(1, mugs)
	stale := s.Admin(get, st.Path(1, ""), nil).Header.Get("ETag")
	s.Apply(1, strings.Replace(mugs, "Mugs", "Cups", 1))
	for _, move := range []string{"/pause", "/resume", "/close"} {
		before := s.Admin(get, st.Path(1, ""), nil, "If-None-Match", stale).OK() // as a cache would ask
		s.Admin(post, st.Path(1, move), nil, "If-Match", stale).Refused(http.StatusPreconditionFailed, "edit_conflict")
		s.Admin(post, st.Path(1, move), nil, "If-None-Match", "*").Refused(http.StatusPreconditionFailed, "edit_conflict")
		assert.Equal(t, before.Body, s.Admin(get, st.Path(1, ""), nil).Body)
		for range 2 { // a retry is no conflict
			moved := s.Admin(post, st.Path(1, move), nil, "If-Match", before.Header.Get("ETag"))
			assert.NotEqual(t, st.As[httpapi.SavedStrategy](before).State, st.As[httpapi.SavedStrategy](moved).State)
		}
	}
}

func TestAnETagStillGuardsAfterAProxyHasChangedIt(t *testing.T) {
	t.Parallel()
	s := st.Start(t, st.NoWorker)
	s.Apply(1, mugs)
	stale := strings.Trim(s.Admin(get, st.Path(1, ""), nil).Header.Get("ETag"), `"`)
	s.Apply(1, strings.Replace(mugs, "Mugs", "Cups", 1))
	current := strings.Trim(s.Admin(get, st.Path(1, ""), nil).Header.Get("ETag"), `"`)
	for _, form := range []string{`"TAG"`, `W/"TAG"`, `"TAG-gzip"`, `W/"TAG-zstd"`, `"TAG--gzip"`, `"TAG"-gzip`, `"TAG;gzip"`, `TAG-br`, `"other", "TAG-gzip"`} {
		s.Admin(post, st.Path(1, "/assemble"), nil, "If-Match", strings.Replace(form, "TAG", stale, 1)).Refused(http.StatusPreconditionFailed, "edit_conflict")
		s.Admin(post, st.Path(1, "/assemble"), nil, "If-Match", strings.Replace(form, "TAG", current, 1)).OK()
	}
}

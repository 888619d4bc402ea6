package production_test

import (
	"fmt"
	"log"
	"log/slog"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	toxiproxy "github.com/Shopify/toxiproxy/v2"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tombola-engine/tombola/app/server"
	"github.com/tombola-engine/tombola/app/servertest"
	"github.com/tombola-engine/tombola/infrastructure/throwaway"
)

func TestAStoreThatIsDownOrHungIsToldTruthfully(t *testing.T) {
	t.Parallel()
	for store, proxied := range map[string]func(*testing.T, *servertest.Site) *toxiproxy.Proxy{"redis": proxyRedis, "sql": proxySQL} {
		for _, hung := range []bool{false, true} {
			t.Run(fmt.Sprint(store, " hung ", hung), func(t *testing.T) {
				t.Parallel()
				site := servertest.NewSite(t)
				proxy := proxied(t, site)
				s := site.Start(servertest.NoWorker)
				s.Apply(1, "{fallback_award: 8, awards: [{id: 7, title: Phone, weight: 1, stock: 9}, {id: 8, title: Consolation, weight: 0}]}")
				ready := func() servertest.Response { return s.Call("", http.MethodGet, "/readyz", nil) }
				ready().OK()
				up := `tombola_store_up{store="` + store + `"}`
				require.EqualValues(t, 1, metric(s, up))

				mend := proxy.Start
				if hung {
					_, err := proxy.Toxics.AddToxicJson(strings.NewReader(`{"name": "hang", "type": "timeout", "stream": "upstream"}`))
					require.NoError(t, err)
					mend = func() error { return proxy.Toxics.RemoveToxic(t.Context(), "hang") }
				} else {
					proxy.Stop()
				}
				s.Call("", http.MethodGet, "/healthz", nil).OK()
				checks := []func(){
					func() { assert.Contains(t, ready().Refused(http.StatusServiceUnavailable, "not_ready").Detail, store) },
					func() { assert.Contains(t, string(s.Admin(http.MethodGet, "/metrics", nil).Body), up+" 0") },
					func() { assertUnavailable(t, drawOnce(s, "ada", "1")) },
					func() { assertUnavailable(t, s.Admin(http.MethodGet, "/v1/audit", nil)) },
				}
				servertest.Together(len(checks), func(i int) { checks[i]() })
				assert.Zero(t, s.Number("SELECT COUNT(*) FROM draw"), "no consolation prize in place of an error")

				require.NoError(t, mend())
				servertest.Eventually(t, "ready again", func() bool { return ready().Status == http.StatusOK })
				assert.EqualValues(t, phone, servertest.Won(s.Draw(1, "ada")))
			})
		}
	}
}

func assertUnavailable(t *testing.T, response servertest.Response) {
	response.Refused(http.StatusServiceUnavailable, "unavailable")
	assert.Equal(t, "1", response.Header.Get("Retry-After"))
}

func TestMetricsCountDrawsAndTakeTheirOwnKey(t *testing.T) {
	t.Parallel()
	const key = "a-key-for-prometheus"
	s := servertest.Start(t, servertest.NoWorker, func(c *server.Config) { c.MetricsKey = []string{key} })
	s.Apply(1, phones(3))
	for i := range 5 {
		drawOnce(s, "ada", fmt.Sprint(min(i, 3))).OK() // the last is a repeat
	}
	drawOnce(s, "", "1").Refused(http.StatusUnprocessableEntity, "invalid_request")
	s.Apply(1, phones(10))
	const route = `route="/v1/strategies/:id/draws"`
	for series, value := range map[string]float64{
		`tombola_draws_total{outcome="win",strategy="1"}`:                                3,
		`tombola_draws_total{outcome="no_win",strategy="1"}`:                             1,
		`tombola_http_requests_total{code="",` + route + `,status="200"}`:                5,
		`tombola_http_requests_total{code="invalid_request",` + route + `,status="422"}`: 1,
		`tombola_http_request_seconds_count{` + route + `}`:                              6,
		`tombola_batch_size_sum{stage="commit"}`:                                         4,
		`tombola_stock_left{award="7",strategy="1"}`:                                     7,
	} {
		assert.Equal(t, value, metric(s, series), series)
	}
	s.Call(key, http.MethodGet, "/metrics", nil).OK()
	s.Call(key, http.MethodGet, "/v1/audit", nil).Refused(http.StatusForbidden, "forbidden")
	s.Call(throwaway.DrawKey, http.MethodGet, "/metrics", nil).Refused(http.StatusForbidden, "forbidden")
	s.Call("", http.MethodGet, "/metrics", nil).Refused(http.StatusUnauthorized, "unauthorized")
}

// This test replaces the process's logger, so it does not run beside others.
func TestLogsHaveRequestIDsAndNoSecrets(t *testing.T) {
	file, err := os.Create(filepath.Join(t.TempDir(), "log"))
	require.NoError(t, err)
	usual := slog.Default()
	slog.SetDefault(slog.New(slog.NewTextHandler(file, &slog.HandlerOptions{Level: slog.LevelDebug})))
	t.Cleanup(func() {
		slog.SetDefault(usual)
		log.SetOutput(os.Stderr)
		assert.NoError(t, file.Close())
	})

	const secret = "hunter2"
	site := servertest.NewSite(t)
	proxy := proxyRedis(t, site)
	s := site.Start()
	s.Apply(1, phones(10))
	unknown := s.Call(secret, http.MethodGet, "/v1/audit?token="+secret, nil, "X-Request-Id", "from-the-gateway")
	assert.Equal(t, "from-the-gateway", unknown.Header.Get("X-Request-Id"))
	proxy.Stop()
	failed := drawOnce(s, "ada", "1")
	require.Equal(t, http.StatusServiceUnavailable, failed.Status)
	assert.NotContains(t, string(failed.Body), proxy.Listen, "a caller is not told of the stores")
	s.Stop()
	told := string(unknown.Body) + string(failed.Body)

	// The stopped proxy is an address at which nothing answers.
	for _, stores := range []server.Stores{
		{MySQL: "app:" + secret + "@tcp(" + proxy.Listen + ")/tombola"},
		{MySQL: "app:" + secret + "@" + proxy.Listen + "/tombola"},
		{MySQL: "mysql://app:" + secret + "@" + proxy.Listen + "/tombola"},
		{MySQL: "app:pass@" + secret + "/tombola"},
		{Redis: "redis://:" + secret + "@" + proxy.Listen},
		{Redis: "redis://:" + secret + "@" + proxy.Upstream},
		{Redis: "redis+cluster://:" + secret + "@" + proxy.Listen},
		{Redis: "redis+sentinel://" + proxy.Listen + "?master_name=m&password=" + secret},
	} {
		config := site.Config()
		if config.Stores = stores; stores.Embedded() {
			config.DataDir = t.TempDir()
		}
		running, err := server.Start(t.Context(), config)
		if err == nil { // a Redis without a password takes any
			running.Stop()
			require.Contains(t, stores.Redis, proxy.Upstream)
		}
		told += fmt.Sprintln(err)
	}

	logged, err := os.ReadFile(file.Name())
	require.NoError(t, err)
	assert.Contains(t, string(logged), "request_id=from-the-gateway")
	assert.Regexp(t, "WARN.*request_id="+failed.Header.Get("X-Request-Id")+" .*redis", string(logged))
	for _, hidden := range []string{secret, throwaway.AdminKey, throwaway.DrawKey} {
		assert.NotContains(t, told+string(logged), hidden)
	}
}

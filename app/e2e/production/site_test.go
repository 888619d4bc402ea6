package production_test

import (
	"fmt"
	"net/http"
	"net/url"
	"os"
	"strings"
	"testing"

	toxiproxy "github.com/Shopify/toxiproxy/v2"
	driver "github.com/go-sql-driver/mysql"
	"github.com/rs/zerolog"
	"github.com/stretchr/testify/require"

	"github.com/tombola-engine/tombola/app/servertest"
	"github.com/tombola-engine/tombola/infrastructure/throwaway"
	"github.com/tombola-engine/tombola/trigger/httpapi"
)

const phone = 7

// phones is a strategy in which every draw wins, while stock lasts.
func phones(stock int) string {
	return fmt.Sprintf("awards: [{id: %d, title: Phone, weight: 1, stock: %d}]", phone, stock)
}

// sell starts an instance without a worker, and has some of its phones won.
func sell(t *testing.T, sold, stock int) *servertest.Instance {
	t.Helper()
	s := servertest.Start(t, servertest.NoWorker)
	s.Apply(1, phones(stock))
	require.Equal(t, sold, servertest.Crowd(1, sold, s)[phone])
	return s
}

// drawOnce does not try again after a 503.
func drawOnce(s *servertest.Instance, user, request string) servertest.Response {
	return s.Call(throwaway.DrawKey, http.MethodPost, servertest.Path(1, "/draws"), httpapi.DrawRequest{UserID: user, RequestID: request})
}

// metric is the value of one series, or 0.
func metric(s *servertest.Instance, series string) (value float64) {
	_, rest, _ := strings.Cut(string(s.Admin(http.MethodGet, "/metrics", nil).OK().Body), "\n"+series+" ")
	_, _ = fmt.Sscan(rest, &value)
	return value
}

func needRealStores(t *testing.T) {
	if os.Getenv("TOMBOLA_TEST_MYSQL") == "" {
		t.Skip("needs real stores: make test-real")
	}
}

func proxyTo(t *testing.T, upstream string) *toxiproxy.Proxy {
	proxy := toxiproxy.NewProxy(toxiproxy.NewServer(toxiproxy.NewMetricsContainer(nil), zerolog.Nop()), "store", "127.0.0.1:0", upstream)
	require.NoError(t, proxy.Start())
	t.Cleanup(proxy.Stop)
	return proxy
}

// proxyRedis lets a test break the Redis connections of the instances that it starts next.
func proxyRedis(t *testing.T, site *servertest.Site) *toxiproxy.Proxy {
	address, err := url.Parse(site.Stores.Redis)
	require.NoError(t, err)
	proxy := proxyTo(t, address.Host)
	site.Stores.Redis = strings.Replace(site.Stores.Redis, address.Host, proxy.Listen, 1)
	return proxy
}

// proxySQL is the same for the database.
func proxySQL(t *testing.T, site *servertest.Site) *toxiproxy.Proxy {
	needRealStores(t)
	config, err := driver.ParseDSN(site.Stores.MySQL)
	require.NoError(t, err)
	proxy := proxyTo(t, config.Addr)
	site.Stores.MySQL = strings.Replace(site.Stores.MySQL, config.Addr, proxy.Listen, 1)
	return proxy
}

package httpapi

import (
	"context"
	"errors"
	"maps"
	"net"
	"net/http"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/danielgtaylor/huma/v2"
	"github.com/gin-gonic/gin"
	"golang.org/x/sync/singleflight"

	"github.com/tombola-engine/tombola/domain"
)

// Health is the answer of an instance that is well.
type Health struct {
	Status string `json:"status"`
}

const readyTimeout = 1500 * time.Millisecond

// ServeHealth adds liveness, readiness by the named checks, and the metrics. ping
// decides when a slow request is waiting in vain, so it must not wait for a writer.
func (a *API) ServeHealth(checks map[string]func(context.Context) error, ping func(context.Context) error, metrics http.Handler) {
	handle(a, route{anyone, http.MethodGet, "/healthz", "live", "Whether the process runs"},
		func(context.Context, *struct{}) (*reply[Health], error) { return replyWith(Health{"ok"}, nil) })

	a.limiter.records = ping
	var probes singleflight.Group // the route takes no key, so callers share one probe
	handle(a, route{anyone, http.MethodGet, "/readyz", "ready", "Whether this instance can write to both stores"},
		func(context.Context, *struct{}) (*reply[Health], error) {
			_, err, _ := probes.Do("", func() (any, error) { return nil, probe(checks) })
			return replyWith(Health{"ready"}, err)
		})

	// Stock figures would tell a player when a paced prize is on offer, so metrics take a key.
	scrape := route{scraper, http.MethodGet, "/metrics", "getMetrics", "Metrics for Prometheus"}.operation()
	scrape.Parameters = []*huma.Param{{
		Name: "name[]", In: "query", Description: "Only these metrics.", Schema: &huma.Schema{Type: huma.TypeArray, Items: &huma.Schema{Type: huma.TypeString}},
	}}
	a.describe(scrape, content[string](a, "text/plain"))
	a.router.GET(scrape.Path, gin.WrapH(metrics))
}

func probe(checks map[string]func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(context.Background(), readyTimeout)
	defer cancel()
	names := slices.Sorted(maps.Keys(checks))
	failures := make([]error, len(names))
	var checking sync.WaitGroup
	for i, name := range names {
		checking.Go(func() { failures[i] = checks[name](ctx) })
	}
	checking.Wait()
	var down []string
	for i, failure := range failures {
		if failure != nil {
			down = append(down, names[i]+" ("+publicCause(failure)+")")
		}
	}
	if down == nil {
		return nil
	}
	p := newProblem(http.StatusServiceUnavailable, "not_ready", "not available: "+strings.Join(down, ", "))
	p.cause = errors.Join(failures...)
	return p
}

// publicCause keeps a store's own text, which may hold names and addresses, from a caller without a key.
func publicCause(failure error) string {
	if known, ok := errors.AsType[*domain.Error](failure); ok {
		return known.Detail
	}
	if errors.Is(failure, context.DeadlineExceeded) || errors.Is(failure, os.ErrDeadlineExceeded) {
		return "it did not answer in time"
	}
	if _, ok := errors.AsType[*net.OpError](failure); ok {
		return "it cannot be reached"
	}
	return "the server's log has the cause"
}

package metrics

import (
	"context"
	"strconv"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
)

// WatchWebhooks adds the gauge of events that wait, and gives the function that
// counts this instance's attempts.
func (m *Metrics) WatchWebhooks(unsent func(context.Context) (map[int64]time.Time, error), now func() time.Time) (attempted func(accepted bool)) {
	m.Gauge("tombola_webhook_lag_seconds", "Age of the oldest draw whose webhook is still to be sent. Absent while none is.", []string{"strategy"},
		func(ctx context.Context, report Reading) error {
			oldest, err := unsent(ctx)
			for strategy, at := range oldest {
				report(max(now().Sub(at), 0).Seconds(), strconv.FormatInt(strategy, 10))
			}
			return err
		})
	attempts := promauto.With(m.registry).NewCounterVec(prometheus.CounterOpts{
		Name: "tombola_webhook_attempts_total", Help: "Webhooks that this instance sent, by outcome: accepted or failed.",
	}, []string{"outcome"})
	counters := map[bool]prometheus.Counter{true: attempts.WithLabelValues("accepted"), false: attempts.WithLabelValues("failed")}
	return func(accepted bool) { counters[accepted].Inc() }
}

// Package metrics reports the engine to Prometheus.
package metrics

import (
	"context"
	"log/slog"
	"net/http"
	"strconv"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/tombola-engine/tombola/domain/raffle"
	"github.com/tombola-engine/tombola/domain/stock"
)

// Metrics is one process's instruments.
type Metrics struct {
	registry *prometheus.Registry
	draws    *prometheus.CounterVec
	requests *prometheus.CounterVec
	latency  *prometheus.HistogramVec
	batches  *prometheus.HistogramVec
	repairs  *prometheus.CounterVec
}

// New makes the instruments, on a registry of their own.
func New() *Metrics {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	factory := promauto.With(registry)
	m := &Metrics{
		registry: registry,
		draws: factory.NewCounterVec(prometheus.CounterOpts{
			Name: "tombola_draws_total", Help: "Draws that this instance committed, by outcome: win or no_win.",
		}, []string{"strategy", "outcome"}),
		requests: factory.NewCounterVec(prometheus.CounterOpts{
			Name: "tombola_http_requests_total", Help: "Requests, by route, status and error code.",
		}, []string{"route", "status", "code"}),
		latency: factory.NewHistogramVec(prometheus.HistogramOpts{
			Name: "tombola_http_request_seconds", Help: "Time to answer, by route.", Buckets: prometheus.ExponentialBuckets(0.0005, 2, 15),
		}, []string{"route"}),
		batches: factory.NewHistogramVec(prometheus.HistogramOpts{
			Name: "tombola_batch_size", Help: "Calls that shared a round trip, by stage.", Buckets: prometheus.ExponentialBuckets(1, 2, 10),
		}, []string{"stage"}),
		repairs: factory.NewCounterVec(prometheus.CounterOpts{
			Name: "tombola_repairs_total", Help: "Faults mended: awards rebuilt, slots freed, late flushes.",
		}, []string{"kind"}),
	}
	for _, kind := range []stock.Repair{stock.Rebuilt, stock.Freed, stock.LateFlush} {
		m.repairs.WithLabelValues(string(kind)) // so that the first repair is an increase
	}
	return m
}

// Handler serves the metrics, and all that can be had when a store is down.
func (m *Metrics) Handler() http.Handler {
	return promhttp.HandlerFor(m.registry, promhttp.HandlerOpts{ErrorHandling: promhttp.ContinueOnError})
}

// Drew counts the draws of one request.
func (m *Metrics) Drew(records []raffle.Record) {
	strategy := strconv.FormatInt(records[0].Strategy, 10)
	var misses float64
	for i := range records {
		if records[i].Award == 0 {
			misses++
		}
	}
	if misses > 0 {
		m.draws.WithLabelValues(strategy, "no_win").Add(misses)
	}
	if wins := float64(len(records)) - misses; wins > 0 {
		m.draws.WithLabelValues(strategy, "win").Add(wins)
	}
}

// Answered counts one HTTP request.
func (m *Metrics) Answered(route string, status int, code string, took time.Duration) {
	m.requests.WithLabelValues(route, strconv.Itoa(status), code).Inc()
	m.latency.WithLabelValues(route).Observe(took.Seconds())
}

// Batched notes the size of one batch.
func (m *Metrics) Batched(stage string, size int) {
	m.batches.WithLabelValues(stage).Observe(float64(size))
}

// Repaired counts and logs a repair.
func (m *Metrics) Repaired(kind stock.Repair, strategy int64, count int) {
	m.repairs.WithLabelValues(string(kind)).Add(float64(count))
	slog.Info("repaired", "kind", kind, "strategy", strategy, "count", count)
}

// Reading reports one value of a gauge.
type Reading func(value float64, labels ...string)

// Gauge adds a gauge that is read from a store at each scrape.
func (m *Metrics) Gauge(name, help string, labels []string, read func(context.Context, Reading) error) {
	description := prometheus.NewDesc(name, help, labels, nil)
	m.registry.MustRegister(gauge{description, read})
}

type gauge struct {
	description *prometheus.Desc
	read        func(context.Context, Reading) error
}

func (g gauge) Describe(into chan<- *prometheus.Desc) { into <- g.description }

func (g gauge) Collect(into chan<- prometheus.Metric) {
	ctx, cancel := context.WithTimeout(context.Background(), 2*time.Second)
	defer cancel()
	err := g.read(ctx, func(value float64, labels ...string) {
		into <- prometheus.MustNewConstMetric(g.description, prometheus.GaugeValue, value, labels...)
	})
	if err != nil {
		into <- prometheus.NewInvalidMetric(g.description, err)
	}
}

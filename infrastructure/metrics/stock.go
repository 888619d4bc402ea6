package metrics

import (
	"context"
	"strconv"
	"sync"
	"time"

	"github.com/tombola-engine/tombola/domain/stock"
)

// Ledger is where the stock gauges are read.
type Ledger interface {
	Now() time.Time
	AllShelves(ctx context.Context) ([]stock.Shelf, error)
	Unflushed(ctx context.Context, among []int64) (map[int64]time.Time, error)
}

// WatchStock adds the gauges that come from SQL, and so agree on every instance.
func (m *Metrics) WatchStock(ledger Ledger) {
	m.Gauge("tombola_stock_left", "Units that can still be won, as of the last flush.", []string{"strategy", "award"},
		func(ctx context.Context, report Reading) error {
			shelves, err := ledger.AllShelves(ctx)
			for _, shelf := range shelves {
				report(float64(shelf.Left()), strconv.FormatInt(shelf.Strategy, 10), strconv.FormatInt(shelf.Award, 10))
			}
			return err
		})
	m.Gauge("tombola_flush_lag_seconds", "Age of the oldest draw that award_count_surplus does not count yet.", nil,
		func(ctx context.Context, report Reading) error {
			unflushed, err := ledger.Unflushed(ctx, nil)
			var lag time.Duration
			for _, oldest := range unflushed {
				lag = max(lag, ledger.Now().Sub(oldest))
			}
			if err == nil {
				report(lag.Seconds())
			}
			return err
		})
}

// WatchStores adds tombola_store_up, from the checks behind /readyz.
func (m *Metrics) WatchStores(checks map[string]func(context.Context) error) {
	m.Gauge("tombola_store_up", "1 while this instance can write to the store.", []string{"store"},
		func(ctx context.Context, report Reading) error {
			var checking sync.WaitGroup
			for name, check := range checks {
				checking.Go(func() {
					up := 0.0
					if check(ctx) == nil {
						up = 1
					}
					report(up, name)
				})
			}
			checking.Wait()
			return nil
		})
}

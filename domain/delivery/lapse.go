package delivery

import (
	"context"
	"errors"
	"time"
)

const (
	// LapseEvery is how often a worker should follow claims and lapse them.
	LapseEvery = time.Second
	// lapseBatch is how many wins share a transaction. Each one that puts units
	// back on sale sends the draws in flight round again.
	lapseBatch = 2000
	// maxBatches keeps one busy strategy from holding up the rest.
	maxBatches = 25
)

// FollowClaims stores the deadlines of new wins that need a claim.
func (d *Desk) FollowClaims(ctx context.Context, lookout Lookout) error {
	strategies, err := d.behind(ctx, lookout, ForClaims)
	failures := []error{err}
	for _, id := range strategies {
		for batch, more := 0, true; more && batch < maxBatches; batch++ {
			more, err = d.follow(ctx, id, ForClaims, lapseBatch, unchanged)
			failures = append(failures, err)
		}
	}
	return errors.Join(failures...)
}

// LapseOverdue ends the wins that nobody claimed in time, and puts their units
// back on sale.
func (d *Desk) LapseOverdue(ctx context.Context) error {
	for range maxBatches {
		overdue, err := d.Store.Overdue(ctx, d.now(), lapseBatch)
		failures, count := []error{err}, 0
		for id, draws := range overdue {
			_, err := d.change(ctx, id, draws, Change{Returns: true, Apply: always(func(w *Win) { w.Lapse(d.now()) })})
			failures, count = append(failures, err), count+len(draws)
		}
		if err := errors.Join(failures...); err != nil || count < lapseBatch {
			return err
		}
	}
	return nil
}

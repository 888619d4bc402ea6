// Package worker runs the background jobs. Each works from SQL and is safe to
// run on any number of instances at once.
package worker

import (
	"context"
	"fmt"
	"log/slog"
	"runtime/debug"
	"sync"
	"time"
)

// Job is work that is done again and again.
type Job struct {
	Name  string
	Every time.Duration // the pause between the end of one run and the next
	Run   func(context.Context) error
}

// runTimeout ends a run that hangs on a store which has stopped answering.
const runTimeout = 2 * time.Minute

// Start runs each job in a goroutine of its own until stop is called.
func Start(jobs []Job) (stop func()) {
	ctx, cancel := context.WithCancel(context.Background())
	var running sync.WaitGroup
	for _, job := range jobs {
		running.Go(func() {
			for {
				select {
				case <-ctx.Done():
					return
				case <-time.After(job.Every):
				}
				if err := job.once(ctx); err != nil && ctx.Err() == nil {
					slog.Warn("a background job failed and will run again", "job", job.Name, "error", err)
				}
			}
		})
	}
	return func() {
		cancel()
		running.Wait()
	}
}

func (j Job) once(ctx context.Context) (err error) {
	ctx, cancel := context.WithTimeout(ctx, runTimeout)
	defer cancel()
	defer func() {
		if fault := recover(); fault != nil {
			err = fmt.Errorf("panic: %v\n%s", fault, debug.Stack())
		}
	}()
	return j.Run(ctx)
}

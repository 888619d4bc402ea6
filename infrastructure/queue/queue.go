// Package queue wakes workers through asynq. A task names a strategy and carries
// nothing else, so it may run twice or be lost.
package queue

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strconv"
	"sync"
	"time"

	"github.com/hibiken/asynq"
	"github.com/redis/go-redis/v9"
)

const (
	flushTask = "stock:flush"
	// FlushDelay is how long after a draw its stock update runs, to the nearest second.
	FlushDelay = 3 * time.Second
	// margin ends a window early enough for a worker whose clock is a little ahead.
	margin = 500 * time.Millisecond
	poll   = 200 * time.Millisecond
)

// Waker enqueues one delayed flush for each strategy and window.
type Waker struct {
	client  *asynq.Client
	queue   string
	stir    func(context.Context, int64) error
	mu      sync.Mutex
	covered map[int64]time.Time // until when each strategy's last task covers new draws
	sending sync.WaitGroup
}

// NewWaker makes a waker on the named queue, which also lists a strategy as busy
// through stir. It leaves the client open.
func NewWaker(client redis.UniversalClient, queue string, stir func(ctx context.Context, strategy int64) error) *Waker {
	return &Waker{client: asynq.NewClientFromRedisClient(client), queue: queue, stir: stir, covered: map[int64]time.Time{}}
}

// Wake sees to it that a flush follows. It does not wait for Redis.
func (w *Waker) Wake(strategy int64) {
	now := time.Now()
	w.mu.Lock()
	defer w.mu.Unlock()
	if now.Before(w.covered[strategy]) {
		return
	}
	due := now.Add(FlushDelay).Round(time.Second) // asynq schedules in whole seconds
	w.covered[strategy] = due.Add(-margin)
	w.sending.Go(func() {
		ctx, cancel := context.WithTimeout(context.Background(), FlushDelay)
		defer cancel()
		_ = w.stir(ctx, strategy) // the lookouts come round to it anyway
		id := strconv.FormatInt(strategy, 10)
		_, err := w.client.EnqueueContext(ctx, asynq.NewTask(flushTask, []byte(id)), asynq.Queue(w.queue),
			asynq.TaskID(fmt.Sprint(id, "@", due.Unix())), asynq.ProcessAt(due), asynq.MaxRetry(0), asynq.Timeout(10*time.Minute))
		if err != nil && !errors.Is(err, asynq.ErrTaskIDConflict) {
			slog.Warn("a flush was not enqueued; the sweep will make up for it", "strategy", strategy, "error", err)
		}
	})
}

// Close waits for the tasks on their way.
func (w *Waker) Close() { w.sending.Wait() }

// Consume runs flush for each task of the named queue until stop is called.
func Consume(client redis.UniversalClient, queue string, flush func(ctx context.Context, strategy int64) error) (stop func(), err error) {
	server := asynq.NewServerFromRedisClient(client, asynq.Config{
		Queues: map[string]int{queue: 1}, Concurrency: 4,
		TaskCheckInterval: poll, DelayedTaskCheckInterval: poll, ShutdownTimeout: FlushDelay,
		Logger: debugLog{},
	})
	err = server.Start(asynq.HandlerFunc(func(ctx context.Context, task *asynq.Task) error {
		strategy, err := strconv.ParseInt(string(task.Payload()), 10, 64)
		if err == nil {
			err = flush(ctx, strategy)
		}
		if err != nil {
			slog.Warn("a flush failed; the sweep will make up for it", "strategy", strategy, "error", err)
		}
		return nil // the sweep is the retry, and an archived task would only take room
	}))
	return server.Shutdown, err
}

// debugLog quiets asynq, which logs five times a second while Redis is down.
// The sweep reports the same outage once a pass.
type debugLog struct{}

func (debugLog) Debug(...any)      {}
func (debugLog) Info(...any)       {}
func (debugLog) Warn(args ...any)  { slog.Debug(fmt.Sprint(args...)) }
func (debugLog) Error(args ...any) { slog.Debug(fmt.Sprint(args...)) }
func (debugLog) Fatal(args ...any) { slog.Error(fmt.Sprint(args...)) }

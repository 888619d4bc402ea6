// Package queue wakes workers through asynq. A task names a strategy and carries
// nothing else, so it may run twice or be lost.
package queue

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strconv"
	"strings"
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
	now     func() time.Time
	stir    func(context.Context, int64) error
	mu      sync.Mutex
	covered map[int64]time.Time // until when each strategy's last task covers new draws
	sending sync.WaitGroup
}

// NewWaker makes a waker on the named queue, which also lists a strategy as busy
// through stir. now is the database's clock. It leaves the client open.
func NewWaker(client redis.UniversalClient, queue string, now func() time.Time, stir func(ctx context.Context, strategy int64) error) *Waker {
	return &Waker{client: asynq.NewClientFromRedisClient(client), queue: queue, now: now, stir: stir, covered: map[int64]time.Time{}}
}

// Wake sees to it that a flush follows. It does not wait for Redis.
func (w *Waker) Wake(strategy int64) {
	now := w.now()
	w.mu.Lock()
	defer w.mu.Unlock()
	if left := w.covered[strategy].Sub(now); left > 0 && left <= FlushDelay {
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
// asynq starts a task by the clock of its process, so one that comes early waits
// here, and one that is overdue is started, both by now.
func Consume(client redis.UniversalClient, queue string, now func() time.Time, flush func(ctx context.Context, strategy int64) error) (stop func(), err error) {
	server := asynq.NewServerFromRedisClient(client, asynq.Config{
		Queues: map[string]int{queue: 1}, Concurrency: 4,
		TaskCheckInterval: poll, DelayedTaskCheckInterval: poll, ShutdownTimeout: FlushDelay,
		Logger: debugLog{},
	})
	stopping, cancel := context.WithCancel(context.Background())
	err = server.Start(asynq.HandlerFunc(func(ctx context.Context, task *asynq.Task) error {
		strategy, err := strconv.ParseInt(string(task.Payload()), 10, 64)
		if err == nil {
			select {
			case <-time.After(min(dueOf(ctx).Sub(now()), FlushDelay+margin)):
			case <-stopping.Done():
			}
			err = flush(ctx, strategy)
		}
		if err != nil {
			slog.Warn("a flush failed; the sweep will make up for it", "strategy", strategy, "error", err)
		}
		return nil // the sweep is the retry, and an archived task would only take room
	}))
	var hurrying sync.WaitGroup
	stop = func() {
		cancel()
		hurrying.Wait()
		server.Shutdown()
	}
	if err == nil {
		hurrying.Go(func() { startOverdue(stopping, asynq.NewInspectorFromRedisClient(client), queue, now) })
	}
	return stop, err
}

// dueOf reads a running task's moment from its id.
func dueOf(ctx context.Context) time.Time {
	id, _ := asynq.GetTaskID(ctx)
	_, due, _ := strings.Cut(id, "@")
	seconds, _ := strconv.ParseInt(due, 10, 64) // without one, the task is due
	return time.Unix(seconds, 0)
}

// startOverdue starts the tasks that a slow clock leaves scheduled, until ctx ends.
func startOverdue(ctx context.Context, inspector *asynq.Inspector, queue string, now func() time.Time) {
	for ticks := time.Tick(time.Second); ; {
		select {
		case <-ctx.Done():
			return
		case <-ticks:
		}
		// Failures are left to the sweep. The list is in order of time.
		for size, more := 1, true; more && ctx.Err() == nil; size = 100 {
			tasks, _ := inspector.ListScheduledTasks(queue, asynq.PageSize(size))
			more = len(tasks) == size
			for _, task := range tasks {
				more = now().Sub(task.NextProcessAt) > margin && inspector.RunTask(queue, task.ID) == nil && more
			}
		}
	}
}

// debugLog quiets asynq, which logs five times a second while Redis is down.
// The sweep reports the same outage once a pass.
type debugLog struct{}

func (debugLog) Debug(...any)      {}
func (debugLog) Info(...any)       {}
func (debugLog) Warn(args ...any)  { slog.Debug(fmt.Sprint(args...)) }
func (debugLog) Error(args ...any) { slog.Debug(fmt.Sprint(args...)) }
func (debugLog) Fatal(args ...any) { slog.Error(fmt.Sprint(args...)) }

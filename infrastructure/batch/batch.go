// Package batch coalesces concurrent calls into shared round trips. It sends
// whatever has queued and never waits on a timer, so a lone call goes at once
// and batches grow only as fast as the load does.
package batch

import (
	"context"
	"fmt"
	"runtime"
	"runtime/debug"
	"sync"
	"sync/atomic"
	"time"

	"github.com/tombola-engine/tombola/domain"
)

const (
	queueSize = 8192
	maxYields = 8
	// maxWait is how long a call may queue before it is turned away unsent.
	maxWait = 2 * time.Second
	// timeout is how long one batch may take.
	timeout = 3 * time.Second
	// suspectAfter stands in for maxWait just after a batch has run out of time.
	suspectAfter = 100 * time.Millisecond
)

// Call is one caller's share of a batch. The batch sets Out or Err, and must not
// keep the Call.
type Call[In, Out any] struct {
	In  In
	Out Out
	Err error

	queued time.Duration // since epoch
	done   chan struct{}
}

// Config sizes a Batcher.
type Config struct {
	Name string
	Size int // the most calls in a batch, each counted by its weight
	// Observe is told the size of each batch.
	Observe func(name string, size int)
}

// Batcher queues calls and hands them to one function in batches, in order of arrival.
type Batcher[In, Out any] struct {
	config  Config
	epoch   time.Time // lets a call read one clock, where time.Now reads two
	send    func(context.Context, []*Call[In, Out]) error
	queue   chan *Call[In, Out]
	closing sync.RWMutex
	closed  bool
	sender  sync.WaitGroup
	calls   sync.Pool

	// Once the sender has been out for too long, the store has hung, and new
	// calls are turned away without a wait. Any batch that returns ends this.
	sending  atomic.Bool
	hungFrom atomic.Int64 // since epoch
}

// New starts a Batcher. An error from send goes to every call of the batch.
func New[In, Out any](config Config, send func(context.Context, []*Call[In, Out]) error) *Batcher[In, Out] {
	b := &Batcher[In, Out]{config: config, epoch: time.Now(), send: send, queue: make(chan *Call[In, Out], queueSize)}
	b.calls.New = func() any { return &Call[In, Out]{done: make(chan struct{}, 1)} }
	b.sender.Go(b.run) // one: a second only makes the batches smaller
	return b
}

// Do waits for the batch that takes the call. domain.ErrOverloaded means that
// the call was never sent.
func (b *Batcher[In, Out]) Do(in In) (Out, error) {
	call := b.calls.Get().(*Call[In, Out])
	defer func() {
		*call = Call[In, Out]{done: call.done}
		b.calls.Put(call)
	}()
	call.In, call.queued = in, time.Since(b.epoch)
	hung := b.sending.Load() && int64(call.queued) > b.hungFrom.Load()
	if hung || !b.enqueue(call) {
		return call.Out, domain.ErrOverloaded
	}
	<-call.done
	return call.Out, call.Err
}

func (b *Batcher[In, Out]) enqueue(call *Call[In, Out]) bool {
	b.closing.RLock()
	defer b.closing.RUnlock()
	if b.closed {
		return false
	}
	select {
	case b.queue <- call:
		return true
	default:
		return false
	}
}

// Close sends what has queued and turns later calls away.
func (b *Batcher[In, Out]) Close() {
	b.closing.Lock()
	if !b.closed {
		b.closed = true
		close(b.queue)
	}
	b.closing.Unlock()
	b.sender.Wait()
}

func (b *Batcher[In, Out]) run() {
	calls := make([]*Call[In, Out], 0, b.config.Size)
	timedOut := -maxWait // when a batch last ran out of time
	for first := range b.queue {
		// Callers that are ready to run get to join; with none this costs nothing.
		for yields, queued := 0, -1; yields < maxYields && len(b.queue) > queued; yields++ {
			queued = len(b.queue)
			runtime.Gosched()
		}
		started := time.Since(b.epoch)
		calls = b.gather(calls[:0], first, max(started-maxWait, timedOut))
		if len(calls) == 0 {
			continue
		}
		b.config.Observe(b.config.Name, len(calls))
		patience := maxWait
		if started-timedOut < maxWait {
			patience = suspectAfter
		}
		b.hungFrom.Store(int64(started + patience))
		b.sending.Store(true)
		err := b.sendSafely(calls)
		b.sending.Store(false)
		if ended := time.Since(b.epoch); ended-started >= timeout {
			timedOut = ended
		}
		for _, call := range calls {
			if err != nil {
				call.Err = err
			}
			call.done <- struct{}{}
		}
		clear(calls)
	}
}

// Weighted is an input that counts as several calls. Heavy calls then go in small
// batches, and the first are answered while the store works on the next.
type Weighted interface{ Weight() int }

func (*Batcher[In, Out]) weightOf(call *Call[In, Out]) int {
	if weighted, ok := any(call.In).(Weighted); ok {
		return weighted.Weight()
	}
	return 1
}

// gather fills a batch, and turns away the calls that queued before tooOld.
func (b *Batcher[In, Out]) gather(calls []*Call[In, Out], next *Call[In, Out], tooOld time.Duration) []*Call[In, Out] {
	for size := 0; next != nil; {
		if next.queued < tooOld {
			next.Err = domain.ErrOverloaded
			next.done <- struct{}{}
		} else if calls, size = append(calls, next), size+b.weightOf(next); size >= b.config.Size {
			break
		}
		select {
		case next = <-b.queue:
		default:
			next = nil
		}
	}
	return calls
}

// sendSafely turns a panic into a failed batch, as an HTTP server would into a failed request.
func (b *Batcher[In, Out]) sendSafely(calls []*Call[In, Out]) (err error) {
	ctx, cancel := context.WithTimeout(context.Background(), timeout)
	defer cancel()
	defer func() {
		if fault := recover(); fault != nil {
			err = fmt.Errorf("batch %s panicked: %v\n%s", b.config.Name, fault, debug.Stack())
		}
	}()
	return b.send(ctx, calls)
}

// Package batch coalesces concurrent calls into shared round trips. It sends
// whatever has queued and never waits on a timer, so a lone call goes at once
// and batches grow only as fast as the load does.
package batch

import (
	"context"
	"fmt"
	"runtime/debug"
	"sync"
	"sync/atomic"
	"time"

	"github.com/tombola-engine/tombola/domain"
)

const (
	queueSize = 8192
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
	weight int
	done   chan struct{}
}

// Config sizes a Batcher.
type Config struct {
	Name string
	Size int // the most calls in a batch, each counted by its weight
	// Spares are further senders. One sets out only when a third of a batch has
	// queued behind one that is out, since smaller batches cost more than they gain.
	Spares int
	// Observe is told the size of each batch.
	Observe func(name string, size int)
}

// Weighted is an input that counts as several calls. Heavy calls then go in small
// batches, and the first are answered while the store works on the next.
type Weighted interface{ Weight() int }

// Batcher queues calls and hands them to one function in batches, in order of arrival.
type Batcher[In, Out any] struct {
	config  Config
	epoch   time.Time // lets a call read one clock, where time.Now reads two
	send    func(context.Context, []*Call[In, Out]) error
	queue   chan *Call[In, Out]
	backlog atomic.Int64  // the weight of the queue
	crowded chan struct{} // wakes a spare
	closing sync.RWMutex
	closed  bool
	senders sync.WaitGroup
	calls   sync.Pool

	// Once the first sender has been out for too long, the store has hung, and new
	// calls are turned away without a wait. Any batch that returns in time ends this.
	sending  atomic.Bool
	hungFrom atomic.Int64 // since epoch
	timedOut atomic.Int64 // when a batch last ran out of time
}

// New starts a Batcher. An error from send goes to every call of the batch.
func New[In, Out any](config Config, send func(context.Context, []*Call[In, Out]) error) *Batcher[In, Out] {
	b := &Batcher[In, Out]{config: config, epoch: time.Now(), send: send, queue: make(chan *Call[In, Out], queueSize), crowded: make(chan struct{})}
	b.calls.New = func() any { return &Call[In, Out]{done: make(chan struct{}, 1)} }
	b.timedOut.Store(int64(-maxWait))
	b.senders.Go(b.run)
	for range config.Spares {
		b.senders.Go(b.standBy)
	}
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
	call.In, call.queued, call.weight = in, time.Since(b.epoch), 1
	if weighted, ok := any(in).(Weighted); ok {
		call.weight = weighted.Weight()
	}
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
	weight := int64(call.weight)
	select {
	case b.queue <- call:
	default:
		return false
	}
	if b.backlog.Add(weight); b.isCrowded() {
		select {
		case b.crowded <- struct{}{}:
		default:
		}
	}
	return true
}

func (b *Batcher[In, Out]) isCrowded() bool {
	return b.sending.Load() && int(b.backlog.Load()) >= b.config.Size/3
}

// Close sends what has queued and turns later calls away.
func (b *Batcher[In, Out]) Close() {
	b.closing.Lock()
	if !b.closed {
		b.closed = true
		close(b.queue)
		close(b.crowded)
	}
	b.closing.Unlock()
	b.senders.Wait()
}

func (b *Batcher[In, Out]) run() {
	calls := make([]*Call[In, Out], 0, b.config.Size)
	for first := range b.queue {
		started, patience := time.Since(b.epoch), maxWait
		if started-time.Duration(b.timedOut.Load()) < maxWait {
			patience = suspectAfter
		}
		b.hungFrom.Store(int64(started + patience))
		b.sending.Store(true)
		batch := b.gather(calls, first)
		b.dispatch(batch)
		b.sending.Store(false)
		answer(batch)
	}
}

func (b *Batcher[In, Out]) standBy() {
	calls := make([]*Call[In, Out], 0, b.config.Size)
	for range b.crowded {
		for b.isCrowded() {
			batch := b.gather(calls, b.poll())
			if len(batch) == 0 {
				break
			}
			if b.dispatch(batch) {
				b.hungFrom.Store(int64(time.Since(b.epoch) + maxWait))
			}
			answer(batch)
		}
	}
}

func (b *Batcher[In, Out]) poll() *Call[In, Out] {
	select {
	case call := <-b.queue:
		return call
	default:
		return nil
	}
}

// gather fills a batch. It turns away the calls that have queued for too long,
// or since before a batch ran out of time.
func (b *Batcher[In, Out]) gather(calls []*Call[In, Out], next *Call[In, Out]) []*Call[In, Out] {
	tooOld := max(time.Since(b.epoch)-maxWait, time.Duration(b.timedOut.Load()))
	for size := 0; next != nil; next = b.poll() {
		b.backlog.Add(-int64(next.weight))
		if next.queued < tooOld {
			next.Err = domain.ErrOverloaded
			next.done <- struct{}{}
		} else if calls, size = append(calls, next), size+next.weight; size >= b.config.Size {
			break
		}
	}
	return calls
}

func (b *Batcher[In, Out]) dispatch(calls []*Call[In, Out]) (inTime bool) {
	if len(calls) == 0 {
		return true
	}
	b.config.Observe(b.config.Name, len(calls))
	started := time.Since(b.epoch)
	if err := b.sendSafely(calls); err != nil {
		for _, call := range calls {
			call.Err = err
		}
	}
	if ended := time.Since(b.epoch); ended-started >= timeout {
		b.timedOut.Store(int64(ended))
		return false
	}
	return true
}

func answer[In, Out any](calls []*Call[In, Out]) {
	for _, call := range calls {
		call.done <- struct{}{}
	}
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

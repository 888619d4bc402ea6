package delivery

import (
	"context"
	"sync/atomic"
)

// The requests that one courier may have open, over all receivers.
const (
	answeringReceivers, answeringExtra = 384, 256
	hangingReceivers, hangingExtra     = 64, 64

	// MaxOpenRequests is their sum.
	MaxOpenRequests = answeringReceivers + answeringExtra + hangingReceivers + hangingExtra
)

// quota shares a number of open requests among receivers. Each that is admitted
// has one of its own, so the others cannot starve it, and they queue for the extra ones.
type quota struct {
	admitted, extra chan struct{} // a token for each that is taken; channels serve their waiters in order
	waiting         atomic.Int64
}

func newQuota(receivers, extra int) *quota {
	return &quota{admitted: make(chan struct{}, receivers), extra: make(chan struct{}, extra)}
}

// admit waits for a receiver's turn. It gives nil if ctx ends first.
func (q *quota) admit(ctx context.Context) *share {
	s := &share{quota: q, own: make(chan struct{}, 1), borrowed: make(chan struct{}, AtOnce-1)}
	select {
	case q.admitted <- struct{}{}:
		return s
	default:
	}
	q.waiting.Add(1)
	defer q.waiting.Add(-1)
	select {
	case q.admitted <- struct{}{}:
		return s
	case <-ctx.Done():
		return nil
	}
}

// share is one admitted receiver's part of a quota.
type share struct {
	quota         *quota
	own, borrowed chan struct{}
}

// open waits until one more request may be sent, and gives what ends it. It gives nil if ctx ends first.
func (s *share) open(ctx context.Context) (done func()) {
	endOwn := func() { <-s.own }
	if ctx.Err() != nil {
		return nil
	}
	select {
	case s.own <- struct{}{}:
		return endOwn
	default:
	}
	select {
	case s.own <- struct{}{}:
		return endOwn
	case <-ctx.Done():
		return nil
	case s.borrowed <- struct{}{}:
	}
	select {
	case s.quota.extra <- struct{}{}:
		return func() { <-s.quota.extra; <-s.borrowed }
	case s.own <- struct{}{}:
		done = endOwn
	case <-ctx.Done():
	}
	<-s.borrowed
	return done
}

// wanted reports whether another receiver waits for its turn.
func (s *share) wanted() bool { return s.quota.waiting.Load() > 0 }

func (s *share) giveUp() { <-s.quota.admitted }

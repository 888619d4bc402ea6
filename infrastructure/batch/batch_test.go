package batch_test

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/tombola-engine/tombola/domain"
	"github.com/tombola-engine/tombola/infrastructure/batch"
)

type call = batch.Call[int, int]

// doubler answers each call with twice its number, once the store lets it.
type doubler struct {
	*batch.Batcher[int, int]
	sent    [][]int
	answers sync.Map // a number or an error, by call
}

func newDoubler(t *testing.T, store func(context.Context, []*call) error) *doubler {
	d := &doubler{}
	d.Batcher = batch.New(batch.Config{Size: 4, Observe: func(string, int) {}}, func(ctx context.Context, calls []*call) error {
		var numbers []int
		for _, c := range calls {
			numbers, c.Out = append(numbers, c.In), 2*c.In
		}
		d.sent = append(d.sent, numbers)
		return store(ctx, calls)
	})
	t.Cleanup(d.Close)
	return d
}

// queue makes calls in order, each going as far as it can before the next.
func (d *doubler) queue(numbers ...int) {
	for _, number := range numbers {
		go func() {
			if out, err := d.Do(number); err != nil {
				d.answers.Store(number, err)
			} else {
				d.answers.Store(number, out)
			}
		}()
		synctest.Wait()
	}
}

func (d *doubler) answer(number int) any {
	synctest.Wait()
	answer, _ := d.answers.Load(number)
	return answer
}

func gated(gate chan struct{}) func(context.Context, []*call) error {
	return func(ctx context.Context, _ []*call) error {
		select {
		case <-gate:
			return nil
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

func TestALoneCallGoesAtOnceAndTheRestShareBatchesInOrder(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		gate, started := make(chan struct{}), time.Now()
		d := newDoubler(t, gated(gate))
		d.queue(1, 2, 3, 4, 5, 6, 7)
		close(gate)
		for number := 1; number <= 7; number++ {
			assert.Equal(t, 2*number, d.answer(number))
		}
		assert.Equal(t, [][]int{{1}, {2, 3, 4, 5}, {6, 7}}, d.sent)
		assert.Zero(t, time.Since(started))
	})
}

func TestAFailureReachesOnlyItsOwnCalls(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		gate, one, all := make(chan struct{}), errors.New("one"), errors.New("all")
		d := newDoubler(t, func(_ context.Context, calls []*call) error {
			switch <-gate; calls[0].In {
			case 1:
				panic("bug")
			case 2:
				calls[1].Err = one
			case 6:
				return all
			}
			return nil
		})
		d.queue(1, 2, 3, 4, 5, 6, 7)
		close(gate)
		assert.ErrorContains(t, d.answer(1).(error), "panicked: bug")
		assert.Equal(t, []any{4, one, 8, all, all}, []any{d.answer(2), d.answer(3), d.answer(4), d.answer(6), d.answer(7)})
		d.queue(8)
		assert.Equal(t, 16, d.answer(8), "a reused call keeps no error")
	})
}

func TestAHungStoreTurnsCallsAwayUnsentUntilItAnswers(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		gate := make(chan struct{})
		d := newDoubler(t, gated(gate))
		d.queue(1)
		time.Sleep(1500 * time.Millisecond)
		d.queue(2)
		assert.Nil(t, d.answer(2), "a slow store is waited for")
		time.Sleep(time.Second)
		d.queue(3)
		assert.Equal(t, domain.ErrOverloaded, d.answer(3))
		time.Sleep(500 * time.Millisecond)
		assert.Equal(t, context.DeadlineExceeded, d.answer(1))
		assert.Equal(t, domain.ErrOverloaded, d.answer(2))

		d.queue(4)
		time.Sleep(200 * time.Millisecond)
		d.queue(5)
		assert.Equal(t, domain.ErrOverloaded, d.answer(5))
		close(gate)
		assert.Equal(t, 8, d.answer(4))
		d.queue(6)
		assert.Equal(t, 12, d.answer(6))
		assert.Equal(t, [][]int{{1}, {4}, {6}}, d.sent)
	})
}

func TestTheQueueIsBoundedAndCloseSendsIt(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		gate := make(chan struct{})
		d := newDoubler(t, gated(gate))
		var answered, refused atomic.Int64
		for number := range 10_000 {
			go func() {
				if out, err := d.Do(number); errors.Is(err, domain.ErrOverloaded) {
					refused.Add(1)
				} else if assert.Equal(t, 2*number, out) {
					answered.Add(1)
				}
			}()
		}
		synctest.Wait()
		turnedAway := refused.Load()
		assert.InDelta(t, 10_000-8192, turnedAway, 4)
		go d.Close()
		synctest.Wait()
		close(gate)
		d.queue(-1)
		assert.Equal(t, domain.ErrOverloaded, d.answer(-1))
		assert.Equal(t, 10_000-turnedAway, answered.Load())
	})
}

func TestASpareSetsOutOnlyForABacklog(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		gate, sizes := make(chan struct{}), make(chan int, 10)
		d := &doubler{Batcher: batch.New(batch.Config{Size: 9, Spares: 1, Observe: func(_ string, size int) { sizes <- size }}, gated(gate))}
		d.queue(1, 2, 3)
		assert.Equal(t, 1, <-sizes)
		assert.Empty(t, sizes, "two calls wait for the first sender")
		d.queue(4)
		assert.Equal(t, 3, <-sizes)
		d.queue(5, 6, 7, 8)
		assert.Empty(t, sizes, "there is one spare")
		close(gate)
		d.Close()
		for number := 1; number <= 8; number++ {
			assert.Equal(t, 0, d.answer(number))
		}
	})
}

package delivery

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// openAll opens requests until one has to wait.
func openAll(t *testing.T, s *share) (open []func()) {
	ctx, cancel := context.WithTimeout(t.Context(), time.Second)
	defer cancel()
	for done := s.open(ctx); done != nil; done = s.open(ctx) {
		open = append(open, done)
	}
	return open
}

func TestEachReceiverHasOneRequestWhateverTheOthersHold(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		q := newQuota(3, AtOnce+1)
		first, second, third := q.admit(t.Context()), q.admit(t.Context()), q.admit(t.Context())
		held := openAll(t, first)
		assert.Equal(t, []int{AtOnce, 3, 1}, []int{len(held), len(openAll(t, second)), len(openAll(t, third))})

		for _, done := range held[:6] { // its own, and five of the extra ones
			done()
		}
		assert.Equal(t, []int{5, 1}, []int{len(openAll(t, third)), len(openAll(t, first))})
	})
}

func TestReceiversAreAdmittedInTurn(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		q := newQuota(1, 0)
		holder, order := q.admit(t.Context()), make(chan int, 5)
		require.False(t, holder.wanted())
		for i := range cap(order) {
			go func() {
				s := q.admit(t.Context())
				order <- i
				s.giveUp()
			}()
			synctest.Wait()
		}
		require.True(t, holder.wanted())
		require.Empty(t, order)
		holder.giveUp()
		for i := range cap(order) {
			assert.Equal(t, i, <-order)
		}
	})
}

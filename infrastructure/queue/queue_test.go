package queue

import (
	"context"
	"testing"
	"time"

	"github.com/alicebob/miniredis/v2"
	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAFlushComesWhenTheDatabasesClockSaysSo(t *testing.T) {
	for _, skew := range []time.Duration{0, 8 * time.Hour, -8 * time.Hour} {
		t.Run(skew.String(), func(t *testing.T) {
			t.Parallel()
			now := func() time.Time { return time.Now().Add(skew) }
			client := redis.NewClient(&redis.Options{Addr: miniredis.RunT(t).Addr()})
			defer client.Close()
			flushed := make(chan time.Time, 1)
			stop, err := Consume(client, "q", now, func(context.Context, int64) error {
				flushed <- now()
				return nil
			})
			require.NoError(t, err)
			defer stop()

			waker := NewWaker(client, "q", now, func(context.Context, int64) error { return nil })
			defer waker.Close()
			waker.Wake(1)
			select {
			case at := <-flushed:
				assert.True(t, at.After(waker.covered[1]), "the flush came before the last draws that it was to cover")
			case <-time.After(time.Minute):
				t.Error("the flush never came")
			}
		})
	}
}

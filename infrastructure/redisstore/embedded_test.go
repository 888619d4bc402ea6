package redisstore

import (
	"strconv"
	"strings"
	"testing"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestEmbeddedHasNoPortAndAnswersALongPipelineInOrder(t *testing.T) {
	embedded := StartEmbedded()
	defer embedded.Close()
	client := embedded.NewClient()
	defer client.Close()

	text := func(i int) string { return strconv.Itoa(i) + strings.Repeat("x", 1000) }
	replies, err := client.Pipelined(t.Context(), func(pipe redis.Pipeliner) error {
		for i := range 2000 {
			pipe.Echo(t.Context(), text(i))
		}
		return nil
	})
	require.NoError(t, err)
	require.Len(t, replies, 2000)
	for i, reply := range replies {
		require.Equal(t, text(i), reply.(*redis.StringCmd).Val())
	}
	assert.Nil(t, embedded.server.Server().Addr())
}

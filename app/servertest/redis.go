package servertest

import (
	"io"
	"net"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tombola-engine/tombola/infrastructure/redisstore"
)

// shareEmbeddedRedis relays a loopback port to an embedded Redis, so that several
// instances can share it and a proxy can stand before it. It gives the URL.
func shareEmbeddedRedis(t *testing.T) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	embedded := redisstore.StartEmbedded()
	var accepting sync.WaitGroup
	accepting.Go(func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			server, err := embedded.Dial()
			if err != nil {
				t.Error(err)
				return
			}
			go relay(server, client)
			go relay(client, server)
		}
	})
	t.Cleanup(func() {
		_ = listener.Close()
		accepting.Wait()
		embedded.Close()
	})
	return "redis://" + listener.Addr().String()
}

func relay(to, from net.Conn) {
	_, _ = io.Copy(to, from)
	_ = to.Close()
}

package redisstore

import (
	"bytes"
	"context"
	"net"
	"time"

	"github.com/alicebob/miniredis/v2"
	"github.com/redis/go-redis/v9"
)

// Embedded is a Redis inside this process, with no port. It keeps nothing, which
// costs no more than any other loss of Redis.
type Embedded struct {
	server *miniredis.Miniredis
	stop   chan struct{}
}

// StartEmbedded makes an empty one.
func StartEmbedded() *Embedded {
	e := &Embedded{server: miniredis.NewMiniRedis(), stop: make(chan struct{})}
	go func() {
		for tick := time.Tick(time.Second); ; {
			select {
			case <-tick:
				e.server.FastForward(time.Second) // its keys expire only when told to
			case <-e.stop:
				return
			}
		}
	}()
	return e
}

// NewClient makes a client, which must be closed before e is.
func (e *Embedded) NewClient() redis.UniversalClient {
	return newStandalone(&redis.Options{Dialer: func(context.Context, string, string) (net.Conn, error) { return e.Dial() }})
}

// Dial opens a connection in memory.
func (e *Embedded) Dial() (net.Conn, error) {
	pipe, err := e.server.Dial()
	if err != nil {
		return nil, err
	}
	sent := make(chan struct{})
	close(sent)
	return &bufferedPipe{Conn: pipe, sent: sent}, nil
}

// Close stops it.
func (e *Embedded) Close() {
	close(e.stop)
	e.server.Close()
}

// bufferedPipe is a pipe whose writes do not wait to be read. A client sends a
// whole pipeline before it reads, and the server stops reading while a reply
// waits, so on a bare pipe each would wait for the other. It takes one writer at a time.
type bufferedPipe struct {
	net.Conn
	sent chan struct{} // closed when the last write is through
}

func (p *bufferedPipe) Write(data []byte) (int, error) {
	queued, earlier, sent := bytes.Clone(data), p.sent, make(chan struct{})
	p.sent = sent
	go func() {
		defer close(sent)
		<-earlier
		if _, err := p.Conn.Write(queued); err != nil {
			_ = p.Close() // the next read reports it
		}
	}()
	return len(data), nil
}

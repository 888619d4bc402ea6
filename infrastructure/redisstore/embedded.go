package redisstore

import (
	"crypto/rand"
	"time"

	"github.com/alicebob/miniredis/v2"
)

// Embedded is a Redis inside this process. It keeps nothing, which costs no
// more than any other loss of Redis.
type Embedded struct {
	URL    string
	server *miniredis.Miniredis
	stop   chan struct{}
}

// StartEmbedded listens on a free loopback port, behind a password of its own.
func StartEmbedded() (*Embedded, error) {
	server, password := miniredis.NewMiniRedis(), rand.Text()
	server.RequireAuth(password)
	if err := server.Start(); err != nil {
		return nil, err
	}
	e := &Embedded{URL: "redis://:" + password + "@" + server.Addr(), server: server, stop: make(chan struct{})}
	go func() {
		for tick := time.Tick(time.Second); ; {
			select {
			case <-tick:
				server.FastForward(time.Second) // its keys expire only when told to
			case <-e.stop:
				return
			}
		}
	}()
	return e, nil
}

// Close stops it.
func (e *Embedded) Close() {
	close(e.stop)
	e.server.Close()
}

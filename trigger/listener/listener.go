// Package listener serves HTTP on a bounded number of connections, in a way that
// callers without a key cannot turn against those with one.
package listener

import (
	"container/list"
	"context"
	"log/slog"
	"net"
	"net/http"
	"sync"
	"time"

	"golang.org/x/time/rate"
)

// Limits bound the connections of one listener.
type Limits struct {
	MaxConnections int
	// Timeout is how long a connection that has shown no key may send nothing, and
	// how long any may leave an answer unread.
	Timeout time.Duration
}

// grace is how long a connection has to send its next request before it may be
// closed to make room.
const grace = 100 * time.Millisecond

// Listener makes room for a new connection by closing the oldest that has shown
// no key. One that is serving a caller with a key is never closed.
type Listener struct {
	tcp     *net.TCPListener
	limits  Limits
	warning rate.Sometimes

	mu             sync.Mutex
	keyless, keyed list.List // of *conn, oldest first
	closed         bool
}

// New takes over a listening socket.
func New(tcp *net.TCPListener, limits Limits) *Listener {
	return &Listener{tcp: tcp, limits: limits, warning: rate.Sometimes{Interval: time.Minute}}
}

// Serve is server.Serve, with the hooks that follow each connection.
func (l *Listener) Serve(server *http.Server) error {
	server.ConnContext = func(ctx context.Context, c net.Conn) context.Context { return context.WithValue(ctx, connKey{}, c) }
	server.ConnState = func(c net.Conn, state http.ConnState) { c.(*conn).enter(state) }
	return server.Serve(l)
}

type connKey struct{}

// MarkKeyed notes that a request has shown a key, a token or a session. It does
// nothing for a request that another server took.
func MarkKeyed(ctx context.Context) {
	c, ours := ctx.Value(connKey{}).(*conn)
	if !ours || c.keyed.Load() {
		return
	}
	l := c.listener
	l.mu.Lock()
	defer l.mu.Unlock()
	if c.place != nil && !c.keyed.Swap(true) {
		l.keyless.Remove(c.place)
		c.place = l.keyed.PushBack(c)
	}
}

// Accept waits for a connection, and then for room for it.
func (l *Listener) Accept() (net.Conn, error) {
	tcp, err := l.tcp.AcceptTCP()
	if err != nil {
		return nil, err
	}
	c := &conn{Conn: tcp, tcp: tcp, listener: l}
	for {
		admitted, victim, err := l.admit(c)
		if err != nil {
			_ = tcp.Close()
			return nil, err
		} else if admitted {
			return c, nil
		}
		l.warning.Do(func() {
			slog.Warn("all connections are taken, so idle and keyless ones are closed early; see --max-connections", "limit", l.limits.MaxConnections)
		})
		if victim == nil {
			time.Sleep(grace / 10)
		} else {
			victim.evict()
		}
	}
}

// admit gives c a place, or else names a connection to close, if one may be.
func (l *Listener) admit(c *conn) (admitted bool, victim *conn, err error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.closed {
		return false, nil, net.ErrClosed
	}
	if l.keyless.Len()+l.keyed.Len() < l.limits.MaxConnections {
		c.accepted, c.place = time.Now(), l.keyless.PushBack(c)
		return true, nil, nil
	}
	// Every caller starts out keyless, so idle connections leave a quarter of the room to newcomers.
	if l.keyless.Len() <= l.limits.MaxConnections/4 {
		if idle := l.nextIdle(); idle != nil {
			return false, idle, nil
		}
	}
	if oldest := l.keyless.Front(); oldest != nil && time.Since(oldest.Value.(*conn).accepted) >= grace {
		return false, oldest.Value.(*conn), nil
	}
	return false, nil, nil
}

// nextIdle goes round the keyed connections, from where it last stopped.
func (l *Listener) nextIdle() *conn {
	for range l.keyed.Len() {
		c := l.keyed.Front().Value.(*conn)
		l.keyed.MoveToBack(c.place)
		if c.idleFor() >= grace {
			return c
		}
	}
	return nil
}

func (l *Listener) remove(c *conn) {
	l.mu.Lock()
	defer l.mu.Unlock()
	switch {
	case c.place == nil:
	case c.keyed.Load():
		l.keyed.Remove(c.place)
	default:
		l.keyless.Remove(c.place)
	}
	c.place = nil
}

// Addr is the address that it listens on.
func (l *Listener) Addr() net.Addr { return l.tcp.Addr() }

// Close stops accepting, and leaves the open connections to the server.
func (l *Listener) Close() error {
	l.mu.Lock()
	l.closed = true
	l.mu.Unlock()
	return l.tcp.Close()
}

package listener

import (
	"container/list"
	"errors"
	"net"
	"net/http"
	"os"
	"sync/atomic"
	"time"
)

// slowestReader is the pace, in bytes a second, that a large answer is given time for.
const slowestReader = 32 << 10

// started is the origin of idleSince, which so follows the monotonic clock.
var started = time.Now()

// conn gives every write a deadline. It embeds the interface, so that no
// sendfile goes round Write.
type conn struct {
	net.Conn
	tcp      *net.TCPConn
	listener *Listener

	accepted time.Time     // guarded by the listener
	place    *list.Element // likewise; nil once closed

	keyed       atomic.Bool
	idleSince   atomic.Int64 // 0 during a request
	ownDeadline atomic.Bool  // the handler has set one for its writes
}

func (c *conn) enter(state http.ConnState) {
	if state == http.StateIdle {
		c.idleSince.Store(int64(time.Since(started)))
	} else {
		c.idleSince.Store(0)
	}
}

func (c *conn) idleFor() time.Duration {
	if since := c.idleSince.Load(); since != 0 {
		return time.Since(started) - time.Duration(since)
	}
	return 0
}

// Write times the reader alone. The server's WriteTimeout would count the
// handler's work too, and an audit takes as long as its data.
func (c *conn) Write(data []byte) (int, error) {
	if !c.ownDeadline.Load() {
		allowed := c.listener.limits.Timeout + time.Duration(len(data)/slowestReader)*time.Second
		if err := c.tcp.SetWriteDeadline(time.Now().Add(allowed)); err != nil {
			return 0, err
		}
	}
	n, err := c.tcp.Write(data)
	if err != nil && errors.Is(err, os.ErrDeadlineExceeded) {
		c.dropUnsent()
	}
	return n, err
}

// SetWriteDeadline holds until the server clears it, at the end of the request.
func (c *conn) SetWriteDeadline(deadline time.Time) error {
	if c.ownDeadline.Store(!deadline.IsZero()); deadline.IsZero() {
		return nil // the next write sets its own
	}
	return c.tcp.SetWriteDeadline(deadline)
}

// SetReadDeadline shortens the server's wait for a keyless connection's next request.
func (c *conn) SetReadDeadline(deadline time.Time) error {
	if !c.keyed.Load() && time.Until(deadline) > c.listener.limits.Timeout {
		deadline = time.Now().Add(c.listener.limits.Timeout)
	}
	return c.tcp.SetReadDeadline(deadline)
}

// CloseWrite lets the server send a refusal before it hangs up on an unread body.
func (c *conn) CloseWrite() error { return c.tcp.CloseWrite() }

func (c *conn) Close() error {
	c.listener.remove(c)
	return c.tcp.Close()
}

// evict closes a connection to make room for another.
func (c *conn) evict() {
	if !c.keyed.Load() {
		c.dropUnsent()
	}
	_ = c.Close()
}

// dropUnsent keeps the kernel from holding, after the close, what nobody reads.
func (c *conn) dropUnsent() { _ = c.tcp.SetLinger(0) }

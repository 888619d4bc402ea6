package webhook

import (
	"context"
	"net"
	"sync"

	"golang.org/x/sync/semaphore"

	"github.com/tombola-engine/tombola/domain/delivery"
)

const (
	maxIdleConnections = 256
	maxConnections     = delivery.MaxOpenRequests + maxIdleConnections
)

// limitedDialer bounds the connections over all hosts, which http.Transport does
// not: it goes on with a dial or a handshake after its request has ended.
type limitedDialer struct {
	dialer *net.Dialer
	open   *semaphore.Weighted
}

func (d limitedDialer) DialContext(ctx context.Context, network, address string) (net.Conn, error) {
	ctx, cancel := context.WithTimeout(ctx, d.dialer.Timeout)
	defer cancel()
	if err := d.open.Acquire(ctx, 1); err != nil {
		return nil, err
	}
	release := sync.OnceFunc(func() { d.open.Release(1) })
	conn, err := d.dialer.DialContext(ctx, network, address)
	if err != nil {
		release()
		return nil, err
	}
	return &countedConn{conn, release}, nil
}

type countedConn struct {
	net.Conn
	release func()
}

func (c *countedConn) Close() error {
	defer c.release()
	return c.Conn.Close()
}

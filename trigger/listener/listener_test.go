package listener_test

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tombola-engine/tombola/trigger/listener"
)

// never is a wait that no sound run reaches.
const never = 90 * time.Second

type site struct {
	t       *testing.T
	address string
	held    atomic.Int64 // requests for /hold
	release chan struct{}
	cut     chan error // what ended each answer of /endless
}

// serve treats a request with the query ?key as one with a key.
func serve(t *testing.T, limits listener.Limits) *site {
	tcp, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	require.NoError(t, err)
	s := &site{t: t, address: tcp.Addr().String(), release: make(chan struct{}), cut: make(chan error, 10)}
	server := &http.Server{ReadTimeout: time.Hour, IdleTimeout: time.Hour, Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Query().Has("key") {
			listener.MarkKeyed(r.Context())
		}
		page := make([]byte, 16<<10)
		switch r.URL.Path {
		case "/hold":
			s.held.Add(1)
			<-s.release
		case "/endless":
			for {
				if _, err := w.Write(page); err != nil {
					s.cut <- err
					return
				}
			}
		case "/export":
			assert.NoError(t, http.NewResponseController(w).SetWriteDeadline(time.Now().Add(never)))
			for range 2048 {
				_, _ = w.Write(page)
			}
		}
	})}
	go func() { _ = listener.New(tcp, limits).Serve(server) }()
	t.Cleanup(func() { _ = server.Close() })
	return s
}

type client struct {
	net.Conn
	answers *bufio.Reader
}

// dial sends a request on a new connection, or nothing without a target.
func (s *site) dial(target string) client {
	conn, err := net.Dial("tcp", s.address)
	require.NoError(s.t, err)
	s.t.Cleanup(func() { _ = conn.Close() })
	require.NoError(s.t, conn.SetDeadline(time.Now().Add(never)))
	c := client{conn, bufio.NewReader(conn)}
	if target != "" {
		c.ask(target)
	}
	return c
}

// ask leaves a failure to be seen by the next read.
func (c client) ask(target string) {
	_, _ = fmt.Fprintf(c, "GET %s HTTP/1.1\r\nHost: test\r\n\r\n", target)
}

func (c client) answered(t *testing.T) (size int64) {
	t.Helper()
	response, err := http.ReadResponse(c.answers, nil)
	require.NoError(t, err)
	defer response.Body.Close()
	size, err = io.Copy(io.Discard, response.Body)
	require.NoError(t, err)
	return size
}

func (c client) isClosedByTheServer(t *testing.T) {
	t.Helper()
	_, err := io.Copy(io.Discard, c.answers)
	require.NotErrorIs(t, err, os.ErrDeadlineExceeded)
}

func TestKeylessConnectionsMakeRoomForKeyedOnes(t *testing.T) {
	t.Parallel()
	s := serve(t, listener.Limits{MaxConnections: 20, Timeout: time.Hour})
	regular := s.dial("/?key")
	regular.answered(t)
	var crowd []client
	for i := range 90 {
		crowd = append(crowd, s.dial([]string{"", "/", "/?more"}[i%3]))
	}
	s.dial("/?key").answered(t)
	for _, c := range crowd[:90-18] {
		c.isClosedByTheServer(t)
	}
	regular.ask("/?key")
	regular.answered(t)
}

func TestPastTheLimitACallerWaitsForAnIdleConnection(t *testing.T) {
	t.Parallel()
	s := serve(t, listener.Limits{MaxConnections: 4, Timeout: time.Hour})
	var callers []client
	for i := range int64(4) {
		callers = append(callers, s.dial("/hold?key"))
		require.Eventually(t, func() bool { return s.held.Load() == i+1 }, never, time.Millisecond)
	}
	callers = append(callers, s.dial("/hold?key"))
	assert.Never(t, func() bool { return s.held.Load() > 4 }, 400*time.Millisecond, 10*time.Millisecond)
	close(s.release)
	for _, c := range callers {
		c.answered(t)
	}
}

func TestSilentConnectionsAndReadersThatStopAreCutOff(t *testing.T) {
	t.Parallel()
	s := serve(t, listener.Limits{MaxConnections: 100, Timeout: time.Second})
	keyed, export := s.dial("/?key"), s.dial("/export?key")
	keyed.answered(t)
	silent, idle := s.dial(""), s.dial("/")
	idle.answered(t)
	for _, target := range []string{"/endless", "/endless?key"} {
		s.dial(target)
		select {
		case err := <-s.cut:
			assert.ErrorIs(t, err, os.ErrDeadlineExceeded)
		case <-time.After(never):
			require.Fail(t, "never cut off", target)
		}
	}
	silent.isClosedByTheServer(t)
	idle.isClosedByTheServer(t)

	// These two have by now waited for twice the timeout.
	assert.EqualValues(t, 32<<20, export.answered(t))
	keyed.ask("/")
	keyed.answered(t)
}

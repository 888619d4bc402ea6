package server

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"net"
	"net/http"
	"time"

	"github.com/tombola-engine/tombola/trigger/listener"
)

const (
	defaultMaxConnections = 10_000
	// clientTimeout is how long a caller may take to send a request or to read an answer.
	clientTimeout = 10 * time.Second
	// drainTimeout is how long requests in flight get to finish at a stop.
	drainTimeout = 15 * time.Second
)

func (s *Server) listen() error {
	if s.config.Listen == "" {
		return nil
	}
	socket, err := net.Listen("tcp", s.config.Listen)
	if err != nil {
		return err
	}
	address := *socket.Addr().(*net.TCPAddr)
	if address.IP.IsUnspecified() {
		address.IP = net.IPv4(127, 0, 0, 1)
	}
	s.URL = "http://" + address.String()
	connections := listener.New(socket.(*net.TCPListener), listener.Limits{
		MaxConnections: cmp.Or(s.config.MaxConnections, listener.WithinFileLimit(defaultMaxConnections)), Timeout: clientTimeout,
	})
	web := &http.Server{
		Handler: s.api, ReadTimeout: clientTimeout, IdleTimeout: 2 * time.Minute, MaxHeaderBytes: 32 << 10,
		ErrorLog: slog.NewLogLogger(slog.Default().Handler(), slog.LevelWarn),
	}
	go func() {
		if err := connections.Serve(web); !errors.Is(err, http.ErrServerClosed) {
			s.failed <- err
		}
	}()
	s.onStop(func() {
		ctx, cancel := context.WithTimeout(context.Background(), drainTimeout)
		defer cancel()
		if web.Shutdown(ctx) != nil {
			_ = web.Close()
		}
	})
	return nil
}

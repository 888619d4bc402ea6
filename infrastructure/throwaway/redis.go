package throwaway

import (
	"context"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"
)

// Redis is a Redis or Valkey server that saves only when told to.
type Redis struct {
	*Process
	Addr, Dir string
}

// StartRedis starts redis-server, or the one that TOMBOLA_TEST_REDIS_SERVER
// names, in a new folder under dir. Each setting is a line of redis.conf.
func StartRedis(dir string, settings ...string) (*Redis, error) {
	r, err := NewRedis(dir, settings...)
	if err != nil {
		return nil, err
	}
	return r, r.Start()
}

// NewRedis is StartRedis without the start, for a caller with more to arrange.
func NewRedis(dir string, settings ...string) (*Redis, error) {
	return newRedis(dir, "port", settings)
}

// newRedis listens on the port that one setting names: port or tls-port.
func newRedis(dir, portSetting string, settings []string) (*Redis, error) {
	program, err := find("TOMBOLA_TEST_REDIS_SERVER", "redis-server", "valkey-server")
	if err != nil {
		return nil, err
	}
	if dir, err = os.MkdirTemp(dir, "redis"); err != nil {
		return nil, err
	}
	address, port, err := FreeAddress()
	if err != nil {
		return nil, err
	}
	config := filepath.Join(dir, "redis.conf")
	lines := append([]string{"bind 127.0.0.1", "port 0", portSetting + " " + port, fmt.Sprintf("dir %q", dir), `save ""`}, settings...)
	if err := os.WriteFile(config, []byte(strings.Join(lines, "\n")+"\n"), 0o600); err != nil {
		return nil, err
	}
	process := &Process{Program: program, Args: []string{config}, Log: filepath.Join(dir, "log"), Ready: Listening(address)}
	return &Redis{Process: process, Addr: address, Dir: dir}, nil
}

// URL names the server, without a password.
func (r *Redis) URL() string { return "redis://" + r.Addr }

// Listening is ready once an address takes connections.
func Listening(address string) func(context.Context) error {
	return func(ctx context.Context) error {
		connection, err := new(net.Dialer).DialContext(ctx, "tcp", address)
		if err != nil {
			return err
		}
		return connection.Close()
	}
}

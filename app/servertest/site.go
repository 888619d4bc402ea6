// Package servertest boots the real server for tests. It uses the MySQL and
// Redis that TOMBOLA_TEST_MYSQL and TOMBOLA_TEST_REDIS name, and the embedded
// stores without them, so one suite covers both.
package servertest

import (
	"context"
	"database/sql"
	"log/slog"
	"os"
	"path/filepath"
	"sync/atomic"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/require"

	"github.com/tombola-engine/tombola/app/server"
	"github.com/tombola-engine/tombola/infrastructure/redisstore"
	"github.com/tombola-engine/tombola/infrastructure/throwaway"
)

func init() { slog.SetLogLoggerLevel(slog.LevelWarn) }

// Site is an empty database and a Redis, which any number of instances may share.
type Site struct {
	Stores server.Stores
	SQL    *sql.DB
	Redis  redis.UniversalClient
	t      *testing.T
	clock  atomic.Pointer[time.Time]
}

// NewSite makes stores that last as long as the test.
func NewSite(t *testing.T) *Site {
	t.Helper()
	s := &Site{t: t, Stores: server.Stores{Redis: os.Getenv("TOMBOLA_TEST_REDIS")}}
	var err error
	if mysql := os.Getenv("TOMBOLA_TEST_MYSQL"); mysql != "" {
		var drop func() error
		s.Stores.MySQL, drop, err = throwaway.NewDatabase(mysql)
		require.NoError(t, err)
		t.Cleanup(func() { require.NoError(t, drop()) })
		s.SQL, err = sql.Open("mysql", s.Stores.MySQL)
	} else {
		s.Stores.DataDir = t.TempDir()
		s.SQL, err = sql.Open("sqlite", "file:"+filepath.Join(s.Stores.DataDir, "tombola.db")+"?_pragma=busy_timeout(30000)")
	}
	require.NoError(t, err)
	t.Cleanup(func() { _ = s.SQL.Close() })
	if s.Stores.Redis == "" {
		s.Stores.Redis = shareEmbeddedRedis(t)
	}
	s.Redis, err = redisstore.NewClient(s.Stores.Redis, nil)
	require.NoError(t, err)
	t.Cleanup(func() { _ = s.Redis.Close() })
	return s
}

// Start is one instance on a site of its own.
func Start(t *testing.T, adjust ...func(*server.Config)) *Instance {
	t.Helper()
	return NewSite(t).Start(adjust...)
}

// Start adds an instance, with its worker.
func (s *Site) Start(adjust ...func(*server.Config)) *Instance {
	s.t.Helper()
	config := s.Config()
	for _, change := range adjust {
		change(&config)
	}
	running, err := server.Start(s.t.Context(), config)
	require.NoError(s.t, err)
	instance := &Instance{Server: running, Site: s, Client: NewClient(s.t, running.URL)}
	s.t.Cleanup(instance.Stop)
	return instance
}

// Config is what Start starts.
func (s *Site) Config() server.Config {
	return server.Config{
		Listen: "127.0.0.1:0", Stores: s.Stores, Now: s.Now,
		AdminKey: []string{throwaway.AdminKey}, DrawKey: []string{throwaway.DrawKey},
	}
}

// NoWorker adjusts an instance to run no background work.
func NoWorker(config *server.Config) { config.NoWorker = true }

// Instance is a running server and a client of it.
type Instance struct {
	*server.Server
	*Site
	*Client
}

// Stop hangs up first: a server waits five seconds for a connection that was
// opened and never used.
func (i *Instance) Stop() {
	i.http.CloseIdleConnections()
	i.Server.Stop()
}

// SetClock stops the clock of the rules, on every instance, at an RFC 3339 moment.
func (s *Site) SetClock(moment string) {
	at, err := time.Parse(time.RFC3339Nano, moment)
	require.NoError(s.t, err)
	s.clock.Store(&at)
}

// Advance stops the clock of the rules some time on from where it is.
func (s *Site) Advance(by time.Duration) { s.clock.Store(new(s.Now().Add(by))) }

// Now is the clock of the rules.
func (s *Site) Now() time.Time {
	if at := s.clock.Load(); at != nil {
		return *at
	}
	return time.Now()
}

// Exec edits the database by hand.
func (s *Site) Exec(statement string, args ...any) {
	s.t.Helper()
	_, err := s.SQL.ExecContext(s.t.Context(), statement, args...)
	require.NoError(s.t, err)
}

// Number is the one number that a query gives.
func (s *Site) Number(query string, args ...any) (number int64) {
	s.t.Helper()
	require.NoError(s.t, s.SQL.QueryRowContext(s.t.Context(), query, args...).Scan(&number))
	return number
}

// RedisKeys lists this site's keys that end in a pattern, asynq's included.
func (s *Site) RedisKeys(ending string) []string {
	s.t.Helper()
	var name string
	require.NoError(s.t, s.SQL.QueryRowContext(s.t.Context(), "SELECT name FROM installation").Scan(&name))
	keys, err := s.Redis.Keys(s.t.Context(), "*tombola:"+name+"*"+ending).Result()
	require.NoError(s.t, err)
	return keys
}

// EmptyRedis is FLUSHALL for this site alone.
func (s *Site) EmptyRedis() {
	if keys := s.RedisKeys(""); len(keys) > 0 {
		require.NoError(s.t, s.Redis.Del(context.Background(), keys...).Err())
	}
}

// Eventually waits for background work. The limit is far above what the work
// needs, since how fast it is belongs to the benchmarks.
func Eventually(t *testing.T, what string, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(90 * time.Second); !done(); time.Sleep(50 * time.Millisecond) {
		require.True(t, time.Now().Before(deadline), "never happened: %s", what)
	}
}

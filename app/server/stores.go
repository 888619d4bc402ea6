package server

import (
	"context"
	"fmt"
	"os"
	"path/filepath"

	"github.com/gofrs/flock"
	"github.com/redis/go-redis/v9"

	"github.com/tombola-engine/tombola/infrastructure/redisstore"
	"github.com/tombola-engine/tombola/infrastructure/sqlstore"
)

// claimDataDir makes the embedded mode's folder. With a Redis of its own, a
// process must be the only one there.
func (s *Server) claimDataDir() error {
	if !s.config.Embedded() {
		return nil
	}
	if err := os.MkdirAll(s.config.DataDir, 0o700); err != nil || s.config.Redis != "" {
		return err
	}
	lock := flock.New(filepath.Join(s.config.DataDir, "lock"))
	if locked, err := lock.TryLock(); err != nil {
		return err
	} else if !locked {
		return fmt.Errorf("another process is using %s; embedded mode runs one, so stop it or choose another --data-dir", s.config.DataDir)
	}
	s.onStop(func() { _ = lock.Unlock() })
	return nil
}

func (s *Server) openSQL(ctx context.Context) error {
	roots, err := readRoots(s.config.MySQLCA)
	if err != nil {
		return err
	}
	options := sqlstore.Options{Now: s.config.Now, ProcessClock: s.config.ProcessClock, ObserveBatch: s.metrics.Batched, AllowUnsafe: s.config.AllowUnsafeDatabase}
	if s.config.Embedded() {
		s.sql, err = sqlstore.OpenSQLite(ctx, filepath.Join(s.config.DataDir, "tombola.db"), options)
	} else {
		s.sql, err = sqlstore.OpenMySQL(ctx, s.config.MySQL, roots, options)
	}
	if err != nil {
		return err
	}
	s.onStop(func() { _ = s.sql.Close() })
	if s.config.Now == nil {
		s.config.Now = s.sql.Now
	}
	return nil
}

// openRedis makes two clients, so that asynq's polling never holds up a draw.
func (s *Server) openRedis(ctx context.Context) error {
	roots, err := readRoots(s.config.RedisCA)
	if err != nil {
		return err
	}
	newClient := func() (redis.UniversalClient, error) { return redisstore.NewClient(s.config.Redis, roots) }
	if s.config.Redis == "" {
		embedded := redisstore.StartEmbedded()
		s.onStop(embedded.Close)
		newClient = func() (redis.UniversalClient, error) { return embedded.NewClient(), nil }
	}
	client, err := newClient()
	if err != nil {
		return err
	}
	s.onStop(func() { _ = client.Close() })
	if s.taskClient, err = newClient(); err != nil {
		return err
	}
	s.onStop(func() { _ = s.taskClient.Close() })
	s.redis = redisstore.New(client, s.namespace(), s.sql.Now, s.metrics.Batched)
	s.onStop(s.redis.Close)
	if err := redisstore.CheckTopology(ctx, client); err != nil {
		return fmt.Errorf("Redis: %w", err) //nolint:staticcheck // a name
	}
	return nil
}

// namespace starts the Redis keys, and names the queue, of this database.
func (s *Server) namespace() string { return "tombola:" + s.sql.Name() }

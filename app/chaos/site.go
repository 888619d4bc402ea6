package main

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io"
	"log"
	"slices"
	"strings"
	"time"

	toxiproxy "github.com/Shopify/toxiproxy/v2"
	driver "github.com/go-sql-driver/mysql"
	"github.com/redis/go-redis/v9"
	"github.com/rs/zerolog"

	"github.com/tombola-engine/tombola/infrastructure/redisstore"
	"github.com/tombola-engine/tombola/infrastructure/throwaway"
)

// The run's own connections break with every fault, which is no news.
func init() { _ = driver.SetLogger(log.New(io.Discard, "", 0)) }

const redisPassword = "redis-password-for-chaos"

// site is one installation. Clients reach the servers, and the servers their
// stores, through proxies that can lose an answer.
type site struct {
	mysql   *throwaway.MySQL
	group   *throwaway.RedisGroup
	servers []*throwaway.Tombola
	worker  *throwaway.Tombola

	doors      []*toxiproxy.Proxy // one for each server
	sqlProxy   *toxiproxy.Proxy
	redisProxy *toxiproxy.Proxy // standalone only: the others tell clients their nodes' own addresses

	db        *sql.DB
	redis     redis.UniversalClient
	namespace string
	stops     []func()
}

func (s *site) start(ctx context.Context, dir, binary string, topology throwaway.Topology) (err error) {
	if s.group, err = throwaway.StartRedisGroup(ctx, dir, topology, redisPassword, nil); err != nil {
		return err
	}
	s.onStop(s.group.Kill)
	redisURL := s.group.URL()
	if s.redis, err = redisstore.NewClient(redisURL, nil); err != nil {
		return err
	}
	s.onStop(func() { _ = s.redis.Close() })
	if topology == throwaway.Standalone {
		if s.redisProxy, err = s.proxy(s.group.Nodes[0].Addr); err != nil {
			return err
		}
		redisURL = strings.Replace(redisURL, s.redisProxy.Upstream, s.redisProxy.Listen, 1)
	}

	dsn, _, err := throwaway.NewDatabase(s.mysql.DSN())
	if err != nil {
		return err
	}
	if s.db, err = sql.Open("mysql", dsn); err != nil {
		return err
	}
	s.onStop(func() { _ = s.db.Close() })
	if s.sqlProxy, err = s.proxy(s.mysql.Addr); err != nil {
		return err
	}
	flags := []string{"--mysql", strings.Replace(dsn, s.mysql.Addr, s.sqlProxy.Listen, 1), "--redis", redisURL,
		"--allow-private-webhooks", "--webhook-backoff", "200ms", "--webhook-max-backoff", "2s"}

	if s.worker, err = throwaway.StartTombola(binary, dir, append([]string{"worker"}, flags...)...); err != nil {
		return err
	}
	s.onStop(s.worker.Kill)
	for range 2 {
		server, err := throwaway.StartTombola(binary, dir, append([]string{"serve", "--no-worker"}, flags...)...)
		if err != nil {
			return err
		}
		s.onStop(server.Kill)
		door, err := s.proxy(server.Addr)
		if err != nil {
			return err
		}
		s.servers, s.doors = append(s.servers, server), append(s.doors, door)
	}
	return s.db.QueryRowContext(ctx, "SELECT CONCAT('tombola:', name) FROM installation").Scan(&s.namespace)
}

func (s *site) onStop(stop func()) { s.stops = append(s.stops, stop) }

func (s *site) stop() {
	for _, stop := range slices.Backward(s.stops) {
		stop()
	}
}

func (s *site) proxy(upstream string) (*toxiproxy.Proxy, error) {
	proxy := toxiproxy.NewProxy(toxiproxy.NewServer(toxiproxy.NewMetricsContainer(nil), zerolog.Nop()), upstream, "127.0.0.1:0", upstream)
	s.onStop(proxy.Stop)
	return proxy, proxy.Start()
}

// cut lets requests through and drops their answers, then closes the connections.
func cut(ctx context.Context, lasts time.Duration, proxies ...*toxiproxy.Proxy) (err error) {
	for _, proxy := range proxies {
		_, failure := proxy.Toxics.AddToxicJson(strings.NewReader(`{"name": "cut", "type": "timeout", "stream": "downstream"}`))
		err = errors.Join(err, failure)
	}
	time.Sleep(lasts)
	for _, proxy := range proxies {
		err = errors.Join(err, proxy.Toxics.RemoveToxic(ctx, "cut"))
	}
	return err
}

// each runs a query and calls found after each row is scanned into columns.
func (s *site) each(ctx context.Context, query string, columns []any, found func(), args ...any) error {
	rows, err := s.db.QueryContext(ctx, query, args...)
	if err != nil {
		return err
	}
	defer rows.Close()
	for rows.Next() {
		if err := rows.Scan(columns...); err != nil {
			return err
		}
		found()
	}
	return rows.Err()
}

func (s *site) number(ctx context.Context, query string, args ...any) (number int64, err error) {
	err = s.db.QueryRowContext(ctx, query, args...).Scan(&number)
	return number, err
}

// awaitNone waits for background work, until a query counts nothing.
func (s *site) awaitNone(ctx context.Context, what, query string, args ...any) error {
	return throwaway.Await(ctx, func(ctx context.Context) error {
		count, err := s.number(ctx, query, args...)
		if count > 0 {
			time.Sleep(250 * time.Millisecond)
			return fmt.Errorf("%d %s", count, what)
		}
		return err
	})
}

// guards are what -without can take away. Each key stays as a plain index, since queries name it.
var guards = map[string]string{
	"slot-key": "ALTER TABLE draw DROP KEY draw_slot, ADD KEY draw_slot (strategy_id, award_id, slot)",
	"player-keys": "ALTER TABLE draw DROP KEY draw_number, ADD KEY draw_number (strategy_id, user_id, number), " +
		"DROP KEY draw_request, ADD KEY draw_request (strategy_id, user_id, request_id, part)",
}

// Package server wires the engine by hand, and starts and stops it.
package server

import (
	"cmp"
	"context"
	"net/http"
	"slices"
	"sync"

	"github.com/redis/go-redis/v9"

	"github.com/tombola-engine/tombola/domain/raffle"
	"github.com/tombola-engine/tombola/domain/stock"
	"github.com/tombola-engine/tombola/infrastructure/metrics"
	"github.com/tombola-engine/tombola/infrastructure/queue"
	"github.com/tombola-engine/tombola/infrastructure/redisstore"
	"github.com/tombola-engine/tombola/infrastructure/sqlstore"
	"github.com/tombola-engine/tombola/trigger/httpapi"
	"github.com/tombola-engine/tombola/trigger/worker"
)

// Server is a running process.
type Server struct {
	// Engine is for a program that embeds the raffle and calls it directly.
	Engine *raffle.Engine
	// URL is where the API listens; empty without Listen.
	URL string

	config     Config
	shown      struct{ admin, draw string } // generated keys; given ones are never shown
	metrics    *metrics.Metrics
	sql        *sqlstore.Store
	redis      *redisstore.Store
	taskClient redis.UniversalClient
	api        *httpapi.API
	jobs       []worker.Job
	failed     chan error
	stops      []func()
	stopping   sync.Once
}

// Start opens the stores, migrates the schema, and serves until Stop.
func Start(ctx context.Context, config Config) (*Server, error) {
	s := &Server{config: config, metrics: metrics.New(), failed: make(chan error, 1)}
	if err := s.start(ctx); err != nil {
		s.Stop()
		return nil, err
	}
	return s, nil
}

func (s *Server) start(ctx context.Context) error {
	webhooks := s.config.Webhooks
	for _, step := range []func() error{
		s.config.checkLimits, s.config.settleStores, webhooks.Validate, s.claimDataDir, s.settleKeys,
		func() error { return s.openSQL(ctx) },
		func() error { return s.openRedis(ctx) },
		s.wire,
		func() error { return s.addDemo(ctx) },
		s.logNotices,
		s.startWorker, s.listen,
	} {
		if err := step(); err != nil {
			return err
		}
	}
	return nil
}

func (s *Server) wire() error {
	config := s.config
	s.api = httpapi.New(httpapi.Config{
		Version:  cmp.Or(config.Version, "devel"),
		Keys:     httpapi.Keys{Admin: config.AdminKey, Draw: config.DrawKey, Metrics: config.MetricsKey},
		Limits:   httpapi.Limits{Now: s.sql.Now, KeyRate: config.KeyRate, PlayerRate: config.PlayerRate, MaxInFlight: cmp.Or(config.MaxInFlight, defaultMaxInFlight)},
		Answered: s.metrics.Answered,
	})
	checks := map[string]func(context.Context) error{"sql": s.sql.Ready, "redis": s.redis.Ready}
	s.api.ServeHealth(checks, s.sql.Ping, s.metrics.Handler())
	s.metrics.WatchStores(checks)

	s.wireRaffle()
	goods := s.wireInventory()
	desk := s.wireDelivery()
	s.wireDeadLetters(goods, desk)
	s.wireProof(desk)
	return s.wireConsole()
}

func (s *Server) wireRaffle() {
	keeper := stock.NewKeeper(s.redis, s.sql, s.metrics.Repaired)
	s.onStop(keeper.Close)
	waker := queue.NewWaker(s.taskClient, s.namespace(), s.sql.Now, s.redis.Stir)
	s.onStop(waker.Close)
	s.Engine = raffle.New(raffle.Ports{
		Draws: s.sql, Catalog: s.sql, Archive: s.sql, Stock: keeper, Wake: waker.Wake, Drew: s.metrics.Drew, Now: s.config.Now,
	})
	s.metrics.WatchStock(s.sql)
	sweeper := stock.NewSweeper(keeper)
	s.jobs = append(s.jobs, worker.Job{Name: "sweep", Every: stock.SweepEvery, Run: func(ctx context.Context) error {
		return sweeper.Sweep(ctx, s.sql.Now())
	}})
	if !s.config.WorkerOnly {
		s.api.ServeRaffle(s.Engine)
	}
}

func (s *Server) startWorker() error {
	if s.config.NoWorker {
		return nil
	}
	stop, err := queue.Consume(s.taskClient, s.namespace(), s.sql.Now, s.sql.Flush)
	if err == nil {
		s.onStop(stop)
		s.onStop(worker.Start(s.jobs))
	}
	return err
}

// Handler is the API, for a program that serves it on a listener of its own.
func (s *Server) Handler() http.Handler { return s.api }

// Wait blocks until ctx ends or the listener fails, then stops the server.
func (s *Server) Wait(ctx context.Context) (err error) {
	select {
	case <-ctx.Done():
	case err = <-s.failed:
	}
	s.Stop()
	return err
}

// Stop answers the requests in flight, then ends everything in the reverse of
// the order in which it started.
func (s *Server) Stop() {
	s.stopping.Do(func() {
		for _, stop := range slices.Backward(s.stops) {
			stop()
		}
	})
}

func (s *Server) onStop(stop func()) { s.stops = append(s.stops, stop) }

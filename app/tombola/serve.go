package main

import (
	"context"
	"errors"
	"log/slog"
	"os"
	"runtime/debug"

	"github.com/tombola-engine/tombola/app/server"
	"github.com/tombola-engine/tombola/trigger/cli"
)

type logging struct {
	LogLevel  slog.Level `default:"info" help:"debug, info, warn or error. debug logs every request."`
	LogFormat string     `default:"text" enum:"text,json" help:"text or json."`
}

type serve struct {
	server.Config
	Log logging `embed:""`
}

func (c *serve) Run(ctx context.Context, t *cli.Terminal) error {
	running, err := start(ctx, t, c.Config, c.Log)
	if err != nil {
		return err
	}
	running.Welcome(t.Out)
	return running.Wait(ctx)
}

type work struct {
	server.Stores
	// TOMBOLA_LISTEN is left to serve, so that the two can share one environment.
	Listen string `env:"TOMBOLA_WORKER_LISTEN" placeholder:"ADDRESS" help:"Serve /healthz, /readyz and /metrics here."`
	server.Keys
	server.Webhooks
	Log logging `embed:""`
}

func (c *work) Run(ctx context.Context, t *cli.Terminal) error {
	if c.Embedded() {
		return errors.New("a worker of its own needs --mysql and --redis; in embedded mode, serve does the work")
	}
	running, err := start(ctx, t, server.Config{Stores: c.Stores, Listen: c.Listen, Keys: c.Keys, Webhooks: c.Webhooks, WorkerOnly: true}, c.Log)
	if err != nil {
		return err
	}
	return running.Wait(ctx)
}

func start(ctx context.Context, t *cli.Terminal, config server.Config, log logging) (*server.Server, error) {
	options := &slog.HandlerOptions{Level: log.LogLevel}
	if log.LogFormat == "json" {
		slog.SetDefault(slog.New(slog.NewJSONHandler(t.Err, options)))
	} else {
		slog.SetDefault(slog.New(slog.NewTextHandler(t.Err, options)))
	}
	if err := config.CheckPaired(); err != nil {
		return nil, err
	}
	if config.Embedded() && os.Getenv("GOGC") == "" {
		debug.SetGCPercent(50) // SQLite sets the pace there, and shares the process's memory
	}
	config.Version = buildVersion()
	running, err := server.Start(ctx, config)
	if err == nil {
		slog.Info("started", "version", config.Version, "url", running.URL, "embedded", config.Embedded(), "worker", !config.NoWorker)
	}
	return running, err
}

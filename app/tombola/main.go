// Command tombola is the raffle engine: its server, its worker and its tools.
package main

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"runtime/debug"
	"syscall"

	"github.com/alecthomas/kong"

	"github.com/tombola-engine/tombola/trigger/cli"
)

type commands struct {
	Serve    serve        `cmd:"" help:"Run the API, the console and the worker."`
	Worker   work         `cmd:"" help:"Run the background worker alone."`
	Check    cli.Check    `cmd:"" help:"List every problem of a strategy file, or its odds."`
	Simulate cli.Simulate `cmd:"" help:"Forecast a strategy file's wins and cost, with no server."`
	Apply    cli.Apply    `cmd:"" help:"Save a strategy file and assemble it."`
	Codes    cli.Codes    `cmd:"" help:"Import, count and withdraw coupon codes."`
	Draw     cli.Draw     `cmd:"" help:"Draw for a player."`
	Explain  cli.Explain  `cmd:"" help:"Say why a draw went as it did."`
	Audit    cli.Audit    `cmd:"" help:"Recount from the records, and compare SQL and Redis with that."`
	Report   cli.Report   `cmd:"" help:"Say what a strategy has cost, by award and by day, and what is still owed."`
	Export   cli.Export   `cmd:"" help:"Write a strategy's draws as CSV, or as a proof bundle."`
	Verify   cli.Verify   `cmd:"" help:"Replay a proof bundle, with no server."`
	Import   importers    `cmd:"" help:"Bring strategies in from another raffle."`
	Schema   cli.Schema   `cmd:"" help:"Print the JSON Schema of the strategy file, for editors."`

	Version kong.VersionFlag `env:"-" help:"Show which build this is."`
}

// version is set by `make dist`.
var version string

func buildVersion() string {
	if info, ok := debug.ReadBuildInfo(); ok && version == "" {
		return info.Main.Version
	}
	return version
}

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // a second signal ends the process at once
	command := kong.Parse(&commands{},
		kong.Name("tombola"), kong.Description("An instant-win raffle engine."), kong.DefaultEnvars("TOMBOLA"),
		kong.Vars{"version": "tombola " + buildVersion()}, kong.ConfigureHelp(kong.HelpOptions{Compact: true}),
		kong.BindTo(ctx, (*context.Context)(nil)), kong.Bind(&cli.Terminal{In: os.Stdin, Out: os.Stdout, Err: os.Stderr}))
	if err := command.Run(); err != nil {
		fmt.Fprintln(os.Stderr, "tombola:", err)
		os.Exit(1)
	}
}

package httpapi

import (
	"context"
	"net/http"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/tombola-engine/tombola/domain"
	"github.com/tombola-engine/tombola/domain/raffle"
	"github.com/tombola-engine/tombola/domain/simulation"
)

// A server's first job is draws, so it takes on only small simulations.
const (
	maxSimulatedDraws = 10_000_000
	simulationTimeout = time.Minute
)

type simulateInput struct {
	StrategyPath
	Players    int64   `query:"players" default:"1000" minimum:"1" maximum:"200000"`
	Draws      int64   `query:"draws" default:"10000" minimum:"1" maximum:"10000000" doc:"In one run, by all players together. Times runs, at most 10,000,000."`
	Days       float64 `query:"days" minimum:"0" doc:"Default: from starts_at to ends_at, or 1."`
	Seed       int64   `query:"seed" default:"1"`
	Runs       int64   `query:"runs" default:"10" minimum:"1" maximum:"1000"`
	Arrival    string  `query:"arrival" enum:"turns,random" default:"turns" doc:"How the next player is chosen."`
	PerVisit   int64   `query:"per_visit" default:"1" minimum:"1" doc:"Draws in a row by one player."`
	Attributes string  `query:"attributes" doc:"The JSON object that every draw carries."`
	RawBody    []byte  `contentType:"application/yaml"`
}

func (in *simulateInput) scenario() (scenario simulation.Scenario, err error) {
	scenario = simulation.Scenario{Players: in.Players, Draws: in.Draws, Days: in.Days, Seed: in.Seed, Runs: in.Runs, Arrival: in.Arrival, PerVisit: in.PerVisit}
	if in.Draws*in.Runs > maxSimulatedDraws {
		return scenario, domain.Invalidf("draws times runs is %d; the server plays at most %d, and `tombola simulate` any number", in.Draws*in.Runs, maxSimulatedDraws)
	}
	scenario.Attributes, err = raffle.ParseAttributes(in.Attributes)
	return scenario, err
}

func (a *API) serveSimulation() {
	oneAtATime := semaphore.NewWeighted(1)
	handle(a, route{admin, http.MethodPost, "/v1/strategies/{id}/simulate", "simulateStrategy", "Forecast a file's wins and cost; nothing is stored"},
		func(ctx context.Context, in *simulateInput) (*reply[simulation.Forecast], error) {
			scenario, err := in.scenario()
			if err != nil {
				return nil, err
			}
			plan, err := (&fileInput{StrategyPath: in.StrategyPath, RawBody: in.RawBody}).plan()
			if err != nil {
				return nil, err
			}
			ctx, cancel := context.WithTimeout(ctx, simulationTimeout)
			defer cancel()
			if oneAtATime.Acquire(ctx, 1) != nil {
				return nil, domain.Errorf(domain.Throttled, "busy", "other simulations are running; try again shortly")
			}
			defer oneAtATime.Release(1)
			giveWay := a.givingWay(ctx)
			forecast, err := simulation.Run(ctx, plan, scenario, simulation.Options{Played: func(int64) { giveWay() }})
			if ctx.Err() != nil {
				return nil, domain.Errorf(domain.Invalid, "too_slow", "the simulation did not end in time; ask for fewer draws, or run `tombola simulate`")
			}
			return replyWith(forecast, err)
		}, a.takesFile)
}

// givingWay gives a function for long work to call between its steps. While
// this instance has draws in flight, it rests for as long as the step took.
func (a *API) givingWay(ctx context.Context) func() {
	const longestRest = 250 * time.Millisecond
	resumed := time.Now()
	return func() {
		if a.limiter.inFlight.Load() > 0 {
			select {
			case <-ctx.Done():
			case <-time.After(min(time.Since(resumed), longestRest)):
			}
		}
		resumed = time.Now()
	}
}

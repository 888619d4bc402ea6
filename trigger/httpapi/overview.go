package httpapi

import (
	"context"
	"math"
	"net/http"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"github.com/tombola-engine/tombola/domain/overview"
	"github.com/tombola-engine/tombola/domain/raffle"
	"github.com/tombola-engine/tombola/domain/strategy"
	"github.com/tombola-engine/tombola/domain/strategyfile"
)

// Overview is a page of strategies at a glance, the highest id first.
type Overview struct {
	Strategies []overview.Glance `json:"strategies"`
	NextCursor string            `json:"next_cursor"`
}

// TrafficSeries is draws over time, oldest first, with no gaps.
type TrafficSeries struct {
	Points []overview.Traffic `json:"points"`
}

// Conversion is one strategy in both of its spellings.
type Conversion struct {
	Strategy Sketch `json:"strategy"`
	YAML     string `json:"yaml"`
}

// Sketch is a strategy whose values have not been checked.
type Sketch struct{ strategy.Strategy }

// TransformSchema promises no more than an object, since a sketch may name any rule.
func (Sketch) TransformSchema(huma.Registry, *huma.Schema) *huma.Schema {
	return &huma.Schema{Type: huma.TypeObject, AdditionalProperties: true, Description: "The fields of a Strategy, with their values unchecked."}
}

type (
	overviewInput struct {
		Page
		Search string       `query:"search" maxLength:"255" doc:"Part of a name, or an id."`
		State  raffle.State `query:"state" enum:"draft,open,paused,closed"`
	}
	seriesInput struct {
		StrategyPath
		Step   int64 `query:"step" default:"1" minimum:"1" maximum:"360" doc:"Minutes in each point."`
		Points int   `query:"points" default:"60" minimum:"1" maximum:"240"`
	}
)

// ServeOverview adds what the console reads besides the other features' routes.
func (a *API) ServeOverview(board *overview.Board) {
	handle(a, route{admin, http.MethodGet, "/v1/overview", "listOverview", "List strategies with their traffic, stock and warnings, as of the last flush"},
		func(ctx context.Context, in *overviewInput) (*reply[Overview], error) {
			items, next, err := pageOf(in.Page, math.MaxInt64,
				func(before int64, limit int) ([]overview.Glance, error) {
					return board.List(ctx, overview.Filter{Before: before, Limit: limit, Search: in.Search, State: in.State})
				},
				func(g overview.Glance) int64 { return g.ID })
			return replyWith(Overview{items, next}, err)
		})
	handle(a, route{admin, http.MethodGet, "/v1/strategies/{id}/overview", "getOverview", "One strategy's traffic, stock and warnings, as of the last flush"},
		func(ctx context.Context, in *StrategyPath) (*reply[overview.Glance], error) {
			return replyWith(board.One(ctx, in.ID))
		})
	handle(a, route{admin, http.MethodGet, "/v1/strategies/{id}/series", "getSeries", "Draws and wins over time, as of the last flush"},
		func(ctx context.Context, in *seriesInput) (*reply[TrafficSeries], error) {
			if err := a.engine.CheckExists(in.ID); err != nil {
				return nil, err
			}
			points, err := board.Series(ctx, in.ID, time.Duration(in.Step)*time.Minute, in.Points)
			return replyWith(TrafficSeries{points}, err)
		})
	handle(a, route{admin, http.MethodPost, "/v1/strategies/{id}/convert", "convertStrategy", "Give a file as both JSON and YAML, whether or not its rules are sound"},
		func(_ context.Context, in *fileInput) (*reply[Conversion], error) {
			sketch, err := strategyfile.Sketch(in.RawBody, in.ID)
			if err != nil {
				return nil, err
			}
			text, err := strategyfile.Write(sketch)
			return replyWith(Conversion{Sketch{sketch}, string(text)}, err)
		}, a.takesFile)
}

package httpapi

import (
	"bytes"
	"context"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"github.com/tombola-engine/tombola/domain/raffle"
	"github.com/tombola-engine/tombola/domain/strategy"
	"github.com/tombola-engine/tombola/domain/strategyfile"
)

// SavedStrategy is a strategy's rows, with where it stands.
type SavedStrategy struct {
	strategy.Strategy
	State   raffle.State `json:"state" enum:"draft,open,paused,closed"`
	Version int64        `json:"version" doc:"The live version, which may be behind these rows; 0 for a draft."`
	Fixme   string       `json:"fixme,omitempty" doc:"Rows, edited in SQL, that fit no strategy and are left out. A file that has this field is refused."`
}

// fixme keeps rows that could not be read from vanishing in an edit and a save.
func fixme(saved raffle.Saved) string {
	if len(saved.Problems) == 0 {
		return ""
	}
	return strings.Join(strings.Fields(strategy.Refuse(saved.Problems).Error()), " ")
}

// StrategyList is a page of strategies.
type StrategyList struct {
	Strategies []raffle.Summary `json:"strategies"`
	NextCursor string           `json:"next_cursor"`
}

// Preview is what a file would change, and what its awards would pay.
type Preview struct {
	Changes []strategy.Change `json:"changes"`
	Pays    []strategy.Terms  `json:"pays"`
}

// Changes is what differs between two sets of rules.
type Changes struct {
	Changes []strategy.Change `json:"changes"`
}

type savedReply struct {
	ETag string `header:"ETag"`
	Body SavedStrategy
}

func replySaved(saved raffle.Saved, err error) (*savedReply, error) {
	return &savedReply{etag(saved), SavedStrategy{saved.Strategy, saved.State, saved.Version, fixme(saved)}}, err
}

func etag(saved raffle.Saved) string { return `"` + saved.Tag() + `"` }

// Guard is the headers that keep two admins from overwriting each other.
type Guard struct {
	IfMatch     string `header:"If-Match" doc:"The ETag that the strategy had when it was read. 412 if it has changed."`
	IfNoneMatch string `header:"If-None-Match" enum:"*" doc:"412 if the strategy exists."`
}

func (g Guard) precondition() raffle.Precondition {
	guard := raffle.Precondition{IsNew: g.IfNoneMatch != ""}
	if g.IfMatch != "" {
		for tag := range strings.SplitSeq(g.IfMatch, ",") {
			guard.Tags = append(guard.Tags, ownTag(tag))
		}
	}
	return guard
}

// ownTag undoes what a proxy that compresses does to an ETag, which still names
// the same rows: it marks the tag weak, or appends the coding, as in "…-gzip".
func ownTag(sent string) string {
	tag := strings.Trim(strings.TrimPrefix(strings.TrimSpace(sent), "W/"), `"`)
	if end := strings.IndexAny(tag, `-;:+"`); end > 0 {
		return tag[:end]
	}
	return tag
}

type guardedInput struct {
	StrategyPath
	Guard
}

type fileInput struct {
	StrategyPath
	RawBody []byte `contentType:"application/yaml"`
}

func (in *fileInput) plan() (*strategy.Plan, error) {
	return strategyfile.Read(bytes.NewReader(in.RawBody), in.ID)
}

// takesFile describes a body that strategyfile reads, so that problems have lines.
func (a *API) takesFile(op *huma.Operation) {
	op.MaxBodyBytes, op.SkipValidateBody = strategyfile.MaxBytes+1, true
	op.BodyReadTimeout = 30 * time.Second
	op.RequestBody = &huma.RequestBody{Required: true, Content: content[strategy.Strategy](a, "application/json")}
}

type fileReply struct {
	ContentType string `header:"Content-Type"`
	ETag        string `header:"ETag"`
	Body        []byte
}

func (a *API) serveStrategies() {
	engine := a.engine
	handle(a, route{admin, http.MethodGet, "/v1/strategies", "listStrategies", "List strategies"},
		func(ctx context.Context, in *struct{ Page }) (*reply[StrategyList], error) {
			items, next, err := pageOf(in.Page, 0,
				func(after int64, limit int) ([]raffle.Summary, error) {
					return engine.Catalog.Strategies(ctx, after, limit)
				},
				func(s raffle.Summary) int64 { return s.ID })
			return replyWith(StrategyList{items, next}, err)
		})
	handle(a, route{admin, http.MethodGet, "/v1/strategies/{id}", "getStrategy", "Read a strategy's saved rows"},
		func(ctx context.Context, in *StrategyPath) (*savedReply, error) {
			return replySaved(engine.Catalog.Saved(ctx, in.ID))
		})
	handle(a, route{admin, http.MethodGet, "/v1/strategies/{id}/file", "getStrategyFile", "Read a strategy's saved rows as a YAML file"},
		func(ctx context.Context, in *StrategyPath) (*fileReply, error) {
			saved, err := engine.Catalog.Saved(ctx, in.ID)
			if err != nil {
				return nil, err
			}
			text, err := strategyfile.Write(saved.Strategy)
			if note := fixme(saved); note != "" {
				text = fmt.Appendf(text, "fixme: %q\n", note)
			}
			return &fileReply{"application/yaml; charset=utf-8", etag(saved), text}, err
		}, func(op *huma.Operation) {
			op.Responses = map[string]*huma.Response{"200": {Content: content[string](a, "application/yaml")}}
		})
	handle(a, route{admin, http.MethodPut, "/v1/strategies/{id}", "saveStrategy", "Save a strategy; players see no change until it is assembled"},
		func(ctx context.Context, in *struct {
			StrategyPath
			Guard
			RawBody []byte `contentType:"application/yaml"`
		},
		) (*savedReply, error) {
			plan, err := (&fileInput{in.StrategyPath, in.RawBody}).plan()
			if err != nil {
				return nil, err
			}
			return replySaved(engine.Save(ctx, plan, in.precondition()))
		}, a.takesFile)
	handle(a, route{admin, http.MethodPost, "/v1/strategies/{id}/preview", "previewStrategy", "Show what a file would change in the live version"},
		func(ctx context.Context, in *fileInput) (*reply[Preview], error) {
			plan, err := in.plan()
			if err != nil {
				return nil, err
			}
			changes, err := engine.Preview(ctx, plan)
			return replyWith(Preview{changes, plan.Terms()}, err)
		}, a.takesFile)
	handle(a, route{admin, http.MethodPost, "/v1/strategies/{id}/assemble", "assembleStrategy", "Check the saved rows and make them the live version"},
		func(ctx context.Context, in *guardedInput) (*reply[raffle.Assembly], error) {
			return replyWith(engine.Assemble(ctx, in.ID, in.precondition()))
		})
	for _, move := range []struct {
		verb, summary string
		state         raffle.State
	}{
		{"pause", "Refuse draws until the strategy is resumed", raffle.Paused},
		{"resume", "Take draws again", raffle.Open},
		{"close", "End the strategy for good", raffle.Closed},
	} {
		handle(a, route{admin, http.MethodPost, "/v1/strategies/{id}/" + move.verb, move.verb + "Strategy", move.summary},
			func(ctx context.Context, in *guardedInput) (*savedReply, error) {
				return replySaved(engine.SetState(ctx, in.ID, move.state, in.precondition()))
			})
	}
}

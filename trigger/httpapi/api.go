// Package httpapi is the HTTP interface. It holds no rules: it checks who is
// calling, and turns requests into calls on the domain and errors into problems.
package httpapi

import (
	"context"
	"net/http"
	"reflect"
	"strconv"
	"time"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humagin"
	"github.com/gin-gonic/gin"

	"github.com/tombola-engine/tombola/domain"
	"github.com/tombola-engine/tombola/domain/raffle"
	"github.com/tombola-engine/tombola/domain/report"
	"github.com/tombola-engine/tombola/domain/strategy"
)

// maxBodyBytes bounds every body but a file's.
const maxBodyBytes = 64 << 10

// Config is what the API needs besides the features that it serves.
type Config struct {
	Version string
	Keys    Keys
	Limits  Limits
	// Answered is told of each request once it is answered.
	Answered func(route string, status int, code string, took time.Duration)
}

// API is an http.Handler. Each feature adds its routes with a Serve method.
type API struct {
	config  Config
	router  *gin.Engine
	huma    huma.API
	keys    []key
	limiter *limiter
	engine  *raffle.Engine
	reports *report.Service
	access  map[endpoint]access
	// browsers is nil on an instance that takes neither sessions nor player tokens.
	browsers *Browsers
	// playerRoutes holds the methods, by Gin's path, that a player token may call.
	playerRoutes map[string][]string
	// additions fill in what other features know of some draws. They run on every
	// answer, so each must cost nothing for an award that does not use it.
	additions []func(ctx context.Context, records []raffle.Record, draws []Draw, as view) error
}

func init() {
	gin.SetMode(gin.ReleaseMode)
	huma.NewError = fromHuma
	huma.DefaultArrayNullable, huma.ValidateStrictCasing = false, true
}

// New makes an API that serves only its own description.
func New(config Config) *API {
	a := &API{
		config: config, router: gin.New(), keys: config.Keys.digests(config.Limits), limiter: newLimiter(config.Limits),
		access: map[endpoint]access{}, playerRoutes: map[string][]string{},
	}
	_ = a.router.SetTrustedProxies(nil) // cannot fail without addresses
	a.router.HandleMethodNotAllowed, a.router.RedirectTrailingSlash = true, false
	a.router.UseEscapedPath = true // an id may hold a slash
	a.router.Use(a.observe(), a.gate)
	a.router.NoRoute(func(c *gin.Context) {
		fail(c, fromHuma(http.StatusNotFound, "there is no such route; see /openapi.json"))
	})
	a.router.NoMethod(func(c *gin.Context) {
		fail(c, fromHuma(http.StatusMethodNotAllowed, "the route does not take this method"))
	})

	spec := huma.DefaultConfig("Tombola", config.Version)
	spec.OpenAPIPath, spec.DocsPath, spec.SchemasPath, spec.CreateHooks = "", "", "", nil
	spec.Formats = map[string]huma.Format{"application/json": jsonFormat, "json": jsonFormat}
	spec.OnAddOperation = []huma.AddOpFunc{a.declare, corrector{done: map[string]bool{}}.correct}
	spec.Transformers = []huma.Transformer{func(ctx huma.Context, _ string, body any) (any, error) {
		if p, failed := body.(*Problem); failed {
			p.prepare(humagin.Unwrap(ctx))
		}
		return body, nil
	}}
	spec.Components.SecuritySchemes = map[string]*huma.SecurityScheme{
		"key": {Type: "http", Scheme: "bearer"}, "token": {Type: "http", Scheme: "bearer", BearerFormat: "JWT"},
	}
	spec.Components.Schemas.RegisterTypeAlias(reflect.TypeFor[strategy.Decimal](), reflect.TypeFor[float64]())
	describeMoney(spec.Components.Schemas)
	spec.Components.Schemas.RegisterTypeAlias(reflect.TypeFor[domain.Problem](), reflect.TypeFor[Fault]())
	a.huma = humagin.New(a.router, spec)
	a.serveDescription()
	return a
}

// Fault is a domain.Problem, under a name that Problem has not taken.
type Fault domain.Problem

func (a *API) ServeHTTP(w http.ResponseWriter, r *http.Request) { a.router.ServeHTTP(w, r) }

// ServeRaffle adds strategies, draws and their audit.
func (a *API) ServeRaffle(engine *raffle.Engine) {
	a.engine = engine
	a.serveStrategies()
	a.serveVersions()
	a.serveDraws()
	a.serveWheel()
	a.serveStock()
}

// route is one operation and the least role that may call it.
type route struct {
	role         role
	method, path string
	id, summary  string
}

func (r route) operation() huma.Operation {
	op := huma.Operation{Method: r.method, Path: r.path, OperationID: r.id, Summary: r.summary, MaxBodyBytes: maxBodyBytes, DefaultStatus: http.StatusOK}
	op.Metadata = map[string]any{roleKey: r.role}
	if r.role != anyone {
		op.Security, op.Description = []map[string][]string{{"key": {}}}, "Takes the "+r.role.String()+" key."
	}
	return op
}

// reply is an answer that is only a body.
type reply[Body any] struct{ Body Body }

// replyWith lets a handler end with the result of one call.
func replyWith[Body any](body Body, err error) (*reply[Body], error) {
	return &reply[Body]{body}, err
}

// handle adds a route. The gate checks the key before the body is read, and
// refuses what In has no field for. The handler finds the caller in its context.
func handle[In, Out any](a *API, r route, handler func(context.Context, *In) (*Out, error), adjust ...func(*huma.Operation)) {
	op := r.operation()
	a.offerToPlayers(&op)
	op.Middlewares = huma.Middlewares{func(ctx huma.Context, next func(huma.Context)) {
		humagin.Unwrap(ctx).Request.Header.Set("Content-Type", "application/json") // curl -d calls its JSON a form
		next(ctx)
	}}
	for _, change := range adjust {
		change(&op)
	}
	huma.Register(a.huma, op, func(ctx context.Context, in *In) (*Out, error) {
		out, err := handler(ctx, in)
		if err != nil {
			return nil, problemOf(err)
		}
		return out, nil
	})
}

// content describes a body of one type.
func content[Body any](a *API, mediaTypes ...string) map[string]*huma.MediaType {
	described := map[string]*huma.MediaType{}
	for _, name := range mediaTypes {
		described[name] = &huma.MediaType{Schema: a.huma.OpenAPI().Components.Schemas.Schema(reflect.TypeFor[Body](), true, "")}
	}
	return described
}

// StrategyPath is the part of a path that names a strategy.
type StrategyPath struct {
	ID int64 `path:"id" minimum:"1" maximum:"9007199254740991"`
}

// Page asks for one page of a list.
type Page struct {
	Cursor string `query:"cursor" doc:"The next_cursor of the page before."`
	Limit  int    `query:"limit" default:"100" minimum:"1" maximum:"1000"`
}

// pageOf reads a page of a list that is ordered by a number. start stands for
// an empty cursor.
func pageOf[Item any](page Page, start int64, list func(from int64, limit int) ([]Item, error), place func(Item) int64) (items []Item, next string, err error) {
	if page.Cursor != "" {
		if start, err = strconv.ParseInt(page.Cursor, 10, 64); err != nil {
			return nil, "", domain.ErrBadCursor
		}
	}
	if items, err = list(start, page.Limit+1); err != nil || len(items) <= page.Limit {
		return items, "", err
	}
	return items[:page.Limit], strconv.FormatInt(place(items[page.Limit-1]), 10), nil
}

package httpapi

import (
	"cmp"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"io"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/danielgtaylor/huma/v2"
	"github.com/gin-gonic/gin"

	"github.com/tombola-engine/tombola/domain"
	"github.com/tombola-engine/tombola/trigger/listener"
)

// endpoint names a route as Gin does.
type endpoint struct{ method, path string }

// access is who may call a route, and what the route reads. A route that has
// declared none reads neither a query nor a body.
type access struct {
	role     role
	body     bool
	headers  []string
	query    map[string]bool // whether each parameter may be given several times
	switches []string        // the parameters that are true or false
	anyQuery bool            // for a page, to whose link anybody may have added something
}

// roleKey holds an operation's least role in its metadata.
const roleKey = "role"

// declare takes a route's access from its description, so the two cannot differ.
func (a *API) declare(_ *huma.OpenAPI, op *huma.Operation) {
	declared := access{role: op.Metadata[roleKey].(role), body: op.RequestBody != nil, query: map[string]bool{}}
	for _, parameter := range op.Parameters {
		switch parameter.In {
		case "query":
			// Of a list that is written with commas, huma would read only the first.
			declared.query[parameter.Name] = parameter.Schema.Type == huma.TypeArray && (parameter.Explode == nil || *parameter.Explode)
			if parameter.Schema.Type == huma.TypeBoolean {
				declared.switches = append(declared.switches, parameter.Name)
			}
		case "header":
			declared.headers = append(declared.headers, parameter.Name)
		}
	}
	a.access[endpoint{op.Method, ginPath.Replace(op.Path)}] = declared
}

// serveUndescribed adds a route that takes no key and is no part of the public API.
func (a *API) serveUndescribed(path string, reads access, handler gin.HandlerFunc, methods ...string) {
	for _, method := range methods {
		a.access[endpoint{method, path}] = reads
		a.router.Handle(method, path, handler)
	}
}

// gate runs before every route. It finds the caller, whom the route reads from
// its context, and refuses whatever the route would ignore.
func (a *API) gate(c *gin.Context) {
	if c.FullPath() == "" { // there is no such route
		return
	}
	declared := a.access[endpoint{c.Request.Method, c.FullPath()}]
	who, err := a.admit(c, declared.role)
	keyed := who != nil && who != nobody
	if keyed {
		listener.MarkKeyed(c.Request.Context())
	}
	if err == nil {
		err = cmp.Or(declared.checkQuery(c.Request.URL.RawQuery), declared.checkPreconditions(c.Request))
	}
	if err == nil && !declared.body {
		err = checkNoBody(c.Request)
	}
	if err != nil {
		fail(c, err)
		return
	}
	c.Request = c.Request.WithContext(withCaller(c.Request.Context(), who))
	if keyed { // callers without a key take no place from those with one
		a.limiter.bound(c)
	}
}

func (r access) checkQuery(raw string) error {
	if raw == "" || r.anyQuery {
		return nil
	}
	query, err := url.ParseQuery(raw)
	if err != nil {
		return domain.Invalidf("the query cannot be read; percent-encode each value: %.100s", err.Error())
	}
	for _, name := range slices.Sorted(maps.Keys(query)) {
		switch repeats, known := r.query[name]; {
		case !known:
			taken := strings.Join(slices.Sorted(maps.Keys(r.query)), ", ")
			return unread("query", name, "unknown query parameter; this route takes "+cmp.Or(taken, "none"))
		case !repeats && len(query[name]) > 1:
			return unread("query", name, "is given more than once")
		case query.Get(name) == "" && slices.Contains(r.switches, name): // a bare dry_run must not read as false
			return unread("query", name, "has no value; expected true or false")
		}
	}
	return nil
}

// preconditions are the headers by which a caller asks that a change be made only in some case.
var preconditions = []string{"If-Match", "If-None-Match", "If-Unmodified-Since"}

// checkPreconditions lets a read pass: caches add these headers, and take a whole answer as well.
func (r access) checkPreconditions(request *http.Request) error {
	if onlyReads(request) {
		return nil
	}
	for _, name := range preconditions {
		if request.Header[name] != nil && !slices.Contains(r.headers, name) {
			return unread("header", name, "this route cannot check that precondition; leave it out")
		}
	}
	return nil
}

func onlyReads(r *http.Request) bool {
	return r.Method == http.MethodGet || r.Method == http.MethodHead
}

// checkNoBody lets an empty object pass, which some clients send with every POST.
func checkNoBody(r *http.Request) error {
	if r.ContentLength == 0 {
		return nil
	}
	body, err := io.ReadAll(io.LimitReader(r.Body, maxBodyBytes+1))
	switch {
	case err != nil:
		return newProblem(http.StatusBadRequest, "invalid_request", "the body did not arrive whole")
	case len(body) > maxBodyBytes:
		return domain.Errorf(domain.TooLarge, "too_large", "this route takes no body")
	case strings.TrimSpace(string(body)) == "":
		return nil
	}
	var fields map[string]jsontext.Value
	if json.Unmarshal(body, &fields) != nil {
		return domain.Invalidf("this route takes no body; send none, or {}")
	}
	if len(fields) > 0 {
		return unread("body", slices.Min(slices.Collect(maps.Keys(fields))), "unknown field; this route takes no body")
	}
	return nil
}

func unread(part, name, why string) error {
	err := domain.Invalidf("%s.%.100s: %s", part, name, why)
	err.Problems = []domain.Problem{{Path: part + "." + name, Message: why}}
	return err
}

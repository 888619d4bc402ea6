package httpapi

import (
	"crypto/rand"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"runtime/debug"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/gin-gonic/gin"
	"golang.org/x/time/rate"

	"github.com/tombola-engine/tombola/domain"
)

const requestIDHeader = "X-Request-Id"

// observe gives each request an id, survives its panics, and reports it.
func (a *API) observe() gin.HandlerFunc {
	prefix := strings.ToLower(rand.Text()[:8]) + "-"
	var count atomic.Int64
	// An outage fails thousands of requests a second, all for one reason.
	logBudget := rate.NewLimiter(20, 200)

	return func(c *gin.Context) {
		started := time.Now()
		id := c.Request.Header[requestIDHeader]
		if len(id) != 1 || domain.CheckID(requestIDHeader, id[0]) != nil {
			id = []string{prefix + strconv.FormatInt(count.Add(1), 36)}
		}
		c.Writer.Header()[requestIDHeader] = id
		a.serveSafely(c)

		status, took, level := c.Writer.Status(), time.Since(started), slog.LevelDebug
		failure := &noProblem
		if last := c.Errors.Last(); last != nil {
			failure = problemOf(last.Err)
			if level = slog.LevelInfo; failure.Status >= http.StatusInternalServerError {
				level = slog.LevelWarn
			}
		}
		a.config.Answered(c.FullPath(), status, failure.Code, took)
		if ctx := c.Request.Context(); slog.Default().Enabled(ctx, slog.LevelDebug) || level > slog.LevelDebug && logBudget.Allow() {
			// The query is left out: it may hold a token.
			facts := []any{"request_id", id[0], "method", c.Request.Method, "path", c.Request.URL.Path, "status", status, "code", failure.Code, "took", took}
			if failure.cause != nil {
				facts = append(facts, "error", failure.cause)
			}
			slog.Log(ctx, level, "request", facts...)
		}
	}
}

var noProblem Problem

func (a *API) serveSafely(c *gin.Context) {
	defer func() {
		fault := recover()
		if err, isError := fault.(error); isError && errors.Is(err, http.ErrAbortHandler) {
			panic(fault) // a stream that failed half-way asks the server to cut the connection
		}
		if fault != nil {
			p := newProblem(http.StatusInternalServerError, "internal", "the server met a fault of its own")
			p.cause = fmt.Errorf("panic: %v\n%s", fault, debug.Stack())
			fail(c, p)
		}
	}()
	c.Next()
}

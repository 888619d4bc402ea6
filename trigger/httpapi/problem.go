package httpapi

import (
	"encoding/json"
	"errors"
	"math"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/danielgtaylor/huma/v2"
	"github.com/gin-gonic/gin"

	"github.com/tombola-engine/tombola/domain"
)

const problemType = "application/problem+json"

// Problem is an RFC 9457 problem document.
type Problem struct {
	Type     string           `json:"type"`
	Title    string           `json:"title"`
	Status   int              `json:"status"`
	Code     string           `json:"code" doc:"Stable; meant for programs."`
	Detail   string           `json:"detail"`
	RetryAt  time.Time        `json:"retry_at,omitzero" required:"false" doc:"When the same request can next succeed."`
	Problems []domain.Problem `json:"problems,omitempty"`
	wait     time.Duration    // for Retry-After
	cause    error            // for the log only
}

var statusOf = map[domain.Kind]int{
	domain.Invalid:      http.StatusUnprocessableEntity,
	domain.Unauthorized: http.StatusUnauthorized,
	domain.Forbidden:    http.StatusForbidden,
	domain.NotFound:     http.StatusNotFound,
	domain.Refused:      http.StatusConflict,
	domain.Outdated:     http.StatusPreconditionFailed,
	domain.TooLarge:     http.StatusRequestEntityTooLarge,
	domain.Throttled:    http.StatusTooManyRequests,
	domain.Unavailable:  http.StatusServiceUnavailable,
}

func newProblem(status int, code, detail string) *Problem {
	return &Problem{Type: "about:blank", Title: http.StatusText(status), Status: status, Code: code, Detail: detail}
}

// problemOf keeps the text of an internal error from the caller.
func problemOf(err error) *Problem {
	if p, ok := errors.AsType[*Problem](err); ok {
		return p
	}
	known, ok := errors.AsType[*domain.Error](err)
	if !ok {
		p := newProblem(http.StatusServiceUnavailable, "unavailable", "a store did not answer; send the same request again")
		p.cause = err
		return p
	}
	p := newProblem(statusOf[known.Kind], known.Code, known.Detail)
	p.RetryAt, p.Problems = known.RetryAt, known.Problems
	return p
}

// fromHuma gives the library's own errors our form.
func fromHuma(status int, message string, faults ...error) huma.StatusError {
	code := map[int]string{
		http.StatusBadRequest: "invalid_request", http.StatusUnprocessableEntity: "invalid_request", http.StatusRequestEntityTooLarge: "too_large",
	}[status]
	if code == "" {
		code = strings.ReplaceAll(strings.ToLower(http.StatusText(status)), " ", "_")
	}
	p := newProblem(status, code, message)
	for _, fault := range faults {
		if detail, ok := errors.AsType[*huma.ErrorDetail](fault); ok {
			p.Problems = append(p.Problems, domain.Problem{Path: detail.Location, Message: detail.Message})
		} else {
			p.cause = errors.Join(p.cause, fault)
		}
	}
	return p
}

func (p *Problem) Error() string {
	return (&domain.Error{Detail: p.Detail, Problems: p.Problems}).Error()
}

// GetStatus tells huma the status.
func (p *Problem) GetStatus() int { return p.Status }

// ContentType tells huma the media type.
func (*Problem) ContentType(string) string { return problemType }

// prepare sets the headers that go with a problem, and leaves it for the log.
func (p *Problem) prepare(c *gin.Context) {
	_ = c.Error(p)
	switch p.Status {
	case http.StatusUnauthorized:
		c.Header("WWW-Authenticate", "Bearer")
	case http.StatusTooManyRequests, http.StatusServiceUnavailable:
		c.Header("Retry-After", strconv.Itoa(int(max(math.Ceil(p.wait.Seconds()), 1))))
	}
}

// fail answers a request that huma does not handle.
func fail(c *gin.Context, err error) {
	p := problemOf(err)
	p.prepare(c)
	body, _ := json.Marshal(p) // plain fields, which always encode
	c.Data(p.Status, problemType, body)
	c.Abort()
}

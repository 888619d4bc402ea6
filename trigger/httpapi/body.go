package httpapi

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"reflect"
	"slices"
	"strings"

	"encoding/json/jsontext"
	"encoding/json/v2"
	"github.com/danielgtaylor/huma/v2"
	"github.com/gin-gonic/gin"

	"github.com/tombola-engine/tombola/domain"
)

// A broken character becomes U+FFFD, which the checks on ids then name.
var (
	reading = json.JoinOptions(json.RejectUnknownMembers(true), jsontext.AllowInvalidUTF8(true))
	writing = json.JoinOptions(jsontext.EscapeForHTML(true), jsontext.AllowInvalidUTF8(true))
)

// readJSON reads a body for a route on plain Gin, as strictly as huma would.
func readJSON(c *gin.Context, into any) error {
	err := json.UnmarshalRead(http.MaxBytesReader(c.Writer, c.Request.Body, maxBodyBytes), into, reading)
	if err == nil {
		return nil
	}
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		return domain.Errorf(domain.TooLarge, "too_large", "the body may be at most %d KiB", maxBodyBytes>>10)
	}
	cause := err.Error()
	if malformed, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		cause = fmt.Sprintf("%v at byte %d", malformed.Err, malformed.ByteOffset)
	} else if unfit, ok := errors.AsType[*json.SemanticError](err); ok {
		field := strings.Join(slices.Collect(unfit.JSONPointer.Tokens()), ".")
		if !errors.Is(err, json.ErrUnknownName) {
			expected := map[reflect.Kind]string{
				reflect.String: "a string", reflect.Int64: "a whole number", reflect.Float64: "a smaller number", reflect.Bool: "true or false", reflect.Slice: "a list",
			}
			return domain.Invalidf("%.100s must be %s", cmp.Or(field, "the body"), cmp.Or(expected[unfit.GoType.Kind()], "an object"))
		}
		cause = fmt.Sprintf("unknown field %q", field)
	}
	return newProblem(http.StatusBadRequest, "invalid_request", fmt.Sprintf("the body is not the JSON object that this route takes: %.100s", cause))
}

var jsonType = []string{"application/json; charset=utf-8"}

// writeJSON answers for a route on plain Gin.
func writeJSON(c *gin.Context, body any) {
	c.Writer.Header()["Content-Type"] = jsonType
	_ = json.MarshalWrite(c.Writer, body, writing) // fails only when the caller has gone
}

// describePlain puts a route that huma does not serve into the description.
func describePlain[In, Out any](a *API, r route, parameters ...*huma.Param) {
	op := r.operation()
	op.Parameters = parameters
	op.RequestBody = &huma.RequestBody{Required: true, Content: content[In](a, "application/json")}
	a.describe(op, content[Out](a, "application/json"))
}

// describe adds an operation with its answer, and so tells the gate of it.
func (a *API) describe(op huma.Operation, answer map[string]*huma.MediaType) {
	op.Responses = map[string]*huma.Response{
		"200":     {Description: "OK", Content: answer},
		"default": {Description: "Error", Content: content[Problem](a, problemType)},
	}
	a.offerToPlayers(&op)
	a.huma.OpenAPI().AddOperation(&op)
}

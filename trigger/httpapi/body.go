package httpapi

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"reflect"
	"strings"

	"github.com/danielgtaylor/huma/v2"
	"github.com/gin-gonic/gin"

	"github.com/tombola-engine/tombola/domain"
)

// readJSON reads a body for a route on plain Gin, as strictly as huma would.
func readJSON(c *gin.Context, into any) error {
	decoder := json.NewDecoder(http.MaxBytesReader(c.Writer, c.Request.Body, maxBodyBytes))
	decoder.DisallowUnknownFields()
	err := decoder.Decode(into)
	if err == nil {
		if _, err = decoder.Token(); errors.Is(err, io.EOF) {
			return nil
		}
		err = cmp.Or(err, errors.New("more follows the object"))
	}
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		return domain.Errorf(domain.TooLarge, "too_large", "the body may be at most %d KiB", maxBodyBytes>>10)
	}
	if mistyped, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		expected := map[reflect.Kind]string{reflect.String: "a string", reflect.Int64: "a whole number", reflect.Bool: "true or false", reflect.Slice: "a list"}
		return domain.Invalidf("%s must be %s, not %.40s", cmp.Or(mistyped.Field, "the body"), cmp.Or(expected[mistyped.Type.Kind()], "an object"), mistyped.Value)
	}
	return newProblem(http.StatusBadRequest, "invalid_request",
		fmt.Sprintf("the body is not the JSON object that this route takes: %.100s", strings.TrimPrefix(err.Error(), "json: ")))
}

// describePlain puts a route that huma does not serve into the description.
func describePlain[In, Out any](a *API, r route, parameters ...*huma.Param) {
	op := r.operation()
	op.Parameters = parameters
	op.RequestBody = &huma.RequestBody{Required: true, Content: content[In](a, "application/json")}
	op.Responses = map[string]*huma.Response{
		"200":     {Description: "OK", Content: content[Out](a, "application/json")},
		"default": {Description: "Error", Content: content[Problem](a, problemType)},
	}
	a.offerToPlayers(&op)
	a.huma.OpenAPI().AddOperation(&op)
}

package servertest

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/getkin/kin-openapi/routers"
	"github.com/getkin/kin-openapi/routers/gorillamux"

	"github.com/tombola-engine/tombola/app/server"
	"github.com/tombola-engine/tombola/infrastructure/throwaway"
)

// Description is one rendering of the API's OpenAPI document.
type Description struct {
	*openapi3.T
	path   string
	routes routers.Router
}

// Descriptions gives the renderings in OpenAPI 3.1 and 3.0. They come from a
// server of their own, since a test's may be a bare worker, or count its requests.
var Descriptions = sync.OnceValues(func() (descriptions []Description, err error) {
	dir, err := os.MkdirTemp("", "tombola")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	running, err := server.Start(context.Background(), server.Config{
		DataDir: dir, NoWorker: true, AdminKey: []string{throwaway.AdminKey}, DrawKey: []string{throwaway.DrawKey},
	})
	if err != nil {
		return nil, err
	}
	defer running.Stop()
	for _, path := range []string{"/openapi.json", "/openapi-3.0.json"} {
		answer := httptest.NewRecorder()
		running.Handler().ServeHTTP(answer, httptest.NewRequest(http.MethodGet, path, nil))
		document, err := openapi3.NewLoader().LoadFromData(answer.Body.Bytes())
		if err != nil {
			return nil, fmt.Errorf("%s: %w", path, err)
		}
		routes, err := gorillamux.NewRouter(document)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", path, err)
		}
		descriptions = append(descriptions, Description{document, path, routes})
	}
	return descriptions, nil
})

// CheckAnswer holds an answer to both renderings. Client does so with every answer that it gets.
func CheckAnswer(method, target string, answer Response) error {
	descriptions, err := Descriptions()
	if err != nil {
		return err
	}
	request, err := http.NewRequest(method, target, nil)
	if err != nil {
		return err
	}
	var body any
	mediaType, _, _ := strings.Cut(answer.Header.Get("Content-Type"), ";")
	isJSON := strings.HasSuffix(mediaType, "json") && method != http.MethodHead
	if isJSON {
		if err := json.Unmarshal(answer.Body, &body); err != nil {
			return fmt.Errorf("the answer to %s %.200s is not JSON: %w", method, target, err)
		}
	}
	for _, description := range descriptions {
		schema, err := description.schemaOf(request, answer)
		if schema != nil && isJSON {
			err = schema.VisitJSON(body, openapi3.VisitAsResponse(), openapi3.EnableFormatValidation())
		}
		if err != nil {
			return fmt.Errorf("the answer to %s %.200s does not fit %s: %.1500w", method, target, description.path, err)
		}
	}
	return nil
}

// schemaOf gives nil for a page, a session or a preflight, which are no part of the API.
func (d Description) schemaOf(request *http.Request, answer Response) (*openapi3.Schema, error) {
	route, _, err := d.routes.FindRoute(request)
	switch {
	case err == nil:
	case !strings.HasPrefix(request.URL.Path, "/v1/") || request.Method == http.MethodOptions:
		return nil, nil
	case answer.Status == http.StatusNotFound || answer.Status == http.StatusMethodNotAllowed:
		return d.Components.Schemas["Problem"].Value, nil
	default:
		return nil, errors.New("the route is not described")
	}
	response := route.Operation.Responses.Status(answer.Status)
	if answer.Status >= http.StatusBadRequest && response == nil {
		response = route.Operation.Responses.Default()
	}
	if response == nil {
		return nil, fmt.Errorf("status %d is not described", answer.Status)
	}
	contentType := answer.Header.Get("Content-Type")
	if content := response.Value.Content.Get(contentType); content != nil {
		return content.Schema.Value, nil
	} else if len(answer.Body) > 0 {
		return nil, fmt.Errorf("the media type %q is not described for status %d", contentType, answer.Status)
	}
	return nil, nil
}

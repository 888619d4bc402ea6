package httpapi

import (
	"encoding/json"
	"encoding/json/jsontext"
	jsonv2 "encoding/json/v2"
	"io"
	"net/http"
	"reflect"
	"slices"
	"strings"
	"sync"

	"github.com/danielgtaylor/huma/v2"
	"github.com/gin-gonic/gin"

	"github.com/tombola-engine/tombola/domain/strategy"
)

// jsonFormat is huma's, except that an empty list or object is never written as
// null, which the description does not allow.
var jsonFormat = huma.Format{
	Unmarshal: huma.DefaultJSONFormat.Unmarshal,
	Marshal: func(w io.Writer, body any) error {
		encoded, err := jsonv2.Marshal(body, answering)
		if err == nil {
			_, _ = w.Write(append(encoded, '\n')) // fails only when the caller has gone
		}
		return err
	},
}

var answering = jsonv2.JoinOptions(json.DefaultOptionsV1(), jsontext.EscapeForHTML(false), jsonv2.FormatNilSliceAsNull(false), jsonv2.FormatNilMapAsNull(false))

// serveDescription renders each form of the description once, when it is first
// asked for: by then every route has been added.
func (a *API) serveDescription() {
	document := a.huma.OpenAPI()
	for path, render := range map[string]func() ([]byte, error){
		"/openapi.json": document.MarshalJSON, "/openapi-3.0.json": document.Downgrade,
		"/openapi.yaml": document.YAML, "/openapi-3.0.yaml": document.DowngradeYAML,
	} {
		rendered := sync.OnceValues(render)
		a.serveUndescribed(path, access{}, func(c *gin.Context) {
			if text, err := rendered(); err != nil {
				fail(c, err)
			} else {
				c.Header("Content-Type", "application/openapi+"+path[strings.LastIndex(path, ".")+1:])
				_, _ = c.Writer.Write(text) // c.Data would log a reader's going as a fault of ours
			}
		}, http.MethodGet)
	}
}

// corrector mends what huma describes otherwise than it is sent, for each
// operation as it is added.
type corrector struct{ done map[string]bool }

func (c corrector) correct(document *huma.OpenAPI, op *huma.Operation) {
	for _, parameter := range op.Parameters {
		// Strategy and award ids are the only ones small enough to be numbers.
		if parameter.Schema.Type == huma.TypeInteger && strings.HasSuffix(parameter.Name, "_id") && parameter.Name != "strategy_id" && parameter.Name != "award_id" {
			parameter.Schema = digits(parameter.Schema.Description)
		}
	}
	registry := document.Components.Schemas
	for name, object := range registry.Map() {
		if !c.done[name] {
			c.done[name] = true
			correctFields(registry, object, registry.TypeFromRef("#/components/schemas/"+name))
		}
	}
}

func correctFields(registry huma.Registry, object *huma.Schema, goType reflect.Type) {
	if goType.Kind() == reflect.Pointer {
		goType = goType.Elem()
	}
	if goType.Kind() != reflect.Struct {
		return
	}
	for _, field := range reflect.VisibleFields(goType) {
		options := strings.Split(field.Tag.Get("json"), ",")
		name, schema := options[0], object.Properties[options[0]]
		if schema == nil {
			continue
		}
		mayBeNull := field.Type.Kind() == reflect.Pointer && slices.Contains(object.Required, name)
		switch {
		case slices.Contains(options[1:], "string"):
			schema = digits(schema.Description)
			schema.Nullable = mayBeNull
		case field.Type == reflect.TypeFor[strategy.Decimal]():
			schema = &huma.Schema{Description: schema.Description, AnyOf: []*huma.Schema{
				{Type: huma.TypeNumber},
				{Type: huma.TypeString, Description: "A request may quote the digits. An answer quotes only what is no valid number, as after an edit in SQL."},
			}}
		case schema.Ref != "" && mayBeNull: // OpenAPI 3.0 cannot add null to a reference
			description := schema.Description
			schema = new(*registry.SchemaFromRef(schema.Ref))
			schema.Description, schema.Nullable = description, true
		case schema.Ref != "" && schema.Description != "": // nor anything beside one
			schema = &huma.Schema{Description: schema.Description, AllOf: []*huma.Schema{{Ref: schema.Ref}}}
		case schema.Enum != nil && mayBeNull:
			schema.Enum = append(schema.Enum, nil)
		}
		schema.PrecomputeMessages()
		object.Properties[name] = schema
	}
}

// digits describes a whole number that is sent as a string, so that no reader rounds it.
func digits(description string) *huma.Schema {
	return &huma.Schema{Type: huma.TypeString, Pattern: "^-?[0-9]+$", Description: description}
}

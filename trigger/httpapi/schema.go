package httpapi

import (
	"bytes"
	"encoding/json"
	"maps"
	"reflect"
	"slices"

	"github.com/danielgtaylor/huma/v2"

	"github.com/tombola-engine/tombola/domain/strategy"
)

// StrategySchema is the JSON Schema of a strategy file, for editors: the API's
// own description of a strategy, widened to the spellings that a file may use.
func StrategySchema() ([]byte, error) {
	registry := New(Config{}).huma.OpenAPI().Components.Schemas
	top := registry.Schema(reflect.TypeFor[strategy.Strategy](), true, "")
	objects := map[string]map[string]any{}
	for name, object := range registry.Map() {
		fields := map[string]any{}
		for field, schema := range object.Properties {
			fields[field] = asWritten(schema, !slices.Contains(object.Required, field))
		}
		if object == registry.SchemaFromRef(top.Ref) {
			name = ""
			fields["$schema"] = map[string]any{"type": "string"}
			for _, added := range []string{"state", "version"} {
				fields[added] = map[string]any{"description": "Added by the API, and ignored in a file."}
			}
		}
		objects[name] = map[string]any{"type": "object", "properties": fields, "required": append([]string{}, object.Required...), "additionalProperties": false}
	}
	document := objects[""]
	delete(objects, "")
	// Draft 7 is the one that every editor knows.
	maps.Copy(document, map[string]any{"$schema": "http://json-schema.org/draft-07/schema#", "title": "Tombola strategy", "definitions": objects})
	text, err := json.MarshalIndent(document, "", "  ")
	return append(bytes.ReplaceAll(text, []byte("#/components/schemas/"), []byte("#/definitions/")), '\n'), err
}

// asWritten describes a field as the file's reader takes it: text may go without
// quotes, a number may have them, and what is optional may be null.
func asWritten(schema *huma.Schema, optional bool) map[string]any {
	field := map[string]any{}
	if schema.Description != "" {
		field["description"] = schema.Description
	}
	types := []string{schema.Type}
	switch {
	case schema.AnyOf != nil:
		forms := []any{map[string]any{"type": "null"}}
		for _, form := range schema.AnyOf {
			forms = append(forms, asWritten(form, false))
		}
		field["anyOf"] = forms
		return field
	case schema.Type == huma.TypeObject:
		if values, byName := schema.AdditionalProperties.(*huma.Schema); byName {
			field["additionalProperties"] = asWritten(values, false)
			break
		}
		fields := map[string]any{}
		for name, property := range schema.Properties {
			fields[name] = asWritten(property, false)
		}
		field["properties"], field["required"], field["additionalProperties"] = fields, schema.Required, false
	case schema.Ref != "" && optional:
		field["anyOf"] = []any{asWritten(&huma.Schema{Ref: schema.Ref}, false), map[string]any{"type": "null"}}
		return field
	case schema.Ref != "":
		return map[string]any{"$ref": schema.Ref}
	case schema.Enum != nil && optional:
		field["enum"] = append(slices.Clone(schema.Enum), nil)
	case schema.Enum != nil:
		field["enum"] = schema.Enum
	case schema.Type == huma.TypeArray:
		field["items"] = asWritten(schema.Items, false)
	case schema.Type == huma.TypeString:
		types = append(types, huma.TypeNumber, huma.TypeBoolean)
	case schema.Type == huma.TypeBoolean:
		types, field["pattern"] = append(types, huma.TypeString), "^(true|false|[Yy]es|[Nn]o|[Oo]n|[Oo]ff)$"
	default:
		types, field["pattern"], field["minimum"] = append(types, huma.TypeString), "^[0-9][0-9_]*([.][0-9]+)?([eE][+-]?[0-9]+)?$", 0
	}
	if optional {
		types = append(types, "null")
	}
	field["type"] = types
	return field
}

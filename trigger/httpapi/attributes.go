package httpapi

import (
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"

	"github.com/danielgtaylor/huma/v2"
)

// Attributes is a JSON object. An empty list is read as none, since that is how
// PHP and Lua write an empty map.
type Attributes map[string]any

// UnmarshalJSONFrom is called by encoding/json.
func (a *Attributes) UnmarshalJSONFrom(decoder *jsontext.Decoder) error {
	var value any
	if err := json.UnmarshalDecode(decoder, &value); err != nil {
		return err
	}
	object, isObject := value.(map[string]any)
	if list, isList := value.([]any); !isObject && value != nil && (!isList || len(list) > 0) {
		return errNotAnObject
	}
	*a = object
	return nil
}

var errNotAnObject = errors.New("attributes must be an object")

// Schema describes an object, and leaves the check to UnmarshalJSONFrom.
func (Attributes) Schema(huma.Registry) *huma.Schema {
	return &huma.Schema{AdditionalProperties: true, Extensions: map[string]any{"type": huma.TypeObject}}
}

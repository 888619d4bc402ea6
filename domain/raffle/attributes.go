package raffle

import (
	"encoding/json/v2"

	"github.com/tombola-engine/tombola/domain"
)

// MaxAttributeBytes bounds the attributes of a request, as compact JSON.
const MaxAttributeBytes = 4096

// EncodeAttributes checks attributes, and gives the one form in which they are
// stored and compared.
func EncodeAttributes(attributes map[string]any) (string, error) {
	return domain.EncodeObject("attributes", attributes, MaxAttributeBytes)
}

// ParseAttributes reads and checks attributes that came as text. No text is no attributes.
func ParseAttributes(text string) (attributes map[string]any, err error) {
	if text != "" && text != "[]" && json.Unmarshal([]byte(text), &attributes) != nil {
		return nil, domain.Invalidf(`attributes must be a JSON object such as {"level":3}, with no field twice`)
	}
	_, err = EncodeAttributes(attributes)
	return attributes, err
}

// asStored checks attributes and gives them as a replay will read them, beside
// their stored form. A Go caller's int, which no tier would read, becomes a float64.
func asStored(attributes map[string]any) (decoded map[string]any, encoded string, err error) {
	if encoded, err = EncodeAttributes(attributes); err != nil || isDecodedJSON(attributes) {
		return attributes, encoded, err
	}
	err = json.Unmarshal([]byte(encoded), &decoded)
	return decoded, encoded, err
}

func isDecodedJSON(value any) bool {
	switch value := value.(type) {
	case nil, bool, float64, string:
	case []any:
		for _, item := range value {
			if !isDecodedJSON(item) {
				return false
			}
		}
	case map[string]any:
		for _, item := range value {
			if !isDecodedJSON(item) {
				return false
			}
		}
	default:
		return false
	}
	return true
}

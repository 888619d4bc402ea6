package httpapi_test

import (
	"encoding/json"
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tombola-engine/tombola/trigger/httpapi"
)

func TestTheShippedSchemaIsCurrent(t *testing.T) {
	schema, err := httpapi.StrategySchema()
	require.NoError(t, err)
	shipped, err := os.ReadFile("../../docs/strategy.schema.json")
	require.NoError(t, err)
	assert.JSONEq(t, string(schema), string(shipped), "run: go run ./app/tombola schema > docs/strategy.schema.json")
}

func TestTheSchemaTakesWhatOrdinaryFilesHold(t *testing.T) {
	type object struct {
		Required   []string
		Properties map[string]struct{ Type any }
	}
	var schema struct {
		object
		Definitions map[string]object
	}
	text, err := httpapi.StrategySchema()
	require.NoError(t, err)
	require.NoError(t, json.Unmarshal(text, &schema))

	assert.Contains(t, schema.Properties, "$schema")
	assert.Contains(t, schema.Definitions["Node"].Properties["value"].Type, "number")
	assert.Contains(t, schema.Definitions["Award"].Properties["weight"].Type, "number")
	assert.Equal(t, []string{"id", "title"}, schema.Definitions["Award"].Required)
	assert.NotContains(t, string(text), "#/components/")
}

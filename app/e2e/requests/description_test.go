package requests_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	st "github.com/tombola-engine/tombola/app/servertest"
)

func TestBothRenderingsAreSoundOpenAPI(t *testing.T) {
	t.Parallel()
	descriptions, err := st.Descriptions()
	require.NoError(t, err)
	require.Len(t, descriptions, 2)
	for _, description := range descriptions {
		assert.NoError(t, description.Validate(t.Context()), description.OpenAPI)
		drawID := description.Paths.Find("/v1/strategies/{id}/draws/{draw_id}").Get.Parameters.GetByInAndName("path", "draw_id")
		assert.True(t, drawID.Schema.Value.Type.Is("string"), "a client must not round an id on its way back")
	}
}

func TestUnsoundRulesComeBackAsDescribed(t *testing.T) {
	t.Parallel()
	s := st.Start(t, st.NoWorker)
	sketch := s.Admin(post, st.Path(1, "/convert"), "{chain: [{rule: rule_unknown}], awards: [{id: 1, weight: -1}]}").OK()
	assert.Contains(t, string(sketch.Body), `"rule":"rule_unknown"`)
}

func TestAnAnswerThatDoesNotFitTheDescriptionIsCaught(t *testing.T) {
	t.Parallel()
	s := st.Start(t, st.NoWorker)
	s.Apply(1, mugs)
	draws := st.Path(1, "/draws")
	sound := drawWith(s, "r", "{}").OK()
	require.NoError(t, st.CheckAnswer(post, draws, sound))

	replace := func(old, with string) func(*st.Response) {
		require.Contains(t, string(sound.Body), old)
		return func(r *st.Response) { r.Body = []byte(strings.Replace(string(r.Body), old, with, 1)) }
	}
	for cause, spoil := range map[string]func(*st.Response){
		"must be a string":       replace(`"user_id":"ada"`, `"user_id":7`),
		"must be an integer":     replace(`"number":1`, `"number":"1"`),
		"not nullable":           replace(`"version":1`, `"version":null`),
		`"number" is missing`:    replace(`"number":1,`, ""),
		`"extra" is unsupported`: replace(`"number":1`, `"number":1,"extra":1`),
		"date-time":              replace(`"created_at":"`, `"created_at":"on `),
		"status 201":             func(r *st.Response) { r.Status = http.StatusCreated },
		"for status 409":         func(r *st.Response) { r.Status = http.StatusConflict },
		"text/plain":             func(r *st.Response) { r.Header = http.Header{"Content-Type": {"text/plain"}} },
	} {
		spoilt := sound
		spoil(&spoilt)
		assert.ErrorContains(t, st.CheckAnswer(post, draws, spoilt), cause)
	}
	assert.ErrorContains(t, st.CheckAnswer(post, "/v1/undescribed", sound), "route is not described")
}

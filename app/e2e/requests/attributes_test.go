// Package requests_test holds the API to what it reads, refuses and describes.
package requests_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	st "github.com/tombola-engine/tombola/app/servertest"
	"github.com/tombola-engine/tombola/domain/proof"
	"github.com/tombola-engine/tombola/domain/raffle"
	"github.com/tombola-engine/tombola/trigger/httpapi"
)

const (
	get, post = http.MethodGet, http.MethodPost
	mugs      = "{name: Mugs, limits: {day: 50}, awards: [{id: 1, title: Mug, weight: 1, claim_within: 1h}]}"
)

func drawWith(s *st.Instance, requestID, attributes string) st.Response {
	return s.Admin(post, st.Path(1, "/draws"), fmt.Sprintf(`{"user_id":"ada","request_id":%q,"attributes":%s}`, requestID, attributes))
}

func claimWith(s *st.Instance, draw httpapi.Draw, details string) st.Response {
	return s.Admin(post, st.Path(1, fmt.Sprintf("/wins/%d/claim", draw.ID)), `{"user_id":"ada","details":`+details+`}`)
}

// waysIn sends an object by each route that takes one from the caller.
func waysIn(s *st.Instance, object string) map[string]st.Response {
	query := "?attributes=" + url.QueryEscape(object)
	return map[string]st.Response{
		"draw":     drawWith(s, fmt.Sprint("r", s.Number("SELECT COUNT(*) FROM draw")), object),
		"awards":   s.Admin(get, st.Path(1, "/awards"+query), nil),
		"odds":     s.Admin(get, st.Path(1, "/odds"+query), nil),
		"simulate": s.Admin(post, st.Path(1, "/simulate"+query+"&draws=1&runs=1"), mugs),
		"claim":    claimWith(s, s.Draw(1, "ada"), object),
	}
}

func TestNumbersThatJSONWouldRoundAreRefused(t *testing.T) {
	t.Parallel()
	s := st.Start(t, st.NoWorker)
	s.Apply(1, mugs)
	for object, place := range map[string]string{
		`{"shop":1327626826290202790}`:            ".shop",
		`{"shop":9007199254740993}`:               ".shop",
		`{"a":1,"b":{"c":[0,-9007199254740993]}}`: ".b.c.1",
		`{"shop":1.5e30}`:                         ".shop",
	} {
		for way, answer := range waysIn(s, object) {
			detail := answer.Refused(http.StatusUnprocessableEntity, "invalid_request").Detail
			assert.Contains(t, detail, place+" is a number", way)
			assert.Contains(t, detail, "send it as a string", way)
		}
	}
	for _, answer := range waysIn(s, `{"shop":"1327626826290202790","most":9007199254740991,"small":0.12345678901234568,"tiny":1e-30}`) {
		answer.OK()
	}
	_, err := s.Engine.Draw(raffle.Request{Strategy: 1, User: "bob", RequestID: "r", Count: 1, Attributes: map[string]any{"shop": int64(1<<53 + 1)}})
	assert.ErrorContains(t, err, "attributes.shop is a number")
}

func TestTheLimitIsOnAnObjectsRealSize(t *testing.T) {
	t.Parallel()
	s := st.Start(t, st.NoWorker)
	s.Apply(1, mugs)
	const room = raffle.MaxAttributeBytes - len(`{"q":""}`)
	for _, text := range []string{strings.Repeat("&", room), strings.Repeat(`\u003c`, room), strings.Repeat("\u2028", room/3)} {
		for way, answer := range waysIn(s, `{"q": "`+text+`"}`) {
			assert.Equal(t, http.StatusOK, answer.Status, "%s: %s", way, answer.Body)
		}
	}
	for way, answer := range waysIn(s, `{"q":"`+strings.Repeat("&", room+1)+`"}`) {
		assert.Contains(t, answer.Refused(http.StatusUnprocessableEntity, "invalid_request").Detail, "at most 4096 bytes", way)
	}
	s.Admin(post, st.Path(1, "/close"), nil).OK()
	report, err := proof.Verify(t.Context(), bytes.NewReader(s.Admin(get, st.Path(1, "/export?proof=true"), nil).OK().Body), proof.Published{})
	require.NoError(t, err)
	assert.Equal(t, proof.Verified, report.Verdict)
}

func TestARequestThatWasStoredWithEscapesIsStillARepeat(t *testing.T) {
	t.Parallel()
	s := st.Start(t, st.NoWorker)
	s.Apply(1, mugs)
	const object = `{"b":"R&D <3 \u2028","a":[1.5,"é"]}`
	first := st.As[httpapi.Draws](drawWith(s, "r", object)).Draws
	claimWith(s, first[0], object).OK()
	var decoded map[string]any
	require.NoError(t, json.Unmarshal([]byte(object), &decoded))
	escaped, err := json.Marshal(decoded)
	require.NoError(t, err)
	require.Contains(t, string(escaped), `\u0026`)
	s.Exec("UPDATE draw SET attributes = ?", escaped)
	s.Exec("UPDATE win SET details = ?", escaped)

	later := s.Start(st.NoWorker)
	assert.Equal(t, first, st.As[httpapi.Draws](drawWith(later, "r", object)).Draws)
	claimWith(later, first[0], object).OK()
	drawWith(later, "r", strings.Replace(object, "&", "+", 1)).Refused(http.StatusConflict, "request_id_reused")
}

func TestAGoCallersIntegersAreReadAsTheReplayReadsThem(t *testing.T) {
	t.Parallel()
	s := st.Start(t, st.NoWorker)
	s.Apply(1, `{chain: [{rule: rule_weight, attribute: level, value: "3:2"}], awards: [{id: 1, title: A, weight: 1000000}, {id: 2, title: B, weight: 1}]}`)
	records, err := s.Engine.Draw(raffle.Request{Strategy: 1, User: "ada", RequestID: "r", Count: 1, Attributes: map[string]any{"level": 3}})
	require.NoError(t, err)
	assert.EqualValues(t, 2, records[0].Award)
	assert.Empty(t, st.As[proof.Explanation](s.Admin(get, st.Path(1, fmt.Sprintf("/draws/%d/explanation", records[0].ID)), nil)).Mismatch)
}

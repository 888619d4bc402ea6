package raffle_test

import (
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	st "github.com/tombola-engine/tombola/app/servertest"
	"github.com/tombola-engine/tombola/infrastructure/throwaway"
	"github.com/tombola-engine/tombola/trigger/httpapi"
)

func TestIdsAreComparedByteForByte(t *testing.T) {
	i := pair(t, "limits: {total: 2}"+scarce(0))[0]
	users := []string{"abe", "ABE", "abé", "abe ", "7", "007", "7.0", "🎁", "🎂", `a'b\`, "?", strings.Repeat("x", 128)}
	st.Together(len(users), func(n int) {
		for number, id := range []string{"r", "R"} {
			draws := i.Draws(1, httpapi.DrawRequest{UserID: users[n], RequestID: id})
			assert.EqualValues(t, number+1, draws[0].Number, users[n])
		}
		listed := st.As[httpapi.DrawList](i.Admin(http.MethodGet, st.Path(1, "/draws?user_id="+url.QueryEscape(users[n])), nil)).Draws
		if assert.Len(t, listed, 2) {
			assert.Equal(t, users[n], listed[1].UserID)
		}
	})
}

func TestBadRequestsNameTheirCauseAndChangeNothing(t *testing.T) {
	i := pair(t, scarce(5))[0]
	const ids = `"user_id":"a","request_id":"r"`
	for _, test := range []struct {
		body   string
		status int
		names  string
	}{
		{``, 400, "JSON"},
		{`{` + ids, 400, "JSON"},
		{`{` + ids + `}{}`, 400, "after top-level value"},
		{`{` + ids + `,"user_id":"b"}`, 400, "duplicate"},
		{`{` + ids + `,"attributes":{"a":1e999}}`, 422, "attributes.a must be a smaller number"},
		{`{` + ids + `,"cuont":2}`, 400, "cuont"},
		{`{"userId":"a","request_id":"r"}`, 400, "userId"},
		{`[]`, 422, "object"},
		{`{"user_id":"a"}`, 422, "request_id"},
		{`{"user_id":7,"request_id":"r"}`, 422, "user_id must be a string"},
		{`{"user_id":"a\ud800","request_id":"r"}`, 422, "UTF-8"},
		{`{"user_id":"a\n","request_id":"r"}`, 422, "control"},
		{`{"user_id":"` + strings.Repeat("é", 65) + `","request_id":"r"}`, 422, "128"},
		{`{` + ids + `,"count":0}`, 422, "1 to 100"},
		{`{` + ids + `,"count":101}`, 422, "1 to 100"},
		{`{` + ids + `,"count":1.5}`, 422, "whole number"},
		{`{` + ids + `,"attributes":[1]}`, 422, "attributes"},
		{`{` + ids + `,"attributes":{"a":"` + strings.Repeat("x", 5000) + `"}}`, 422, "4096"},
		{`{` + ids + `,"attributes":{"a":"` + strings.Repeat("x", 70_000) + `"}}`, 413, "64 KiB"},
	} {
		code := map[bool]string{false: "invalid_request", true: "too_large"}[test.status == 413]
		problem := i.Call(throwaway.DrawKey, http.MethodPost, st.Path(1, "/draws"), test.body).Refused(test.status, code)
		assert.Contains(t, problem.Detail, test.names)
	}
	assert.Zero(t, i.Number("SELECT COUNT(*) FROM draw"))

	for _, query := range []string{"limit=1001", "limit=0", "cursor=x", "userid=a"} {
		i.Admin(http.MethodGet, st.Path(1, "/draws?"+query), nil).Refused(422, "invalid_request")
	}
	i.Admin(http.MethodGet, st.Path(2, "/draws"), nil).Refused(404, "strategy_not_found")
	i.Admin(http.MethodGet, "/v1/nothing", nil).Refused(404, "not_found")
	i.Admin(http.MethodDelete, st.Path(1, ""), nil).Refused(405, "method_not_allowed")

	problem := i.Admin(http.MethodPut, st.Path(1, ""), "id: 2\nawards:\n  - {id: 1, title: A, weight: 1, stok: 5}").Refused(422, "invalid_strategy")
	require.Len(t, problem.Problems, 2)
	assert.Equal(t, []int{1, 3}, []int{problem.Problems[0].Line, problem.Problems[1].Line})
	assert.EqualValues(t, 5, i.Number("SELECT award_count FROM strategy_award WHERE award_id = 1"))
}

// The routes come from the description, so one that is added without a guard fails here.
func TestEveryRouteTakesTheKeyThatItShould(t *testing.T) {
	i := pair(t, scarce(5))[0]
	description := st.As[struct {
		OpenAPI string
		Paths   map[string]map[string]struct{ OperationID string }
	}](i.Call("", http.MethodGet, "/openapi.json", nil))
	assert.Equal(t, "3.1.0", description.OpenAPI)
	forPlayers := []string{"draw", "listDraws", "getWheel", "getDisclosure", "getCommitment", "issueToken", "claimWin"}

	checked := 0
	for path, methods := range description.Paths {
		for method, operation := range methods {
			if !strings.HasPrefix(path, "/v1/") {
				continue
			}
			method, path := strings.ToUpper(method), regexp.MustCompile(`{\w+}`).ReplaceAllString(path, "1")
			for _, key := range []string{"", "wrong", throwaway.AdminKey[1:]} {
				i.Call(key, method, path, "{}").Refused(401, "unauthorized")
			}
			if !slices.Contains(forPlayers, operation.OperationID) {
				i.Call(throwaway.DrawKey, method, path, "{}").Refused(403, "forbidden")
			}
			checked++
		}
	}
	assert.Greater(t, checked, 20)

	i.Draw(1, "ada")
	i.Call(throwaway.DrawKey, http.MethodGet, st.Path(1, "/draws"), nil).Refused(403, "forbidden")
	own := string(i.Call(throwaway.DrawKey, http.MethodGet, st.Path(1, "/draws?user_id=ada"), nil).OK().Body)
	assert.Contains(t, own, `"number":1`)
	assert.NotRegexp(t, `"path"|"slot"`, own)
}

func TestPagesListEachDrawOnce(t *testing.T) {
	i := pair(t, scarce(7))[0]
	var all []httpapi.Draw
	for n := range 4 {
		all = append(all, i.Draws(1, times(fmt.Sprint(n%2), 5))...)
	}
	for filter, wanted := range map[string]func(httpapi.Draw) bool{
		"":            func(httpapi.Draw) bool { return true },
		"&user_id=1":  func(d httpapi.Draw) bool { return d.UserID == "1" },
		"&award_id=1": func(d httpapi.Draw) bool { return st.Won(d) == 1 },
		"&award_id=2": func(d httpapi.Draw) bool { return st.Won(d) == 2 },
	} {
		var expected []int64
		for _, draw := range all {
			if wanted(draw) {
				expected = append(expected, draw.ID)
			}
		}
		for _, order := range []string{"asc", "desc"} {
			var listed []int64
			for page := (httpapi.DrawList{}); listed == nil || page.NextCursor != ""; {
				page = st.As[httpapi.DrawList](i.Admin(http.MethodGet, st.Path(1, "/draws?limit=5&order="+order+filter+"&cursor="+page.NextCursor), nil))
				require.NotEmpty(t, page.Draws)
				for _, draw := range page.Draws {
					listed = append(listed, draw.ID)
				}
			}
			assert.Equal(t, expected, listed, filter+order)
			slices.Reverse(expected)
		}
	}
}

func TestManyStrategiesShareBatches(t *testing.T) {
	i := pair(t, always(1))[0]
	for id := 2; id <= 8; id++ {
		i.Apply(int64(id), always(id))
	}
	st.Together(400, func(n int) {
		id := int64(n%8 + 1)
		assert.Equal(t, id, st.Won(i.Draw(id, fmt.Sprint(n%5))))
	})
	assert.EqualValues(t, 40, i.Number("SELECT COUNT(*) FROM draw WHERE number = 10"))
	i.AuditIsClean()
}

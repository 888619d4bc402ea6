package console_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/golang-jwt/jwt/v5"
	"github.com/stretchr/testify/assert"

	"github.com/tombola-engine/tombola/app/servertest"
	"github.com/tombola-engine/tombola/trigger/httpapi"
)

func TestATokensAudienceAndAttributesAreChecked(t *testing.T) {
	t.Parallel()
	i := servertest.Start(t, forBrowsers, servertest.NoWorker)
	i.Apply(1, plain)
	awards := func(token string) servertest.Response {
		return i.Call(token, http.MethodGet, servertest.Path(1, "/awards"), nil)
	}
	for _, claims := range []jwt.MapClaims{{"aud": "tombola"}, {"aud": []string{"billing", "tombola"}}, {"attributes": []any{}}} {
		awards(sign(t, i, claims)).OK()
	}
	for _, test := range []struct {
		claims jwt.MapClaims
		cause  string
	}{
		{jwt.MapClaims{"aud": "billing"}, "aud names another service"},
		{jwt.MapClaims{"aud": []string{"billing", "mail"}}, "aud names another service"},
		{jwt.MapClaims{"attributes": []any{"vip"}}, "attributes must be an object"},
		{jwt.MapClaims{"attributes": "vip"}, "attributes must be an object"},
		{jwt.MapClaims{"attributes": map[string]any{"shop": 1327626826290202790}}, "send it as a string"},
		{jwt.MapClaims{"attributes": map[string]any{"q": strings.Repeat("x", 4096)}}, "at most 4096 bytes"},
	} {
		assert.Contains(t, awards(sign(t, i, test.claims)).Refused(http.StatusUnauthorized, "invalid_token").Detail, test.cause)
	}

	send := func(route, attributes string) servertest.Response {
		body := `{"user_id":"ada","attributes":` + attributes + `}`
		if route == "/draws" {
			body = `{"request_id":"r",` + body[1:]
		}
		return i.Admin(http.MethodPost, servertest.Path(1, route), body)
	}
	for _, route := range []string{"/tokens", "/draws"} {
		for attributes, cause := range map[string]string{`[1]`: "attributes must be an object", `{"shop":1327626826290202790}`: "send it as a string"} {
			problem := send(route, attributes).Refused(http.StatusUnprocessableEntity, "invalid_request")
			assert.ErrorContains(t, &problem, cause)
		}
		send(route, "[]").OK()
	}
	awards(servertest.As[httpapi.Token](send("/tokens", `{"q":"`+strings.Repeat("&", 4088)+`"}`)).Token).OK()
}

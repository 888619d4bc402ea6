package console_test

import (
	"net/http"
	"net/http/cookiejar"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tombola-engine/tombola/app/servertest"
	"github.com/tombola-engine/tombola/infrastructure/throwaway"
	"github.com/tombola-engine/tombola/trigger/httpapi"
)

func TestASignOutHoldsOnEveryInstance(t *testing.T) {
	t.Parallel()
	site := servertest.NewSite(t)
	a, b := site.Start(servertest.NoWorker), site.Start(servertest.NoWorker)
	mine, colleagues, another := signIn(t, a, throwaway.AdminKey), signIn(t, a, throwaway.AdminKey), signIn(t, a, throwaway.AdminKey)
	withCookie(b, mine, http.MethodGet, "/v1/strategies").OK()
	withCookie(a, mine, http.MethodDelete, "/session").Refused(http.StatusForbidden, "cross_origin")
	for _, cookie := range []*http.Cookie{mine, mine, another} {
		withCookie(a, cookie, http.MethodDelete, "/session", fromConsole...).OK()
	}
	for _, i := range []*servertest.Instance{a, b, site.Start(servertest.NoWorker)} {
		withCookie(i, mine, http.MethodGet, "/v1/strategies").Refused(http.StatusUnauthorized, "unauthorized")
		assert.False(t, servertest.As[httpapi.Session](withCookie(i, mine, http.MethodGet, "/session")).SignedIn)
		withCookie(i, colleagues, http.MethodGet, "/v1/strategies").OK()
	}

	site.Exec("UPDATE ended_session SET expires_at = 1")
	withCookie(b, colleagues, http.MethodDelete, "/session", fromConsole...).OK()
	assert.EqualValues(t, 1, site.Number("SELECT COUNT(*) FROM ended_session"), "expired sign-outs are dropped")
}

func TestTheCookieIsSecureBehindAProxyThatSaysNothing(t *testing.T) {
	t.Parallel()
	i := servertest.Start(t, servertest.NoWorker)
	for origin, secure := range map[string]bool{"https://raffle.example": true, "http://raffle.example": false} {
		assert.Equal(t, secure, signIn(t, i, throwaway.AdminKey, "Origin", origin, "Sec-Fetch-Site", "same-origin").Secure, origin)
	}
}

func TestTheCookieGoesOnlyToTheConsolesPrefix(t *testing.T) {
	t.Parallel()
	i := servertest.Start(t, demo, servertest.NoWorker)
	_, link := demoLinks(t, i)
	for _, prefix := range []string{"", "/raffle", "/tools/raffle"} {
		proxy := httptest.NewServer(http.StripPrefix(prefix, i.Handler()))
		defer proxy.Close()
		jar, err := cookiejar.New(nil)
		require.NoError(t, err)
		browse := func(method, path, body string) {
			request, err := http.NewRequestWithContext(t.Context(), method, proxy.URL+prefix+path, strings.NewReader(body))
			require.NoError(t, err)
			request.Header.Set(fromConsole[0], fromConsole[1])
			response, err := (&http.Client{Jar: jar}).Do(request)
			require.NoError(t, err)
			defer response.Body.Close()
			require.Equal(t, http.StatusOK, response.StatusCode, "%s %s%s", method, prefix, path)
		}
		sentTo := func(path string) bool {
			return len(jar.Cookies(&url.URL{Scheme: "http", Host: proxy.Listener.Addr().String(), Path: path})) > 0
		}
		for _, enter := range []func(){
			func() { browse(http.MethodPost, "/session", `{"key":"`+throwaway.AdminKey+`"}`) },
			func() { browse(http.MethodGet, strings.TrimPrefix(link, i.URL), "") },
		} {
			enter()
			browse(http.MethodGet, "/v1/strategies", "")
			assert.Equal(t, prefix == "", sentTo("/blog"), prefix)
			browse(http.MethodDelete, "/session", "")
			assert.False(t, sentTo(prefix+"/v1/strategies"), prefix)
		}
	}
}

package console_test

import (
	"bytes"
	"maps"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/golang-jwt/jwt/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tombola-engine/tombola/app/server"
	"github.com/tombola-engine/tombola/app/servertest"
	"github.com/tombola-engine/tombola/infrastructure/throwaway"
	"github.com/tombola-engine/tombola/trigger/httpapi"
)

const (
	secret = "a-token-secret-for-tests-only-32-bytes"
	shop   = "https://shop.example"
	plain  = "{name: Plain, limits: {day: 5}, awards: [{id: 1, title: Points, weight: 1}]}"
)

func forBrowsers(config *server.Config) {
	config.TokenSecret, config.AllowOrigin = []string{secret}, []string{"HTTPS://Shop.example:443/"}
}

// sign makes a token as a shop would, for ada in strategy 1 unless changed. A nil claim is left out.
func sign(t *testing.T, i *servertest.Instance, changes jwt.MapClaims) string {
	return signWith(t, i, jwt.SigningMethodHS256, []byte(secret), changes)
}

func signWith(t *testing.T, i *servertest.Instance, method jwt.SigningMethod, key any, changes jwt.MapClaims) string {
	claims := jwt.MapClaims{"sub": "ada", "strategy_id": 1, "exp": i.Now().Add(30 * time.Minute).Unix()}
	maps.Copy(claims, changes)
	maps.DeleteFunc(claims, func(_ string, value any) bool { return value == nil })
	token, err := jwt.NewWithClaims(method, claims).SignedString(key)
	require.NoError(t, err)
	return token
}

var fromConsole = []string{"X-Tombola-Console", "1"}

func signIn(t *testing.T, i *servertest.Instance, key string, header ...string) *http.Cookie {
	response := i.Call("", http.MethodPost, "/session", map[string]string{"key": key}, append(header, fromConsole...)...).OK()
	cookie, err := http.ParseSetCookie(response.Header.Get("Set-Cookie"))
	require.NoError(t, err)
	return cookie
}

func withCookie(i *servertest.Instance, cookie *http.Cookie, method, path string, header ...string) servertest.Response {
	return i.Call("", method, path, nil, append(header, "Cookie", cookie.Name+"="+cookie.Value)...)
}

func TestASessionStandsForItsKeyOnEveryInstanceThatHasIt(t *testing.T) {
	t.Parallel()
	const second = "a-second-admin-key-for-tests"
	site := servertest.NewSite(t)
	both := func(config *server.Config) { config.AdminKey = append(config.AdminKey, second) }
	a, b, withoutSecond := site.Start(both), site.Start(both, servertest.NoWorker), site.Start(servertest.NoWorker)
	a.Apply(1, plain)

	for _, key := range []string{"", "wrong", throwaway.DrawKey} {
		a.Call("", http.MethodPost, "/session", map[string]string{"key": key}, fromConsole...).Refused(http.StatusUnauthorized, "wrong_key")
	}
	cookie := signIn(t, a, second)
	assert.True(t, cookie.HttpOnly)
	assert.Equal(t, http.SameSiteStrictMode, cookie.SameSite)
	assert.False(t, cookie.Secure)
	assert.True(t, signIn(t, a, second, "X-Forwarded-Proto", "https").Secure)
	assert.True(t, signIn(t, a, second, "Forwarded", "for=192.0.2.1;proto=https").Secure)

	paused := withCookie(b, cookie, http.MethodPost, servertest.Path(1, "/pause"), fromConsole...).OK()
	assert.Equal(t, "no-store", paused.Header.Get("Cache-Control"))
	a.Call(second, http.MethodPost, servertest.Path(1, "/resume"), nil).OK()
	log := servertest.As[httpapi.AdminLog](a.Admin(http.MethodGet, "/v1/admin-log", nil)).Entries
	assert.Equal(t, log[0].Actor, log[1].Actor, "the session and its key have one name")
	assert.NotEqual(t, log[1].Actor, log[2].Actor)

	withCookie(withoutSecond, cookie, http.MethodGet, "/v1/overview").Refused(http.StatusUnauthorized, "unauthorized")
	withCookie(a, &http.Cookie{Name: cookie.Name, Value: cookie.Value[:len(cookie.Value)-4]}, http.MethodGet, "/v1/overview").Refused(http.StatusUnauthorized, "unauthorized")
	a.Call(cookie.Value, http.MethodGet, "/v1/overview", nil).Refused(http.StatusUnauthorized, "invalid_token")
	site.Advance(11 * time.Hour)
	withCookie(a, cookie, http.MethodGet, "/v1/overview", "Authorization", "Basic b2YtYS1wcm94eQ==").OK()
	site.Advance(61 * time.Minute)
	withCookie(a, cookie, http.MethodGet, "/v1/overview").Refused(http.StatusUnauthorized, "unauthorized")
}

func TestOnlyTheConsolesOwnPagesChangeAnythingWithASession(t *testing.T) {
	t.Parallel()
	i := servertest.Start(t, forBrowsers)
	i.Apply(1, plain)
	cookie := signIn(t, i, throwaway.AdminKey)
	for _, header := range [][]string{
		nil,
		{"Sec-Fetch-Site", "same-origin"},
		{"X-Tombola-Console", "1", "Sec-Fetch-Site", "cross-site"},
		{"X-Tombola-Console", "1", "Sec-Fetch-Site", "same-site"},
		{"X-Tombola-Console", "1", "Origin", shop},
	} {
		for _, path := range []string{servertest.Path(1, "/close"), servertest.Path(1, "/draws"), "/v1/reservations", "/session"} {
			withCookie(i, cookie, http.MethodPost, path, header...).Refused(http.StatusForbidden, "cross_origin")
		}
	}
	assert.Equal(t, "open", string(servertest.As[httpapi.SavedStrategy](withCookie(i, cookie, http.MethodGet, servertest.Path(1, ""))).State))
}

func TestAnUnsoundTokenIsRefused(t *testing.T) {
	t.Parallel()
	site := servertest.NewSite(t)
	i := site.Start(forBrowsers)
	i.Apply(1, plain)
	wheel := func(token string) servertest.Response {
		return i.Call(token, http.MethodGet, servertest.Path(1, "/awards"), nil)
	}
	wheel(sign(t, i, nil)).OK()
	for name, token := range map[string]string{
		"another secret":   signWith(t, i, jwt.SigningMethodHS256, []byte(secret+"x"), nil),
		"the draw key":     signWith(t, i, jwt.SigningMethodHS256, []byte(throwaway.DrawKey), nil),
		"HS512":            signWith(t, i, jwt.SigningMethodHS512, []byte(secret), nil),
		"no signature":     signWith(t, i, jwt.SigningMethodNone, jwt.UnsafeAllowNoneSignatureType, nil),
		"no expiry":        sign(t, i, jwt.MapClaims{"exp": nil}),
		"too long a life":  sign(t, i, jwt.MapClaims{"exp": i.Now().Add(2 * time.Hour).Unix()}),
		"milliseconds":     sign(t, i, jwt.MapClaims{"exp": i.Now().UnixMilli()}),
		"not yet valid":    sign(t, i, jwt.MapClaims{"nbf": i.Now().Add(10 * time.Minute).Unix()}),
		"no player":        sign(t, i, jwt.MapClaims{"sub": nil}),
		"a numeric player": sign(t, i, jwt.MapClaims{"sub": 7}),
		"no strategy":      sign(t, i, jwt.MapClaims{"strategy_id": nil}),
	} {
		assert.NotContains(t, wheel(token).Refused(http.StatusUnauthorized, "invalid_token").Detail, secret, name)
	}
	wheel(sign(t, i, jwt.MapClaims{"exp": i.Now().Add(-time.Minute).Unix()})).Refused(http.StatusUnauthorized, "token_expired")

	noSecret := site.Start(servertest.NoWorker)
	noSecret.Call(signWith(t, i, jwt.SigningMethodHS256, []byte{}, nil), http.MethodGet, servertest.Path(1, "/awards"), nil).Refused(http.StatusUnauthorized, "invalid_token")
	noSecret.Admin(http.MethodPost, servertest.Path(1, "/tokens"), httpapi.TokenRequest{UserID: "ada"}).Refused(http.StatusConflict, "no_token_secret")
}

func TestATokenCallsOnlyThePlayersOperations(t *testing.T) {
	t.Parallel()
	i := servertest.Start(t, forBrowsers)
	i.Apply(1, plain)
	token := servertest.As[httpapi.Token](i.Call(throwaway.DrawKey, http.MethodPost, servertest.Path(1, "/tokens"), httpapi.TokenRequest{UserID: "ada"})).Token
	type operation struct {
		ID       string `json:"operationId"`
		Security []any
	}
	var admitted []string
	for path, methods := range servertest.As[struct {
		Paths map[string]map[string]operation
	}](i.Call("", http.MethodGet, "/openapi.json", nil)).Paths {
		for method, op := range methods {
			response := i.Call(token, strings.ToUpper(method), regexp.MustCompile(`\{\w+\}`).ReplaceAllString(path, "1"), "{}", "Origin", shop)
			if op.Security != nil && response.Status != http.StatusForbidden {
				admitted = append(admitted, op.ID)
			} else {
				assert.Empty(t, response.Header.Get("Access-Control-Allow-Origin"), op.ID)
			}
		}
	}
	assert.ElementsMatch(t, []string{"draw", "getWheel", "listDraws", "getDisclosure", "claimWin"}, admitted)
	i.Call(token, http.MethodGet, "/metrics", nil).Refused(http.StatusForbidden, "forbidden")
}

func TestATokenIsForOnePlayerOneStrategyAndItsOwnAttributes(t *testing.T) {
	t.Parallel()
	i := servertest.Start(t, forBrowsers)
	const gated = `{limits: {day: 5}, fallback_award: 2, chain: [{rule: rule_expr, value: "attributes.level >= 3"}],
  awards: [{id: 1, title: Phone, weight: 1, stock: 9, claim_within: 1h}, {id: 2, title: Points, weight: 0}]}`
	i.Apply(1, gated)
	i.Apply(2, gated)
	ada, vip := sign(t, i, nil), sign(t, i, jwt.MapClaims{"sub": "vip", "attributes": map[string]int{"level": 3}})
	draw := func(token string, id int64, body string) servertest.Response {
		return i.Call(token, http.MethodPost, servertest.Path(id, "/draws"), body)
	}

	lost, won := servertest.As[httpapi.Draws](draw(ada, 1, `{"request_id":"a"}`)).Draws[0], servertest.As[httpapi.Draws](draw(vip, 1, `{"request_id":"a"}`)).Draws[0]
	assert.Equal(t, []any{"ada", int64(2), "vip", int64(1)}, []any{lost.UserID, servertest.Won(lost), won.UserID, servertest.Won(won)})
	promoted := sign(t, i, jwt.MapClaims{"attributes": map[string]int{"level": 3}})
	assert.Equal(t, lost, servertest.As[httpapi.Draws](draw(promoted, 1, `{"request_id":"a"}`)).Draws[0], "a repeat under a newer token")
	for _, refused := range []servertest.Response{
		draw(ada, 2, `{"request_id":"b"}`),
		draw(ada, 1, `{"request_id":"b","user_id":"vip"}`),
		draw(ada, 1, `{"request_id":"b","attributes":{"level":9}}`),
		i.Call(ada, http.MethodGet, servertest.Path(1, "/draws?user_id=vip"), nil),
		i.Call(ada, http.MethodGet, servertest.Path(1, "/awards?user_id=vip"), nil),
		i.Call(ada, http.MethodGet, servertest.Path(1, "/awards?attributes=%7B%7D"), nil),
	} {
		refused.Refused(http.StatusForbidden, "forbidden")
	}
	own := servertest.As[httpapi.DrawList](i.Call(ada, http.MethodGet, servertest.Path(1, "/draws"), nil)).Draws
	require.Len(t, own, 1)
	assert.Equal(t, lost.ID, own[0].ID)
	assert.Empty(t, own[0].Path)

	claim := servertest.Path(1, "/wins/"+id(won)+"/claim")
	assert.Equal(t, http.StatusNotFound, i.Call(ada, http.MethodPost, claim, "{}").Status)
	i.Call(ada, http.MethodPost, claim, `{"user_id":"vip"}`).Refused(http.StatusForbidden, "forbidden")
	i.Call(vip, http.MethodPost, claim, "{}").OK()

	i.Apply(1, strings.Replace(gated, "limits: {day: 5}, ", "", 1))
	draw(ada, 1, `{"request_id":"c"}`).Refused(http.StatusForbidden, "no_limits")
	assert.EqualValues(t, 2, i.Number("SELECT COUNT(*) FROM draw"))
}

func TestAPlayerWhoFloodsIsSlowedAlone(t *testing.T) {
	t.Parallel()
	i := servertest.Start(t, forBrowsers)
	i.Apply(1, plain)
	ada := sign(t, i, nil)
	var slowed atomic.Bool
	servertest.Together(5000, func(int) {
		if !slowed.Load() && i.Call(ada, http.MethodGet, servertest.Path(1, "/awards"), nil).Status == http.StatusTooManyRequests {
			slowed.Store(true)
		}
	})
	assert.True(t, slowed.Load())
	i.Call(sign(t, i, jwt.MapClaims{"sub": "bob"}), http.MethodGet, servertest.Path(1, "/awards"), nil).OK()
}

func TestOnlyListedOriginsReadAnswersAndNeverWithCredentials(t *testing.T) {
	t.Parallel()
	i := servertest.Start(t, forBrowsers)
	i.Apply(1, plain)
	for origin, allowed := range map[string]string{shop: shop, "http://shop.example": "", shop + ".other.example": "", "null": ""} {
		for _, response := range []servertest.Response{
			i.Call("", http.MethodOptions, servertest.Path(1, "/draws"), nil, "Origin", origin),
			i.Call(sign(t, i, nil), http.MethodGet, servertest.Path(1, "/awards"), nil, "Origin", origin),
			i.Call("", http.MethodGet, servertest.Path(1, "/awards"), nil, "Origin", origin), // the element must be able to read a refusal
			i.Call("", http.MethodGet, "/assets/wheel/element.js", nil, "Origin", origin),
		} {
			assert.Equal(t, allowed, response.Header.Get("Access-Control-Allow-Origin"), origin)
			assert.Equal(t, "Origin", response.Header.Get("Vary"))
			assert.Empty(t, response.Header.Get("Access-Control-Allow-Credentials"))
		}
	}
	for _, path := range []string{"/", "/session", "/assets/console/main.js"} {
		assert.Empty(t, i.Call("", http.MethodGet, path, nil, "Origin", shop).OK().Header.Get("Access-Control-Allow-Origin"), path)
	}
	assert.Equal(t, http.StatusMethodNotAllowed, i.Call("", http.MethodOptions, servertest.Path(1, "/pause"), nil, "Origin", shop).Status)

	for path, framers := range map[string]string{"/": "'none'", "/wheel": "'self' " + shop} {
		policy := i.Call("", http.MethodGet, path, nil).Header.Get("Content-Security-Policy")
		assert.Regexp(t, "^default-src 'none'; .* frame-ancestors "+framers+"$", policy)
		assert.NotContains(t, policy, "unsafe")
	}
}

func TestUnsafeBrowserSettingsStopTheStart(t *testing.T) {
	t.Parallel()
	site := servertest.NewSite(t)
	for _, browsers := range []server.Browsers{
		{TokenSecret: []string{"short-secret"}},
		{TokenSecret: []string{secret}}, // which is made a key below
		{AllowOrigin: []string{"*"}},
		{AllowOrigin: []string{"shop.example"}},
		{AllowOrigin: []string{"https://*.shop.example"}},
		{AllowOrigin: []string{"https://shop.example/promo"}},
	} {
		config := site.Config()
		config.Browsers, config.DrawKey = browsers, []string{secret}
		_, err := server.Start(t.Context(), config)
		require.ErrorContains(t, err, map[bool]string{true: "--allow-origin", false: "--token-secret"}[browsers.TokenSecret == nil])
		assert.NotRegexp(t, "short-secret|"+secret, err.Error())
	}
}

func demo(config *server.Config) { config.Demo = true }

// demoLinks reads them as a newcomer would, from what the server prints.
func demoLinks(t *testing.T, i *servertest.Instance) (wheel, console string) {
	var printed bytes.Buffer
	i.Welcome(&printed)
	links := regexp.MustCompile(`http\S+/demo\S+`).FindAllString(printed.String(), -1)
	require.Len(t, links, 2)
	return links[0], links[1]
}

func TestTheDemosLinksNeedTheFlagAndTheirOwnPass(t *testing.T) {
	t.Parallel()
	site := servertest.NewSite(t)
	i := site.Start(demo)
	wheel, console := demoLinks(t, i)
	follow := func(i *servertest.Instance, link string) *httptest.ResponseRecorder {
		answer := httptest.NewRecorder()
		i.Handler().ServeHTTP(answer, httptest.NewRequest(http.MethodGet, link, nil))
		return answer
	}
	for _, link := range []string{"/demo-console", "/demo-console?pass=", "/demo/wheel", strings.Replace(wheel, "/wheel", "-console", 1)} {
		answer := follow(i, link)
		assert.Equal(t, http.StatusForbidden, answer.Code, link)
		assert.Empty(t, answer.Header().Get("Set-Cookie"))
	}
	assert.Empty(t, follow(i, wheel).Header().Get("Set-Cookie"))
	assert.NotEmpty(t, follow(i, console).Header().Get("Set-Cookie"))
	assert.Equal(t, http.StatusNotFound, follow(site.Start(servertest.NoWorker), console).Code)
}

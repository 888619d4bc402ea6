package httpapi

import (
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/gin-gonic/gin"
	lru "github.com/hashicorp/golang-lru/v2"
	"golang.org/x/time/rate"

	"github.com/tombola-engine/tombola/domain"
	"github.com/tombola-engine/tombola/domain/raffle"
)

// Browsers is what the API needs to be called from pages.
type Browsers struct {
	// TokenSecrets verify player tokens, and the first signs. Without one, no token is taken.
	TokenSecrets []string
	// Origins may embed the wheel. Each is spelt as a browser sends it.
	Origins  []string
	Now      func() time.Time
	Sessions Sessions

	buckets                *lru.Cache[raffle.PlayerKey, *rate.Limiter] // of the players who hold tokens
	demoWheel, demoConsole string
}

// Pages is the files of the console and the wheel.
type Pages interface {
	Console(http.ResponseWriter, *http.Request)
	Wheel(http.ResponseWriter, *http.Request)
	Asset(w http.ResponseWriter, r *http.Request, name string)
	// Embeddable reports whether other sites need an asset to show the wheel.
	Embeddable(name string) bool
}

// ServeBrowsers adds the pages, sessions, player tokens and CORS. It follows
// every route that a token may call.
func (a *API) ServeBrowsers(browsers Browsers, pages Pages) {
	browsers.buckets, _ = lru.New[raffle.PlayerKey, *rate.Limiter](trackedPlayers) // fails only for a size of 0
	a.browsers = &browsers
	a.serveSessions()
	a.serveTokens()
	page := access{anyQuery: true}
	a.serveUndescribed("/", page, gin.WrapF(pages.Console), http.MethodGet, http.MethodHead)
	a.serveUndescribed("/wheel", page, gin.WrapF(pages.Wheel), http.MethodGet, http.MethodHead)
	a.serveUndescribed("/assets/*name", page, func(c *gin.Context) {
		name := strings.TrimPrefix(c.Param("name"), "/")
		if pages.Embeddable(name) {
			a.shareAcrossOrigins(c)
		}
		pages.Asset(c.Writer, c.Request, name)
	}, http.MethodGet, http.MethodHead)
	for path, methods := range a.playerRoutes {
		// A preflight carries the query of the request that follows it.
		a.serveUndescribed(path, access{anyQuery: true}, func(c *gin.Context) { a.preflight(c, methods) }, http.MethodOptions)
	}
}

// shareAcrossOrigins lets a listed origin read the answer. Credentials are
// never allowed, so no other site can use a session.
func (a *API) shareAcrossOrigins(c *gin.Context) bool {
	c.Header("Vary", "Origin")
	origin := c.GetHeader("Origin")
	listed := a.browsers != nil && slices.Contains(a.browsers.Origins, origin)
	if listed {
		c.Header("Access-Control-Allow-Origin", origin)
		c.Header("Access-Control-Expose-Headers", "Retry-After")
	}
	return listed
}

func (a *API) preflight(c *gin.Context, methods []string) {
	if !a.shareAcrossOrigins(c) {
		fail(c, domain.Errorf(domain.Forbidden, "origin_not_allowed", "this origin is not listed in --allow-origin"))
		return
	}
	c.Header("Access-Control-Allow-Methods", strings.Join(methods, ", "))
	c.Header("Access-Control-Allow-Headers", "Authorization, Content-Type")
	c.Header("Access-Control-Max-Age", "600")
	c.Status(http.StatusNoContent)
}

package httpapi

import (
	"crypto/rand"
	"crypto/subtle"
	"net/http"
	"strings"
	"time"

	"github.com/gin-gonic/gin"

	"github.com/tombola-engine/tombola/domain"
)

// demoPlayer is who the demo's wheel draws for.
const demoPlayer = "guest"

// ServeDemo adds two links that need no key: one to a strategy's wheel, one
// into the console. Each holds a pass of its own that lasts as long as the
// process, so reaching the port gives neither, and sharing the wheel does not
// share the console. It follows ServeBrowsers.
func (a *API) ServeDemo(strategy int64, adminKey string) {
	link := func(path string, open func(*gin.Context) (string, error)) string {
		pass := strings.ToLower(rand.Text())
		a.serveUndescribed(path, access{query: map[string]bool{"pass": false}}, func(c *gin.Context) {
			c.Header("Cache-Control", "no-store")
			c.Header("Referrer-Policy", "no-referrer")
			if subtle.ConstantTimeCompare([]byte(c.Query("pass")), []byte(pass)) != 1 {
				fail(c, domain.Errorf(domain.Forbidden, "forbidden", "use the link that the server printed when it last started"))
			} else if target, err := open(c); err != nil {
				fail(c, err)
			} else {
				c.Header("Location", target) // left relative, for a proxy that adds a prefix
				c.Status(http.StatusSeeOther)
			}
		}, http.MethodGet)
		return path + "?pass=" + pass // in the query, which is never logged
	}
	a.browsers.demoWheel = link("/demo/wheel", func(*gin.Context) (string, error) {
		token, err := a.issueToken(strategy, TokenRequest{UserID: demoPlayer, TTLSeconds: int64(maxTokenLife / time.Second)})
		return "../wheel#token=" + token.Token, err
	})
	// This one is beside the console, since a cookie goes to the folder that set it.
	a.browsers.demoConsole = link("/demo-console", func(c *gin.Context) (string, error) {
		return "./", a.openSession(c, a.keyOf(adminKey))
	})
}

// DemoLinks gives the paths that ServeDemo added.
func (a *API) DemoLinks() (wheel, console string) {
	return a.browsers.demoWheel, a.browsers.demoConsole
}

package httpapi

import (
	"crypto/hmac"
	"crypto/sha256"
	"net/http"
	"strings"
	"time"

	"github.com/gin-gonic/gin"
	"github.com/golang-jwt/jwt/v5"

	"github.com/tombola-engine/tombola/domain"
)

const (
	sessionCookie = "tombola_session"
	sessionLife   = 12 * time.Hour
	// consoleHeader is one that no form can send, and no other origin may.
	consoleHeader = "X-Tombola-Console"
)

// Session is what the console knows of its sign-in.
type Session struct {
	SignedIn bool   `json:"signed_in"`
	Actor    string `json:"actor,omitempty"`
	Version  string `json:"version,omitempty"`
}

var (
	crossOrigin = http.NewCrossOriginProtection()
	errForged   = domain.Errorf(domain.Forbidden, "cross_origin", "a session may only be used by the console's own pages")
)

// sessionSecret comes from the key alone. So every instance that has the key
// takes its sessions, and none does once the key is removed.
func sessionSecret(key string) []byte {
	mac := hmac.New(sha256.New, []byte(key))
	mac.Write([]byte("tombola console session"))
	return mac.Sum(nil)
}

// checkOwnPage refuses a change that another site's page asks for.
func checkOwnPage(r *http.Request) error {
	reads := r.Method == http.MethodGet || r.Method == http.MethodHead
	if !reads && (r.Header.Get(consoleHeader) == "" || crossOrigin.Check(r) != nil) {
		return errForged
	}
	return nil
}

// sessionHolder gives the caller of the admin key that opened the session.
func (a *API) sessionHolder(c *gin.Context) (*caller, error) {
	cookie, err := c.Request.Cookie(sessionCookie)
	if err != nil || a.browsers == nil {
		return nil, errNoKey
	}
	for _, held := range a.keys {
		if held.caller.role == admin && a.verify(cookie.Value, &jwt.RegisteredClaims{}, held.signing) == nil {
			// Without an Authorization header, a shared cache would be free to keep the answer.
			c.Header("Cache-Control", "no-store")
			c.Header("X-Content-Type-Options", "nosniff")
			return held.caller, checkOwnPage(c.Request)
		}
	}
	return nil, errNoKey
}

func (a *API) openSession(c *gin.Context, held *key) error {
	claims := jwt.RegisteredClaims{Subject: held.caller.label, ExpiresAt: jwt.NewNumericDate(a.browsers.Now().Add(sessionLife))}
	signed, err := jwt.NewWithClaims(jwt.SigningMethodHS256, claims).SignedString(held.signing)
	if err == nil {
		setSessionCookie(c, signed, int(sessionLife/time.Second))
	}
	return err
}

func setSessionCookie(c *gin.Context, value string, seconds int) {
	// A caller who lies about the proxy only makes its own cookie stricter.
	proxied := strings.ToLower(c.GetHeader("X-Forwarded-Proto") + " " + c.GetHeader("Forwarded"))
	http.SetCookie(c.Writer, &http.Cookie{
		Name: sessionCookie, Value: value, Path: "/", MaxAge: seconds,
		HttpOnly: true, SameSite: http.SameSiteStrictMode, Secure: c.Request.TLS != nil || strings.Contains(proxied, "https"),
	})
}

// signIn takes the key itself and never a session, so that none can renew itself.
func (a *API) signIn(c *gin.Context) (*caller, error) {
	var body struct {
		Key string `json:"key"`
	}
	if err := readJSON(c, &body); err != nil {
		return nil, err
	}
	held := a.keyOf(strings.TrimSpace(body.Key))
	if held == nil || held.caller.role != admin {
		return nil, domain.Errorf(domain.Unauthorized, "wrong_key", "that is not an admin key of this server")
	}
	return held.caller, a.openSession(c, held)
}

func (a *API) showSession(c *gin.Context, who *caller) {
	c.JSON(http.StatusOK, Session{SignedIn: true, Actor: who.label, Version: a.config.Version})
}

// serveSessions adds the console's own routes. They are no part of the public API.
func (a *API) serveSessions() {
	session := a.router.Group("/session", func(c *gin.Context) {
		c.Header("Cache-Control", "no-store")
		if err := checkOwnPage(c.Request); err != nil {
			fail(c, err)
		}
	})
	session.POST("", func(c *gin.Context) {
		if who, err := a.signIn(c); err != nil {
			fail(c, err)
		} else {
			a.showSession(c, who)
		}
	})
	session.GET("", func(c *gin.Context) {
		if who, err := a.sessionHolder(c); err != nil {
			c.JSON(http.StatusOK, Session{})
		} else {
			a.showSession(c, who)
		}
	})
	session.DELETE("", func(c *gin.Context) {
		setSessionCookie(c, "", -1)
		c.JSON(http.StatusOK, Session{})
	})
}

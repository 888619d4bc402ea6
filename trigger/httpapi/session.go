package httpapi

import (
	"context"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"errors"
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
	// sessionTimeout bounds a look at the sign-outs, or the storing of one.
	sessionTimeout = 3 * time.Second
)

// Sessions keeps the sign-outs, for every instance.
type Sessions interface {
	// EndSession remembers a session until it would have expired.
	EndSession(ctx context.Context, id string, expires time.Time) error
	SessionEnded(ctx context.Context, id string) (bool, error)
}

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
	if !onlyReads(r) && (r.Header.Get(consoleHeader) == "" || crossOrigin.Check(r) != nil) {
		return errForged
	}
	return nil
}

// session is a cookie that an admin key has signed, and that has not expired.
type session struct {
	jwt.RegisteredClaims
	holder *caller
}

// sessionsOf gives all that a request carries: a console under a prefix is also
// sent the cookie of one at the root.
func (a *API) sessionsOf(r *http.Request) (sessions []session) {
	cookies := r.CookiesNamed(sessionCookie)
	for _, cookie := range cookies[:min(len(cookies), 4)] {
		for _, held := range a.keys {
			var claims jwt.RegisteredClaims
			if held.caller.role == admin && a.verify(cookie.Value, &claims, held.signing) == nil && claims.ID != "" {
				sessions = append(sessions, session{claims, held.caller})
			}
		}
	}
	return sessions
}

// sessionHolder gives the caller of the admin key that opened the session.
func (a *API) sessionHolder(c *gin.Context) (*caller, error) {
	if a.browsers == nil {
		return nil, errNoKey
	}
	ctx, cancel := context.WithTimeout(c.Request.Context(), sessionTimeout)
	defer cancel()
	for _, session := range a.sessionsOf(c.Request) {
		if ended, err := a.browsers.Sessions.SessionEnded(ctx, session.ID); err != nil {
			return nil, err
		} else if !ended {
			// Without an Authorization header, a shared cache would be free to keep the answer.
			c.Header("Cache-Control", "no-store")
			c.Header("X-Content-Type-Options", "nosniff")
			return session.holder, checkOwnPage(c.Request)
		}
	}
	return nil, errNoKey
}

func (a *API) openSession(c *gin.Context, held *key) error {
	claims := jwt.RegisteredClaims{ID: rand.Text(), Subject: held.caller.label, ExpiresAt: jwt.NewNumericDate(a.browsers.Now().Add(sessionLife))}
	signed, err := jwt.NewWithClaims(jwt.SigningMethodHS256, claims).SignedString(held.signing)
	if err == nil {
		setSessionCookie(c, signed, int(sessionLife/time.Second))
	}
	return err
}

func setSessionCookie(c *gin.Context, value string, seconds int) {
	// A caller who lies about the proxy only makes its own cookie stricter. Origin
	// tells of a proxy that ends TLS and does not say so.
	fromHTTPS := strings.HasPrefix(c.GetHeader("Origin"), "https:")
	proxied := strings.ToLower(c.GetHeader("X-Forwarded-Proto") + " " + c.GetHeader("Forwarded"))
	// Without a Path, a browser keeps the cookie for the folder of this request:
	// the console's own, under whatever prefix a proxy serves it.
	http.SetCookie(c.Writer, &http.Cookie{
		Name: sessionCookie, Value: value, MaxAge: seconds,
		HttpOnly: true, SameSite: http.SameSiteStrictMode, Secure: c.Request.TLS != nil || fromHTTPS || strings.Contains(proxied, "https"),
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

// signOut keeps the cookie if the sign-out cannot be stored, so that it can be tried again.
func (a *API) signOut(c *gin.Context) (*caller, error) {
	ctx, cancel := context.WithTimeout(c.Request.Context(), sessionTimeout)
	defer cancel()
	for _, session := range a.sessionsOf(c.Request) {
		if err := a.browsers.Sessions.EndSession(ctx, session.ID, session.ExpiresAt.Add(clockSkew)); err != nil {
			return nil, err
		}
	}
	setSessionCookie(c, "", -1)
	return nobody, nil
}

func (a *API) whoIsSignedIn(c *gin.Context) (*caller, error) {
	who, err := a.sessionHolder(c)
	if errors.Is(err, errNoKey) {
		return nobody, nil
	}
	return who, err
}

// serveSessions adds the console's own routes. They are no part of the public API.
func (a *API) serveSessions() {
	serve := func(method string, reads access, step func(*gin.Context) (*caller, error)) {
		a.serveUndescribed("/session", reads, func(c *gin.Context) {
			c.Header("Cache-Control", "no-store")
			if err := checkOwnPage(c.Request); err != nil {
				fail(c, err)
			} else if who, err := step(c); err != nil {
				fail(c, err)
			} else if who == nobody {
				c.JSON(http.StatusOK, Session{})
			} else {
				c.JSON(http.StatusOK, Session{SignedIn: true, Actor: who.label, Version: a.config.Version})
			}
		}, method)
	}
	serve(http.MethodPost, access{body: true}, a.signIn)
	serve(http.MethodGet, access{}, a.whoIsSignedIn)
	serve(http.MethodDelete, access{}, a.signOut)
}

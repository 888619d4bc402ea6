package httpapi

import (
	"context"
	"crypto/sha256"
	"crypto/subtle"
	"encoding/hex"
	"strings"

	"github.com/gin-gonic/gin"
	"golang.org/x/time/rate"

	"github.com/tombola-engine/tombola/domain"
)

// Keys are the bearer keys of each role. Several allow a rotation, or one a person.
type Keys struct{ Admin, Draw, Metrics []string }

type role int

const (
	anyone role = iota
	scraper
	drawer
	admin
)

func (r role) String() string { return [...]string{"no", "metrics", "draw", "admin"}[r] }

// caller is who sent a request.
type caller struct {
	role    role
	label   string // names the key in the admin log, without giving it away
	limiter *rate.Limiter
	player  *playerClaims // set for a player token, which is a draw key for one player
}

type key struct {
	digest  [sha256.Size]byte
	signing []byte // of the sessions that the key opens
	caller  *caller
}

func (k Keys) digests(limits Limits) []key {
	var keys []key
	for role, secrets := range map[role][]string{admin: k.Admin, drawer: k.Draw, scraper: k.Metrics} {
		for _, secret := range secrets {
			digest := sha256.Sum256([]byte(secret))
			who := &caller{role: role, label: role.String() + ":" + hex.EncodeToString(digest[:4]), limiter: perSecond(limits.KeyRate)}
			keys = append(keys, key{digest, sessionSecret(secret), who})
		}
	}
	return keys
}

var (
	errNoKey  = domain.Errorf(domain.Unauthorized, "unauthorized", "send a valid key as Authorization: Bearer KEY")
	nobody    = &caller{}
	errNotFor = map[role]error{
		scraper: domain.Errorf(domain.Forbidden, "forbidden", "this route takes the metrics key or the admin key"),
		drawer:  domain.Errorf(domain.Forbidden, "forbidden", "this route takes the draw key or the admin key"),
		admin:   domain.Errorf(domain.Forbidden, "forbidden", "this route takes the admin key"),
	}
)

// admit finds the caller, and refuses one without the role or past its rate.
func (a *API) admit(c *gin.Context, needs role) (*caller, error) {
	if c.Request.Header["Origin"] != nil && a.isPlayerRoute(c) {
		a.shareAcrossOrigins(c)
	}
	if needs == anyone {
		return nobody, nil
	}
	who, err := a.identify(c)
	switch {
	case err != nil:
		return nil, err
	case who.role != needs && who.role != admin:
		return nil, errNotFor[needs]
	}
	return who, a.limiter.allow(who.limiter, "key")
}

// identify takes a key or a player token from the header, or else a session from its cookie.
func (a *API) identify(c *gin.Context) (*caller, error) {
	scheme, secret, _ := strings.Cut(c.GetHeader("Authorization"), " ")
	if !strings.EqualFold(scheme, "Bearer") { // none, or that of a proxy with a sign-in of its own
		return a.sessionHolder(c)
	}
	secret = strings.TrimSpace(secret)
	if held := a.keyOf(secret); held != nil {
		return held.caller, nil
	}
	if a.browsers != nil && strings.Count(secret, ".") == 2 {
		return a.tokenHolder(c, secret)
	}
	return nil, errNoKey
}

// keyOf compares digests, so that its time tells neither a key's bytes nor its length.
func (a *API) keyOf(secret string) (held *key) {
	digest := sha256.Sum256([]byte(secret))
	for i := range a.keys {
		if subtle.ConstantTimeCompare(digest[:], a.keys[i].digest[:]) == 1 {
			held = &a.keys[i]
		}
	}
	return held
}

type callerKey struct{}

func withCaller(ctx context.Context, who *caller) context.Context {
	return context.WithValue(domain.WithActor(ctx, who.label), callerKey{}, who)
}

func callerOf(ctx context.Context) *caller { return ctx.Value(callerKey{}).(*caller) }

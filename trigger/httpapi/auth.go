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
}

type key struct {
	digest [sha256.Size]byte
	caller *caller
}

func (k Keys) digests(limits Limits) []key {
	var keys []key
	for role, secrets := range map[role][]string{admin: k.Admin, drawer: k.Draw, scraper: k.Metrics} {
		for _, secret := range secrets {
			digest := sha256.Sum256([]byte(secret))
			who := &caller{role: role, label: role.String() + ":" + hex.EncodeToString(digest[:4]), limiter: perSecond(limits.KeyRate)}
			keys = append(keys, key{digest, who})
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
	if needs == anyone {
		return nobody, nil
	}
	scheme, secret, _ := strings.Cut(c.GetHeader("Authorization"), " ")
	who := a.holderOf(strings.TrimSpace(secret))
	switch {
	case who == nil || !strings.EqualFold(scheme, "Bearer"):
		return nil, errNoKey
	case who.role != needs && who.role != admin:
		return nil, errNotFor[needs]
	}
	return who, allow(who.limiter, "key")
}

// holderOf compares digests, so that its time tells neither a key's bytes nor its length.
func (a *API) holderOf(secret string) (who *caller) {
	digest := sha256.Sum256([]byte(secret))
	for i := range a.keys {
		if subtle.ConstantTimeCompare(digest[:], a.keys[i].digest[:]) == 1 {
			who = a.keys[i].caller
		}
	}
	return who
}

type callerKey struct{}

func withCaller(ctx context.Context, who *caller) context.Context {
	return context.WithValue(domain.WithActor(ctx, who.label), callerKey{}, who)
}

func callerOf(ctx context.Context) *caller { return ctx.Value(callerKey{}).(*caller) }

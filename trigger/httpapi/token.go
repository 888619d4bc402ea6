package httpapi

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/danielgtaylor/huma/v2"
	"github.com/gin-gonic/gin"
	"github.com/golang-jwt/jwt/v5"
	"golang.org/x/time/rate"

	"github.com/tombola-engine/tombola/domain"
	"github.com/tombola-engine/tombola/domain/raffle"
)

const (
	maxTokenLife = time.Hour
	// audience is our name in a token that says whom it is for.
	audience = "tombola"
	// clockSkew is how far the shop's clock may be from ours.
	clockSkew = 30 * time.Second
	// Unlike a key, a token is in the public's hands, so its requests a second are always limited.
	tokenRate, tokenBurst = 20, 100
)

// playerOperations is all that a player token may call. Each has the strategy
// in its path, and each that concerns a player calls confine.
var playerOperations = []string{"draw", "getWheel", "listDraws", "getDisclosure", "claimWin"}

// playerClaims is what the shop signs. The subject is the player.
type playerClaims struct {
	jwt.RegisteredClaims
	Strategy   int64      `json:"strategy_id"`
	Attributes Attributes `json:"attributes,omitempty"`
}

// TokenRequest asks for a player token.
type TokenRequest struct {
	UserID     string     `json:"user_id"`
	Attributes Attributes `json:"attributes,omitempty"`
	TTLSeconds int64      `json:"ttl_seconds,omitempty" minimum:"1" maximum:"3600" default:"900"`
}

// Token lets a browser play as one player of one strategy.
type Token struct {
	Token     string    `json:"token"`
	ExpiresAt time.Time `json:"expires_at"`
}

var ginPath = strings.NewReplacer("{", ":", "}", "")

// offerToPlayers opens an operation to player tokens, if it is one of theirs.
func (a *API) offerToPlayers(op *huma.Operation) {
	if !slices.Contains(playerOperations, op.OperationID) {
		return
	}
	path := ginPath.Replace(op.Path)
	a.playerRoutes[path] = append(a.playerRoutes[path], op.Method)
	if op.Security != nil {
		op.Security, op.Description = append(op.Security, map[string][]string{"token": {}}), op.Description+" Also takes a player token."
	}
}

func (a *API) isPlayerRoute(c *gin.Context) bool {
	return slices.Contains(a.playerRoutes[c.FullPath()], c.Request.Method)
}

// verify reads a JWT that one of the secrets signed with HS256 and that has not expired.
func (a *API) verify(signed string, into jwt.Claims, secrets ...jwt.VerificationKey) error {
	_, err := jwt.ParseWithClaims(signed, into, func(*jwt.Token) (any, error) { return jwt.VerificationKeySet{Keys: secrets}, nil },
		jwt.WithValidMethods([]string{jwt.SigningMethodHS256.Alg()}), jwt.WithExpirationRequired(), jwt.WithLeeway(clockSkew), jwt.WithTimeFunc(a.browsers.Now))
	return err
}

func badToken(why string) error {
	return domain.Errorf(domain.Unauthorized, "invalid_token", "the player token is refused: %s", why)
}

func (a *API) readToken(signed string) (*playerClaims, error) {
	var secrets []jwt.VerificationKey
	for _, secret := range a.browsers.TokenSecrets {
		secrets = append(secrets, []byte(secret))
	}
	if secrets == nil {
		return nil, badToken("this server has no --token-secret")
	}
	var claims playerClaims
	switch err := a.verify(signed, &claims, secrets...); {
	case errors.Is(err, jwt.ErrTokenExpired):
		return nil, domain.Errorf(domain.Unauthorized, "token_expired", "the player token has expired; get a new one from the shop")
	case errors.Is(err, jwt.ErrTokenMalformed):
		return nil, badToken(whatIsMalformed(err))
	case err != nil:
		return nil, badToken(err.Error())
	case claims.ExpiresAt.After(a.browsers.Now().Add(maxTokenLife + clockSkew)):
		return nil, badToken("exp must be at most an hour from now, in seconds since 1970")
	case len(claims.Audience) > 0 && !slices.Contains(claims.Audience, audience):
		return nil, badToken(`aud names another service; leave it out, or add "` + audience + `"`)
	case claims.Strategy < 1:
		return nil, badToken("strategy_id is required")
	}
	if err := claims.check("sub"); err != nil {
		return nil, badToken(err.Error())
	}
	return &claims, nil
}

// check refuses a player or attributes that no draw would take.
func (c *playerClaims) check(playerField string) error {
	_, err := raffle.EncodeAttributes(c.Attributes)
	return cmp.Or(domain.CheckID(playerField, c.Subject), err)
}

func whatIsMalformed(err error) string {
	if errors.Is(err, errNotAnObject) {
		return errNotAnObject.Error()
	}
	return "expected a JWT with a string sub, a number strategy_id and a number exp"
}

// tokenHolder admits a player to the players' routes of their own strategy.
func (a *API) tokenHolder(c *gin.Context, signed string) (*caller, error) {
	claims, err := a.readToken(signed)
	switch {
	case err != nil:
		return nil, err
	case !a.isPlayerRoute(c):
		return nil, domain.Errorf(domain.Forbidden, "forbidden", "this route takes no player token")
	case c.Param("id") != strconv.FormatInt(claims.Strategy, 10):
		return nil, domain.Errorf(domain.Forbidden, "forbidden", "the player token is for strategy %d", claims.Strategy)
	}
	c.Header("Cache-Control", "no-store")
	if err := a.limiter.allow(a.browsers.bucketOf(raffle.PlayerKey{Strategy: claims.Strategy, User: claims.Subject}), "player"); err != nil {
		return nil, err
	}
	return &caller{role: drawer, label: "player", player: claims}, a.checkLimited(claims.Strategy)
}

func (b *Browsers) bucketOf(player raffle.PlayerKey) *rate.Limiter {
	bucket, known := b.buckets.Get(player)
	if !known {
		bucket = rate.NewLimiter(tokenRate, tokenBurst)
		b.buckets.Add(player, bucket)
	}
	return bucket
}

// checkLimited refuses a strategy in which one token could draw without end.
func (a *API) checkLimited(strategy int64) error {
	live, err := a.engine.Live(strategy)
	if err == nil && live.Plan.Strategy.Limits == nil {
		return domain.Errorf(domain.Forbidden, "no_limits", "strategy %d has no limits, so it takes no player tokens; set limits and assemble", strategy)
	}
	return err
}

// confine makes user the token's player, and refuses a request that names
// another or brings attributes of its own. A key may name anybody.
func (who *caller) confine(user *string, hasAttributes bool) error {
	switch {
	case who.player == nil:
		return nil
	case *user != "" && *user != who.player.Subject:
		return domain.Errorf(domain.Forbidden, "forbidden", "the player token is for another player")
	case hasAttributes:
		return domain.Errorf(domain.Forbidden, "forbidden", "with a player token, attributes come only from inside the token")
	}
	*user = who.player.Subject
	return nil
}

func (a *API) issueToken(strategy int64, ask TokenRequest) (Token, error) {
	if len(a.browsers.TokenSecrets) == 0 {
		return Token{}, domain.Errorf(domain.Refused, "no_token_secret", "start the server with --token-secret to use player tokens")
	}
	expiry := jwt.NewNumericDate(a.browsers.Now().Add(time.Duration(ask.TTLSeconds) * time.Second))
	claims := playerClaims{jwt.RegisteredClaims{Subject: ask.UserID, ExpiresAt: expiry}, strategy, ask.Attributes}
	if err := cmp.Or(claims.check("user_id"), a.checkLimited(strategy)); err != nil {
		return Token{}, err
	}
	signed, err := jwt.NewWithClaims(jwt.SigningMethodHS256, claims).SignedString([]byte(a.browsers.TokenSecrets[0]))
	return Token{signed, expiry.UTC()}, err
}

type tokenInput struct {
	StrategyPath
	Body TokenRequest
}

func (a *API) serveTokens() {
	handle(a, route{drawer, http.MethodPost, "/v1/strategies/{id}/tokens", "issueToken", "Sign a player token, for a back end that would rather not sign its own"},
		func(_ context.Context, in *tokenInput) (*reply[Token], error) {
			return replyWith(a.issueToken(in.ID, in.Body))
		})
}

package httpapi

import (
	"context"
	"errors"
	"math"
	"net/http"
	"sync"
	"time"

	"github.com/gin-gonic/gin"
	"github.com/hashicorp/golang-lru/v2/simplelru"
	"golang.org/x/sync/singleflight"
	"golang.org/x/time/rate"

	"github.com/tombola-engine/tombola/domain"
	"github.com/tombola-engine/tombola/domain/raffle"
)

// Limits bound what one instance takes on. A rate of 0 does not limit.
type Limits struct {
	Now         func() time.Time // the database's clock, which dates a refusal's retry_at
	KeyRate     float64          // requests a second for each key
	PlayerRate  float64          // draw requests a second for each player of a strategy
	MaxInFlight int64            // draw requests at once, and as many others
}

// trackedPlayers bounds the memory of the player rate. A player who is pushed
// out had been quiet for the longest.
const trackedPlayers = 100_000

type limiter struct {
	Limits
	inFlight room
	others   room // counted apart, so that an admin can still pause a strategy that is swamped
	records  func(context.Context) error
	probes   singleflight.Group
	mu       sync.Mutex
	players  *simplelru.LRU[raffle.PlayerKey, *rate.Limiter]
}

func newLimiter(limits Limits) *limiter {
	players, _ := simplelru.NewLRU[raffle.PlayerKey, *rate.Limiter](trackedPlayers, nil) // fails only for a size of 0
	return &limiter{Limits: limits, players: players, inFlight: make(room, limits.MaxInFlight), others: make(room, limits.MaxInFlight)}
}

// perSecond allows a burst of one second's worth. It is nil for no limit.
func perSecond(limit float64) *rate.Limiter {
	if limit == 0 {
		return nil
	}
	return rate.NewLimiter(rate.Limit(limit), int(math.Ceil(limit)))
}

func (l *limiter) allow(bucket *rate.Limiter, whose string) error {
	if bucket == nil || bucket.Allow() {
		return nil
	}
	p := problemOf(domain.Errorf(domain.Throttled, "rate_limited", "this %s is past its limit of %g requests a second", whose, bucket.Limit()))
	p.wait = time.Duration((1 - bucket.Tokens()) / float64(bucket.Limit()) * float64(time.Second))
	p.RetryAt = l.Now().Add(p.wait).UTC()
	return p
}

// enter admits one draw request; if it does, leave must follow.
func (l *limiter) enter(player raffle.PlayerKey) error {
	if l.PlayerRate > 0 && len(player.User) <= domain.MaxIDBytes {
		l.mu.Lock()
		bucket, known := l.players.Get(player)
		if !known {
			bucket = perSecond(l.PlayerRate)
			l.players.Add(player, bucket)
		}
		l.mu.Unlock()
		if err := l.allow(bucket, "player"); err != nil {
			return err
		}
	}
	return l.inFlight.enter()
}

func (l *limiter) leave() { l.inFlight.leave() }

// room has a place for each request that may be in flight.
type room chan struct{}

// doorWait is how long a request waits for a place. Were it turned away at once,
// clients that retry at once would take the cores from the requests inside.
const doorWait = 500 * time.Millisecond

func (r room) enter() error {
	select {
	case r <- struct{}{}: // the usual case makes no timer
		return nil
	default:
	}
	select {
	case r <- struct{}{}:
		return nil
	case <-time.After(doorWait):
		return domain.ErrOverloaded
	}
}

func (r room) leave() { <-r }

// Load is how many requests are inside.
func (r room) Load() int { return len(r) }

// slowAfter is how long a request runs between two looks at the database.
const slowAfter = time.Second

// bound serves a request with a key, token or session within the limits of its route. An audit or an export
// takes as long as its data, so in place of a deadline a request is cancelled
// when the database stops answering.
func (l *limiter) bound(c *gin.Context) {
	switch route := c.FullPath(); {
	case route == "/v1/strategies/:id/draws" && c.Request.Method == http.MethodPost, // has enter, and its batches' deadlines
		route == "/metrics":
		c.Next()
		return
	}
	if err := l.others.enter(); err != nil {
		fail(c, err)
		return
	}
	defer l.others.leave()
	ctx, cancel := context.WithCancel(c.Request.Context())
	defer cancel()
	defer time.AfterFunc(slowAfter, func() {
		for ctx.Err() == nil && !l.recordsHang() {
			time.Sleep(slowAfter)
		}
		cancel()
	}).Stop()
	c.Request = c.Request.WithContext(ctx)
	c.Next()
}

func (l *limiter) recordsHang() bool {
	if l.records == nil {
		return false
	}
	_, err, _ := l.probes.Do("", func() (any, error) {
		ctx, cancel := context.WithTimeout(context.Background(), 2*slowAfter)
		defer cancel()
		return nil, l.records(ctx)
	})
	return errors.Is(err, context.DeadlineExceeded)
}

// Package overview shows strategies at a glance. It reads only what the flush
// has rolled up, so its cost follows the page and never the draws.
package overview

import (
	"context"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"
	"github.com/shopspring/decimal"

	"github.com/tombola-engine/tombola/domain/raffle"
	"github.com/tombola-engine/tombola/domain/stock"
	"github.com/tombola-engine/tombola/domain/strategy"
)

// Filter asks for strategies below an id, the highest first.
type Filter struct {
	Before int64
	Limit  int
	Search string       // optional: part of a name, or an id
	State  raffle.State // optional
}

// Figures is what the store holds on one strategy.
type Figures struct {
	raffle.Summary
	AssembledAt int64
	Money       map[string]Money // by unit
	Draws, Wins int64
	Shelves     []stock.Shelf
	Minutes     []Traffic // only those with draws
}

// Money is the amounts and costs of one unit's wins: of all, and of those that were voided or have lapsed.
type Money struct{ Spent, Returned decimal.Decimal }

// Traffic is the draws from one moment to the next point.
type Traffic struct {
	At    time.Time `json:"at"`
	Draws int64     `json:"draws"`
	Wins  int64     `json:"wins"`
}

// Store reads the roll-ups. Each call takes a fixed number of queries.
type Store interface {
	Figures(ctx context.Context, filter Filter, since time.Time) ([]Figures, error)
	// EachLiveVersion gives the live version of some strategies, without its secret.
	EachLiveVersion(ctx context.Context, ids []int64, use func(id int64, version strategy.Version) error) error
	// Points adds up the minutes since a moment into steps, and leaves out the empty ones.
	Points(ctx context.Context, id int64, since time.Time, step time.Duration) ([]Traffic, error)
}

// Board makes the overview.
type Board struct {
	store Store
	now   func() time.Time
	terms *lru.Cache[int64, terms]
}

const (
	rememberedTerms = 10_000
	recentMinutes   = 30
)

// New makes a board.
func New(store Store, now func() time.Time) *Board {
	cache, _ := lru.New[int64, terms](rememberedTerms) // fails only for a size of 0
	return &Board{store: store, now: now, terms: cache}
}

// List gives a page of strategies.
func (b *Board) List(ctx context.Context, filter Filter) ([]Glance, error) {
	now := b.now()
	since := firstOf(now, time.Minute, recentMinutes)
	page, err := b.store.Figures(ctx, filter, since)
	if err != nil {
		return nil, err
	}
	live, err := b.termsOf(ctx, page)
	if err != nil {
		return nil, err
	}
	glances := make([]Glance, len(page))
	for i, figures := range page {
		glances[i] = glanceAt(now, figures, live[figures.ID], withoutGaps(figures.Minutes, since, time.Minute, recentMinutes))
	}
	return glances, nil
}

// One gives one strategy.
func (b *Board) One(ctx context.Context, id int64) (Glance, error) {
	found, err := b.List(ctx, Filter{Before: id + 1, Limit: 1})
	if err != nil {
		return Glance{}, err
	}
	if len(found) == 0 || found[0].ID != id {
		return Glance{}, raffle.NotFound(id)
	}
	return found[0], nil
}

// Series gives the last count steps of a strategy. The last one is still running.
func (b *Board) Series(ctx context.Context, id int64, step time.Duration, count int) ([]Traffic, error) {
	since := firstOf(b.now(), step, count)
	points, err := b.store.Points(ctx, id, since, step)
	return withoutGaps(points, since, step, count), err
}

// termsOf compiles only the versions that it has not seen.
func (b *Board) termsOf(ctx context.Context, page []Figures) (map[int64]terms, error) {
	live := make(map[int64]terms, len(page))
	var unseen []int64
	for _, figures := range page {
		if known, ok := b.terms.Get(figures.ID); ok && known.version == figures.Version && known.assembledAt == figures.AssembledAt {
			live[figures.ID] = known
		} else if figures.Version > 0 {
			unseen = append(unseen, figures.ID)
		}
	}
	if unseen == nil {
		return live, nil
	}
	return live, b.store.EachLiveVersion(ctx, unseen, func(id int64, version strategy.Version) error {
		plan, err := version.Plan()
		if err == nil {
			live[id] = termsOf(plan, version.CreatedAt)
			b.terms.Add(id, live[id])
		}
		return err
	})
}

// firstOf is where the oldest of count steps begins, when the newest holds now.
func firstOf(now time.Time, step time.Duration, count int) time.Time {
	return now.Truncate(step).Add(-step * time.Duration(count-1)).UTC()
}

func withoutGaps(sparse []Traffic, since time.Time, step time.Duration, count int) []Traffic {
	points := make([]Traffic, count)
	for i := range points {
		points[i].At = since.Add(step * time.Duration(i))
	}
	for _, point := range sparse {
		// Another instance's clock may be a little ahead.
		into := &points[min(int(point.At.Sub(since)/step), count-1)]
		into.Draws += point.Draws
		into.Wins += point.Wins
	}
	return points
}

package strategy

import (
	"math"
	"time"

	"github.com/tombola-engine/tombola/domain"
)

// Unlimited is the number of free draws in a strategy without limits.
const Unlimited = math.MaxInt64

// CheckOpen refuses a moment outside the strategy's dates.
func (p *Plan) CheckOpen(at time.Time) error {
	switch {
	case at.Before(p.StartsAt):
		err := domain.Errorf(domain.Refused, "not_started", "the strategy opens at %s", p.StartsAt.In(p.Zone).Format(time.RFC3339))
		err.RetryAt = p.StartsAt.In(p.Zone)
		return err
	case p.Ended(at):
		return domain.Errorf(domain.Refused, "ended", "the strategy ended at %s", p.EndsAt.In(p.Zone).Format(time.RFC3339))
	}
	return nil
}

// Ended reports whether a moment is past the last one to draw.
func (p *Plan) Ended(at time.Time) bool { return !p.EndsAt.IsZero() && !at.Before(p.EndsAt) }

// FreeDraws is how many free draws a player has left at a moment.
func (p *Plan) FreeDraws(player *Player, at time.Time) int64 {
	limits := p.Strategy.Limits
	if limits == nil {
		return Unlimited
	}
	now := player.asOf(at, p.Zone)
	return min(left(limits.Day, now.freeDay), left(limits.Month, now.freeMonth), left(limits.Total, now.Draws-now.GrantsSpent))
}

func left(limit *int64, used int64) int64 {
	if limit == nil {
		return Unlimited
	}
	return max(*limit-used, 0)
}

// NextFree is the first reset after at that leaves a player count free draws.
// It is zero if waiting will never do.
func (p *Plan) NextFree(player *Player, at time.Time, count int64) time.Time {
	year, month, day := at.In(p.Zone).Date()
	for _, reset := range []time.Time{p.dayStart(year, month, day+1), p.dayStart(year, month+1, 1)} {
		if !p.Ended(reset) && p.FreeDraws(player, reset) >= count {
			return reset
		}
	}
	return time.Time{}
}

func (p *Plan) dayStart(year int, month time.Month, day int) time.Time {
	start := time.Date(year, month, day, 0, 0, 0, 0, p.Zone)
	// Where daylight saving skips midnight, Date may answer with the evening before.
	if start.Hour() > 12 {
		_, start = start.ZoneBounds()
	}
	return start
}

// CheckAllowance refuses a request for more draws than the player has, free
// and granted together. granted counts every grant, spent or not.
func (p *Plan) CheckAllowance(player *Player, at time.Time, count, granted int64) error {
	free, extra := p.FreeDraws(player, at), granted-player.GrantsSpent
	if free >= count || free+extra >= count {
		return nil
	}
	err := domain.Errorf(domain.Refused, "no_draws_left", "the player has too few draws: %d left and %d asked for", free+extra, count)
	if err.RetryAt = p.NextFree(player, at, count-extra); !err.RetryAt.IsZero() {
		err.Detail += "; the next reset that allows it is at " + err.RetryAt.Format(time.RFC3339)
	} else {
		err.Detail += "; no reset will allow it, only a grant"
	}
	return err
}

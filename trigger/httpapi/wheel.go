package httpapi

import (
	"context"
	"net/http"
	"time"

	"github.com/tombola-engine/tombola/domain/raffle"
	"github.com/tombola-engine/tombola/domain/strategy"
)

// Wheel is what a player may see of a strategy.
type Wheel struct {
	StrategyID int64        `json:"strategy_id"`
	Name       string       `json:"name"`
	State      raffle.State `json:"state" enum:"open,paused,closed"`
	Version    int64        `json:"version"`
	StartsAt   time.Time    `json:"starts_at,omitzero" required:"false"`
	EndsAt     time.Time    `json:"ends_at,omitzero" required:"false"`
	Awards     []WheelAward `json:"awards"`
	MayMiss    bool         `json:"may_miss" doc:"Whether a wheel needs a place for no win."`
	Allowance
}

// Allowance is a player's draws, made and left.
type Allowance struct {
	DrawsMade        int64     `json:"draws_made"`
	DrawsLeft        *int64    `json:"draws_left" doc:"Free and granted together. Null without limits."`
	GrantedDrawsLeft int64     `json:"granted_draws_left"`
	NextFreeAt       time.Time `json:"next_free_at,omitzero" required:"false" doc:"When a player with no free draw gets one."`
	CanDraw          bool      `json:"can_draw"`
	Refusal          string    `json:"refusal,omitempty" doc:"The code that a draw would be refused with."`
}

// WheelAward is one award as it looks to one player.
type WheelAward struct {
	AwardID       int64  `json:"award_id"`
	Title         string `json:"title"`
	Subtitle      string `json:"subtitle,omitempty"`
	Position      int    `json:"position"`
	Locked        bool   `json:"locked"`
	DrawsToUnlock int64  `json:"draws_to_unlock" doc:"Draws to complete before the lock opens. 0 when only a condition holds it."`
	Capped        bool   `json:"capped,omitempty" doc:"The player has won it as often as allowed."`
	PityWithin    int64  `json:"pity_within,omitempty" doc:"Pity gives it by this draw, counting the next as 1, while stock and budget last. Absent if no such draw can be named."`
	Hidden        bool   `json:"hidden,omitempty" doc:"The disclosure does not list it, so a wheel should not show it. A player token is not given such an award."`
}

// GrantRequest gives a player more draws.
type GrantRequest struct {
	UserID    string `json:"user_id"`
	RequestID string `json:"request_id" doc:"Sending it again grants nothing more."`
	Count     int64  `json:"count"`
}

// SeatQuery names a player before their next draw.
type SeatQuery struct {
	StrategyPath
	UserID     string `query:"user_id" doc:"Default: a new player."`
	Attributes string `query:"attributes" doc:"The JSON object that the draw would carry."`
}

func (a *API) seat(in *SeatQuery) (raffle.Seat, error) {
	attributes, err := raffle.ParseAttributes(in.Attributes)
	if err != nil {
		return raffle.Seat{}, err
	}
	return a.engine.Seat(raffle.PlayerKey{Strategy: in.ID, User: in.UserID}, attributes)
}

// seatFor is seat, with the player and attributes of a token in place of the query's.
func (a *API) seatFor(who *caller, in *SeatQuery) (raffle.Seat, error) {
	if who.player == nil {
		return a.seat(in)
	}
	if err := who.confine(&in.UserID, in.Attributes != ""); err != nil {
		return raffle.Seat{}, err
	}
	return a.engine.Seat(raffle.PlayerKey{Strategy: in.ID, User: in.UserID}, who.player.Attributes)
}

// wheelOf hides the awards that the disclosure leaves out: they would promise a
// prize that cannot be won, and could show that there is a blacklist.
func wheelOf(seat raffle.Seat, forToken bool) Wheel {
	plan := seat.Plan
	wheel := Wheel{
		StrategyID: plan.Strategy.ID, Name: plan.Strategy.Name, State: seat.State, Version: seat.Version, StartsAt: plan.StartsAt, EndsAt: plan.EndsAt,
		DrawsMade: seat.Turn.Player.Draws, GrantedDrawsLeft: seat.Granted, NextFreeAt: seat.NextFree(), CanDraw: seat.Refusal == nil,
	}
	wheel.MayMiss = plan.MayMiss()
	if seat.Free != strategy.Unlimited {
		wheel.DrawsLeft = new(seat.Free + seat.Granted)
	}
	if seat.Refusal != nil {
		wheel.Refusal = seat.Refusal.Code
	}
	payouts, standings := plan.Payouts(), plan.Standings(seat.Turn)
	for i, prize := range plan.Prizes {
		hidden := payouts[prize] == nil
		if hidden && forToken {
			continue
		}
		standing := standings[i]
		wheel.Awards = append(wheel.Awards, WheelAward{
			AwardID: prize.ID, Title: prize.Title, Subtitle: prize.Subtitle, Position: prize.Position,
			Locked: standing.Locked, DrawsToUnlock: standing.DrawsToGo, Capped: standing.Capped, PityWithin: standing.PityWithin, Hidden: hidden,
		})
	}
	return wheel
}

type grantInput struct {
	StrategyPath
	Body GrantRequest
}

func (a *API) serveWheel() {
	handle(a, route{drawer, http.MethodGet, "/v1/strategies/{id}/awards", "getWheel", "What a wheel shows: awards, locks and draws left"},
		func(ctx context.Context, in *SeatQuery) (*reply[Wheel], error) {
			who := callerOf(ctx)
			seat, err := a.seatFor(who, in)
			if err != nil {
				return nil, err
			}
			return replyWith(wheelOf(seat, who.player != nil), nil)
		})
	handle(a, route{admin, http.MethodPost, "/v1/strategies/{id}/grants", "grantDraws", "Give a player draws beyond the free ones"},
		func(ctx context.Context, in *grantInput) (*reply[GrantRequest], error) {
			player := raffle.PlayerKey{Strategy: in.ID, User: in.Body.UserID}
			return replyWith(in.Body, a.engine.Grant(ctx, raffle.Grant{PlayerKey: player, RequestID: in.Body.RequestID, Count: in.Body.Count}))
		})
}

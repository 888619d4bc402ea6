package httpapi

import (
	"context"
	"encoding/json"
	"net/http"
	"strconv"
	"time"

	"github.com/tombola-engine/tombola/domain"
	"github.com/tombola-engine/tombola/domain/delivery"
	"github.com/tombola-engine/tombola/domain/raffle"
)

// DrawDelivery is how far a win has come.
type DrawDelivery struct {
	ClaimBy   time.Time      `json:"claim_by,omitzero" required:"false" doc:"With claim_within: the first moment at which a claim is too late."`
	State     delivery.State `json:"state,omitempty" enum:"pending,delivered,lapsed,voided" doc:"Of a win. Not in the answer to a draw request, which never changes."`
	ClaimedAt time.Time      `json:"claimed_at,omitzero" required:"false" doc:"Not in the answer to a draw request."`
}

// Wins is the wins that a request named.
type Wins struct {
	Wins []delivery.WinView `json:"wins"`
}

// WinList is a page of wins, newest first.
type WinList struct {
	Wins       []delivery.WinView `json:"wins"`
	NextCursor string             `json:"next_cursor" doc:"Empty on the last page. A page before it may be short, or even empty."`
}

// WinFeed is the wins past a cursor, oldest first.
type WinFeed struct {
	Wins       []delivery.WinView `json:"wins"`
	NextCursor string             `json:"next_cursor" doc:"Never empty: keep it, and pass it next time."`
	More       bool               `json:"more" doc:"Whether to ask again at once."`
}

// ClaimRequest claims a win for its winner.
type ClaimRequest struct {
	UserID  string                     `json:"user_id,omitempty" maxLength:"128" doc:"The winner. Only a player token may leave it out."`
	Details map[string]json.RawMessage `json:"details,omitempty" doc:"Such as an address. Up to 4,096 bytes."`
}

// VoidRequest says why.
type VoidRequest struct {
	Reason string `json:"reason,omitempty" maxLength:"255"`
}

// WinIDs names several wins.
type WinIDs struct {
	IDs []string `json:"ids" minItems:"1" maxItems:"1000" doc:"The ids of their draws."`
}

// VoidAllRequest takes several wins back.
type VoidAllRequest struct {
	WinIDs
	VoidRequest
}

func (w WinIDs) numbers() ([]int64, error) {
	draws := make([]int64, len(w.IDs))
	for i, id := range w.IDs {
		var err error
		if draws[i], err = strconv.ParseInt(id, 10, 64); err != nil {
			return nil, domain.Invalidf("ids[%d] is not the id of a draw", i)
		}
	}
	return draws, nil
}

// ServeWins adds the life of a win after its draw.
func (a *API) ServeWins(desk *delivery.Desk) {
	a.additions = append(a.additions, func(ctx context.Context, records []raffle.Record, draws []Draw, as view) error {
		if as == asDrawn {
			return addDeadlines(ctx, desk, records, draws)
		}
		return addProgress(ctx, desk, records, draws)
	})
	a.serveWinLists(desk)
	a.serveWinMoves(desk)
}

func addDeadlines(ctx context.Context, desk *delivery.Desk, records []raffle.Record, draws []Draw) error {
	for i := range records {
		if records[i].Award != 0 {
			deadline, err := desk.ClaimBy(ctx, &records[i])
			if err != nil {
				return err
			}
			draws[i].ClaimBy = deadline.UTC()
		}
	}
	return nil
}

func addProgress(ctx context.Context, desk *delivery.Desk, records []raffle.Record, draws []Draw) error {
	wins, err := desk.Wins(ctx, records)
	for i := 0; err == nil && len(wins) > 0; i++ {
		if draws[i].ID == wins[0].ID {
			view := desk.View(wins[0])
			draws[i].DrawDelivery, wins = DrawDelivery{view.ClaimBy, view.State, view.ClaimedAt}, wins[1:]
		}
	}
	return err
}

type listWinsInput struct {
	StrategyPath
	Page
	State   delivery.Stage `query:"state" enum:"pending,claimed,delivered,lapsed,voided" doc:"claimed is the pending wins that have been claimed."`
	AwardID int64          `query:"award_id" minimum:"1"`
}

func (a *API) serveWinLists(desk *delivery.Desk) {
	handle(a, route{admin, http.MethodGet, "/v1/strategies/{id}/wins", "listWins", "List wins, newest first"},
		func(ctx context.Context, in *listWinsInput) (*reply[WinList], error) {
			wins, next, err := desk.List(ctx, delivery.Query{Strategy: in.ID, Award: in.AwardID, Stage: in.State, Cursor: in.Cursor, Limit: in.Limit})
			if err != nil {
				return nil, err
			}
			views, err := desk.Views(wins...)
			return replyWith(WinList{views, next}, err)
		})
	handle(a, route{admin, http.MethodGet, "/v1/strategies/{id}/feed", "feedWins", "Pull each win once, with a cursor that skips none"},
		func(ctx context.Context, in *struct {
			StrategyPath
			Page
		},
		) (*reply[WinFeed], error) {
			wins, next, more, err := desk.Feed(ctx, delivery.Query{Strategy: in.ID, Cursor: in.Cursor, Limit: in.Limit})
			if err != nil {
				return nil, err
			}
			views, err := desk.Views(wins...)
			return replyWith(WinFeed{views, next, more}, err)
		})
	handle(a, route{admin, http.MethodGet, "/v1/strategies/{id}/wins/{draw_id}", "getWin", "Read one win"},
		func(ctx context.Context, in *DrawPath) (*reply[delivery.WinView], error) {
			win, err := desk.Find(ctx, in.ID, in.DrawID)
			return replyWin(desk, []*delivery.Win{win}, err)
		})
}

func replyWins(desk *delivery.Desk, wins []*delivery.Win, err error) (*reply[Wins], error) {
	if err != nil {
		return nil, err
	}
	views, err := desk.Views(wins...)
	return replyWith(Wins{views}, err)
}

func replyWin(desk *delivery.Desk, wins []*delivery.Win, err error) (*reply[delivery.WinView], error) {
	all, err := replyWins(desk, wins, err)
	if err != nil {
		return nil, err
	}
	return replyWith(all.Body.Wins[0], nil)
}

type claimInput struct {
	DrawPath
	Body ClaimRequest
}

type voidInput struct {
	DrawPath
	Body *VoidRequest
}

type winsInput[Body any] struct {
	StrategyPath
	Body Body
}

func (a *API) serveWinMoves(desk *delivery.Desk) {
	handle(a, route{drawer, http.MethodPost, "/v1/strategies/{id}/wins/{draw_id}/claim", "claimWin", "Claim a win for its winner"},
		func(ctx context.Context, in *claimInput) (*reply[delivery.WinView], error) {
			if err := callerOf(ctx).confine(&in.Body.UserID, false); err != nil {
				return nil, err
			}
			win, err := desk.Claim(ctx, raffle.PlayerKey{Strategy: in.ID, User: in.Body.UserID}, in.DrawID, in.Body.Details)
			return replyWin(desk, []*delivery.Win{win}, err)
		})
	handle(a, route{admin, http.MethodPost, "/v1/strategies/{id}/wins/{draw_id}/deliver", "deliverWin", "Mark a win as handed over"},
		func(ctx context.Context, in *DrawPath) (*reply[delivery.WinView], error) {
			wins, err := desk.Deliver(ctx, in.ID, []int64{in.DrawID})
			return replyWin(desk, wins, err)
		})
	handle(a, route{admin, http.MethodPost, "/v1/strategies/{id}/wins/{draw_id}/void", "voidWin", "Take a win back and put its unit on sale again"},
		func(ctx context.Context, in *voidInput) (*reply[delivery.WinView], error) {
			if in.Body == nil {
				in.Body = &VoidRequest{}
			}
			wins, err := desk.Void(ctx, in.ID, []int64{in.DrawID}, in.Body.Reason)
			return replyWin(desk, wins, err)
		})
	handle(a, route{admin, http.MethodPost, "/v1/strategies/{id}/wins/deliver", "deliverWins", "Mark several wins as handed over: all or none"},
		func(ctx context.Context, in *winsInput[WinIDs]) (*reply[Wins], error) {
			draws, err := in.Body.numbers()
			if err != nil {
				return nil, err
			}
			wins, err := desk.Deliver(ctx, in.ID, draws)
			return replyWins(desk, wins, err)
		})
	handle(a, route{admin, http.MethodPost, "/v1/strategies/{id}/wins/void", "voidWins", "Take several wins back: all or none"},
		func(ctx context.Context, in *winsInput[VoidAllRequest]) (*reply[Wins], error) {
			draws, err := in.Body.numbers()
			if err != nil {
				return nil, err
			}
			wins, err := desk.Void(ctx, in.ID, draws, in.Body.Reason)
			return replyWins(desk, wins, err)
		})
}

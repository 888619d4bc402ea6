package httpapi

import (
	"context"
	"net/http"
	"strconv"
	"time"

	"github.com/danielgtaylor/huma/v2"
	"github.com/gin-gonic/gin"

	"github.com/tombola-engine/tombola/domain"
	"github.com/tombola-engine/tombola/domain/raffle"
)

// DrawRequest asks for draws.
type DrawRequest struct {
	UserID     string     `json:"user_id" minLength:"1" maxLength:"128" required:"false" doc:"Only a player token may leave it out."`
	RequestID  string     `json:"request_id" minLength:"1" maxLength:"128" doc:"Chosen by the caller. Sending it again gives the first answer and costs nothing."`
	Count      *int64     `json:"count,omitempty" minimum:"1" maximum:"100" default:"1" doc:"All of them are made, or none."`
	Attributes Attributes `json:"attributes,omitempty" doc:"What rule_expr and rule_weight may read."`
}

// Draw is one draw.
type Draw struct {
	ID         int64     `json:"id,string"`
	UserID     string    `json:"user_id"`
	RequestID  string    `json:"request_id"`
	Number     int64     `json:"number" doc:"Among the player's draws, from 1."`
	Version    int64     `json:"version"`
	AwardID    *int64    `json:"award_id" doc:"Null for no win."`
	AwardTitle string    `json:"award_title"`
	AwardValue string    `json:"award_value"`
	Position   *int      `json:"position" doc:"The award's place in the list, from 1: where the wheel stops."`
	Amount     string    `json:"amount,omitempty" doc:"An exact decimal, when the award pays one."`
	Unit       string    `json:"unit,omitempty" doc:"Of the amount."`
	CreatedAt  time.Time `json:"created_at"`
	Slot       int64     `json:"slot,omitzero" required:"false" doc:"The unit that was won. In lists, for the admin key."`
	Path       string    `json:"path,omitempty" doc:"The rules that the draw passed. In lists, for the admin key."`
	DrawCode
	DrawDelivery
}

// Draws is the answer to a DrawRequest.
type Draws struct {
	Draws []Draw `json:"draws"`
}

// DrawList is a page of draws.
type DrawList struct {
	Draws      []Draw `json:"draws"`
	NextCursor string `json:"next_cursor" doc:"Empty on the last page."`
}

// drawsOf leaves out, unless detailed, what would tell a player of the
// blacklist or of how much stock is gone.
func drawsOf(records []raffle.Record, detailed bool) []Draw {
	draws := make([]Draw, len(records))
	for i := range records {
		r := &records[i]
		draw := Draw{
			ID: r.ID, UserID: r.User, RequestID: r.RequestID, Number: r.Number, Version: r.Version,
			AwardTitle: r.Title, AwardValue: r.Value, CreatedAt: r.At.UTC(),
		}
		if r.Award != 0 {
			draw.AwardID, draw.Position = &r.Award, &r.Position
		}
		if r.Amount != nil {
			draw.Amount, draw.Unit = r.Amount.String(), r.Unit
		}
		if detailed {
			draw.Slot, draw.Path = r.Slot, r.Path
		}
		draws[i] = draw
	}
	return draws
}

// view is how much an answer tells of a draw.
type view int

const (
	asDrawn  view = iota // as it was when made, so that a repeat reads the same
	asNow                // with what has become of the win since
	inDetail             // and with its slot and path
)

// present is drawsOf, with what other features add to a draw.
func (a *API) present(ctx context.Context, records []raffle.Record, as view) ([]Draw, error) {
	draws := drawsOf(records, as == inDetail)
	for _, add := range a.additions {
		if err := add(ctx, records, draws, as); err != nil {
			return nil, err
		}
	}
	return draws, nil
}

type listDrawsInput struct {
	StrategyPath
	Page
	UserID  string `query:"user_id" doc:"Required with the draw key."`
	AwardID int64  `query:"award_id" minimum:"1"`
	Order   string `query:"order" enum:"asc,desc" default:"asc" doc:"Oldest or newest first."`
}

// DrawPath is the part of a path that names a draw.
type DrawPath struct {
	StrategyPath
	DrawID int64 `path:"draw_id"`
}

func (a *API) serveDraws() {
	describePlain[DrawRequest, Draws](a, route{drawer, http.MethodPost, "/v1/strategies/{id}/draws", "draw", "Draw; the answer is committed before it is sent"},
		&huma.Param{Name: "id", In: "path", Required: true, Schema: &huma.Schema{Type: huma.TypeInteger, Format: "int64"}})
	a.router.POST("/v1/strategies/:id/draws", func(c *gin.Context) {
		if draws, err := a.draw(c); err != nil {
			fail(c, err)
		} else {
			writeJSON(c, &Draws{draws})
		}
	})
	handle(a, route{drawer, http.MethodGet, "/v1/strategies/{id}/draws", "listDraws", "List draws"},
		func(ctx context.Context, in *listDrawsInput) (*reply[DrawList], error) {
			who := callerOf(ctx)
			if err := who.confine(&in.UserID, false); err != nil {
				return nil, err
			}
			as := asNow
			if who.role == admin {
				as = inDetail
			} else if in.UserID == "" {
				return nil, domain.Errorf(domain.Forbidden, "forbidden", "the draw key lists one player's draws; pass user_id")
			}
			records, next, err := a.engine.ListDraws(ctx, raffle.DrawQuery{
				Strategy: in.ID, User: in.UserID, Award: in.AwardID, NewestFirst: in.Order == "desc", Cursor: in.Cursor, Limit: in.Limit,
			})
			if err != nil {
				return nil, err
			}
			draws, err := a.present(ctx, records, as)
			return replyWith(DrawList{draws, next}, err)
		})
	handle(a, route{admin, http.MethodGet, "/v1/strategies/{id}/draws/{draw_id}", "getDraw", "Read one draw"},
		func(ctx context.Context, in *DrawPath) (*reply[Draw], error) {
			record, err := a.engine.Archive.FindDraw(ctx, in.ID, in.DrawID)
			if err != nil {
				return nil, err
			}
			draws, err := a.present(ctx, []raffle.Record{record}, inDetail)
			if err != nil {
				return nil, err
			}
			return replyWith(draws[0], nil)
		})
}

// draw is on plain Gin, since huma parses each body twice. The description
// still comes from the same types.
func (a *API) draw(c *gin.Context) ([]Draw, error) {
	who := callerOf(c.Request.Context())
	id, err := strconv.ParseInt(c.Param("id"), 10, 64)
	if err != nil {
		return nil, domain.Invalidf("the strategy's id in the path must be a whole number")
	}
	var body DrawRequest
	if err := readJSON(c, &body); err != nil {
		return nil, err
	}
	if who.player != nil {
		if err := who.confine(&body.UserID, body.Attributes != nil); err != nil {
			return nil, err
		}
		body.Attributes = who.player.Attributes
	}
	request := raffle.Request{Strategy: id, User: body.UserID, RequestID: body.RequestID, Count: 1, Attributes: body.Attributes}
	if request.FromToken = who.player != nil; body.Count != nil {
		request.Count = *body.Count
	}
	if err := a.limiter.enter(request.PlayerKey); err != nil {
		return nil, err
	}
	defer a.limiter.leave()
	records, err := a.engine.Draw(request)
	if err != nil {
		return nil, err
	}
	return a.present(c.Request.Context(), records, asDrawn)
}

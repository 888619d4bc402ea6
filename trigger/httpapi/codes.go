package httpapi

import (
	"context"
	"net/http"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"github.com/tombola-engine/tombola/domain/coupon"
	"github.com/tombola-engine/tombola/domain/delivery"
	"github.com/tombola-engine/tombola/domain/raffle"
)

// DrawCode is the coupon code of a win.
type DrawCode struct {
	Code string `json:"code,omitempty" doc:"The coupon code. Hidden while the win waits for its claim and, in lists, once it has lapsed or been voided."`
}

// PoolPath is the part of a path that names an award's codes.
type PoolPath struct {
	StrategyPath
	AwardID int64 `path:"award_id" minimum:"1"`
}

func (p PoolPath) pool() coupon.Pool { return coupon.Pool{Strategy: p.ID, Award: p.AwardID} }

type importCodesInput struct {
	PoolPath
	Column   string `query:"column" maxLength:"255" doc:"The heading of the codes, or their column's number from 1. Default: the only column, or the one headed code."`
	Verbatim bool   `query:"verbatim" doc:"Take lines as codes even if they look like a heading or a note."`
	RawBody  []byte `contentType:"text/csv"`
}

// ServeCodes adds the pools of coupon codes, and each win's code to its draw.
func (a *API) ServeCodes(pools *coupon.Pools, desk *delivery.Desk) {
	const path = "/v1/strategies/{id}/awards/{award_id}/codes"
	handle(a, route{admin, http.MethodPost, path, "importCodes", "Add coupon codes from text or CSV"},
		func(ctx context.Context, in *importCodesInput) (*reply[coupon.CodeImport], error) {
			codes, err := coupon.Read(in.RawBody, coupon.Layout{Column: in.Column, Verbatim: in.Verbatim})
			if err != nil {
				return nil, err
			}
			return replyWith(pools.Import(ctx, in.pool(), codes))
		}, func(op *huma.Operation) {
			op.MaxBodyBytes, op.BodyReadTimeout = coupon.MaxFileBytes+1, 30*time.Second
		})
	handle(a, route{admin, http.MethodGet, path, "countCodes", "Count an award's coupon codes"},
		func(ctx context.Context, in *PoolPath) (*reply[coupon.PoolSize], error) {
			return replyWith(pools.Count(ctx, in.pool()))
		})
	a.additions = append(a.additions, func(ctx context.Context, records []raffle.Record, draws []Draw, as view) error {
		codesOf := desk.CodesNow
		if as == asDrawn {
			codesOf = desk.CodesAsDrawn
		}
		codes, err := codesOf(ctx, records)
		for i, code := range codes {
			draws[i].Code = code
		}
		return err
	})
}

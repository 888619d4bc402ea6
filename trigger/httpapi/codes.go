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

// PoolChange is a request to change an award's codes.
type PoolChange struct {
	PoolPath
	DryRun bool `query:"dry_run" doc:"Say what would happen, and change nothing."`
}

// CodeFile is a file of codes, and how to read it.
type CodeFile struct {
	Column    string `query:"column" maxLength:"255" doc:"The heading of the codes, or their column's number from 1. Default: the only column, or the one headed code."`
	Skip      int    `query:"skip" minimum:"0" doc:"How many lines at the top hold no codes."`
	Separator string `query:"separator" doc:"What parts the cells of text: comma, semicolon, tab, space or pipe. Default: the commonest of the first three."`
	Encoding  string `query:"encoding" doc:"The encoding of text that has no byte-order mark, such as gbk or windows-1252. Default: utf-8."`
	Sheet     string `query:"sheet" maxLength:"255" doc:"The name of a workbook's sheet. Default: the only one that is visible and not empty."`
}

func (f CodeFile) layout(verbatim bool) coupon.Layout {
	return coupon.Layout{Column: f.Column, Skip: f.Skip, Separator: f.Separator, Encoding: f.Encoding, Sheet: f.Sheet, Verbatim: verbatim}
}

type importCodesInput struct {
	PoolChange
	CodeFile
	Verbatim bool   `query:"verbatim" doc:"Take lines as codes even if they are not plainly so."`
	RawBody  []byte `contentType:"text/csv"`
}

type withdrawCodesInput struct {
	PoolChange
	CodeFile
	RawBody []byte `contentType:"text/csv"`
}

// WithdrawAllRequest names one withdrawal of all codes.
type WithdrawAllRequest struct {
	RequestID string `json:"request_id" minLength:"1" maxLength:"128" doc:"Chosen by the caller. Sending it again for this award withdraws no code that was imported since."`
}

type withdrawAllInput struct {
	PoolChange
	Body WithdrawAllRequest
}

func takesCodeFile(op *huma.Operation) {
	op.MaxBodyBytes, op.BodyReadTimeout = coupon.MaxFileBytes+1, 30*time.Second
	op.RequestBody = &huma.RequestBody{Required: true, Content: map[string]*huma.MediaType{
		"application/vnd.openxmlformats-officedocument.spreadsheetml.sheet": {Schema: &huma.Schema{Type: "string", Format: "binary"}},
	}}
}

// ServeCodes adds the pools of coupon codes, and each win's code to its draw.
func (a *API) ServeCodes(pools *coupon.Pools, desk *delivery.Desk) {
	const path = "/v1/strategies/{id}/awards/{award_id}/codes"
	handle(a, route{admin, http.MethodPost, path, "importCodes", "Add coupon codes from text, CSV or .xlsx"},
		func(ctx context.Context, in *importCodesInput) (*reply[coupon.CodeImport], error) {
			codes, err := coupon.Read(in.RawBody, in.layout(in.Verbatim))
			if err != nil {
				return nil, err
			}
			if in.DryRun {
				return replyWith(pools.PreviewImport(ctx, in.pool(), codes))
			}
			return replyWith(pools.Import(ctx, in.pool(), codes))
		}, takesCodeFile)
	handle(a, route{admin, http.MethodPost, path + "/withdraw", "withdrawCodes", "Withdraw those codes of a file that nobody has won"},
		func(ctx context.Context, in *withdrawCodesInput) (*reply[coupon.CodeWithdrawal], error) {
			codes, err := coupon.ReadUnjudged(in.RawBody, in.layout(false))
			if err != nil {
				return nil, err
			}
			if in.DryRun {
				return replyWith(pools.PreviewWithdraw(ctx, in.pool(), codes))
			}
			return replyWith(pools.Withdraw(ctx, in.pool(), codes))
		}, takesCodeFile)
	handle(a, route{admin, http.MethodPost, path + "/withdraw-all", "withdrawAllCodes", "Withdraw every code that nobody has won"},
		func(ctx context.Context, in *withdrawAllInput) (*reply[coupon.CodeWithdrawal], error) {
			if in.DryRun {
				return replyWith(pools.PreviewWithdrawAll(ctx, in.pool(), in.Body.RequestID))
			}
			return replyWith(pools.WithdrawAll(ctx, in.pool(), in.Body.RequestID))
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

package httpapi

import (
	"context"
	"math"
	"net/http"

	"github.com/tombola-engine/tombola/domain/raffle"
	"github.com/tombola-engine/tombola/domain/strategy"
)

// VersionList is a page of versions, newest first.
type VersionList struct {
	Versions   []raffle.VersionInfo `json:"versions"`
	NextCursor string               `json:"next_cursor"`
}

// AdminLog is a page of what admins did, newest first.
type AdminLog struct {
	Entries    []raffle.LogEntry `json:"entries"`
	NextCursor string            `json:"next_cursor"`
}

// Rollback names the version whose rules are to be live again.
type Rollback struct {
	Version int64 `json:"version" minimum:"1"`
}

// VersionPath is the part of a path that names a version.
type VersionPath struct {
	StrategyPath
	Version int64 `path:"version" minimum:"1"`
}

type (
	versionsInput struct {
		StrategyPath
		Page
	}
	compareInput struct {
		StrategyPath
		From int64 `query:"from" required:"true" minimum:"1"`
		To   int64 `query:"to" minimum:"1" doc:"Default: the live version."`
	}
	rollbackInput struct {
		StrategyPath
		Guard
		Body Rollback
	}
	logInput struct {
		Page
		Strategy int64 `query:"strategy_id"`
	}
)

func (a *API) serveVersions() {
	engine := a.engine
	handle(a, route{admin, http.MethodGet, "/v1/strategies/{id}/versions", "listVersions", "List a strategy's versions"},
		func(ctx context.Context, in *versionsInput) (*reply[VersionList], error) {
			if err := engine.CheckExists(in.ID); err != nil {
				return nil, err
			}
			items, next, err := pageOf(in.Page, math.MaxInt64,
				func(before int64, limit int) ([]raffle.VersionInfo, error) {
					return engine.Catalog.Versions(ctx, in.ID, before, limit)
				},
				func(v raffle.VersionInfo) int64 { return v.Version })
			return replyWith(VersionList{items, next}, err)
		})
	handle(a, route{admin, http.MethodGet, "/v1/strategies/{id}/versions/{version}", "getVersion", "Read the rules of one version"},
		func(ctx context.Context, in *VersionPath) (*reply[strategy.Strategy], error) {
			plan, err := engine.Plan(ctx, in.ID, in.Version)
			if err != nil {
				return nil, err
			}
			return replyWith(plan.Strategy, nil)
		})
	handle(a, route{admin, http.MethodGet, "/v1/strategies/{id}/diff", "compareVersions", "Compare two versions"},
		func(ctx context.Context, in *compareInput) (*reply[Changes], error) {
			changes, err := engine.Compare(ctx, in.ID, in.From, in.To)
			return replyWith(Changes{changes}, err)
		})
	handle(a, route{admin, http.MethodPost, "/v1/strategies/{id}/rollback", "rollBack", "Make an earlier version's rules the next version"},
		func(ctx context.Context, in *rollbackInput) (*reply[raffle.Assembly], error) {
			return replyWith(engine.Rollback(ctx, in.ID, in.Body.Version, in.precondition()))
		})
	handle(a, route{admin, http.MethodGet, "/v1/admin-log", "listAdminLog", "List what admins changed, when and by which key"},
		func(ctx context.Context, in *logInput) (*reply[AdminLog], error) {
			items, next, err := pageOf(in.Page, math.MaxInt64,
				func(before int64, limit int) ([]raffle.LogEntry, error) {
					return engine.Catalog.AdminLog(ctx, in.Strategy, before, limit)
				},
				func(e raffle.LogEntry) int64 { return e.ID })
			return replyWith(AdminLog{items, next}, err)
		})
}

package httpapi

import (
	"context"
	"net/http"
	"slices"

	"github.com/tombola-engine/tombola/domain/inventory"
	"github.com/tombola-engine/tombola/domain/raffle"
	"github.com/tombola-engine/tombola/domain/report"
	"github.com/tombola-engine/tombola/domain/stock"
)

// Stock is the live stock of a strategy.
type Stock struct {
	Awards []AwardStock `json:"awards"`
}

// AwardStock counts every committed win.
type AwardStock struct {
	AwardID  int64  `json:"award_id"`
	Total    *int64 `json:"total" doc:"Null for an unlimited award."`
	Won      int64  `json:"won" doc:"Less the wins that lapsed or were voided."`
	Left     *int64 `json:"left"`
	Returned int64  `json:"returned,omitempty" doc:"Wins that lapsed or were voided."`
}

func stockOf(shelves []stock.Shelf) Stock {
	awards := make([]AwardStock, len(shelves))
	for i, shelf := range shelves {
		awards[i] = AwardStock{AwardID: shelf.Award, Won: shelf.Gone(), Returned: shelf.Returned}
		if shelf.Finite() {
			awards[i].Left, awards[i].Total = new(shelf.Left()), new(awards[i].Won+shelf.Left())
		}
	}
	return Stock{awards}
}

// Audit is a recount of the records beside what the stores believe.
type Audit struct {
	Clean     bool                   `json:"clean"`
	Awards    []stock.Finding        `json:"awards"`
	Players   raffle.PlayerAudit     `json:"players"`
	Money     report.MoneyAudit      `json:"money"`
	Notices   []raffle.Notice        `json:"notices" doc:"Running strategies that a changed rule affects, until they are published again. No difference."`
	Inventory *inventory.LedgerAudit `json:"inventory,omitempty" doc:"In the audit of everything."`
}

func (a *API) audit(ctx context.Context, id int64) (Audit, error) {
	findings, err := a.engine.Audit(ctx, id)
	if err != nil {
		return Audit{}, err
	}
	players, err := a.engine.AuditPlayers(ctx, id)
	if err != nil {
		return Audit{}, err
	}
	notices, err := a.engine.Notices(ctx, id)
	if err != nil {
		return Audit{}, err
	}
	money, err := a.reports.Audit(ctx, id)
	clean := players.Differences == 0 && money.Differences == 0 && !slices.ContainsFunc(findings, func(f stock.Finding) bool { return len(f.Differences) > 0 })
	return Audit{Clean: clean, Awards: findings, Players: players, Money: money, Notices: notices}, err
}

func (a *API) serveStock() {
	handle(a, route{admin, http.MethodGet, "/v1/strategies/{id}/stock", "getStock", "Live stock"},
		func(ctx context.Context, in *StrategyPath) (*reply[Stock], error) {
			shelves, err := a.engine.Shelves(ctx, in.ID)
			return replyWith(stockOf(shelves), err)
		})
	handle(a, route{admin, http.MethodGet, "/v1/strategies/{id}/audit", "auditStrategy", "Recount one strategy from its records"},
		func(ctx context.Context, in *StrategyPath) (*reply[Audit], error) {
			return replyWith(a.audit(ctx, in.ID))
		})
}

func (a *API) serveWholeAudit(goods *inventory.Inventory) {
	handle(a, route{admin, http.MethodGet, "/v1/audit", "auditAll", "Recount every strategy from its records, and every SKU from its ledger"},
		func(ctx context.Context, _ *struct{}) (*reply[Audit], error) {
			audit, err := a.audit(ctx, 0)
			if err != nil {
				return nil, err
			}
			ledger, err := goods.Audit(ctx)
			audit.Clean, audit.Inventory = audit.Clean && ledger.Faulty == 0, &ledger
			return replyWith(audit, err)
		})
}

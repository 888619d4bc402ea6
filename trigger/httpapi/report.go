package httpapi

import (
	"context"
	"net/http"

	"github.com/tombola-engine/tombola/domain/report"
)

type reportInput struct {
	StrategyPath
	By report.Grouping `query:"by" enum:"award,day" default:"award" doc:"day gives a row for each award on each day."`
}

// ServeReports adds the report, and money to the audits.
func (a *API) ServeReports(reports *report.Service) {
	a.reports = reports
	handle(a, route{admin, http.MethodGet, "/v1/strategies/{id}/report", "getReport", "What a strategy has cost and still owes, by award or by day"},
		func(ctx context.Context, in *reportInput) (*reply[report.Report], error) {
			return replyWith(reports.Report(ctx, in.ID, in.By))
		})
}

package httpapi

import (
	"context"
	"net/http"

	"github.com/tombola-engine/tombola/domain/odds"
	"github.com/tombola-engine/tombola/domain/proof"
	"github.com/tombola-engine/tombola/domain/strategy"
)

// Odds is the chance of each outcome on one player's next draw.
type Odds struct {
	Version int64         `json:"version"`
	Number  int64         `json:"number" doc:"Of that draw among the player's."`
	Refusal string        `json:"refusal,omitempty" doc:"The code that the draw would be refused with now. The odds are those if it were allowed."`
	Awards  []odds.Chance `json:"awards" doc:"Every award in order, then no win if it can happen."`
}

// Checked is a strategy file without problems.
type Checked struct {
	Valid    bool              `json:"valid"`
	ID       int64             `json:"id"`
	Strategy strategy.Strategy `json:"strategy"`
	Odds     odds.Table        `json:"odds"`
}

// LangQuery chooses the language of sentences.
type LangQuery struct {
	Lang odds.Lang `query:"lang" enum:"en,zh" default:"en"`
}

type (
	disclosureInput struct {
		StrategyPath
		LangQuery
		Version int64 `query:"version" minimum:"1" doc:"Default: the live version."`
	}
	checkInput struct {
		StrategyPath
		LangQuery
		RawBody []byte `contentType:"application/yaml"`
	}
	explanationInput struct {
		DrawPath
		LangQuery
	}
)

// ServeProof adds odds, forecasts, explanations and exports.
func (a *API) ServeProof(prover *proof.Prover) {
	handle(a, route{admin, http.MethodGet, "/v1/strategies/{id}/odds", "getOdds", "The exact chance of each outcome on a player's next draw"},
		func(ctx context.Context, in *SeatQuery) (*reply[Odds], error) {
			seat, err := a.seat(in)
			if err != nil {
				return nil, err
			}
			result := Odds{Version: seat.Version, Number: seat.Turn.Player.Draws + 1}
			if seat.Refusal != nil {
				result.Refusal = seat.Refusal.Code
			}
			result.Awards, err = prover.Odds(ctx, seat)
			return replyWith(result, err)
		})
	handle(a, route{drawer, http.MethodGet, "/v1/strategies/{id}/disclosure", "getDisclosure", "A version's odds and terms, fit to publish"},
		func(ctx context.Context, in *disclosureInput) (*reply[odds.Disclosure], error) {
			return replyWith(prover.Disclose(ctx, in.ID, in.Version, in.Lang))
		})
	handle(a, route{admin, http.MethodPost, "/v1/strategies/{id}/check", "checkStrategy", "Check a file and give its odds; nothing is stored"},
		func(_ context.Context, in *checkInput) (*reply[Checked], error) {
			plan, err := (&fileInput{StrategyPath: in.StrategyPath, RawBody: in.RawBody}).plan()
			if err != nil {
				return nil, err
			}
			table, err := odds.TableOf(plan)
			return replyWith(Checked{Valid: true, ID: in.ID, Strategy: plan.Strategy, Odds: table.In(in.Lang)}, err)
		}, a.takesFile)
	handle(a, route{admin, http.MethodGet, "/v1/strategies/{id}/draws/{draw_id}/explanation", "explainDraw", "Why a draw went as it did"},
		func(ctx context.Context, in *explanationInput) (*reply[proof.Explanation], error) {
			return replyWith(prover.Explain(ctx, in.ID, in.DrawID, in.Lang))
		})
	handle(a, route{admin, http.MethodGet, "/v1/strategies/{id}/versions/{version}/observed", "getObserved", "A version's draws held against its odds"},
		func(ctx context.Context, in *VersionPath) (*reply[odds.Observed], error) {
			return replyWith(prover.Observe(ctx, in.ID, in.Version))
		})
	handle(a, route{admin, http.MethodGet, "/v1/strategies/{id}/versions/{version}/commitment", "getCommitment", "A version's hashes, and its secret once it has ended"},
		func(ctx context.Context, in *VersionPath) (*reply[proof.Commitment], error) {
			return replyWith(prover.Commitment(ctx, in.ID, in.Version))
		})
	a.serveSimulation()
	a.serveExport(prover)
}

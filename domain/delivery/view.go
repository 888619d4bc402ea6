package delivery

import (
	"encoding/json"
	"time"

	"github.com/tombola-engine/tombola/domain/raffle"
)

// WinView is a win as the API, the feed and webhooks all show it.
type WinView struct {
	ID         int64           `json:"id,string" doc:"The id of its draw."`
	StrategyID int64           `json:"strategy_id"`
	UserID     string          `json:"user_id"`
	RequestID  string          `json:"request_id"`
	Number     int64           `json:"number" doc:"Among the player's draws, from 1."`
	Version    int64           `json:"version"`
	AwardID    int64           `json:"award_id"`
	AwardTitle string          `json:"award_title"`
	AwardValue string          `json:"award_value"`
	Amount     string          `json:"amount,omitempty" doc:"An exact decimal, when the award pays one."`
	Unit       string          `json:"unit,omitempty" doc:"Of the amount."`
	SKU        string          `json:"sku,omitempty"`
	Code       string          `json:"code,omitempty" doc:"Its coupon code."`
	CreatedAt  time.Time       `json:"created_at"`
	State      State           `json:"state" enum:"pending,delivered,lapsed,voided"`
	ClaimBy    time.Time       `json:"claim_by,omitzero" required:"false" doc:"The first moment at which a claim is too late."`
	ClaimedAt  time.Time       `json:"claimed_at,omitzero" required:"false"`
	Details    json.RawMessage `json:"details,omitempty" doc:"The object that came with the claim."`
	EndedAt    time.Time       `json:"ended_at,omitzero" required:"false" doc:"When it was delivered, lapsed or was voided."`
	Reason     string          `json:"reason,omitempty" doc:"Why it was voided."`
}

// View shows a win as of this moment, without its coupon code.
func (d *Desk) View(win *Win) WinView {
	w := *win
	w.Lapse(d.now())
	view := WinView{
		ID: w.ID, StrategyID: w.Strategy, UserID: w.User, RequestID: w.RequestID, Number: w.Number, Version: w.Version,
		AwardID: w.Award, AwardTitle: w.Title, AwardValue: w.Value, SKU: w.SKU, CreatedAt: w.At.UTC(),
		State: w.State, ClaimBy: w.ClaimBy().UTC(), ClaimedAt: w.ClaimedAt.UTC(), Details: json.RawMessage(w.Details),
		EndedAt: w.EndedAt.UTC(), Reason: w.Reason,
	}
	if w.Amount != nil {
		view.Amount, view.Unit = w.Amount.String(), w.Unit
	}
	return view
}

// Views shows wins of one strategy, with their coupon codes.
func (d *Desk) Views(wins ...*Win) ([]WinView, error) {
	views, records := make([]WinView, len(wins)), make([]raffle.Record, len(wins))
	for i, w := range wins {
		views[i], records[i] = d.View(w), w.Record
	}
	codes, err := d.Codes(records)
	for i, code := range codes {
		views[i].Code = code
	}
	return views, err
}

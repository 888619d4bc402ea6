package proof

import (
	"context"
	"encoding/json"
	"strconv"
	"time"

	"github.com/tombola-engine/tombola/domain"
	"github.com/tombola-engine/tombola/domain/odds"
	"github.com/tombola-engine/tombola/domain/strategy"
)

// Explanation is why one draw went as it did.
type Explanation struct {
	DrawID     int64           `json:"draw_id,string"`
	UserID     string          `json:"user_id"`
	Number     int64           `json:"number"`
	Version    int64           `json:"version"`
	CreatedAt  time.Time       `json:"created_at"`
	Attributes map[string]any  `json:"attributes,omitempty" doc:"What the request carried."`
	AwardID    *int64          `json:"award_id" doc:"Null for no win."`
	AwardTitle string          `json:"award_title"`
	Amount     string          `json:"amount,omitempty"`
	Unit       string          `json:"unit,omitempty"`
	Slot       int64           `json:"slot,omitempty" doc:"The unit that was won."`
	Roll       *Roll           `json:"roll,omitempty" doc:"Absent when the blacklist, a gate or pity decided without one."`
	Steps      []ExplainedStep `json:"steps"`
	Summary    string          `json:"summary"`
	Mismatch   string          `json:"mismatch,omitempty" doc:"How the stored record differs from its replay. Only an edit in SQL leaves one."`
}

// Roll is the random number of a draw. Its figures are text, since they may
// have 19 digits.
type Roll struct {
	Pool    string `json:"pool"`
	Value   uint64 `json:"value,string" doc:"From 0 to sides less 1."`
	Sides   uint64 `json:"sides,string"`
	From    uint64 `json:"from,string" doc:"The lowest roll that lands on the same outcome."`
	To      uint64 `json:"to,string" doc:"And the highest."`
	AwardID *int64 `json:"award_id" doc:"What it landed on; null for no win."`
}

// ExplainedStep is one rule that the draw passed through.
type ExplainedStep struct {
	Tree    string           `json:"tree,omitempty"`
	Node    string           `json:"node" doc:"The node's key in a tree; otherwise the same as rule."`
	Rule    string           `json:"rule"`
	AwardID int64            `json:"award_id,omitempty" doc:"The award that the step picked or tried to give."`
	Input   string           `json:"input" doc:"What the rule looked at."`
	Needs   string           `json:"needs,omitempty" doc:"The threshold or condition that it was held against."`
	Verdict strategy.Verdict `json:"verdict,omitempty" enum:"ALLOW,TAKE_OVER" doc:"The edge that was followed."`
	Reason  strategy.Reason  `json:"reason"`
	Text    string           `json:"text"`
}

// Explain replays one stored draw. It starts from the counts that the player's
// previous request stored, so it reads one request, however long their past.
func (p *Prover) Explain(ctx context.Context, id, drawID int64, lang odds.Lang) (Explanation, error) {
	record, err := p.engine.Archive.FindDraw(ctx, id, drawID)
	if err != nil {
		return Explanation{}, err
	}
	v, err := p.version(ctx, id, record.Version)
	if err != nil {
		return Explanation{}, err
	}
	before := record.Number - int64(record.Part) - 1
	parts, err := p.records.DrawsByPlayer(ctx, record.PlayerKey, before, record.ID, record.Part+1)
	if err != nil {
		return Explanation{}, err
	}
	var player strategy.Player
	if before > 0 {
		if player, err = p.records.PlayerAfter(ctx, record.PlayerKey, before); err != nil {
			return Explanation{}, err
		}
	}
	if len(parts) == 0 || parts[len(parts)-1].ID != record.ID || player.Draws != before {
		return Explanation{}, domain.Errorf(domain.Refused, "records_missing", "draw %d cannot be replayed: the player's draws just before it are not in the database", drawID)
	}
	e := Explanation{
		DrawID: record.ID, UserID: record.User, Number: record.Number, Version: record.Version, CreatedAt: record.At.UTC(),
		AwardID: idOrNull(record.Award), AwardTitle: record.Title, Amount: amountIn(&record).String(), Unit: record.AmountUnit(), Slot: record.Slot,
	}
	_ = json.Unmarshal([]byte(parts[0].Attributes), &e.Attributes) // none were sent, or the replay shows the damage
	var r replay
	for i := range parts {
		e.Mismatch = r.play(v.plan, &player, &parts[i], e.Attributes)
	}
	if out := &r.outcome; out.Pool != nil {
		e.Roll = &Roll{Pool: out.Pool.Name, Value: out.Roll, Sides: out.Pool.Total()}
		e.Roll.From, e.Roll.To = out.Pool.Span(out.Roll)
		if out.Picked != nil {
			e.Roll.AwardID = &out.Picked.ID
		}
	}
	narrator{Lang: lang, plan: v.plan, draw: &e, attributes: parts[0].Attributes}.tell(r.outcome.Path)
	return e, nil
}

func idOrNull(award int64) *int64 {
	if award == 0 {
		return nil
	}
	return &award
}

func figure(number float64) string { return strconv.FormatFloat(number, 'f', -1, 64) }

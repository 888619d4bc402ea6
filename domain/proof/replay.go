package proof

import (
	"cmp"
	"fmt"

	"github.com/tombola-engine/tombola/domain/raffle"
	"github.com/tombola-engine/tombola/domain/strategy"
)

// replay plays a stored draw again. Stock and budget depended on other players,
// so it takes the record's word for those two, and is the supply that says so.
type replay struct {
	record  *raffle.Record
	outcome strategy.Outcome
	denials []denial // that the last record claimed
}

// denial is a record's word that a prize could not be had.
type denial struct {
	prize    *strategy.Prize
	reason   strategy.Reason
	withheld int64           // when sold out
	most     strategy.Amount // when over budget
}

// claimed is what the record says of the step that is being decided.
func (r *replay) claimed() strategy.Reason {
	return strategy.ReasonAt(r.record.Path, len(r.outcome.Path))
}

func (r *replay) Take(prize *strategy.Prize, withheld int64) (int64, error) {
	if r.claimed() == strategy.SoldOut {
		r.denials = append(r.denials, denial{prize: prize, reason: strategy.SoldOut, withheld: withheld})
		return 0, nil
	}
	return max(r.record.Slot, 1), nil
}

func (r *replay) Affords(prize *strategy.Prize, most strategy.Amount) bool {
	if r.claimed() == strategy.OverBudget {
		r.denials = append(r.denials, denial{prize: prize, reason: strategy.OverBudget, most: most})
		return false
	}
	return true
}

// play counts the draw against the player, and says how the record differs from
// what the rules give. That is empty when it does not.
func (r *replay) play(plan *strategy.Plan, player *strategy.Player, record *raffle.Record, attributes map[string]any) string {
	r.record, r.denials = record, r.denials[:0]
	turn := strategy.Turn{User: record.User, Player: player, At: record.At, Attributes: attributes}
	_ = plan.Play(turn, r, &r.outcome) // only a supply can fail a draw, and this one never does
	due := raffle.NewRecord(plan, turn, &r.outcome)
	return cmp.Or(
		differs("number", record.Number, due.Number), differs("pool", record.Pool, due.Pool), differs("pick", record.Picked, due.Picked),
		differs("award", record.Award, due.Award), differs("rule path", record.Path, due.Path), differs("slot", record.Slot, due.Slot),
		differs("position", record.Position, due.Position), differs("title", record.Title, due.Title), differs("value", record.Value, due.Value),
		differs("amount", amountIn(record), amountIn(&due)), differs("cost", record.Cost, due.Cost), differs("unit", record.Unit, due.Unit))
}

func differs[T comparable](field string, recorded, due T) string {
	if recorded == due {
		return ""
	}
	return fmt.Sprintf("its %s is %.300q, but the rules and the secret give %q", field, fmt.Sprint(recorded), fmt.Sprint(due))
}

// payment is a record's amount in a form that can be compared.
type payment struct {
	amount strategy.Amount
	paid   bool
}

func amountIn(record *raffle.Record) payment {
	if record.Amount == nil {
		return payment{}
	}
	return payment{*record.Amount, true}
}

func (p payment) String() string {
	if !p.paid {
		return ""
	}
	return p.amount.String()
}

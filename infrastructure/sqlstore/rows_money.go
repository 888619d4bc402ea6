package sqlstore

import (
	"encoding/json"

	"github.com/shopspring/decimal"

	"github.com/tombola-engine/tombola/domain/strategy"
)

func decimalOf(amount strategy.Amount) decimal.NullDecimal {
	return decimal.NewNullDecimal(decimal.RequireFromString(amount.String()))
}

func (r *strategyRow) setBudget(plan *strategy.Plan) {
	if bare, limited := plan.Budgets[""]; limited {
		r.Budget = decimalOf(bare)
		return
	}
	byUnit := map[string]string{}
	for unit := range plan.Strategy.Budget {
		byUnit[unit] = strategy.NoLimit
		if limit, limited := plan.Budgets[unit]; limited {
			byUnit[unit] = limit.String()
		}
	}
	if len(byUnit) > 0 {
		text, _ := json.Marshal(byUnit) // strings, which always encode
		r.UnitBudgets = new(string(text))
	}
}

func (r strategyRow) budget() (budget strategy.Budget, readable bool) {
	if r.Budget.Valid {
		return strategy.Budget{"": strategy.Digits(r.Budget.Decimal.String())}, r.UnitBudgets == nil
	}
	readable = r.UnitBudgets == nil || json.Unmarshal([]byte(*r.UnitBudgets), (*map[string]strategy.Digits)(&budget)) == nil
	return budget, readable
}

func (r *awardRow) setMoney(prize *strategy.Prize) {
	if r.Unit = orNull(prize.Unit); prize.Cost != "" {
		r.Cost = decimalOf(prize.Costs)
	}
	if prize.Amount != nil {
		written := prize.Written()
		r.AmountMin, r.AmountMax = new(written.Fixed+written.Min), orNull(written.Max)
	}
}

func (r awardRow) readMoney(into *strategy.Award) {
	if into.Unit = orZero(r.Unit); r.Cost.Valid {
		into.Cost = strategy.Digits(r.Cost.Decimal.String())
	}
	if r.AmountMax != nil {
		into.Amount = &strategy.Payment{Min: orZero(r.AmountMin), Max: *r.AmountMax}
	} else if r.AmountMin != nil {
		into.Amount = &strategy.Payment{Fixed: *r.AmountMin}
	}
}

package sqlstore

import (
	"context"
	"fmt"
	"maps"
	"math"
	"slices"

	"gorm.io/gorm"

	"github.com/tombola-engine/tombola/domain/raffle"
	"github.com/tombola-engine/tombola/domain/strategy"
)

type budgetRow struct {
	StrategyID int64
	Unit       string
	Spent      strategy.Amount
}

func (budgetRow) TableName() string { return "strategy_budget" }

// Spending reads the newest id last, so that it is above every payment that is counted.
func (s *Store) Spending(ctx context.Context, id int64) (raffle.Spending, error) {
	spent, err := spentOf(s.drawRead.WithContext(ctx), []int64{id})
	if err != nil {
		return raffle.Spending{}, err
	}
	newest, err := s.newestID(ctx, s.drawRead, id)
	return raffle.Spending{Spent: spent[id], UpTo: newest}, err
}

func spentOf(db *gorm.DB, ids []int64) (map[int64]map[string]strategy.Amount, error) {
	var rows []budgetRow
	err := db.Where("strategy_id IN ?", ids).Find(&rows).Error
	spent := map[int64]map[string]strategy.Amount{}
	for _, row := range rows {
		if spent[row.StrategyID] == nil {
			spent[row.StrategyID] = map[string]strategy.Amount{}
		}
		spent[row.StrategyID][row.Unit] = row.Spent
	}
	return spent, err
}

// SetSpent follows Settle, so no commit is adding to it.
func (e *edit) SetSpent(spent map[string]strategy.Amount) error {
	var rows []budgetRow
	for unit, amount := range spent {
		rows = append(rows, budgetRow{e.id, unit, amount})
	}
	return replaceWith(rows)(e.tx, e.id)
}

// charges is what some commits of one strategy do to its budgets, one after the other.
type charges map[string]raffle.Charge

// with gives the charges after one more commit, and leaves these as they are.
func (c charges) with(commit *raffle.Commit) charges {
	if len(commit.Charges) == 0 {
		return c
	}
	after := charges{}
	maps.Copy(after, c)
	after.add(commit)
	return after
}

func (c charges) add(commit *raffle.Commit) {
	for _, next := range commit.Charges {
		sum, found := c[next.Unit]
		if !found {
			sum = raffle.Charge{Unit: next.Unit, SpentAtMost: math.MaxInt64}
		}
		// A refusal rests only on what was stored before the group, whose draws have lower ids.
		sum.SpentAtLeast, sum.SpentAtMost = max(sum.SpentAtLeast, next.SpentAtLeast), min(sum.SpentAtMost, next.SpentAtMost-sum.Pays)
		sum.Pays = sum.Pays.Plus(next.Pays)
		c[next.Unit] = sum
	}
}

func (c charges) standOn(spent map[string]strategy.Amount) bool {
	for unit, charge := range c {
		if spent[unit] < charge.SpentAtLeast || spent[unit] > charge.SpentAtMost {
			return false
		}
	}
	return true
}

// charge pays for a whole group with one statement. That takes the heads first, as an
// edit does, and sets NULL if one is locked or a budget is not as the draws saw it.
func (l *lane) charge(calls []*commitCall) *query {
	sums := map[int64]charges{}
	for _, call := range calls {
		if commit := call.In; commit.Charges != nil {
			if sums[commit.Strategy] == nil {
				sums[commit.Strategy] = charges{}
			}
			sums[commit.Strategy].add(commit)
		}
	}
	ids := slices.Sorted(maps.Keys(sums))
	q, stands := new(query).sql("INSERT INTO strategy_budget (strategy_id, unit, spent) VALUES "), new(query)
	for i, id := range ids {
		stands.sql(" WHEN ").int(id).sql(" THEN CASE unit")
		for j, unit := range slices.Sorted(maps.Keys(sums[id])) {
			sum := sums[id][unit]
			if q.sep(i+j, ",").sql("(").int(id).sql(",").bind(unit).sql(","); i+j > 0 {
				q.int(int64(sum.Pays)).sql(")")
			} else {
				q.sql("(SELECT CASE COUNT(*) WHEN ").int(int64(len(ids))).sql(" THEN ").int(int64(sum.Pays)).
					sql(" END FROM " + l.dialect.byPrimaryKey("strategy_head") + "WHERE strategy_id").inNumbers(ids).sql(l.lock + "))")
			}
			stands.sql(" WHEN ").bind(unit).sql(" THEN spent BETWEEN ").int(int64(sum.SpentAtLeast)).sql(" AND ").int(int64(sum.SpentAtMost))
		}
		stands.sql(" END")
	}
	q.args = append(q.args, stands.args...)
	return q.sql(l.dialect.onConflict("strategy_id, unit") + "spent=CASE WHEN CASE strategy_id" + string(stands.text) +
		" END THEN spent+" + fmt.Sprintf(l.dialect.insertedValue, "spent") + " END")
}

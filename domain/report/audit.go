package report

import (
	"context"
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/tombola-engine/tombola/domain/strategy"
)

// MoneyAudit is the stored money and roll-ups held against the draws and wins.
type MoneyAudit struct {
	Differences int            `json:"differences"`
	Findings    []MoneyFinding `json:"findings" doc:"Each strategy that has any."`
}

// MoneyFinding is one strategy's differences.
type MoneyFinding struct {
	Strategy    int64    `json:"strategy_id"`
	Differences []string `json:"differences" doc:"The first 100."`
}

const mostDifferencesShown = 100

// Audit recounts one strategy, or with an id of 0 every one that was assembled.
// It changes nothing, and draws in flight are no difference.
func (s *Service) Audit(ctx context.Context, id int64) (audit MoneyAudit, err error) {
	audit.Findings = []MoneyFinding{}
	ids := []int64{id}
	if id == 0 {
		if ids, err = s.Store.StrategiesAfter(ctx, 0, math.MaxInt32); err != nil {
			return audit, err
		}
	}
	for _, id := range ids {
		differences, err := s.differences(ctx, id)
		if err != nil {
			return audit, err
		}
		if audit.Differences += len(differences); len(differences) > 0 {
			audit.Findings = append(audit.Findings, MoneyFinding{id, differences[:min(len(differences), mostDifferencesShown)]})
		}
	}
	return audit, nil
}

func (s *Service) differences(ctx context.Context, id int64) ([]string, error) {
	recount, err := s.Store.RecountMoney(ctx, id)
	if err != nil || recount.Version == 0 {
		return recount.RollUps, err
	}
	live, err := s.Engine.Plan(ctx, id, recount.Version)
	if err != nil {
		return nil, err
	}
	return slices.Concat(recount.checkBudgets(live), recount.checkAwards(live), recount.RollUps), nil
}

func (r Recount) checkAwards(live *strategy.Plan) (differences []string) {
	units := map[int64]string{}
	for payer := range r.Payers {
		units[payer.Award] = max(units[payer.Award], payer.Unit) // any is above none
	}
	for _, shelf := range r.Shelves {
		if paid := r.Flushed[shelf.Award]; paid != shelf.Paid {
			differences = append(differences, fmt.Sprintf("award %d: award_stock.paid is %s, where its wins come to %s", shelf.Award, shelf.Paid, paid))
		}
		unit, known := units[shelf.Award], units[shelf.Award] != ""
		if prize := live.Prize(shelf.Award); !known && prize != nil && prize.EverSpends() {
			unit, known = prize.Unit, true
		}
		if known && unit != shelf.Unit {
			differences = append(differences, fmt.Sprintf("award %d: award_stock.unit is %q, where it pays in %q", shelf.Award, shelf.Unit, unit))
		}
	}
	return differences
}

// checkBudgets allows spending past a budget only if the live version has paid
// nothing of it, since a budget may be set below what is already spent.
func (r Recount) checkBudgets(live *strategy.Plan) (differences []string) {
	spent, paidLive := map[string]strategy.Amount{}, map[string]bool{}
	for _, shelf := range r.Shelves {
		spent[shelf.Unit] = spent[shelf.Unit].Plus(r.Committed[shelf.Award])
	}
	for payer := range r.Payers {
		paidLive[payer.Unit] = paidLive[payer.Unit] || payer.Version == live.Version
	}
	for _, unit := range slices.Sorted(maps.Keys(live.Budgets)) {
		if budget := live.Budgets[unit]; spent[unit] > budget && paidLive[unit] {
			differences = append(differences, fmt.Sprintf("the wins come to %s, past the budget of %s", spent[unit].In(unit), budget.In(unit)))
		}
		if r.Spent[unit] != spent[unit] {
			differences = append(differences, fmt.Sprintf("strategy_budget.spent is %s, where the wins come to %s", r.Spent[unit].In(unit), spent[unit].In(unit)))
		}
	}
	return differences
}

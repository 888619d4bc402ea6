package raffle

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"

	"github.com/tombola-engine/tombola/domain"
	"github.com/tombola-engine/tombola/domain/stock"
	"github.com/tombola-engine/tombola/domain/strategy"
)

// Assembly is a version that has just gone live.
type Assembly struct {
	Version int64             `json:"version"`
	Changes []strategy.Change `json:"changes" doc:"What differs from the version before."`
	Pays    []strategy.Terms  `json:"pays" doc:"What each award pays and costs."`
}

// Save stores a strategy's rows. Players see no change until it is assembled.
func (e *Engine) Save(ctx context.Context, plan *strategy.Plan, guard Precondition) (saved Saved, err error) {
	err = e.Catalog.Edit(ctx, plan.Strategy.ID, func(edit Edit) error {
		before, err := editable(edit, guard)
		if err != nil {
			return err
		}
		earlier, _ := strategy.Compile(before.Strategy) // nil for a new strategy or broken rows
		changes := describe(strategy.Diff(earlier, plan))
		if err := edit.Save(plan); err != nil {
			return err
		}
		if saved, err = edit.Saved(); err != nil {
			return err
		}
		if _, err := shelve(edit, plan); err != nil { // last, since it holds back draws
			return err
		}
		return edit.Log("save", changes)
	})
	return saved, err
}

// Assemble checks a strategy's rows and makes them its next version.
func (e *Engine) Assemble(ctx context.Context, id int64, guard Precondition) (Assembly, error) {
	return e.assemble(ctx, id, "assemble", guard, func(_ Edit, saved Saved) (*strategy.Plan, error) {
		plan, err := strategy.Compile(saved.Strategy)
		if refused, ok := errors.AsType[*domain.Error](err); ok {
			saved.Problems = append(saved.Problems, refused.Problems...)
		}
		if len(saved.Problems) > 0 {
			return nil, strategy.Refuse(saved.Problems)
		}
		return plan, err
	})
}

// Rollback makes the rules of an earlier version the next version. Wins stay
// won: a stock that has since been passed is raised to what is gone.
func (e *Engine) Rollback(ctx context.Context, id, number int64, guard Precondition) (Assembly, error) {
	return e.assemble(ctx, id, fmt.Sprintf("rollback to version %d", number), guard, func(edit Edit, _ Saved) (*strategy.Plan, error) {
		old, err := planOf(edit, number)
		if err != nil {
			return nil, err
		}
		shelves, err := edit.Settle()
		if err != nil {
			return nil, err
		}
		for _, shelf := range shelves {
			if prize := old.Prize(shelf.Award); prize != nil && prize.Stock != nil {
				old.Strategy.Awards[prize.Position-1].Stock = new(max(*prize.Stock, shelf.Gone()))
			}
		}
		plan, err := strategy.Compile(old.Strategy)
		if err != nil {
			return nil, err
		}
		return plan, edit.Save(plan)
	})
}

func (e *Engine) assemble(ctx context.Context, id int64, action string, guard Precondition,
	source func(Edit, Saved) (*strategy.Plan, error),
) (assembly Assembly, err error) {
	err = e.Catalog.Edit(ctx, id, func(edit Edit) error {
		saved, err := editable(edit, guard)
		if err != nil {
			return err
		}
		if saved.State == "" {
			return NotFound(id)
		}
		plan, err := source(edit, saved)
		if err != nil {
			return err
		}
		previous, err := livePlan(edit, saved.Head)
		if err != nil {
			return err
		}
		assembly.Changes, assembly.Pays = strategy.Diff(previous, plan), plan.Terms()
		if assembly.Version, err = e.publish(edit, plan, previous); err != nil {
			return err
		}
		return edit.Log(action, append([]string{fmt.Sprint("version ", assembly.Version)}, describe(assembly.Changes)...))
	})
	if err != nil {
		return Assembly{}, err
	}
	// The version is live whatever Redis does: the first draw rebuilds what is not warm.
	if err := e.Stock.Warm(ctx, id); err != nil {
		slog.WarnContext(ctx, "stock was not warmed", "strategy", id, "error", err)
	}
	return assembly, nil
}

func (e *Engine) publish(edit Edit, plan, previous *strategy.Plan) (int64, error) {
	shelves, err := shelve(edit, plan)
	if err != nil {
		return 0, err
	}
	gone := map[int64]int64{}
	for _, shelf := range shelves {
		gone[shelf.Award] = shelf.Gone()
	}
	version, err := strategy.NewVersion(plan, previous, gone, e.Now())
	if err != nil {
		return 0, err
	}
	if err := edit.Publish(version, shelves); err != nil {
		return 0, err
	}
	settled, err := edit.Settle() // with the awards that were dropped, whose payments still count
	if err != nil {
		return 0, err
	}
	if err := edit.SetSpent(spentUnder(plan, settled)); err != nil {
		return 0, err
	}
	return version.Number, handOver(edit, previous, plan)
}

var errDryRun = errors.New("dry run")

// Preview gives what assembling a plan would change, or the error that it would
// meet. It goes through the real steps and rolls them back.
func (e *Engine) Preview(ctx context.Context, plan *strategy.Plan) (changes []strategy.Change, err error) {
	err = e.Catalog.Edit(ctx, plan.Strategy.ID, func(edit Edit) error {
		saved, err := editable(edit, Precondition{})
		if err != nil {
			return err
		}
		previous, err := livePlan(edit, saved.Head)
		if err != nil {
			return err
		}
		changes = strategy.Diff(previous, plan)
		_, err = e.publish(edit, plan, previous)
		return cmp.Or(err, errDryRun)
	})
	if !errors.Is(err, errDryRun) {
		return nil, err
	}
	return changes, nil
}

func editable(edit Edit, guard Precondition) (Saved, error) {
	saved, err := edit.Saved()
	if err != nil {
		return saved, err
	}
	if saved.State == Closed {
		return saved, errClosed
	}
	return saved, guard.check(saved)
}

// livePlan is nil for a strategy that was never assembled.
func livePlan(edit Edit, head Head) (plan *strategy.Plan, err error) {
	if head.Version > 0 {
		plan, err = planOf(edit, head.Version)
	}
	return plan, err
}

func planOf(edit Edit, number int64) (*strategy.Plan, error) {
	version, err := edit.Version(number)
	if err != nil {
		return nil, err
	}
	return version.Plan()
}

// shelve gives the shelves that a plan's awards would have, and refuses a stock
// that is below what was won.
func shelve(edit Edit, plan *strategy.Plan) ([]stock.Shelf, error) {
	settled, err := edit.Settle()
	if err != nil {
		return nil, err
	}
	existing := byAward(settled)
	shelves := make([]stock.Shelf, len(plan.Prizes))
	var problems []domain.Problem
	for i, prize := range plan.Prizes {
		shelf := existing[prize.ID]
		if prize.Stock != nil && *prize.Stock < shelf.Gone() {
			problems = append(problems, domain.Problem{
				Path:    fmt.Sprintf("awards[%d].stock", i),
				Message: fmt.Sprintf("award %d has been won %d times; stock is the total over the strategy's life, so expected %[2]d or more", prize.ID, shelf.Gone()),
			})
		}
		// Code n goes with slot n, so codes cannot start or stop among the wins.
		if prize.Codes != shelf.NeedsCodes && shelf.Won > 0 {
			problems = append(problems, domain.Problem{
				Path:    fmt.Sprintf("awards[%d].codes", i),
				Message: fmt.Sprintf("award %d has been won, so codes cannot be turned on or off; add a new award", prize.ID),
			})
		}
		var problem *domain.Problem
		if shelf.Unit, problem = unitAfter(prize, shelf); problem != nil {
			problems = append(problems, *problem)
		}
		shelf.Strategy, shelf.Award, shelf.Stock, shelf.NeedsCodes = plan.Strategy.ID, prize.ID, prize.Stock, prize.Codes
		shelves[i] = shelf
	}
	if len(problems) > 0 {
		return nil, strategy.Refuse(problems)
	}
	return shelves, nil
}

// describe keeps a log entry to a readable size.
func describe(changes []strategy.Change) []string {
	const most = 100
	lines := []string{}
	for _, change := range changes[:min(len(changes), most)] {
		lines = append(lines, change.String())
	}
	if len(changes) > most {
		lines = append(lines, fmt.Sprintf("and %d more", len(changes)-most))
	}
	return lines
}

package raffle

import (
	"context"

	"github.com/tombola-engine/tombola/domain/strategy"
)

// Vetted is a catalog that neither saves nor assembles a plan that check refuses.
// It is for what one server allows and another does not.
func Vetted(catalog Catalog, check func(*strategy.Plan) error) Catalog {
	return vettedCatalog{catalog, check}
}

type vettedCatalog struct {
	Catalog
	check func(*strategy.Plan) error
}

func (c vettedCatalog) Edit(ctx context.Context, id int64, change func(Edit) error) error {
	return c.Catalog.Edit(ctx, id, func(edit Edit) error { return change(vettedEdit{edit, c.check}) })
}

type vettedEdit struct {
	Edit
	check func(*strategy.Plan) error
}

func (e vettedEdit) Save(plan *strategy.Plan) error { return e.vet(plan, e.Edit.Save) }

func (e vettedEdit) Follow(plan *strategy.Plan) error { return e.vet(plan, e.Edit.Follow) }

func (e vettedEdit) vet(plan *strategy.Plan, step func(*strategy.Plan) error) error {
	if plan != nil {
		if err := e.check(plan); err != nil {
			return err
		}
	}
	return step(plan)
}

package strategyfile

import (
	"cmp"
	"reflect"

	"github.com/tombola-engine/tombola/domain"
	"github.com/tombola-engine/tombola/domain/strategy"
)

// Sketch reads a file that is still being written: its fields must have the
// right shape, but its rules are not checked. id stands in when it gives none.
func Sketch(data []byte, id int64) (s strategy.Strategy, err error) {
	root, err := parse(data)
	if err != nil {
		return s, strategy.Refuse([]domain.Problem{syntaxProblem(err)})
	}
	d := decoder{lines: map[string]int{}, spoiled: map[string]bool{}}
	if d.decode(root, "", reflect.ValueOf(&s).Elem()); d.exhausted() {
		d.problems = []domain.Problem{{Message: errTooBig.Error()}}
	}
	if s.ID = cmp.Or(s.ID, id); len(d.problems) > 0 {
		return s, strategy.Refuse(d.problems)
	}
	return s, nil
}

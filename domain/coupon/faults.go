package coupon

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/tombola-engine/tombola/domain"
)

// linesPerFault keeps a fault of every line from hiding a rarer one.
const linesPerFault = 3

// faults collects the first lines of each kind of fault, and counts the rest.
type faults struct {
	problems []domain.Problem
	counts   map[string]int // by message or format
	total    int
}

func (f *faults) none() bool { return f.total == 0 }

func (f *faults) add(line int, message string) {
	if f.listsNext(message) {
		f.problems = append(f.problems, domain.Problem{Line: line, Message: message})
	}
}

func (f *faults) addf(line int, format string, args ...any) {
	if f.listsNext(format) {
		f.problems = append(f.problems, domain.Problem{Line: line, Message: fmt.Sprintf(format, args...)})
	}
}

// listsNext counts a fault, and reports whether it is among the first of its kind.
func (f *faults) listsNext(kind string) bool {
	if f.counts == nil {
		f.counts = map[string]int{}
	}
	f.total++
	f.counts[kind]++
	return f.counts[kind] <= linesPerFault
}

func (f *faults) refusal() error {
	slices.SortStableFunc(f.problems, func(a, b domain.Problem) int { return cmp.Compare(a.Line, b.Line) })
	if more := f.total - len(f.problems); more > 0 {
		return refuse(append(f.problems, domain.Problem{Message: fmt.Sprintf("more lines have the same faults: %d", more)}))
	}
	return refuse(f.problems)
}

func refuse(problems []domain.Problem) error {
	return &domain.Error{Kind: domain.Invalid, Code: "invalid_codes", Detail: "the code file was refused", Problems: problems}
}

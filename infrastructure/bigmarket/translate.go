package bigmarket

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/tombola-engine/tombola/domain"
	"github.com/tombola-engine/tombola/domain/strategy"
	"github.com/tombola-engine/tombola/domain/strategyfile"
)

// Change is one way in which a file differs from the rows that it came from.
type Change struct {
	Path    string `json:"path,omitempty"`
	Message string `json:"message"`
}

func (c Change) String() string { return domain.Problem{Path: c.Path, Message: c.Message}.String() }

// translation is one strategy on its way over. Text from the source enters a
// message only through %q, so that it stays text in a comment and a terminal.
type translation struct {
	*catalog
	file    strategy.Strategy
	changes []Change
	marks   map[string]string // by the path of an award, link, tree or node
	// listed is the awards that the source's strategy has, without those added.
	listed    []int64
	carried   []Row               // the rows of strategy_rule that found a place
	madeTrees map[string]treeRows // for locks from before trees
}

func (c *catalog) translate(id int64, zone *time.Location, now time.Time) *translation {
	t := &translation{
		catalog: c, file: strategy.Strategy{ID: id, Awards: []strategy.Award{}},
		marks: map[string]string{}, madeTrees: map[string]treeRows{},
	}
	t.file.Name = first(c.strategies[id]).text("strategy_desc")
	if c.strategies[id] == nil {
		t.note("", "the table strategy has no row for it, so it has no name and no chain")
	}
	t.translateActivity(zone, now)
	t.translateAwards()
	t.translateChain()
	t.translateTrees()
	t.noteDeadRules()
	t.markWhatIsRefused()
	return t
}

// note lists a change that keeps the meaning, or a difference that is on purpose.
func (t *translation) note(path, format string, args ...any) {
	if change := (Change{path, fmt.Sprintf(format, args...)}); !slices.Contains(t.changes, change) {
		t.changes = append(t.changes, change)
	}
}

// mark leaves a question that only the owner can answer.
func (t *translation) mark(path, format string, args ...any) {
	if question := fmt.Sprintf(format, args...); !strings.Contains(t.marks[path], question) {
		t.marks[path] = strings.TrimPrefix(t.marks[path]+". Also, "+question, ". Also, ")
	}
}

// only is the value of a column in rows that should have been one row.
func (t *translation) only(path, what string, rows []Row, column string) string {
	if values := distinct(rows, column); len(values) > 1 {
		t.mark(path, "%s has %d rows that disagree on %s, %.60q; this is the first", what, len(rows), column, values)
	} else if len(rows) > 1 {
		t.note(path, "%s has %d rows that agree, taken as one", what, len(rows))
	}
	return first(rows).text(column)
}

// markWhatIsRefused marks every fault that the translation did not foresee.
func (t *translation) markWhatIsRefused() {
	_, err := strategy.Compile(t.file)
	refused, ok := errors.AsType[*domain.Error](err)
	if !ok {
		return
	}
	unforeseen := slices.DeleteFunc(refused.Problems, func(problem domain.Problem) bool {
		return slices.ContainsFunc(slices.Collect(strategyfile.Enclosing(problem.Path)), func(path string) bool { return t.marks[path] != "" })
	})
	for _, problem := range unforeseen {
		item := problem.Path[:strings.LastIndex(problem.Path, "]")+1]
		t.mark(item, "%s", Change{strings.TrimPrefix(problem.Path[len(item):], "."), problem.Message})
	}
}

// write gives the file, which carries its own part of the report.
func (t *translation) write(preface []string) ([]byte, error) {
	heading := slices.Concat([]string{fmt.Sprintf("Strategy %d, imported from big-market.", t.file.ID)}, preface)
	if len(t.marks) > 0 {
		heading = append(heading, "", "Each fixme below must be mended and removed before the file can be applied.")
	}
	heading = append(heading, "")
	for _, change := range t.changes {
		heading = append(heading, "- "+change.String())
	}
	return strategyfile.Remarks{Heading: heading, Marks: t.marks}.Write(t.file)
}

func joined[T any](items []T, separator string) string {
	texts := make([]string, len(items))
	for i, item := range items {
		texts[i] = fmt.Sprint(item)
	}
	return strings.Join(texts, separator)
}

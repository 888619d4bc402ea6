// Package strategyfile reads and writes the strategy file, in YAML or JSON.
package strategyfile

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"reflect"
	"slices"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/tombola-engine/tombola/domain"
	"github.com/tombola-engine/tombola/domain/strategy"
)

// MaxBytes is the largest strategy file: room for a blacklist of 200,000 UUIDs.
const MaxBytes = 8 << 20

// Read parses and checks a strategy file. The error lists every problem with
// its line. id stands in when the file gives none, and must otherwise match it;
// pass 0 to take the file's own.
func Read(source io.Reader, id int64) (*strategy.Plan, error) {
	data, err := io.ReadAll(io.LimitReader(source, MaxBytes+1))
	if err != nil {
		return nil, err
	}
	if len(data) > MaxBytes {
		return nil, domain.Errorf(domain.TooLarge, "too_large", "a strategy file may be at most %d MiB", MaxBytes>>20)
	}
	root, err := parse(data)
	if err != nil {
		return nil, strategy.Refuse([]domain.Problem{syntaxProblem(err)})
	}

	var s strategy.Strategy
	d := decoder{lines: map[string]int{}, spoiled: map[string]bool{}}
	d.decode(root, "", reflect.ValueOf(&s).Elem())
	if d.exhausted() {
		return nil, strategy.Refuse([]domain.Problem{{Message: errTooBig.Error()}})
	}
	if s.ID = cmp.Or(s.ID, id); id != 0 && s.ID != id {
		d.problem("id", "the file is for strategy %d, but it was sent to strategy %d", s.ID, id)
	}
	plan, err := strategy.Compile(s)
	if refused, ok := errors.AsType[*domain.Error](err); ok {
		d.place(refused.Problems)
	}
	if len(d.problems) > 0 {
		slices.SortStableFunc(d.problems, func(a, b domain.Problem) int { return cmp.Compare(a.Line, b.Line) })
		return nil, strategy.Refuse(d.problems)
	}
	return plan, err
}

func parse(data []byte) (*yaml.Node, error) {
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	if err != nil {
		return nil, err
	}
	// YAML reads nearly all JSON, but not the \ud83c\udf81 that encoders write for an emoji.
	if utf8.Valid(text) && json.Valid(text) {
		return parseJSON(text)
	}
	var document, extra yaml.Node
	documents := yaml.NewDecoder(bytes.NewReader(text))
	if err := documents.Decode(&document); errors.Is(err, io.EOF) {
		return nil, errors.New("the file is empty; expected a strategy with an id and awards")
	} else if err != nil {
		return nil, err
	}
	if err := documents.Decode(&extra); !errors.Is(err, io.EOF) && (err != nil || extra.Content[0].Tag != "!!null") {
		return nil, cmp.Or(err, errors.New("the file holds more than one document; expected one strategy"))
	}
	return document.Content[0], nil
}

func syntaxProblem(err error) domain.Problem {
	problem := domain.Problem{Message: strings.TrimPrefix(err.Error(), "yaml: ")}
	if _, scanErr := fmt.Sscanf(problem.Message, "line %d:", &problem.Line); scanErr == nil {
		_, problem.Message, _ = strings.Cut(problem.Message, ": ")
		problem.Message = "not valid YAML or JSON: " + problem.Message
	}
	return problem
}

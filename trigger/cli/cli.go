// Package cli holds the commands that need no server in their own process.
// Those that need one go through the same HTTP API as everybody else.
package cli

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"
	"text/tabwriter"
	"unicode"

	"github.com/tombola-engine/tombola/domain"
	"github.com/tombola-engine/tombola/domain/raffle"
	"github.com/tombola-engine/tombola/domain/strategy"
	"github.com/tombola-engine/tombola/domain/strategyfile"
)

// Terminal is where a command reads and writes. Results go to Out.
type Terminal struct {
	In       io.Reader
	Out, Err io.Writer
}

// Output is the flag that chooses between people and programs.
type Output struct {
	JSON bool `help:"Write the result as JSON."`
}

// Show writes result as JSON, or lets text write it in columns split at tabs.
func (o Output) Show(t *Terminal, result any, text func(w io.Writer)) error {
	if o.JSON {
		encoder := json.NewEncoder(t.Out)
		encoder.SetIndent("", "  ")
		encoder.SetEscapeHTML(false)
		return encoder.Encode(result)
	}
	columns := tabwriter.NewWriter(t.Out, 0, 0, 2, ' ', 0)
	text(columns)
	return columns.Flush()
}

// plain keeps users' text from moving a terminal's cursor or breaking a table.
func plain(text string) string {
	if strings.ContainsFunc(text, unicode.IsControl) {
		return strconv.Quote(text)
	}
	return text
}

// orDash shows a number that may not apply.
func orDash(number *int64) string {
	if number == nil {
		return "-"
	}
	return strconv.FormatInt(*number, 10)
}

// open takes "-" for standard input.
func (t *Terminal) open(path string) (io.ReadCloser, error) {
	if path == "-" {
		return io.NopCloser(t.In), nil
	}
	return os.Open(path)
}

// read gives one byte more than a file's limit, so that its reader can refuse it.
func (t *Terminal) read(path string, limit int64) ([]byte, error) {
	file, err := t.open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(io.LimitReader(file, limit+1))
}

func parseAttributes(flag string) (map[string]any, error) {
	attributes, err := raffle.ParseAttributes(flag)
	if err != nil {
		return nil, fmt.Errorf("--%w", err) // each refusal starts with the flag's name
	}
	return attributes, nil
}

// Refusal is what --json writes for a strategy file with problems.
type Refusal struct {
	Valid    bool             `json:"valid"`
	Problems []domain.Problem `json:"problems"`
}

// readStrategy reads and checks a file. It lists any problems in the form
// file:line, which editors can jump to.
func (o Output) readStrategy(t *Terminal, path string) ([]byte, *strategy.Plan, error) {
	data, err := t.read(path, strategyfile.MaxBytes)
	if err != nil {
		return nil, nil, err
	}
	plan, err := strategyfile.Read(bytes.NewReader(data), 0)
	refused, ok := errors.AsType[*domain.Error](err)
	if !ok || len(refused.Problems) == 0 {
		return data, plan, err
	}
	err = o.Show(t, Refusal{Problems: refused.Problems}, func(w io.Writer) {
		for _, problem := range refused.Problems {
			line := max(problem.Line, 1)
			problem.Line = 0
			fmt.Fprintf(w, "%s:%d: %s\n", path, line, plain(problem.String()))
		}
	})
	return nil, nil, errors.Join(fmt.Errorf("%s: %s", path, refused.Detail), err)
}

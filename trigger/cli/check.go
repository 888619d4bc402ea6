package cli

import (
	"fmt"
	"io"
)

// Check lists every problem of a strategy file.
type Check struct {
	File string `arg:"" help:"A strategy file, YAML or JSON; - is standard input."`
	Output
}

// Run checks the file.
func (c *Check) Run(t *Terminal) error {
	_, plan, err := c.readStrategy(t, c.File)
	if err != nil {
		return err
	}
	result := struct {
		Valid bool  `json:"valid"`
		ID    int64 `json:"id"`
	}{true, plan.Strategy.ID}
	return c.show(t, result, func(w io.Writer) {
		fmt.Fprintf(w, "Strategy %d is valid: %d awards.\n", plan.Strategy.ID, len(plan.Prizes))
	})
}

package cli

import (
	"io"

	"github.com/tombola-engine/tombola/trigger/httpapi"
)

// Schema prints the JSON Schema of the strategy file.
type Schema struct{}

// Run prints it.
func (Schema) Run(t *Terminal) error {
	text, err := httpapi.StrategySchema()
	if err == nil {
		_, err = t.Out.Write(text)
	}
	return err
}

// Show writes the result of an importer, which needs a database driver and so
// cannot live in this package.
func (o Output) Show(t *Terminal, result any, text func(w io.Writer)) error {
	return o.show(t, result, text)
}

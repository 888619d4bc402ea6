package cli

import "github.com/tombola-engine/tombola/trigger/httpapi"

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

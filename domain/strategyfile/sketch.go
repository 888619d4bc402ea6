package strategyfile

import (
	"bytes"
	"cmp"

	"github.com/tombola-engine/tombola/domain/strategy"
)

// Sketch reads a file that is still being written: its fields must have the
// right shape, but its rules are not checked. id stands in when it gives none.
func Sketch(data []byte, id int64) (strategy.Strategy, error) {
	s, d, err := decodeFile(bytes.NewReader(data))
	if err != nil {
		return s, err
	}
	if s.ID = cmp.Or(s.ID, id); len(d.problems) > 0 {
		return s, strategy.Refuse(d.problems)
	}
	return s, nil
}

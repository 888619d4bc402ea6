package odds

import (
	"fmt"
	"strings"
)

// Lang is the language of the sentences that people read.
type Lang string

// The languages. Any other value is English.
const (
	English Lang = "en"
	Chinese Lang = "zh"
)

// Say formats a sentence. Both wordings stand side by side, so that neither is
// changed without the other.
func (l Lang) Say(english, chinese string, args ...any) string {
	format := english
	if l == Chinese {
		format = chinese
	}
	return fmt.Sprintf(format, args...)
}

// Join puts sentences or phrases together; Chinese takes no space after its marks.
func (l Lang) Join(parts []string, english, chinese string) string {
	return strings.Join(parts, l.Say(english, chinese))
}

package odds

import (
	"fmt"
	"math"
	"strconv"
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

// Percent writes a chance to six significant digits. A rare award never reads
// as 0%, nor a near certainty as 100%.
func Percent(chance float64) string {
	if chance <= 0 {
		return "0%"
	}
	places := max(5-int(math.Floor(math.Log10(chance*100))), 0)
	if chance < 1 {
		places = max(places, 1-int(math.Floor(math.Log10((1-chance)*100))))
	}
	return strings.TrimSuffix(strings.TrimRight(strconv.FormatFloat(chance*100, 'f', places, 64), "0"), ".") + "%"
}

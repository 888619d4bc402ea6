package strategy

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"unicode"

	"github.com/shopspring/decimal"
	"golang.org/x/text/width"
)

// Decimal is a number kept as its digits, so that no float ever rounds it.
type Decimal string

// MarshalJSON writes a JSON number, or the text itself if it is none.
func (d Decimal) MarshalJSON() ([]byte, error) {
	if exact, err := parseDecimal(string(d), maxRatePlaces); err == nil {
		return []byte(exact.String()), nil
	}
	return json.Marshal(string(d))
}

// UnmarshalJSON keeps the digits as they were written.
func (d *Decimal) UnmarshalJSON(data []byte) error {
	*d = Decimal(strings.Trim(string(data), `"`))
	return nil
}

const (
	maxRatePlaces  = 18
	maxWholeDigits = 12
)

var (
	errNotANumber = errors.New("is not a number")
	errComma      = errors.New("has a comma, which could mark thousands or decimals")

	numberForm = regexp.MustCompile(`^[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d\d?\d?)?$`)
	// Thousands set apart by anything that cannot be a decimal mark.
	groupedForm = regexp.MustCompile(`^[1-9]\d{0,2}(([_ '’]\d{3})+|(,\d{3}){2,})(\.\d+)?$|^[1-9]\d{0,2},\d{3}\.\d+$`)
	groupMarks  = strings.NewReplacer("_", "", " ", "", "'", "", "’", "", ",", "")
	// 1.000 is a thousand in much of the world.
	pointedThousands = regexp.MustCompile(`^[1-9]\d{0,2}\.\d{3}$`)
)

// parseNumber reads a number in base ten, whatever zeros lead it.
func parseNumber(text string) (decimal.Decimal, error) {
	if len(text) > 128 {
		return decimal.Zero, errNotANumber
	}
	if text = narrow(text); groupedForm.MatchString(text) {
		text = groupMarks.Replace(text)
	}
	if !numberForm.MatchString(text) {
		if numberForm.MatchString(strings.Replace(text, ",", ".", 1)) {
			return decimal.Zero, errComma
		}
		return decimal.Zero, errNotANumber
	}
	value, err := decimal.NewFromString(text)
	// The exponent is checked before any arithmetic, which would expand it.
	if err != nil || value.Exponent() > 64 || value.Exponent() < -64 {
		return decimal.Zero, errNotANumber
	}
	return value, nil
}

// ParseWhole reads a whole number as people and programs write it: 1000, 007,
// 1_000, 1000.0 or 1e3. The error reads on from the text.
func ParseWhole(text string) (int64, error) {
	if number, err := strconv.ParseInt(text, 10, 64); err == nil {
		return number, nil
	}
	value, err := parseNumber(text)
	switch {
	case err != nil:
		return 0, err
	case pointedThousands.MatchString(narrow(text)):
		return 0, errors.New("has a point, which could mark thousands or decimals")
	case !value.IsInteger():
		return 0, errors.New("is not a whole number")
	case !value.BigInt().IsInt64():
		return 0, errors.New("is too large")
	}
	return value.IntPart(), nil
}

// parseDecimal reads a number of 0 or more with a bounded count of digits.
func parseDecimal(text string, places int32) (decimal.Decimal, error) {
	value, err := parseNumber(text)
	switch {
	case err != nil:
		return decimal.Zero, err
	case value.IsNegative():
		return decimal.Zero, errors.New("is negative")
	case value.Cmp(decimal.New(1, maxWholeDigits)) >= 0:
		return decimal.Zero, fmt.Errorf("has more than %d digits before the point", maxWholeDigits)
	case !value.Equal(value.Truncate(places)):
		return decimal.Zero, fmt.Errorf("has more than %d decimal places", places)
	}
	return value, nil
}

// parseCount reads a whole number of 0 or more.
func parseCount(text string) (int64, bool) {
	count, err := strconv.ParseInt(narrow(text), 10, 64)
	return count, err == nil && count >= 0
}

// narrow turns what a Chinese keyboard types (１０１：１，１００) into ASCII.
// It is for numbers and separators only, never for ids or titles.
func narrow(text string) string {
	return strings.TrimSpace(strings.Map(func(r rune) rune {
		switch {
		case r == '、':
			return ','
		case r == '。':
			return '.'
		case unicode.IsSpace(r):
			return ' '
		case unicode.Is(unicode.Cf, r):
			return -1
		}
		return r
	}, width.Fold.String(text)))
}

// IsBlank tells the characters that a reader cannot see: spaces of every kind,
// and the zero-width marks that come along with pasted text.
func IsBlank(r rune) bool { return unicode.IsSpace(r) || unicode.Is(unicode.Cf, r) }

// cutColon splits a rule_value at its first colon, of either width.
func cutColon(text string) (before, after string, found bool) {
	at := strings.IndexAny(text, ":：")
	if at < 0 {
		return text, "", false
	}
	if after, found = strings.CutPrefix(text[at:], ":"); !found {
		after = strings.TrimPrefix(text[at:], "：")
	}
	return text[:at], strings.TrimSpace(after), true
}

// quote shows a user's text in a message, cut short if it is long.
func quote(text string) string {
	const most = 60
	if len(text) > most {
		return strconv.Quote(strings.ToValidUTF8(text[:most], "")) + "..."
	}
	return strconv.Quote(text)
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

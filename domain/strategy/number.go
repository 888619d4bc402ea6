package strategy

import (
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"strings"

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

var errNotANumber = errors.New("is not a number")

// parseDecimal reads a number of 0 or more with a bounded count of digits.
func parseDecimal(text string, places int32) (decimal.Decimal, error) {
	if len(text) > 128 {
		return decimal.Zero, errNotANumber
	}
	value, err := decimal.NewFromString(narrow(text))
	switch {
	// The exponent is checked before any arithmetic, which would expand it.
	case err != nil || value.Exponent() > 64 || value.Exponent() < -64:
		return decimal.Zero, errNotANumber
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
	return strings.TrimSpace(strings.ReplaceAll(width.Fold.String(text), "、", ","))
}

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

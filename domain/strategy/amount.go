package strategy

import (
	"fmt"
	"regexp"
	"strings"
	"unicode/utf8"

	"github.com/shopspring/decimal"
)

const amountPlaces = 6

// Amount is a payout in millionths, so that sums are exact.
type Amount int64

func (a Amount) String() string { return decimal.New(int64(a), -amountPlaces).String() }

// ParseAmount reads a decimal of 0 or more with up to six places.
func ParseAmount(text string) (Amount, error) {
	value, err := parseDecimal(text, amountPlaces)
	return Amount(value.Shift(amountPlaces).IntPart()), err
}

// Value is what a winner is handed: free text, or a range that yields an amount.
type Value struct {
	Text string
	// A range pays Low, Low+Step, ... High with equal odds. Step is 0 for plain text.
	Low, High, Step Amount
}

// IsRange reports whether the value yields an amount.
func (v Value) IsRange() bool { return v.Step > 0 }

var rangeForm = regexp.MustCompile(`^(-?[0-9]*\.?[0-9]+)\s*,\s*(-?[0-9]*\.?[0-9]+)[\s,]*$`)

// IsRange reports whether a value, as it is written, yields an amount.
func IsRange(text string) bool {
	value, _ := parseValue(text)
	return value.IsRange()
}

func parseValue(text string) (Value, error) {
	if utf8.RuneCountInString(text) > MaxTextLength {
		return Value{}, fmt.Errorf("the value is longer than %d characters", MaxTextLength)
	}
	if !isText(text) {
		return Value{}, errNotText
	}
	ends := rangeForm.FindStringSubmatch(narrow(text))
	if ends == nil {
		return Value{Text: text}, nil
	}
	var bounds [2]Amount
	places := 0
	for i, end := range ends[1:] {
		var err error
		if bounds[i], err = ParseAmount(end); err != nil {
			return Value{}, fmt.Errorf("in the range %s, %s %w", quote(text), quote(end), err)
		}
		_, fraction, _ := strings.Cut(end, ".")
		places = max(places, min(len(fraction), amountPlaces))
	}
	if bounds[0] > bounds[1] {
		return Value{}, fmt.Errorf("the range %s runs backwards; expected low,high such as 1,100", quote(text))
	}
	step := Amount(1)
	for range amountPlaces - places {
		step *= 10
	}
	return Value{Text: ends[1] + "," + ends[2], Low: bounds[0], High: bounds[1], Step: step}, nil
}

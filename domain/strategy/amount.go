package strategy

import (
	"fmt"
	"math"
	"regexp"
	"unicode/utf8"

	"github.com/shopspring/decimal"
)

const amountPlaces = 6

// Amount is a payout in millionths, so that sums are exact.
type Amount int64

func (a Amount) String() string { return decimal.New(int64(a), -amountPlaces).String() }

// Plus adds two amounts of 0 or more, and stops at the largest.
func (a Amount) Plus(b Amount) Amount { return a + min(b, math.MaxInt64-a) }

// ParseAmount reads a decimal of 0 or more with up to six places.
func ParseAmount(text string) (Amount, error) {
	value, err := parseDecimal(text, amountPlaces)
	return Amount(value.Shift(amountPlaces).IntPart()), err
}

// Value is what a winner is handed: text, an amount out of a range, or both.
type Value struct {
	Text string
	// A range pays Low, Low+Step, ... High with equal odds. Step is 0 for plain text.
	Low, High, Step Amount
}

// IsRange reports whether the value yields an amount, be it always the same.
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
	for i, end := range ends[1:] {
		var err error
		if bounds[i], err = ParseAmount(end); err != nil {
			return Value{}, fmt.Errorf("in the range %s, %s %w", quote(text), quote(end), err)
		}
	}
	if bounds[0] > bounds[1] {
		return Value{}, fmt.Errorf("the range %s runs backwards; expected low,high such as 1,100", quote(text))
	}
	return Value{Text: ends[1] + "," + ends[2], Low: bounds[0], High: bounds[1], Step: stepOf(ends[1], ends[2])}, nil
}

func fixedValue(amount Amount) Value { return Value{Low: amount, High: amount, Step: 1} }

// stepOf is the last decimal place that either end of a range was written with.
func stepOf(ends ...string) Amount {
	places := 0
	for _, end := range ends {
		number, _ := parseNumber(end) // its caller names one that is none
		places = max(places, min(int(-number.Exponent()), amountPlaces))
	}
	return Amount(math.Pow10(amountPlaces - places))
}

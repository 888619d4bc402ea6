package domain

import (
	"bytes"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"io"
	"math"
	"strconv"
)

// MaxExactNumber is the largest whole number that every reader of JSON keeps
// apart from its neighbours.
const MaxExactNumber = 1<<53 - 1

// EncodeObject gives a caller's JSON object in the form in which it is stored:
// sorted, compact and with no needless escape, so that the limit is on its real size.
func EncodeObject[Value any](name string, object map[string]Value, maxBytes int) (string, error) {
	if len(object) == 0 {
		return "", nil
	}
	encoded, err := json.Marshal(object, json.Deterministic(true))
	if err != nil {
		return "", Invalidf("%s must be a JSON object in UTF-8 that gives no field twice", name)
	}
	if len(encoded) > maxBytes {
		return "", Invalidf("%s must be a JSON object of at most %d bytes; this one has %d", name, maxBytes, len(encoded))
	}
	return string(encoded), checkNumbers(name, encoded)
}

// checkNumbers refuses a number that a float would take for another.
func checkNumbers(name string, encoded []byte) error {
	if !mayHoldLargeNumber(encoded) {
		return nil
	}
	decoder := jsontext.NewDecoder(bytes.NewReader(encoded))
	for {
		token, err := decoder.ReadToken()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		if token.Kind() != '0' {
			continue
		}
		// A number out of a float's range is parsed as an infinity.
		if number, _ := strconv.ParseFloat(token.String(), 64); math.Abs(number) > MaxExactNumber {
			for step := range decoder.StackPointer().Tokens() {
				name += "." + step
			}
			return Invalidf("%.200s is a number past 2^53 - 1, where JSON numbers lose digits; send it as a string", name)
		}
	}
}

// mayHoldLargeNumber spares most draws a second reading of their attributes: a
// large number has 16 digits in a row, or an exponent.
func mayHoldLargeNumber(encoded []byte) bool {
	digits := 0
	for _, c := range encoded {
		switch {
		case '0' <= c && c <= '9':
			if digits++; digits == 16 {
				return true
			}
		case digits > 0 && (c == 'e' || c == 'E'):
			return true
		default:
			digits = 0
		}
	}
	return false
}

// SameObject compares a stored object with one from EncodeObject. Older records
// spell some characters, such as &, with escapes.
func SameObject(stored, encoded string) bool {
	if stored == encoded {
		return true
	}
	respelt := jsontext.Value(stored)
	return respelt.Format() == nil && string(respelt) == encoded
}

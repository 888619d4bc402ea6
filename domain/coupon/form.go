package coupon

import (
	"regexp"
	"strings"
	"unicode"
)

// form is the way in which a code is written. A plain list has one.
type form int

const (
	noForm  form = iota
	token        // SPRING-7H2K
	link         // https://shop.example/r/7H2K
	grouped      // 7H2K 9Q4M
)

const digits = "0123456789"

var inGroups = regexp.MustCompile(`^([A-Z\d]{3}( [A-Z\d]{3}){1,4}|[A-Z\d]{4}( [A-Z\d]{4}){1,4}( [A-Z\d]{1,3})?|[A-Z\d]{5}( [A-Z\d]{5}){1,4})$`)

func formOf(text string) form {
	switch {
	case isToken(text):
		return token
	case isLink(text):
		return link
	case inGroups.MatchString(text):
		return grouped
	}
	return noForm
}

// isToken reports letters and digits, with the few signs that codes have and that
// do not part one thing from another. Padding may follow, as in Base32.
func isToken(text string) bool {
	text = strings.TrimRight(text, "=")
	return strings.ContainsFunc(text, alphanumeric) &&
		!strings.ContainsFunc(text, func(c rune) bool { return !alphanumeric(c) && !strings.ContainsRune("-_%$&+!", c) })
}

// alphanumeric leaves out scripts without spaces, in which a sentence would pass
// for a code, and full-width letters, which no shop would match.
func alphanumeric(c rune) bool {
	return isDigit(c) || c < 0x2000 && (unicode.IsUpper(c) || unicode.IsLower(c))
}

func isLink(text string) bool {
	scheme, rest, _ := strings.Cut(text, "://")
	return (scheme == "http" || scheme == "https") && rest != "" && !strings.Contains(rest, "://") &&
		!strings.ContainsFunc(rest, func(c rune) bool { return c > unicode.MaxASCII || strings.ContainsRune(` "<>|`, c) })
}

func isDigit(c rune) bool { return '0' <= c && c <= '9' }

func hasDigit(text string) bool { return strings.ContainsFunc(text, isDigit) }

func isNumber(text string) bool { return text != "" && strings.TrimLeft(text, digits) == "" }

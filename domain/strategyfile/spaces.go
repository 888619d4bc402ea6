package strategyfile

import (
	"regexp"
	"strings"
)

// oddSpaces are what a web page or an input method puts in place of a space.
const oddSpaces = `\x{a0}\x{2000}-\x{200a}\x{202f}\x{3000}`

var (
	oddSpace = regexp.MustCompile(`[` + oddSpaces + `]`)
	// layout matches indentation, or a key with the spaces around it, and then any quoted value.
	layout = regexp.MustCompile(strings.ReplaceAll(
		`(?m)((?:^·*(?:-·+)*(?:\{·*)?|[{,]·*)(?:"[a-zA-Z_]+"·*:·*|[a-zA-Z_]+·*:(?:·+|$))|^·*(?:-·+)*)("(?:[^"\\]|\\.)*"|(?:'[^']*')+)?`, "·", `[ `+oddSpaces+`]`))
)

// plainSpaces mends the spaces that lay a file out, and leaves those inside its values.
func plainSpaces(text []byte) []byte {
	if !oddSpace.Match(text) {
		return text
	}
	return layout.ReplaceAllFunc(text, func(match []byte) []byte {
		if !oddSpace.Match(match) {
			return match
		}
		end := len(layout.FindSubmatch(match)[1]) // where the value starts
		return append(oddSpace.ReplaceAll(match[:end], []byte(" ")), match[end:]...)
	})
}

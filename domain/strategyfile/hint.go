package strategyfile

import (
	"bytes"
	"regexp"
	"slices"
)

// slip is a mistake that is hard to see, and that a parser reports as something else.
type slip struct {
	form   *regexp.Regexp
	advice string
}

// lookalikes are the characters that a word processor, a web page or an input
// method puts in place of those that the syntax needs.
var lookalikes = []slip{
	{regexp.MustCompile(`(^|[-:,{\[]) *[\x{a0}\x{2000}-\x{200b}\x{202f}\x{3000}\x{feff}]`), "a non-breaking, ideographic or zero-width space stands where a plain space must"},
	{regexp.MustCompile(`(^|[-,{])\s*"?[a-z_]+"?\s*：`), `a full-width colon (：) follows a key; type ": "`},
	{regexp.MustCompile(`，\s*"?[a-z_]+"?[:：]|["\d]，\s*$`), `a full-width comma (，) stands between fields; type ", "`},
	{regexp.MustCompile(`(^|[:,{\[])\s*[“”‘’]`), `curly quotes do not quote; type "`},
}

var slips = append(slices.Clip(lookalikes),
	slip{regexp.MustCompile("^\\s*```"), "remove the ``` lines that came along from Markdown"},
	slip{regexp.MustCompile(`^\s*(//|/\*)`), "a comment in YAML starts with #"},
	slip{regexp.MustCompile(`^[ -]*\t`), "the line is indented with a tab; indent with spaces"},
	slip{regexp.MustCompile(`(^|[-,{])\s*[a-z_]+:[^\s/]`), "a colon after a key needs a space after it"},
	slip{regexp.MustCompile(`^[ -]*[a-z_]+: +([^"'{\[\s].*:( |$)|[%@*` + "`" + `]|\[.*\] *[^\s#]|".*" *[^\s#])`), "put the whole value in quotes"},
)

// hint names the first slip on a line, as the end of a message.
func hint(text []byte, number int, among []slip) string {
	line := lineText(text, number)
	line = line[:min(len(line), 1000)]
	for _, slip := range among {
		if slip.form.Match(line) {
			return "; " + slip.advice
		}
	}
	return ""
}

func lineText(text []byte, number int) []byte {
	line, _, _ := bytes.Cut(text[lineStart(text, number):], []byte("\n"))
	return line
}

// lineStart is the offset of a line.
func lineStart(text []byte, number int) (offset int) {
	for line := range bytes.Lines(text) {
		if number--; number <= 0 {
			break
		}
		offset += len(line)
	}
	return offset
}

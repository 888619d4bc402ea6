// Package strategyfile reads and writes the strategy file, in YAML or JSON.
package strategyfile

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"reflect"
	"slices"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/tombola-engine/tombola/domain"
	"github.com/tombola-engine/tombola/domain/strategy"
)

// MaxBytes is the largest strategy file: room for a blacklist of 200,000 UUIDs.
const MaxBytes = 8 << 20

// maxNodes bounds the keys and values in a file once its aliases are expanded.
const maxNodes = 200_000

var errTooBig = refuse(0, "the file holds or expands to more than %d keys and values, or more than %d MiB of text", maxNodes, MaxBytes>>20)

// Read parses and checks a strategy file. The error lists every problem with
// its line. id stands in when the file gives none, and must otherwise match it;
// pass 0 to take the file's own.
func Read(source io.Reader, id int64) (*strategy.Plan, error) {
	s, d, err := decodeFile(source)
	if err != nil {
		return nil, err
	}
	if s.ID = cmp.Or(s.ID, id); id != 0 && s.ID != id {
		d.problem("id", "the file is for strategy %d, but it was sent to strategy %d", s.ID, id)
	}
	plan, err := strategy.Compile(s)
	if refused, ok := errors.AsType[*domain.Error](err); ok {
		d.place(refused.Problems)
	}
	if len(d.problems) > 0 {
		slices.SortStableFunc(d.problems, func(a, b domain.Problem) int { return cmp.Compare(a.Line, b.Line) })
		return nil, strategy.Refuse(d.problems)
	}
	return plan, err
}

// decodeFile reads the fields, and leaves their problems with the decoder.
func decodeFile(source io.Reader) (s strategy.Strategy, d *decoder, err error) {
	text, err := readText(source)
	if err != nil {
		return s, nil, err
	}
	root, err := parse(text)
	if err != nil {
		return s, nil, err
	}
	d = &decoder{text: text, lines: map[string]int{}, spoiled: map[string]bool{}, bareTags: findBareTags(text)}
	if d.decode(withoutAnnotations(root), "", reflect.ValueOf(&s).Elem()); d.exhausted() {
		return s, nil, errTooBig
	}
	return s, d, nil
}

// readText gives the file as UTF-8, with one kind of line end.
func readText(source io.Reader) ([]byte, error) {
	limited := &io.LimitedReader{R: source, N: MaxBytes + 1}
	text, err := io.ReadAll(transform.NewReader(limited, unicode.BOMOverride(transform.Nop)))
	if err != nil {
		return nil, err
	}
	if limited.N == 0 {
		return nil, domain.Errorf(domain.TooLarge, "too_large", "a strategy file may be at most %d MiB", MaxBytes>>20)
	}
	if bytes.Contains(text, []byte("\r")) {
		text = bytes.ReplaceAll(bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n")), []byte("\r"), []byte("\n"))
	}
	number := 0
	for line := range bytes.Lines(text) {
		if number++; !utf8.Valid(line) || bytes.IndexByte(line, 0) >= 0 {
			return nil, refuse(number, "the text is not UTF-8; it may be GBK, Windows-1252 or UTF-16 without a byte-order mark. Save the file as UTF-8")
		}
	}
	return plainSpaces(text), nil
}

// parse leaves JSON to a parser of its own. YAML reads nearly all of it, but not
// the \ud83c\udf81 that encoders write for an emoji, and takes // for text.
func parse(text []byte) (*yaml.Node, error) {
	if !startsAsJSON.Match(text) {
		return parseYAML(text)
	}
	strict, hadComments := strictJSON(text)
	syntaxErr := checkJSON(strict)
	if syntaxErr == nil {
		return parseJSON(strict, maxNodes)
	}
	if !hadComments {
		if root, err := parseYAML(text); err == nil {
			return root, nil
		}
	}
	return nil, syntaxErr
}

// withoutAnnotations drops the top-level fields that are not the strategy's own:
// an editor's schema, and the pair that the API adds, so that what it gave can be
// edited and sent back. A state on its own is refused, since it would do nothing.
func withoutAnnotations(root *yaml.Node) *yaml.Node {
	if root.Kind != yaml.MappingNode {
		return root
	}
	pairs := slices.Collect(slices.Chunk(root.Content, 2))
	has := func(key string) bool {
		return slices.ContainsFunc(pairs, func(pair []*yaml.Node) bool { return pair[0].Value == key })
	}
	fromAPI := has("state") && has("version")
	root.Content = slices.Concat(slices.DeleteFunc(pairs, func(pair []*yaml.Node) bool {
		key := pair[0].Value
		return key == "$schema" || fromAPI && (key == "state" || key == "version")
	})...)
	return root
}

// refuse is the error for a file that cannot be read on.
func refuse(line int, format string, args ...any) error {
	return strategy.Refuse([]domain.Problem{{Line: line, Message: fmt.Sprintf(format, args...)}})
}

// lineAt is the line of a byte, from 1.
func lineAt(text []byte, offset int) int {
	return 1 + bytes.Count(text[:min(max(offset, 0), len(text))], []byte("\n"))
}

package strategy

import (
	"fmt"
	"regexp"
	"regexp/syntax"
	"strconv"
	"strings"
	"unicode/utf8"
)

// A few bytes of a pattern can take megabytes to compile, so each is priced
// first. A unit is about one byte allocated or 5 ns, whichever is dearer.
const (
	maxPatternsCost = 96_000_000 // of a strategy's different patterns together

	costPerPatternByte  = 200
	costPerInstruction  = 500
	costPerUnicodeClass = 60_000 // such as \pL, which is copied, folded and sorted
	costPerFoldedRune   = 16     // ignoring case looks up each character of a range

	lastRuneWithCase = 0x1e943
	lastShortEscape  = 0o777
)

// pattern is the right side of a matches.
type pattern struct {
	*regexp.Regexp
	instructions int64
}

// Patterns compiles each different pattern once, within a limit on their cost.
// It is for one goroutine.
type Patterns struct {
	bySource    map[string]*pattern
	cost, extra int64
}

// NewSharedPatterns is for a reader that keeps many versions of a strategy. They
// get room for two strategies' patterns, and more in step with their length.
func NewSharedPatterns() *Patterns { return &Patterns{extra: maxPatternsCost} }

// forRules makes room for one more version. With none shared it gives nil.
func (s *Patterns) forRules(rules []byte) *Patterns {
	if s != nil {
		s.extra += int64(len(rules)) * costPerPatternByte
	}
	return s
}

func (s *Patterns) compile(source string) (*pattern, error) {
	if known := s.bySource[source]; known != nil {
		return known, nil
	}
	if err := s.spend(parseCost(source), source); err != nil {
		return nil, err
	}
	parsed, err := syntax.Parse(source, syntax.Perl)
	if err != nil {
		return nil, err
	}
	compiled := &pattern{instructions: instructionsOf(parsed)}
	if err := s.spend(compiled.instructions*costPerInstruction, source); err != nil {
		return nil, err
	}
	// The empty group matches anywhere. It keeps regexp from building a one-pass
	// matcher for a pattern that starts with ^, at a cost cubic in its length.
	if compiled.Regexp, err = regexp.Compile("()" + source); err != nil {
		return nil, err
	}
	if s.bySource == nil {
		s.bySource = map[string]*pattern{}
	}
	s.bySource[source] = compiled
	return compiled, nil
}

func (s *Patterns) spend(cost int64, source string) error {
	if s.cost+cost > maxPatternsCost+s.extra {
		return fmt.Errorf("the pattern %s is too large, alone or with the strategy's other patterns: "+
			"use smaller counts in { }, fewer classes such as \\pL, or one pattern in many conditions", quote(source))
	}
	s.cost += cost
	return nil
}

var (
	ignoresCase  = regexp.MustCompile(`\(\?[msU]*i`)
	wideRangeEnd = regexp.MustCompile(`-(?:\\x\{([[:xdigit:]]+)\}|([^\x00-\x7f]))`)
)

// parseCost goes by the text, and errs on the dear side.
func parseCost(source string) int64 {
	cost := int64(len(source)*costPerPatternByte + (strings.Count(source, `\p`)+strings.Count(source, `\P`))*costPerUnicodeClass)
	if !ignoresCase.MatchString(source) {
		return cost
	}
	cost += int64(strings.Count(source, `-\`)) * lastShortEscape * costPerFoldedRune
	for _, end := range wideRangeEnd.FindAllStringSubmatch(source, -1) {
		escaped, _ := strconv.ParseInt(end[1], 16, 32) // 0 when the end is typed as it is
		typed, size := utf8.DecodeRuneInString(end[2])
		if size == 0 {
			typed = rune(escaped)
		}
		cost += int64(min(typed, lastRuneWithCase)) * costPerFoldedRune
	}
	return cost
}

// instructionsOf is about the length of a pattern's program, with its repeats written out.
func instructionsOf(re *syntax.Regexp) int64 {
	var inner int64
	for _, sub := range re.Sub {
		inner += instructionsOf(sub)
	}
	switch re.Op {
	case syntax.OpLiteral:
		return int64(len(re.Rune))
	case syntax.OpConcat:
		return inner
	case syntax.OpAlternate:
		return inner + int64(len(re.Sub))
	case syntax.OpRepeat:
		return int64(max(re.Min, re.Max, 1)) * (inner + 1)
	}
	return inner + 1
}

// Package domain holds what every part of the engine shares: its errors, the
// form of an id, and who is acting.
package domain

import (
	"errors"
	"fmt"
	"strings"
	"time"
)

// Kind says whose fault an error is and whether trying again can help.
type Kind int

// The kinds of error. Each has one HTTP status.
const (
	Invalid Kind = iota + 1
	Unauthorized
	Forbidden
	NotFound
	Refused  // well formed, but not possible in this state
	Outdated // the caller edited something that has changed since
	TooLarge
	Throttled
	Unavailable
)

// Error is a failure that a caller may read. Any other error is internal: it
// is logged, and the caller is told only to try again.
type Error struct {
	Kind     Kind
	Code     string // stable, for programs
	Detail   string // for people
	RetryAt  time.Time
	Problems []Problem
}

// Errorf makes an Error with a formatted detail.
func Errorf(kind Kind, code, format string, args ...any) *Error {
	return &Error{Kind: kind, Code: code, Detail: fmt.Sprintf(format, args...)}
}

// Invalidf reports a request that can never succeed as it stands.
func Invalidf(format string, args ...any) *Error {
	return Errorf(Invalid, "invalid_request", format, args...)
}

func (e *Error) Error() string {
	var text strings.Builder
	text.WriteString(e.Detail)
	for _, problem := range e.Problems {
		text.WriteString("\n  " + problem.String())
	}
	return text.String()
}

// KindOf gives the kind of the Error within err, or zero.
func KindOf(err error) Kind {
	if known, ok := errors.AsType[*Error](err); ok {
		return known.Kind
	}
	return 0
}

// ErrOverloaded is the answer of a queue that is full.
var ErrOverloaded = Errorf(Unavailable, "overloaded", "the server is past its capacity; try again shortly")

// ErrBadCursor is the answer to a cursor that no page gave.
var ErrBadCursor = Invalidf("cursor is not one that this route gave; pass next_cursor as it came")

// Problem is one fault in a document, with its place.
type Problem struct {
	Path    string `json:"path" doc:"The field at fault, such as awards[2].weight."`
	Line    int    `json:"line,omitempty" doc:"Its line, when the document came as text."`
	Message string `json:"message"`
}

func (p Problem) String() string {
	text := p.Message
	if p.Path != "" {
		text = p.Path + ": " + text
	}
	if p.Line > 0 {
		text = fmt.Sprintf("line %d: %s", p.Line, text)
	}
	return text
}

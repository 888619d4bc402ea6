package domain

import (
	"context"
	"strings"
	"unicode"
	"unicode/utf8"
)

// MaxIDBytes is the longest user, request, order or SKU id.
const MaxIDBytes = 128

// CheckID refuses an id that could not be stored and compared byte for byte.
func CheckID(field, id string) error {
	switch {
	case id == "":
		return Invalidf("%s is required: a string of 1 to %d bytes", field, MaxIDBytes)
	case len(id) > MaxIDBytes:
		return Invalidf("%s is %d bytes long; the limit is %d", field, len(id), MaxIDBytes)
	case strings.ContainsFunc(id, unfitForID):
		return Invalidf("%s must be valid UTF-8 without control characters", field)
	}
	return nil
}

// JSON decoding turns every broken sequence into U+FFFD, which would make two
// different ids one.
func unfitForID(r rune) bool { return r == utf8.RuneError || unicode.IsControl(r) }

type actorKey struct{}

// WithActor names who is acting, for the admin log.
func WithActor(ctx context.Context, actor string) context.Context {
	return context.WithValue(ctx, actorKey{}, actor)
}

// Actor is who is acting: a key's label, or "system".
func Actor(ctx context.Context) string {
	if actor, ok := ctx.Value(actorKey{}).(string); ok {
		return actor
	}
	return "system"
}

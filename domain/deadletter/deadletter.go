// Package deadletter keeps background work that was given up on, until an
// admin replays or discards it.
package deadletter

import (
	"context"
	"maps"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/tombola-engine/tombola/domain"
)

// Letter is one piece of work that failed too often. There is at most one for
// each kind and key; work that fails again gets a new id.
type Letter struct {
	ID        int64     `json:"id,string"`
	Kind      string    `json:"kind" doc:"The sort of work, such as webhook."`
	Key       string    `json:"key" doc:"Names the work within its kind."`
	Attempts  int       `json:"attempts"`
	LastError string    `json:"last_error"`
	CreatedAt time.Time `json:"created_at"`
}

// Handler does the work of a letter again, or queues it. It must be safe to
// call twice with one key.
type Handler func(ctx context.Context, key string) error

// Store keeps the letters.
type Store interface {
	// DeadLetters lists the letters below an id, newest first. An empty kind lists all.
	DeadLetters(ctx context.Context, kind string, before int64, limit int) ([]Letter, error)
	// RemoveDeadLetters writes the action to the admin log as well.
	RemoveDeadLetters(ctx context.Context, action string, letters []Letter) error
}

// Office lists, replays and discards letters.
type Office struct {
	Store    Store
	Handlers map[string]Handler // by kind
}

// Kinds lists the kinds that can be replayed.
func (o *Office) Kinds() []string { return slices.Sorted(maps.Keys(o.Handlers)) }

// List gives the letters below an id, newest first. An empty kind lists all.
func (o *Office) List(ctx context.Context, kind string, before int64, limit int) ([]Letter, error) {
	if kind != "" && o.Handlers[kind] == nil {
		return nil, domain.Invalidf("kind must be one of %s", strings.Join(o.Kinds(), ", "))
	}
	return o.Store.DeadLetters(ctx, kind, before, limit)
}

func (o *Office) find(ctx context.Context, id int64) ([]Letter, error) {
	letters, err := o.Store.DeadLetters(ctx, "", min(id, math.MaxInt64-1)+1, 1)
	if err == nil && (len(letters) == 0 || letters[0].ID != id) {
		return nil, domain.Errorf(domain.NotFound, "dead_letter_not_found", "there is no dead letter %d; it may have been replayed or discarded", id)
	}
	return letters, err
}

// Replay hands one letter back to its handler. If that fails, the letter stays.
func (o *Office) Replay(ctx context.Context, id int64) error {
	letters, err := o.find(ctx, id)
	if err != nil {
		return err
	}
	return o.ReplayAll(ctx, letters)
}

// ReplayAll replays letters up to the first that fails. It removes each only
// after its handler has it, so a crash in between loses nothing.
func (o *Office) ReplayAll(ctx context.Context, letters []Letter) error {
	var failure error
	for i, letter := range letters {
		if handler := o.Handlers[letter.Kind]; handler == nil {
			failure = domain.Errorf(domain.Refused, "unknown_kind", "this release cannot replay a dead letter of kind %q", letter.Kind)
		} else {
			failure = handler(ctx, letter.Key)
		}
		if failure != nil {
			letters = letters[:i]
			break
		}
	}
	if len(letters) > 0 {
		if err := o.Store.RemoveDeadLetters(ctx, "replay dead letters", letters); err != nil {
			return err
		}
	}
	return failure
}

// Discard drops a letter for good. Its work stays undone.
func (o *Office) Discard(ctx context.Context, id int64) error {
	letters, err := o.find(ctx, id)
	if err != nil {
		return err
	}
	return o.Store.RemoveDeadLetters(ctx, "discard dead letter", letters)
}

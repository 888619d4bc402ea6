package httpapi

import (
	"context"
	"math"
	"net/http"

	"github.com/tombola-engine/tombola/domain/deadletter"
)

// DeadLetterList is a page of dead letters, newest first.
type DeadLetterList struct {
	DeadLetters []deadletter.Letter `json:"dead_letters"`
	NextCursor  string              `json:"next_cursor" doc:"Empty on the last page."`
}

// Replayed is how many dead letters went back to work.
type Replayed struct {
	Replayed   int    `json:"replayed"`
	NextCursor string `json:"next_cursor" doc:"Empty when no older letter is left."`
}

// Discarded is how many dead letters were dropped.
type Discarded struct {
	Discarded int `json:"discarded"`
}

type deadLettersInput struct {
	Page
	Kind string `query:"kind" doc:"Default: every kind."`
}

type deadLetterPath struct {
	ID int64 `path:"letter_id"`
}

// ServeDeadLetters adds the listing and replay of work that was given up on.
func (a *API) ServeDeadLetters(office *deadletter.Office) {
	page := func(ctx context.Context, in *deadLettersInput) ([]deadletter.Letter, string, error) {
		return pageOf(in.Page, math.MaxInt64,
			func(before int64, limit int) ([]deadletter.Letter, error) {
				return office.List(ctx, in.Kind, before, limit)
			},
			func(letter deadletter.Letter) int64 { return letter.ID })
	}
	handle(a, route{admin, http.MethodGet, "/v1/dead-letters", "listDeadLetters", "List the work that was given up on"},
		func(ctx context.Context, in *deadLettersInput) (*reply[DeadLetterList], error) {
			letters, next, err := page(ctx, in)
			return replyWith(DeadLetterList{letters, next}, err)
		})
	handle(a, route{admin, http.MethodPost, "/v1/dead-letters/replay", "replayDeadLetters", "Replay a page of dead letters"},
		func(ctx context.Context, in *deadLettersInput) (*reply[Replayed], error) {
			letters, next, err := page(ctx, in)
			if err != nil {
				return nil, err
			}
			return replyWith(Replayed{len(letters), next}, office.ReplayAll(ctx, letters))
		})
	handle(a, route{admin, http.MethodPost, "/v1/dead-letters/{letter_id}/replay", "replayDeadLetter", "Replay one dead letter"},
		func(ctx context.Context, in *deadLetterPath) (*reply[Replayed], error) {
			return replyWith(Replayed{Replayed: 1}, office.Replay(ctx, in.ID))
		})
	handle(a, route{admin, http.MethodDelete, "/v1/dead-letters/{letter_id}", "discardDeadLetter", "Drop a dead letter and leave its work undone"},
		func(ctx context.Context, in *deadLetterPath) (*reply[Discarded], error) {
			return replyWith(Discarded{1}, office.Discard(ctx, in.ID))
		})
}

package delivery

import (
	"context"
	"slices"
	"strconv"

	"github.com/tombola-engine/tombola/domain"
)

// Query asks for a page of a strategy's wins.
type Query struct {
	Strategy int64
	Award    int64 // optional
	Stage    Stage // optional; Pending includes the claimed
	Cursor   string
	Limit    int
}

func (q Query) position(start int64) (int64, error) {
	if q.Cursor == "" {
		return start, nil
	}
	id, err := strconv.ParseInt(q.Cursor, 10, 64)
	if err != nil || id < 0 {
		return 0, domain.ErrBadCursor
	}
	return id, nil
}

// Feed gives the wins past a cursor, oldest first, and the cursor to go on from.
// It reads only sealed draws, so no win can turn up behind a cursor that it gave.
func (d *Desk) Feed(ctx context.Context, q Query) (wins []*Win, next string, more bool, err error) {
	after, err := q.position(0)
	if err != nil {
		return nil, "", false, err
	}
	if err := d.Engine.CheckExists(q.Strategy); err != nil {
		return nil, "", false, err
	}
	sealed, err := d.Store.Seal(ctx, q.Strategy)
	if err != nil {
		return nil, "", false, err
	}
	if after > sealed { // another strategy's, say: to take it would skip wins in silence
		return nil, "", false, domain.ErrBadCursor
	}
	wins, rest, err := d.scan(ctx, Span{Strategy: q.Strategy, After: after, UpTo: sealed, Limit: q.Limit})
	return wins, strconv.FormatInt(rest.After, 10), !rest.Empty(), err
}

// maxSteps bounds the reads of one page.
const maxSteps = 5

// List gives a page of wins, newest first, and the cursor of the next, empty on
// the last. Its work is bounded, so a page before the last may be short.
func (d *Desk) List(ctx context.Context, q Query) (page []*Win, next string, err error) {
	span := Span{Strategy: q.Strategy, NewestFirst: true, Limit: q.Limit}
	if q.Award != 0 {
		span.Awards = []int64{q.Award}
	}
	if span.UpTo, err = q.position(endless); err != nil {
		return nil, "", err
	}
	if err := d.Engine.CheckExists(q.Strategy); err != nil {
		return nil, "", err
	}
	followed, err := d.Store.Cursor(ctx, q.Strategy, ForWebhook)
	if err != nil {
		return nil, "", err
	}
	for step := 0; step < maxSteps && !span.Empty(); step++ {
		wins, upTo, err := d.step(ctx, q.Stage, span, followed)
		if err != nil {
			return nil, "", err
		}
		for _, w := range wins {
			if len(page) == q.Limit {
				return page, strconv.FormatInt(w.ID, 10), nil
			}
			if q.Stage == "" || q.Stage == w.Stage() && w.StateAt(d.now()) == w.State || q.Stage == Stage(Pending) && w.Stage() == ClaimedStage {
				page = append(page, w)
			}
		}
		span.UpTo = upTo
	}
	if span.Empty() {
		return page, "", nil
	}
	return page, strconv.FormatInt(span.UpTo, 10), nil
}

// step reads the top of a span in the cheapest way, and gives the id to go on from.
func (d *Desk) step(ctx context.Context, stage Stage, span Span, followed Cursor) ([]*Win, int64, error) {
	switch {
	case stage == "":
		span.Limit++ // to tell whether the page is the last
	case stage != Stage(Pending):
		return d.stored(ctx, span, stage)
	case span.UpTo > followed.From && span.UpTo <= followed.At: // here every win is stored
		span.After = followed.From
		return d.stored(ctx, span, stage, ClaimedStage)
	default:
		if span.Limit = MaxWinsAtOnce + 1; span.UpTo > followed.At { // many may have ended
			span.After = followed.At
		}
	}
	wins, rest, err := d.scan(ctx, span)
	return wins, rest.UpTo, err
}

func (d *Desk) scan(ctx context.Context, span Span) ([]*Win, Span, error) {
	records, rest, err := d.Store.ScanWins(ctx, span)
	if err != nil {
		return nil, rest, err
	}
	wins, err := d.Wins(ctx, records)
	return wins, rest, err
}

func (d *Desk) stored(ctx context.Context, span Span, stages ...Stage) ([]*Win, int64, error) {
	span.Limit++
	var ids []int64
	for _, stage := range stages {
		some, err := d.Store.WinsAt(ctx, stage, span)
		if err != nil {
			return nil, 0, err
		}
		ids = append(ids, some...)
	}
	slices.Sort(ids)
	upTo := span.After
	if len(ids) >= span.Limit {
		ids = ids[len(ids)-span.Limit:]
		upTo = ids[0] - 1
	}
	wins, err := d.find(ctx, span.Strategy, ids)
	slices.Reverse(wins)
	return wins, upTo, err
}

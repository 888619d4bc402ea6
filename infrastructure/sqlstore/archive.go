package sqlstore

import (
	"context"
	"strconv"

	"github.com/tombola-engine/tombola/domain"
	"github.com/tombola-engine/tombola/domain/raffle"
)

// ListDraws reads one page along the index that fits the filter, so that its
// cost follows the page. The cursor is the last value of that index's column.
func (s *Store) ListDraws(ctx context.Context, ask raffle.DrawQuery) ([]raffle.Record, string, error) {
	index, column, place := "", "id", func(r *raffle.Record) int64 { return r.ID }
	if ask.User != "" {
		index, column, place = "draw_number", "number", func(r *raffle.Record) int64 { return r.Number }
	} else if ask.Award != 0 {
		index, column, place = "draw_slot", "slot", storedSlot
	}
	past, order := ">", ""
	if ask.NewestFirst {
		past, order = "<", " DESC"
	}

	q := s.selectRecords(index).sql("strategy_id=").int(ask.Strategy)
	if ask.User != "" {
		q.sql(" AND user_id=").bind(ask.User)
	}
	if ask.Award != 0 {
		q.sql(" AND award_id=").int(ask.Award)
	}
	if ask.Cursor != "" {
		after, err := strconv.ParseInt(ask.Cursor, 10, 64)
		if err != nil {
			return nil, "", domain.ErrBadCursor
		}
		q.sql(" AND " + column + past).int(after)
	}
	records, err := q.sql(" ORDER BY "+column+order+" LIMIT ").int(int64(ask.Limit)+1).records(ctx, s.read)
	if err != nil || len(records) <= ask.Limit {
		return records, "", err
	}
	return records[:ask.Limit], strconv.FormatInt(place(&records[ask.Limit-1]), 10), nil
}

// FindDraw reads one draw by its id.
func (s *Store) FindDraw(ctx context.Context, strategy, id int64) (raffle.Record, error) {
	records, err := s.selectRecords("").sql("strategy_id=").int(strategy).sql(" AND id=").int(id).records(ctx, s.read)
	if err != nil {
		return raffle.Record{}, err
	}
	if len(records) == 0 {
		return raffle.Record{}, domain.Errorf(domain.NotFound, "draw_not_found", "strategy %d has no draw %d", strategy, id)
	}
	return records[0], nil
}

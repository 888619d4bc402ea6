package sqlstore

import (
	"context"
	"database/sql"
	"slices"
	"time"

	"github.com/tombola-engine/tombola/domain/delivery"
	"github.com/tombola-engine/tombola/domain/raffle"
)

const (
	// maxScanned bounds the draws that one scan reads.
	maxScanned = 20_000
	// fewWins is how many can be sorted for less than a scan costs.
	fewWins = 5000
)

func (q *query) ofAwards(awards []int64) *query {
	if len(awards) == 0 {
		return q.sql(" AND award_id>0")
	}
	return q.sql(" AND award_id").inNumbers(awards)
}

// along ends a query with a span's range and order, up to the number of its LIMIT.
func (q *query) along(column string, span delivery.Span) *query {
	q.sql(" AND " + column + ">").int(span.After).sql(" AND " + column + "<=").int(span.UpTo).sql(" ORDER BY " + column)
	if span.NewestFirst {
		q.sql(" DESC")
	}
	return q.sql(" LIMIT ")
}

// SealedID gives the last seal without making one.
func (s *Store) SealedID(ctx context.Context, strategy int64) (int64, error) {
	heads, err := headsOf(s.read.WithContext(ctx), []int64{strategy})
	return heads[strategy].SealedID, err
}

// DrawsByID gives the draws that exist, in the order of their ids.
func (s *Store) DrawsByID(ctx context.Context, strategy int64, ids []int64) ([]raffle.Record, error) {
	var records []raffle.Record
	for chunk := range slices.Chunk(slices.Sorted(slices.Values(ids)), rowsPerInsert) {
		some, err := s.selectRecords("").sql("strategy_id=").int(strategy).sql(" AND id").inNumbers(chunk).sql(" ORDER BY id").records(ctx, s.read)
		if err != nil {
			return nil, err
		}
		records = append(records, some...)
	}
	return records, nil
}

// ScanWins reads draws in ever longer stretches, so that its cost follows the
// wins while they are common, and is bounded when they are rare.
func (s *Store) ScanWins(ctx context.Context, span delivery.Span) (wins []raffle.Record, rest delivery.Span, err error) {
	rest = span
	for stretch, scanned := 2*span.Limit, 0; len(wins) < span.Limit && !rest.Empty(); stretch *= 4 {
		if stretch = min(stretch, maxScanned-scanned); stretch == 0 {
			few, all, err := s.rareWins(ctx, rest, span.Limit-len(wins))
			if all {
				wins, rest = append(wins, few...), past(rest, few, span.Limit-len(wins))
			}
			return wins, rest, err
		}
		scanned += stretch
		edge, err := s.drawAt(ctx, rest, stretch-1)
		if err != nil {
			return nil, rest, err
		}
		part := rest
		if len(edge) > 0 && span.NewestFirst {
			part.After = edge[0] - 1
		} else if len(edge) > 0 {
			part.UpTo = edge[0]
		}
		wanted := span.Limit - len(wins)
		found, err := s.selectRecords("").sql("strategy_id=").int(span.Strategy).ofAwards(span.Awards).along("id", part).int(int64(wanted)).records(ctx, s.read)
		if err != nil {
			return nil, rest, err
		}
		if wins = append(wins, found...); len(found) < wanted && len(edge) > 0 {
			rest = rest.Past(edge[0])
		} else {
			rest = past(rest, found, wanted)
		}
	}
	return wins, rest, nil
}

// drawAt gives the id of the draw so many places into a span, or none.
func (s *Store) drawAt(ctx context.Context, span delivery.Span, offset int) ([]int64, error) {
	return new(query).sql("SELECT id FROM draw"+s.dialect.using("")+"WHERE strategy_id=").int(span.Strategy).
		along("id", span).sql("1 OFFSET ").int(int64(offset)).numbers(ctx, s.read)
}

// past gives what is left of a span after the first of its wins were asked for.
func past(span delivery.Span, found []raffle.Record, wanted int) delivery.Span {
	switch {
	case len(found) == wanted:
		return span.Past(found[wanted-1].ID)
	case span.NewestFirst:
		return span.Past(span.After + 1)
	}
	return span.Past(span.UpTo)
}

// rareWins finds the first wins of a span through draw_slot, however many draws
// lie between them. It reports false if the strategy has too many for that.
func (s *Store) rareWins(ctx context.Context, span delivery.Span, limit int) ([]raffle.Record, bool, error) {
	ids, err := new(query).sql("SELECT id FROM draw"+s.dialect.using("draw_slot")+"WHERE strategy_id=").int(span.Strategy).
		ofAwards(span.Awards).sql(" LIMIT ").int(fewWins+1).numbers(ctx, s.read)
	if err != nil || len(ids) > fewWins {
		return nil, false, err
	}
	ids = slices.DeleteFunc(ids, func(id int64) bool { return id <= span.After || id > span.UpTo })
	slices.Sort(ids)
	if !span.NewestFirst {
		wins, err := s.DrawsByID(ctx, span.Strategy, ids[:min(len(ids), limit)])
		return wins, err == nil, err
	}
	wins, err := s.DrawsByID(ctx, span.Strategy, ids[max(len(ids)-limit, 0):])
	slices.Reverse(wins)
	return wins, err == nil, err
}

// WinsAt lists the ids of stored wins along an index that holds just those.
func (s *Store) WinsAt(ctx context.Context, stage delivery.Stage, span delivery.Span) ([]int64, error) {
	q := new(query).sql("SELECT draw_id FROM win")
	if len(span.Awards) == 0 {
		q.sql(s.dialect.using("win_stage") + "WHERE ")
	} else {
		q.sql(s.dialect.using("win_award") + "WHERE award_id=").int(span.Awards[0]).sql(" AND ")
	}
	return q.sql("strategy_id=").int(span.Strategy).sql(" AND stage=").bind(string(stage)).along("draw_id", span).int(int64(span.Limit)).numbers(ctx, s.read)
}

// Overdue gives, by strategy, the stored wins whose claim is longest past its deadline.
func (s *Store) Overdue(ctx context.Context, now time.Time, limit int) (map[int64][]int64, error) {
	overdue := map[int64][]int64{}
	q := new(query).sql("SELECT strategy_id, draw_id FROM win" + s.dialect.using("win_deadline") + "WHERE lapses_at<=").int(now.UnixMilli()).
		sql(" ORDER BY lapses_at LIMIT ").int(int64(limit))
	return overdue, q.each(ctx, s.read, func(rows *sql.Rows) error {
		var strategy, draw int64
		err := rows.Scan(&strategy, &draw)
		overdue[strategy] = append(overdue[strategy], draw)
		return err
	})
}

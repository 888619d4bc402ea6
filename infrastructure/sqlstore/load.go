package sqlstore

import (
	"cmp"
	"context"
	"database/sql"
	"slices"

	"gorm.io/gorm"

	"github.com/tombola-engine/tombola/domain/raffle"
	"github.com/tombola-engine/tombola/domain/strategy"
	"github.com/tombola-engine/tombola/infrastructure/batch"
)

type loadKey struct {
	raffle.PlayerKey
	requestID string
}

type loadCall struct {
	loadKey
	lastOnly bool
}

// Load gives a player's state and the stored answer to a request, if any.
func (s *Store) Load(player raffle.PlayerKey, requestID string, lastOnly bool) (raffle.Past, error) {
	return s.loads.Do(loadCall{loadKey{player, requestID}, lastOnly})
}

// readPasts reads states before answers. In the other order, a request that
// commits elsewhere in between would be charged for and not found.
func (s *Store) readPasts(ctx context.Context, calls []*batch.Call[loadCall, raffle.Past]) error {
	players := make([]raffle.PlayerKey, len(calls))
	for i, call := range calls {
		players[i] = call.In.PlayerKey
	}
	latest, err := s.latestDraws(ctx, players)
	if err != nil || len(latest) == 0 {
		return err
	}
	var requests []loadKey
	for _, call := range calls {
		if last, known := latest[call.In.PlayerKey]; known {
			call.Out.LastID = last.id
			call.Out.Player, call.Err = strategy.DecodePlayer(last.player)
			if !call.In.lastOnly || last.requestID == call.In.requestID {
				requests = append(requests, call.In.loadKey)
			}
		}
	}
	answers, err := s.answers(ctx, requests)
	for _, call := range calls {
		call.Out.Answer = answers[call.In.loadKey]
	}
	return err
}

type latestDraw struct {
	id, number int64
	requestID  string
	player     []byte
}

// latestDraws finds each player by their first draw, and from there their last:
// one probe for a new player and three for any other, however long their past.
func (s *Store) latestDraws(ctx context.Context, players []raffle.PlayerKey) (map[raffle.PlayerKey]latestDraw, error) {
	byNumber := s.dialect.using("draw_number")
	// MySQL sorts the player's whole past unless the order names every column of the index.
	q := s.anyPlayer("SELECT d.strategy_id, d.user_id, d.id, d.number, d.request_id, d.player FROM draw f"+byNumber+
		s.dialect.join+"draw d"+s.dialect.using("")+"ON d.strategy_id=f.strategy_id AND d.id=(SELECT l.id FROM draw l"+byNumber+
		"WHERE l.strategy_id=f.strategy_id AND l.user_id=f.user_id ORDER BY l.strategy_id DESC, l.user_id DESC, l.number DESC LIMIT 1) WHERE ",
		"f.", players, " AND f.number=1")
	latest := map[raffle.PlayerKey]latestDraw{}
	err := q.each(ctx, s.drawRead, func(rows *sql.Rows) error {
		var player raffle.PlayerKey
		var last latestDraw
		err := rows.Scan(&player.Strategy, &player.User, &last.id, &last.number, &last.requestID, &last.player)
		latest[player] = last
		return err
	})
	return latest, err
}

func (s *Store) answers(ctx context.Context, requests []loadKey) (map[loadKey][]raffle.Record, error) {
	var records []raffle.Record
	for chunk := range slices.Chunk(requests, maxOrTerms) {
		found, err := anyOf(s, string(s.selectRecords("draw_request").text), chunk, func(q *query, request loadKey) {
			q.sql("strategy_id=").int(request.Strategy).sql(" AND user_id=").bind(request.User).sql(" AND request_id=").bind(request.requestID)
		}).records(ctx, s.drawRead)
		if err != nil {
			return nil, err
		}
		records = append(records, found...)
	}
	slices.SortFunc(records, func(a, b raffle.Record) int { return cmp.Compare(a.Part, b.Part) })
	answers := map[loadKey][]raffle.Record{}
	for _, record := range records {
		key := loadKey{record.PlayerKey, record.RequestID}
		answers[key] = append(answers[key], record)
	}
	return answers, nil
}

type headRow struct {
	StrategyID      int64 `gorm:"primaryKey;autoIncrement:false"`
	State           raffle.State
	Version         int64
	AssembledAt     int64
	Revision        int64
	ReturnsRevision int64
	SealedID        int64
}

func (headRow) TableName() string { return "strategy_head" }

func (h headRow) head() raffle.Head {
	return raffle.Head{State: h.State, Version: h.Version, AssembledAt: h.AssembledAt, Revision: h.Revision, ReturnsRevision: h.ReturnsRevision}
}

// Head reads what a strategy runs now.
func (s *Store) Head(id int64) (raffle.Head, error) { return s.heads.Do(id) }

func (s *Store) readHeads(ctx context.Context, calls []*batch.Call[int64, raffle.Head]) error {
	ids := make([]int64, len(calls))
	for i, call := range calls {
		ids[i] = call.In
	}
	heads, err := headsOf(s.drawRead.WithContext(ctx), ids)
	for _, call := range calls {
		call.Out = heads[call.In].head()
	}
	return err
}

func headsOf(db *gorm.DB, ids []int64) (map[int64]headRow, error) {
	slices.Sort(ids)
	var rows []headRow
	err := db.Where("strategy_id IN ?", slices.Compact(ids)).Order("strategy_id").Find(&rows).Error
	heads := make(map[int64]headRow, len(rows))
	for _, row := range rows {
		heads[row.StrategyID] = row
	}
	return heads, err
}

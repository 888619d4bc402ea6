package sqlstore

import (
	"context"
	"database/sql"

	"github.com/tombola-engine/tombola/domain/odds"
	"github.com/tombola-engine/tombola/domain/raffle"
	"github.com/tombola-engine/tombola/domain/strategy"
)

// Tallies flushes first, so that its cost follows the draws since the last flush.
func (s *Store) Tallies(ctx context.Context, strategy, version int64) (tallies []odds.Tally, err error) {
	if err := s.Flush(ctx, strategy); err != nil {
		return nil, err
	}
	err = s.read.WithContext(ctx).Model(&tallyRow{}).Select("pool, picked, award_id AS award, draws").
		Where("strategy_id = ? AND version = ?", strategy, version).Scan(&tallies).Error
	return tallies, err
}

// PlayerAfter reads the counts that one draw stored. Without such a draw it
// gives a new player.
func (s *Store) PlayerAfter(ctx context.Context, key raffle.PlayerKey, number int64) (player strategy.Player, err error) {
	q := new(query).sql("SELECT player FROM draw" + s.dialect.using("draw_number") + "WHERE strategy_id=").int(key.Strategy).
		sql(" AND user_id=").bind(key.User).sql(" AND number=").int(number).sql(" AND player IS NOT NULL")
	err = q.each(ctx, s.read, func(rows *sql.Rows) error {
		var packed []byte
		if err = rows.Scan(&packed); err == nil {
			player, err = strategy.DecodePlayer(packed)
		}
		return err
	})
	return player, err
}

// DrawsByPlayer reads the rest of one player and then the players after: two
// plain ranges of draw_number, which every database seeks straight to.
func (s *Store) DrawsByPlayer(ctx context.Context, after raffle.PlayerKey, number, upTo int64, limit int) ([]raffle.Record, error) {
	page := func() *query {
		return s.selectRecords("draw_number").sql("strategy_id=").int(after.Strategy).sql(" AND id<=").int(upTo)
	}
	rest, err := page().sql(" AND user_id=").bind(after.User).sql(" AND number>").int(number).
		sql(" ORDER BY number LIMIT ").int(int64(limit)).records(ctx, s.read)
	if err != nil || len(rest) == limit {
		return rest, err
	}
	others, err := page().sql(" AND user_id>").bind(after.User).sql(" ORDER BY user_id, number LIMIT ").int(int64(limit-len(rest))).records(ctx, s.read)
	return append(rest, others...), err
}

// GrantedTo reads one range of player_grant for some players, who are of one
// strategy and in order. It keeps only their rows.
func (s *Store) GrantedTo(ctx context.Context, players []raffle.PlayerKey) (map[string]int64, error) {
	granted := make(map[string]int64, len(players))
	if len(players) == 0 {
		return granted, nil
	}
	for _, player := range players {
		granted[player.User] = 0
	}
	q := new(query).sql("SELECT user_id, draws FROM player_grant WHERE strategy_id=").int(players[0].Strategy).
		sql(" AND user_id BETWEEN ").bind(players[0].User).sql(" AND ").bind(players[len(players)-1].User)
	err := q.each(ctx, s.read, func(rows *sql.Rows) error {
		var user string
		var draws int64
		err := rows.Scan(&user, &draws)
		if _, wanted := granted[user]; wanted {
			granted[user] = draws
		}
		return err
	})
	return granted, err
}

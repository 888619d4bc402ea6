package sqlstore

import (
	"context"
	"database/sql"

	"gorm.io/gorm"

	"github.com/tombola-engine/tombola/domain"
	"github.com/tombola-engine/tombola/domain/raffle"
	"github.com/tombola-engine/tombola/infrastructure/batch"
)

type grantRow struct {
	StrategyID int64
	UserID     string
	RequestID  string
	Draws      int64
	CreatedAt  int64 `gorm:"autoCreateTime:false"`
	CreatedBy  string
}

func (grantRow) TableName() string { return "draw_grant" }

type playerGrantRow struct {
	StrategyID int64
	UserID     string
	Draws      int64
}

func (playerGrantRow) TableName() string { return "player_grant" }

// Grant gives the count that a grant's request stands for, storing it first if
// it is new and accepted.
func (s *Store) Grant(ctx context.Context, grant raffle.Grant, accept bool) (int64, error) {
	if accept {
		err := s.transact(ctx, func(tx *gorm.DB) error {
			row := grantRow{grant.Strategy, grant.User, grant.RequestID, grant.Count, s.now().UnixMilli(), domain.Actor(ctx)}
			if err := tx.Create(&row).Error; err != nil {
				return err
			}
			return insert(tx, []playerGrantRow{{grant.Strategy, grant.User, grant.Count}}, s.addTo([]string{"strategy_id", "user_id"}, "draws"))
		})
		if !isConstraint(err) {
			return grant.Count, err
		}
	}
	var stored grantRow
	err := s.read.WithContext(ctx).Where("strategy_id = ? AND user_id = ? AND request_id = ?", grant.Strategy, grant.User, grant.RequestID).Find(&stored).Error
	return stored.Draws, err
}

// Granted is the sum of a player's grants, spent or not.
func (s *Store) Granted(player raffle.PlayerKey) (int64, error) { return s.grants.Do(player) }

func (s *Store) readGrants(ctx context.Context, calls []*batch.Call[raffle.PlayerKey, int64]) error {
	players := make([]raffle.PlayerKey, len(calls))
	for i, call := range calls {
		players[i] = call.In
	}
	granted, err := s.grantsOf(ctx, players)
	for _, call := range calls {
		call.Out = granted[call.In]
	}
	return err
}

func (s *Store) grantsOf(ctx context.Context, players []raffle.PlayerKey) (map[raffle.PlayerKey]int64, error) {
	granted := map[raffle.PlayerKey]int64{}
	q := s.anyPlayer("SELECT strategy_id, user_id, draws FROM player_grant WHERE ", "", players, "")
	err := q.each(ctx, s.drawRead, func(rows *sql.Rows) error {
		var player raffle.PlayerKey
		var draws int64
		err := rows.Scan(&player.Strategy, &player.User, &draws)
		granted[player] = draws
		return err
	})
	return granted, err
}

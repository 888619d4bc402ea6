package sqlstore

import (
	"context"
	"database/sql"

	"github.com/tombola-engine/tombola/domain/raffle"
)

// EachGap reads one index once. Its key keeps a number from coming twice.
func (s *Store) EachGap(ctx context.Context, strategy int64, found func(raffle.Gap)) error {
	q := new(query).sql("SELECT user_id, COUNT(*), MIN(number), MAX(number) FROM draw" + s.dialect.using("draw_number") + "WHERE strategy_id=").int(strategy).
		sql(" GROUP BY strategy_id, user_id HAVING MIN(number)<>1 OR MAX(number)<>COUNT(*)")
	return q.each(ctx, s.read, func(rows *sql.Rows) error {
		var gap raffle.Gap
		err := rows.Scan(&gap.User, &gap.Draws, &gap.Lowest, &gap.Highest)
		if err == nil {
			found(gap)
		}
		return err
	})
}

// EachWin reads only the award's own wins, and leaves their sorting to the database.
func (s *Store) EachWin(ctx context.Context, strategy, award int64, found func(raffle.PlayerWin)) error {
	q := new(query).sql("SELECT user_id, number, version FROM draw" + s.dialect.using("draw_slot") + withOutcome + "WHERE strategy_id=").int(strategy).
		sql(" AND award_id=").int(award).sql(" ORDER BY user_id, number")
	return q.each(ctx, s.read, func(rows *sql.Rows) error {
		var win raffle.PlayerWin
		err := rows.Scan(&win.User, &win.Number, &win.Version)
		if err == nil {
			found(win)
		}
		return err
	})
}

package sqlstore

import (
	"cmp"
	"context"
	"database/sql"
	"slices"
	"strconv"

	"gorm.io/gorm"

	"github.com/tombola-engine/tombola/domain/raffle"
)

// query is SQL for the path of a draw, where GORM's builder and scanner cost
// too much. Text always goes in as a bound value.
type query struct {
	text []byte
	args []any
}

func (q *query) sql(text string) *query {
	q.text = append(q.text, text...)
	return q
}

func (q *query) int(number int64) *query {
	q.text = strconv.AppendInt(q.text, number, 10)
	return q
}

func (q *query) bind(value any) *query {
	q.args = append(q.args, value)
	return q.sql("?")
}

// sep writes a separator before every item but the first.
func (q *query) sep(index int, separator string) *query {
	if index > 0 {
		q.sql(separator)
	}
	return q
}

// exec and each run on db's transaction, if it is one.
func (q *query) exec(ctx context.Context, db *gorm.DB) error {
	_, err := db.Statement.ConnPool.ExecContext(ctx, string(q.text), q.args...)
	return err
}

func (q *query) each(ctx context.Context, db *gorm.DB, scan func(*sql.Rows) error) error {
	rows, err := db.Statement.ConnPool.QueryContext(ctx, string(q.text), q.args...)
	if err != nil {
		return err
	}
	defer rows.Close()
	for rows.Next() {
		if err := scan(rows); err != nil {
			return err
		}
	}
	return rows.Err()
}

// anyPlayer matches some players in a table with the given prefix, such as "d.".
// more is added to the condition of each strategy.
func (q *query) anyPlayer(prefix string, players []raffle.PlayerKey, more string) *query {
	slices.SortStableFunc(players, func(a, b raffle.PlayerKey) int { return cmp.Compare(a.Strategy, b.Strategy) })
	for i, player := range players {
		if i > 0 && player.Strategy == players[i-1].Strategy {
			q.sql(",").bind(player.User)
			continue
		}
		q.sep(i, ")) OR ").sql("(" + prefix + "strategy_id=").int(player.Strategy).sql(more + " AND " + prefix + "user_id IN (").bind(player.User)
	}
	return q.sql("))")
}

package sqlstore

import (
	"cmp"
	"context"
	"database/sql"
	"encoding/hex"
	"slices"
	"strconv"
	"time"

	"gorm.io/gorm"

	"github.com/tombola-engine/tombola/domain/raffle"
)

// query is SQL for the path of a draw, where GORM's builder and scanner cost
// too much. Text goes in only as a bound value or in hexadecimal.
type query struct {
	text  []byte
	args  []any
	inHex bool // MySQL parses that faster than quoted text; to SQLite it would not be text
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

// maxHexBytes keeps long values from doubling the size of a statement.
const maxHexBytes = 256

func (q *query) string(value string) *query {
	if !q.inHex || len(value) > maxHexBytes {
		return q.bind(value)
	}
	return q.bytes([]byte(value))
}

func (q *query) bytes(value []byte) *query {
	if len(value) > maxHexBytes {
		return q.bind(slices.Clone(value))
	}
	q.text = hex.AppendEncode(append(q.text, "x'"...), value)
	return q.sql("'")
}

// sep writes a separator before every item but the first.
func (q *query) sep(index int, separator string) *query {
	if index > 0 {
		q.sql(separator)
	}
	return q
}

// in writes a list for IN. Keep it to rowsPerInsert: MariaDB turns a list of a
// thousand into a join, which reads the rows in no set order.
func (q *query) in(ids []string) *query {
	q.sql(" IN (")
	for i, id := range ids {
		q.sep(i, ",").bind(id)
	}
	return q.sql(")")
}

func (q *query) inNumbers(numbers []int64) *query {
	q.sql(" IN (")
	for i, number := range numbers {
		q.sep(i, ",").int(number)
	}
	return q.sql(")")
}

// exec and each run on db's transaction, if it is one.
func (q *query) exec(ctx context.Context, db *gorm.DB) error {
	_, err := db.Statement.ConnPool.ExecContext(ctx, string(q.text), q.args...)
	db.Logger.Trace(ctx, time.Time{}, q.summary, err)
	return err
}

func (q *query) each(ctx context.Context, db *gorm.DB, scan func(*sql.Rows) error) (err error) {
	defer func() { db.Logger.Trace(ctx, time.Time{}, q.summary, err) }()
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

// summary is for GORM's logger, which hears of these statements as of GORM's own; see sqliteFile.
func (q *query) summary() (text string, rows int64) { return string(q.text), -1 }

func (q *query) numbers(ctx context.Context, db *gorm.DB) (numbers []int64, err error) {
	err = q.each(ctx, db, func(rows *sql.Rows) error {
		var number int64
		err := rows.Scan(&number)
		numbers = append(numbers, number)
		return err
	})
	return numbers, err
}

// insertRows is insert for a hot path: values writes one row, and tail ends each statement.
func insertRows[Row any](ctx context.Context, tx *gorm.DB, into, tail string, rows []Row, values func(*query, Row)) error {
	for chunk := range slices.Chunk(rows, rowsPerInsert) {
		q := &query{text: make([]byte, 0, 512+64*len(chunk)), args: make([]any, 0, 3*len(chunk))}
		q.sql("INSERT INTO " + into + " VALUES ")
		for i, row := range chunk {
			values(q.sep(i, ",").sql("("), row)
			q.sql(")")
		}
		if err := q.sql(tail).exec(ctx, tx); err != nil {
			return err
		}
	}
	return nil
}

// maxOrTerms stays under SQLite's limit on the parts of a query.
const maxOrTerms = 256

// anyOf finishes a query that ends in WHERE with one condition for each item.
// Given an OR, SQLite would search by what the conditions share and scan the
// rest, so there each gets a SELECT of its own.
func anyOf[Item any](s *Store, selectWhere string, items []Item, condition func(*query, Item)) *query {
	separator := ") OR ("
	if s.dialect.embedded {
		separator = ") UNION ALL " + selectWhere + "("
	}
	q := new(query).sql(selectWhere + "(")
	for i, item := range items {
		condition(q.sep(i, separator), item)
	}
	return q.sql(")")
}

// anyPlayer is anyOf for some players, in a table with the given prefix such as
// "d.". more is added to the condition of each strategy.
func (s *Store) anyPlayer(selectWhere, prefix string, players []raffle.PlayerKey, more string) *query {
	slices.SortFunc(players, func(a, b raffle.PlayerKey) int { return cmp.Compare(a.Strategy, b.Strategy) })
	var groups [][]raffle.PlayerKey
	for start, end := 0, 1; start < len(players); end++ {
		if end == len(players) || players[end].Strategy != players[start].Strategy {
			groups, start = append(groups, players[start:end]), end
		}
	}
	return anyOf(s, selectWhere, groups, func(q *query, group []raffle.PlayerKey) {
		q.sql(prefix + "strategy_id=").int(group[0].Strategy).sql(more + " AND " + prefix + "user_id IN (")
		for i, player := range group {
			q.sep(i, ",").bind(player.User)
		}
		q.sql(")")
	})
}

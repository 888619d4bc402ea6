package sqlstore

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gorm.io/gorm"

	"github.com/tombola-engine/tombola/domain/raffle"
	"github.com/tombola-engine/tombola/domain/stock"
	"github.com/tombola-engine/tombola/domain/strategy"
)

// planChecker fails a test for each query of draw that reads far more than it returns.
type planChecker struct {
	*sql.DB
	t        *testing.T
	embedded bool
	checked  *int
}

func (c planChecker) QueryContext(ctx context.Context, text string, args ...any) (*sql.Rows, error) {
	if strings.Contains(text, "FROM draw ") {
		*c.checked++
		if c.embedded {
			plan := c.lastColumn(c.DB.QueryContext(ctx, "EXPLAIN QUERY PLAN "+text, args...))
			assert.NotRegexp(c.t, `SCAN (draw|draw_outcome|d|l)\b|draw_\w+ \(strategy_id=\?( AND award_id=\?)?\)|TEMP B-TREE`, strings.Join(plan, "\n"), text)
		} else {
			assert.Less(c.t, c.rowsRead(ctx, text, args), 200, text)
		}
	}
	return c.DB.QueryContext(ctx, text, args...)
}

func (c planChecker) rowsRead(ctx context.Context, text string, args []any) int {
	session, err := c.Conn(ctx)
	require.NoError(c.t, err)
	defer session.Close()
	readSoFar := func() (sum int) {
		for _, value := range c.lastColumn(session.QueryContext(ctx, "SHOW SESSION STATUS LIKE 'Handler_read%'")) {
			count, _ := strconv.Atoi(value)
			sum += count
		}
		return sum
	}
	before := readSoFar()
	c.lastColumn(session.QueryContext(ctx, text, args...))
	return readSoFar() - before
}

func (c planChecker) lastColumn(rows *sql.Rows, err error) (values []string) {
	require.NoError(c.t, err)
	defer rows.Close()
	names, err := rows.Columns()
	require.NoError(c.t, err)
	for rows.Next() {
		var value sql.NullString
		require.NoError(c.t, rows.Scan(slices.Repeat([]any{&value}, len(names))...))
		values = append(values, value.String)
	}
	return values
}

func TestTheQueriesOfADrawReadNoPlayersPast(t *testing.T) {
	ctx, s := t.Context(), openStore(t)
	const past = 600
	var calls []*commitCall
	var players []raffle.PlayerKey
	var requests []loadKey
	for id := int64(1); id <= 2; id++ {
		require.NoError(t, errors.Join(insert(s.write, []headRow{{StrategyID: id, State: raffle.Open}}), insert(s.write, []flushRow{{StrategyID: id}})))
		for award := int64(1); award <= 2; award++ {
			player := raffle.PlayerKey{Strategy: id, User: fmt.Sprint("winner of ", award)}
			commit := &raffle.Commit{PlayerKey: player, Clock: s.Clock(), Player: new(strategy.Player).Encode()}
			for n := int64(1); n <= past; n++ {
				commit.Records = append(commit.Records, raffle.Record{PlayerKey: player, Number: n, RequestID: fmt.Sprint(n), Award: award, Slot: n})
			}
			require.NoError(t, s.Commit(commit))
			commit.Records = commit.Records[past-1:]
			calls, players, requests = append(calls, &commitCall{In: commit}), append(players, player), append(requests, loadKey{player, "7"})
		}
	}

	checked, original := 0, s.pools
	for _, pool := range []**gorm.DB{&s.read, &s.drawRead} {
		*pool = (*pool).WithContext(ctx)
		(*pool).Statement.ConnPool = planChecker{(*pool).ConnPool.(*sql.DB), t, s.dialect.embedded, &checked}
	}
	defer func() { s.pools = original }()

	latest, err := s.latestDraws(ctx, players)
	require.NoError(t, err)
	assert.EqualValues(t, past, latest[players[3]].number)
	answers, err := s.answers(ctx, requests)
	require.NoError(t, err)
	assert.Len(t, answers, 4)
	won, err := s.wonSlots(ctx, append(calls[:1], &commitCall{In: &raffle.Commit{Records: []raffle.Record{{PlayerKey: players[0], Award: 1, Slot: 5}}}}))
	require.NoError(t, err)
	assert.Len(t, won, 2)
	slots, err := s.SlotsAboveMark(ctx, []stock.Shelf{{Strategy: 1, Award: 1, Mark: past - 1}, {Strategy: 1, Award: 2, Mark: past}})
	require.NoError(t, err)
	assert.Equal(t, [][]int64{{past}, nil}, slots)
	unflushed, err := s.Unflushed(ctx, []int64{1, 2})
	require.NoError(t, err)
	assert.Len(t, unflushed, 2)
	for _, query := range []raffle.DrawQuery{{}, {Award: 1}, {User: players[0].User}} {
		query.Strategy, query.NewestFirst, query.Limit, query.Cursor = 1, true, 10, "9223372036854775807"
		_, _, err = s.ListDraws(ctx, query)
		require.NoError(t, err)
	}
	assert.Equal(t, 10, checked)
}

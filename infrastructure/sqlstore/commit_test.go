package sqlstore

import (
	"fmt"
	"math"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tombola-engine/tombola/domain/raffle"
	"github.com/tombola-engine/tombola/domain/strategy"
)

// committer makes the first draws of ever new players, in strategy 1.
type committer struct {
	*Store
	budgeted bool
	players  int
}

// eachWay runs a test with and without a budget, which take different statements.
func eachWay(t *testing.T, test func(*testing.T, *committer)) {
	for _, budgeted := range []bool{false, true} {
		t.Run(fmt.Sprint("budgeted=", budgeted), func(t *testing.T) {
			s := openStore(t)
			require.NoError(t, insert(s.write, []headRow{{StrategyID: 1, State: raffle.Open}}))
			test(t, &committer{Store: s, budgeted: budgeted})
		})
	}
}

func (c *committer) commit(records ...raffle.Record) error {
	c.players++
	player := raffle.PlayerKey{Strategy: 1, User: fmt.Sprint(c.players)}
	for i := range records {
		r := &records[i]
		r.PlayerKey, r.Number, r.RequestID, r.Part, r.At = player, int64(i+1), "r", i, time.UnixMilli(1)
	}
	commit := &raffle.Commit{PlayerKey: player, Clock: c.Clock(), Records: records, Player: new(strategy.Player).Encode()}
	if c.budgeted {
		commit.Charges = []raffle.Charge{{Pays: 1, SpentAtMost: math.MaxInt64}}
	}
	return c.Commit(commit)
}

func (c *committer) stored(t *testing.T) []raffle.Record {
	records, _, err := c.ListDraws(t.Context(), raffle.DrawQuery{Strategy: 1, Limit: 10_000})
	require.NoError(t, err)
	return records
}

func TestACommitIsBoundByTheHead(t *testing.T) {
	eachWay(t, func(t *testing.T, c *committer) {
		require.NoError(t, c.commit(raffle.Record{}))
		sealed := c.stored(t)[0].ID + 60_000<<idTimeShift
		require.NoError(t, seal(c.write, 1, sealed))
		require.NoError(t, c.commit(raffle.Record{}))
		assert.Greater(t, c.stored(t)[1].ID, sealed)

		require.NoError(t, c.write.Exec("UPDATE strategy_head SET revision = 1").Error)
		assert.Equal(t, &raffle.Conflict{Outdated: true}, c.commit(raffle.Record{}))
		require.NoError(t, c.write.Exec("DELETE FROM strategy_head").Error)
		assert.Error(t, c.commit(raffle.Record{}))
		assert.Len(t, c.stored(t), 2)
	})
}

func TestDrawsShareAnOutcomeOnlyIfTheyAreAlike(t *testing.T) {
	eachWay(t, func(t *testing.T, c *committer) {
		var records []raffle.Record
		for range 2 {
			some := []raffle.Record{
				{}, {Version: 1}, {Position: 1}, {Picked: 1}, {Title: "a"}, {Title: "A"}, {Title: "a "}, {Title: `杯'\`}, {Value: "a"}, {Pool: "a"}, {Path: "a"},
				{Title: "a", Value: "b"}, {Title: "ab"}, {Unit: "a"}, {Cost: 1}, {Cost: 1, Unit: "a"},
			}
			require.NoError(t, c.commit(some...))
			records = append(records, some...)
		}
		assert.Equal(t, records, c.stored(t))
		var outcomes int64
		require.NoError(t, c.read.Model(&outcomeRow{}).Count(&outcomes).Error)
		assert.EqualValues(t, len(records)/2, outcomes)
	})
}

// MariaDB plans a list of a thousand differently from a shorter one.
func TestNoDrawGoesInWithoutItsOutcome(t *testing.T) {
	eachWay(t, func(t *testing.T, c *committer) {
		for _, count := range []int{1, 2, 1200} {
			records := make([]raffle.Record, count)
			for i := range records {
				records[i].Picked = int64(i)
			}
			require.NoError(t, c.commit(records...))
			// As after a restore, which this instance knows nothing of.
			require.NoError(t, c.write.Exec("DELETE FROM draw").Error)
			require.NoError(t, c.write.Exec("DELETE FROM draw_outcome WHERE picked = ?", count-1).Error)
			require.NoError(t, c.commit(records...))
			assert.Equal(t, records, c.stored(t))
		}
	})
}

func TestAnEditWaitsForACommitInFlight(t *testing.T) {
	c := &committer{Store: openStore(t)}
	if c.dialect.embedded {
		t.Skip("SQLite has one writer")
	}
	require.NoError(t, insert(c.write, []headRow{{StrategyID: 1, State: raffle.Open}}))
	require.NoError(t, c.commit(raffle.Record{}, raffle.Record{Picked: 1}))
	const lockHead = "SELECT 1 FROM strategy_head WHERE strategy_id = 1 FOR UPDATE NOWAIT"

	pool := c.drawWrite
	defer func() { c.drawWrite = pool }()
	for _, records := range [][]raffle.Record{{{}}, {{}, {Picked: 1}}} {
		c.drawWrite = pool.Begin() // keeps the statement's locks
		require.NoError(t, c.commit(records...))
		assert.Error(t, c.write.Exec(lockHead).Error)
		require.NoError(t, c.drawWrite.Commit().Error)
		assert.NoError(t, c.write.Exec(lockHead).Error)
	}
}

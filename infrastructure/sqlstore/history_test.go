package sqlstore

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tombola-engine/tombola/domain/raffle"
	"github.com/tombola-engine/tombola/domain/stock"
)

func TestAMarkDoesNotPassASlotThatTheDatabaseLost(t *testing.T) {
	c := &committer{Store: openStore(t)}
	require.NoError(t, insert(c.write, []headRow{{StrategyID: 1, State: raffle.Open}}))
	require.NoError(t, insert(c.write, []shelfRow{{StrategyID: 1, AwardID: 7}}))
	require.NoError(t, c.commit(raffle.Record{Award: 7, Slot: 1}, raffle.Record{Award: 7, Slot: 3}))

	assert.ErrorIs(t, c.SaveMarks(t.Context(), []stock.Shelf{{Strategy: 1, Award: 7, Mark: 3}}), errFellBehind)
	require.NoError(t, c.SaveMarks(t.Context(), []stock.Shelf{{Strategy: 1, Award: 7, Mark: 1}}))
	shelves, err := c.Shelves(t.Context(), 1)
	require.NoError(t, err)
	assert.EqualValues(t, 1, shelves[0].Mark)
}

func TestCountsAreSavedOnlyWhileTheirDrawsAndSealAreStored(t *testing.T) {
	for _, loss := range []string{"UPDATE strategy_head SET sealed_id = 0", "DELETE FROM draw"} {
		c := &committer{Store: openStore(t)}
		require.NoError(t, insert(c.write, []headRow{{StrategyID: 1, State: raffle.Open}}))
		require.NoError(t, c.commit(raffle.Record{}))
		sealed, err := c.Seal(t.Context(), 1)
		require.NoError(t, err)
		require.NoError(t, c.checkSealed(t.Context(), c.write, flushRow{StrategyID: 1}, sealed))

		require.NoError(t, c.write.Exec(loss).Error)
		assert.ErrorIs(t, c.checkSealed(t.Context(), c.write, flushRow{StrategyID: 1}, sealed), errFellBehind, loss)
	}
}

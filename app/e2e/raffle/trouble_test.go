package raffle_test

import (
	"database/sql"
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tombola-engine/tombola/app/server"
	st "github.com/tombola-engine/tombola/app/servertest"
	"github.com/tombola-engine/tombola/infrastructure/throwaway"
	"github.com/tombola-engine/tombola/trigger/httpapi"
)

func TestAFailedCommitDoesNotCostItsRetryThePrize(t *testing.T) {
	t.Parallel()
	i := st.Start(t, st.NoWorker)
	i.Apply(1, scarce(1))
	request := httpapi.DrawRequest{UserID: "ada", RequestID: "r"}

	i.Exec("ALTER TABLE draw RENAME COLUMN part TO away") // loads of a new player still work
	i.Call(throwaway.DrawKey, http.MethodPost, st.Path(1, "/draws"), request).Refused(503, "unavailable")
	i.Exec("ALTER TABLE draw RENAME COLUMN away TO part")
	assert.EqualValues(t, 1, st.Won(i.Draws(1, request)[0]))
}

func TestALockedStrategyHoldsUpNoOther(t *testing.T) {
	t.Parallel()
	i := st.Start(t, st.NoWorker)
	if i.Stores.Embedded() {
		t.Skip("SQLite has one writer")
	}
	i.Apply(1, always(1))
	i.Apply(2, always(2))
	edit, err := i.SQL.BeginTx(t.Context(), &sql.TxOptions{})
	require.NoError(t, err)
	defer func() { _ = edit.Rollback() }()
	_, err = edit.Exec("UPDATE strategy_head SET sealed_id = 0 WHERE strategy_id = 1")
	require.NoError(t, err)

	held := make(chan httpapi.Draw)
	go func() { held <- i.Draw(1, "ada") }()
	st.Eventually(t, "a draw waits for the lock", func() bool {
		return i.Number("SELECT COUNT(*) FROM information_schema.processlist WHERE db = DATABASE() AND info LIKE 'INSERT INTO draw%SHARE MODE)%'") > 0
	})
	i.Call(throwaway.DrawKey, http.MethodPost, st.Path(2, "/draws"), httpapi.DrawRequest{UserID: "bob", RequestID: "r"}).OK()
	require.NoError(t, edit.Rollback())
	assert.EqualValues(t, 1, st.Won(<-held))
}

func TestInstancesBehindAFastClockDoNotClashOnIds(t *testing.T) {
	both := pair(t, always(1))
	both[0].Exec("UPDATE strategy_head SET sealed_id = ?", both[0].Draw(1, "first").ID+3_600_000<<22)
	st.Crowd(1, 800, both[0])
	both[1].Call(throwaway.DrawKey, http.MethodPost, st.Path(1, "/draws"), httpapi.DrawRequest{UserID: "bob", RequestID: "r"}).OK()
}

func TestTheDemoNeverOpensARealCampaign(t *testing.T) {
	i := pair(t, always(1))[0]
	config := i.Config()
	config.Demo = true
	_, err := server.Start(t.Context(), config)
	assert.ErrorContains(t, err, "another campaign")
}

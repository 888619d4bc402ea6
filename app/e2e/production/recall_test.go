package production_test

import (
	"fmt"
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tombola-engine/tombola/app/servertest"
	"github.com/tombola-engine/tombola/domain/raffle"
	"github.com/tombola-engine/tombola/trigger/httpapi"
)

const loads = `tombola_batch_size_sum{stage="load"}`

// trusting gives an instance that has stopped reading new players and looking for old repeats, and another beside it.
func trusting(t *testing.T) (sure, other *servertest.Instance) {
	t.Parallel()
	sure = servertest.Start(t, servertest.NoWorker)
	sure.Apply(1, "limits: {total: 3}\n"+phones(5000))
	for visit := range 2 {
		servertest.Together(1100, func(i int) {
			_, err := sure.Engine.Draw(raffle.Request{Strategy: 1, User: fmt.Sprint(i), RequestID: fmt.Sprint(visit), Count: 1})
			assert.NoError(t, err)
		})
	}
	before := metric(sure, loads)
	require.EqualValues(t, 1, sure.Draw(1, "newcomer").Number)
	require.Equal(t, before, metric(sure, loads), "the draw was to need no read")
	return sure, sure.Start(servertest.NoWorker)
}

func TestAStrangerWhoDrewElsewhereGoesOnFromThere(t *testing.T) {
	sure, other := trusting(t)
	other.Draw(1, "ada")
	assert.EqualValues(t, 2, sure.Draw(1, "ada").Number)
	sure.AuditIsClean()
}

func TestAWrongGuessOpensNoWayPastALimit(t *testing.T) {
	sure, other := trusting(t)
	other.Draws(1, httpapi.DrawRequest{UserID: "ada", Count: new(int64(3))})
	sure.TryDraw(1, httpapi.DrawRequest{UserID: "ada"}).Refused(http.StatusConflict, "no_draws_left")

	before := metric(sure, loads)
	assert.EqualValues(t, 1, sure.Draw(1, "bob").Number)
	assert.Greater(t, metric(sure, loads), before, "the guessing has stopped")
	sure.AuditIsClean()
}

func TestRepeatsGetTheirFirstAnswers(t *testing.T) {
	sure, _ := trusting(t)
	stored := sure.Number("SELECT COUNT(*) FROM draw")
	for _, visit := range []int64{1, 0} { // the last request, then an older one
		assert.Equal(t, visit+1, sure.Draws(1, httpapi.DrawRequest{UserID: "7", RequestID: fmt.Sprint(visit)})[0].Number)
	}
	assert.Equal(t, stored, sure.Number("SELECT COUNT(*) FROM draw"))
	sure.AuditIsClean()
}

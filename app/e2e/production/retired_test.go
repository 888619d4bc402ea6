package production_test

import (
	"fmt"
	"net/http"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tombola-engine/tombola/app/servertest"
	"github.com/tombola-engine/tombola/domain/stock"
	schema "github.com/tombola-engine/tombola/sql"
)

const mugs = "awards: [{id: 8, title: Mug, weight: 1, stock: 9}]"

func TestAClosedStrategyLeavesNothingInRedis(t *testing.T) {
	t.Parallel()
	s := sell(t, 3, 5)
	s.Apply(1, mugs)
	s.Apply(1, "awards: [{id: 8, title: Mug, weight: 1}, {id: 9, title: Pen, weight: 1, stock: 9}]")
	s.Apply(2, phones(5))
	s.Admin(http.MethodPost, servertest.Path(1, "/pause"), nil).OK()
	require.NotEmpty(t, s.RedisKeys("{1}:*"))

	s.Admin(http.MethodPost, servertest.Path(1, "/close"), nil).OK()
	assert.Empty(t, s.RedisKeys("{1}:*"))
	sweep(t, stock.NewSweeper(s.Engine.Stock), 0)
	s.AuditIsClean()
	assert.Empty(t, s.RedisKeys("{1}:*"), "neither the sweep nor the audit brings them back")
	assert.Len(t, s.RedisKeys("{2}:*"), 3)
}

func TestADrawAfterTheCloseIsRefusedAndLeavesNothingInRedis(t *testing.T) {
	t.Parallel()
	s := sell(t, 3, 5)
	sweeper := stock.NewSweeper(s.Engine.Stock)
	sweep(t, sweeper, 0)
	s.Start(servertest.NoWorker).Admin(http.MethodPost, servertest.Path(1, "/close"), nil).OK()

	drawOnce(s, "ada", "1").Refused(http.StatusConflict, "closed") // this instance still had the open plan
	sweep(t, sweeper, 0)
	assert.Empty(t, s.RedisKeys(":award:*"))
}

func TestADroppedAwardLeavesRedisAndComesBackWithItsWins(t *testing.T) {
	t.Parallel()
	s := sell(t, 3, 5)
	s.Admin(http.MethodPut, servertest.Path(1, ""), mugs).OK()
	sweep(t, stock.NewSweeper(s.Engine.Stock), 0)
	assert.Len(t, s.RedisKeys(":award:7:*"), 3, "a draft drops nothing")

	s.Apply(1, mugs)
	sweep(t, stock.NewSweeper(s.Engine.Stock), 0)
	s.AuditIsClean()
	assert.Empty(t, s.RedisKeys(":award:7:*"))

	s.Apply(1, phones(5))
	assert.Equal(t, 2, servertest.Crowd(1, 5, s)[phone])
	assert.Empty(t, s.RedisKeys(":award:8:*"))
	s.AuditIsClean()
}

func TestStrategiesClosedBeforeAnUpgradeLeaveRedisInOneSweep(t *testing.T) {
	t.Parallel()
	const strategies, awards = 4, 340 // the closed ones are more than a page
	s := servertest.Start(t, servertest.NoWorker)
	var file strings.Builder
	file.WriteString("awards:\n")
	for award := range awards {
		fmt.Fprintf(&file, "- {id: %d, title: Mug, weight: 1, stock: 1}\n", award+1)
	}
	for id := range int64(strategies) {
		s.Apply(id+1, file.String())
	}
	s.Stop()
	s.Exec("UPDATE strategy_head SET state = 'closed' WHERE strategy_id > 1")
	migration, err := schema.Migrations.ReadFile("00009_stores.sql")
	require.NoError(t, err)
	s.Exec(regexp.MustCompile(`UPDATE award_stock .*;`).FindString(string(migration)))

	s = s.Start(servertest.NoWorker)
	require.Len(t, s.RedisKeys(":award:*"), 3*awards*strategies)
	sweep(t, stock.NewSweeper(s.Engine.Stock), 0)
	assert.Len(t, s.RedisKeys(":award:*"), 3*awards)
	assert.Len(t, s.RedisKeys("{1}:*"), 3*awards)
}

package main

import (
	"bytes"
	"database/sql"
	"encoding/json"
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tombola-engine/tombola/infrastructure/bigmarket"
	"github.com/tombola-engine/tombola/infrastructure/throwaway"
	"github.com/tombola-engine/tombola/trigger/cli"
)

func TestImportFailsUnlessEveryStrategyIsReady(t *testing.T) {
	server := os.Getenv("TOMBOLA_TEST_MYSQL")
	if server == "" {
		t.Skip("needs MySQL; run make test-real")
	}
	dsn, drop, err := throwaway.NewDatabase(server)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, drop()) })
	db, err := sql.Open("mysql", dsn)
	require.NoError(t, err)
	defer db.Close()
	command := importBigMarket{From: dsn, Out: t.TempDir(), Timezone: "UTC"}
	after := func(statement string) ([]byte, error) {
		_, err := db.Exec(statement)
		require.NoError(t, err)
		var out bytes.Buffer
		err = command.Run(t.Context(), &cli.Terminal{Out: &out})
		return out.Bytes(), err
	}

	_, err = after("CREATE TABLE strategy_award (strategy_id INT, award_id INT, award_rate DECIMAL(6,4))")
	assert.ErrorContains(t, err, "no strategies")
	out, err := after("INSERT INTO strategy_award VALUES (1, 1, 1)")
	require.NoError(t, err)
	assert.Contains(t, string(out), "1.yaml: ready")

	command.JSON = true
	out, err = after("INSERT INTO strategy_award VALUES (2, 1, -1)")
	assert.ErrorContains(t, err, "0 ready, 1 marked to be mended, 1 not written")
	var report bigmarket.Report
	require.NoError(t, json.Unmarshal(out, &report))
	assert.Equal(t, bigmarket.Exists, report.Strategies[0].Status)
	assert.Equal(t, "awards[0]", report.Strategies[1].Marks[0].Path)
}

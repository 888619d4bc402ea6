package sqlstore

import (
	"database/sql"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tombola-engine/tombola/domain/raffle"
	schema "github.com/tombola-engine/tombola/sql"
)

func statementsOf(t *testing.T, pattern string) (statements []string) {
	names, err := fs.Glob(schema.Migrations, pattern)
	require.NoError(t, err)
	for _, name := range names {
		text, err := schema.Migrations.ReadFile(name)
		require.NoError(t, err)
		statements = append(statements, splitStatements(string(text))...)
	}
	require.NotEmpty(t, statements)
	return statements
}

// SQLite migrates in one transaction, and app/e2e/upgrade holds its data.
func TestOutcomesMoveWholeWhereverAnEarlierRunWasCutShort(t *testing.T) {
	before := append(statementsOf(t, "0000[1-5]_*.sql"), `INSERT INTO draw
		(strategy_id, id, user_id, number, request_id, part, version, award_id, slot, position, award_title, award_value, pool, picked, path, created_at) VALUES
		(1, 7, 'ada', 1, 'r', 0, 2, 3, 4, 5, '杯', '1,100', 'default', 8, 'pick@8=picked', 9),
		(1, 8, 'bob', 1, 'r', 0, 3, 0, -1, 0, '', '', '', 0, 'pick=no_win', 9)`)
	move := statementsOf(t, "00006_*.sql")
	for done := range len(move) + 1 {
		t.Run(fmt.Sprint("after ", done), func(t *testing.T) {
			dsn := newDatabase(t)
			if dsn == "" {
				t.Skip("needs MySQL")
			}
			db, err := sql.Open("mysql", dsn)
			require.NoError(t, err)
			defer db.Close()
			for _, statement := range slices.Concat(before, move[:done]) {
				_, err := db.Exec(statement)
				require.NoError(t, err)
			}

			s, err := OpenMySQL(t.Context(), dsn, nil, testOptions)
			require.NoError(t, err)
			defer s.Close()
			records, err := s.DrawsByID(t.Context(), 1, []int64{7, 8})
			require.NoError(t, err)
			assert.Equal(t, []raffle.Record{{
				ID: 7, Strategy: 1, User: "ada", Number: 1, RequestID: "r", Version: 2, Award: 3, Slot: 4, Position: 5,
				Title: "杯", Value: "1,100", Pool: "default", Picked: 8, Path: "pick@8=picked", At: time.UnixMilli(9),
			}, {
				ID: 8, Strategy: 1, User: "bob", Number: 1, RequestID: "r", Version: 3, Path: "pick=no_win", At: time.UnixMilli(9),
			}}, records)
		})
	}
}

// Each migration after the released schema is cut short after its first statement, then after its second, and so on.
func TestMoneyIsCountedOnceHoweverOftenAMigrationWasCutShort(t *testing.T) {
	dsn := newDatabase(t)
	if dsn == "" {
		t.Skip("needs MySQL")
	}
	db, err := sql.Open("mysql", dsn+"?multiStatements=true")
	require.NoError(t, err)
	defer db.Close()
	dump, err := os.ReadFile("../../app/e2e/upgrade/testdata/schema6-mysql/dump.sql")
	require.NoError(t, err)
	_, err = db.Exec(string(dump))
	require.NoError(t, err)
	number := func(query string) (n int64) {
		require.NoError(t, db.QueryRow(query).Scan(&n))
		return n
	}
	spent, paid, wins := number("SELECT SUM(spent) FROM strategy_head"), number("SELECT SUM(paid) FROM strategy_flush"), number("SELECT SUM(won) FROM award_stock")
	require.Positive(t, min(spent, paid, wins))

	names, err := fs.Glob(schema.Migrations, "*.sql")
	require.NoError(t, err)
	for _, name := range names[6:] {
		statements := statementsOf(t, name)
		for done := range len(statements) + 1 {
			tx, err := db.Begin()
			require.NoError(t, err)
			for _, statement := range statements[:done] {
				require.NoError(t, mysqlDialect.runUnlessDone(t.Context(), tx, statement), name)
			}
			require.NoError(t, tx.Commit())
		}
	}
	s, err := OpenMySQL(t.Context(), dsn, nil, testOptions)
	require.NoError(t, err)
	defer s.Close()
	assert.Equal(t, spent, number("SELECT SUM(spent) FROM strategy_budget"))
	assert.Equal(t, paid, number("SELECT SUM(paid) FROM award_stock"))
	assert.Equal(t, wins, number("SELECT SUM(wins) FROM win_sum WHERE state = 'won' AND starts_at = -1"))
}

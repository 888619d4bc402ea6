package bigmarket

import (
	"database/sql"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/go-sql-driver/mysql"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tombola-engine/tombola/infrastructure/throwaway"
)

const password = "hunter2"

// scratch is a real database, and a user who may only read it.
type scratch struct {
	t         *testing.T
	db        *sql.DB
	name, dsn string
}

func newScratch(t *testing.T) *scratch {
	server := os.Getenv("TOMBOLA_TEST_MYSQL")
	if server == "" {
		t.Skip("needs MySQL; run make test-real")
	}
	dsn, drop, err := throwaway.NewDatabase(server)
	require.NoError(t, err)
	config, err := mysql.ParseDSN(dsn)
	require.NoError(t, err)
	db, err := sql.Open("mysql", dsn+"?sql_mode=''")
	require.NoError(t, err)
	config.User, config.Passwd, config.ParseTime = config.DBName, password, true
	s := &scratch{t, db, config.DBName, config.FormatDSN()}
	s.exec("CREATE USER %s@'127.0.0.1' IDENTIFIED BY '%s'", s.name, password)
	s.exec("GRANT SELECT ON %[1]s.* TO %[1]s@'127.0.0.1'", s.name)
	t.Cleanup(func() {
		s.exec("DROP USER %s@'127.0.0.1'", s.name)
		require.NoError(t, db.Close())
		require.NoError(t, drop())
	})
	return s
}

func (s *scratch) exec(format string, args ...any) {
	_, err := s.db.Exec(fmt.Sprintf(format, args...))
	require.NoError(s.t, err)
}

// load stores a fixture last row first, so that only the ids give its order.
func (s *scratch) load(change quirk) *scratch {
	f := newFixture()
	change(f)
	for name, rows := range f.Tables {
		known := Row{}
		for _, row := range rows {
			maps.Copy(known, row)
		}
		definition := "id INT, ` create_time` DATETIME DEFAULT '0000-00-00 00:00:00'"
		for column := range known {
			kind, isTyped := map[string]string{"award_rate": "DECIMAL(6,4)", "strategy_id": "BIGINT", "begin_date_time": "DATETIME", "end_date_time": "DATETIME"}[column]
			if !isTyped {
				kind = "VARCHAR(256)"
			}
			definition += fmt.Sprintf(", %s %s", strings.ToUpper(column), kind)
		}
		s.exec("CREATE TABLE %s (%s) CHARACTER SET utf8mb4", name, definition)
		for i, row := range slices.Backward(rows) {
			statement, values := "INSERT INTO "+name+" SET id = ?", []any{i + 9}
			for column, value := range row {
				statement, values = statement+", "+column+" = ?", append(values, value)
			}
			_, err := s.db.Exec(statement, values...)
			require.NoError(s.t, err)
		}
	}
	return s
}

func (s *scratch) options() Options {
	return Options{From: s.dsn, Out: filepath.Join(s.t.TempDir(), "new"), Timezone: "Asia/Shanghai"}
}

func mustImport(t *testing.T, options Options) (*Report, string) {
	report, err := Import(t.Context(), options)
	require.NoError(t, err)
	text, err := os.ReadFile(filepath.Join(options.Out, "7.yaml"))
	require.NoError(t, err)
	assert.NotContains(t, fmt.Sprint(report)+string(text), password)
	return report, string(text)
}

func TestOneBadStrategyDoesNotStopTheOthers(t *testing.T) {
	t.Parallel()
	source := newScratch(t).load(all(twin(tableStrategy, 0, "strategy_id", "6"), lines(unlocked, "rule_lock|EQUAL|ALLOW|rule_luck_award", locked, soldOut)))
	report, file := mustImport(t, source.options())
	assert.Equal(t, cleanFile, withoutHeading(file))
	require.Len(t, report.Strategies, 2)
	assert.Equal(t, []Status{Marked, Ready}, []Status{report.Strategies[0].Status, report.Strategies[1].Status})
	assert.FileExists(t, report.Strategies[0].File)
	assert.Equal(t, "surplus", report.StockFrom)
	assert.Contains(t, file, "may overstate")
}

func TestMissingTablesAndZeroDatesAreRead(t *testing.T) {
	t.Parallel()
	source := newScratch(t).load(all(beforeTrees("rule_random"), set(tableActivity, 0, "begin_date_time", "0000-00-00"), set(tableStrategy, 0, "strategy_desc", "秋收🎁")))
	report, file := mustImport(t, source.options())
	assert.Equal(t, 1, report.Count(Ready))
	assert.Contains(t, file, "lacks these tables, taken as empty: rule_tree, ")
	assert.Contains(t, file, `秋收\U0001F381`)
	assert.NotContains(t, withoutHeading(file), "starts_at")
}

func TestStockIsWorkedOutFromEveryTableOfWins(t *testing.T) {
	t.Parallel()
	source, near, far := newScratch(t).load(all()), newScratch(t), newScratch(t)
	near.exec("GRANT SELECT ON %s.* TO %s@'127.0.0.1'", near.name, source.name)
	for _, users := range []*scratch{near, far} {
		for _, shard := range []string{"000", "003", "000_backup"} {
			users.exec("CREATE TABLE user_award_record_%s (strategy_id BIGINT, award_id INT)", shard)
			users.exec("INSERT INTO user_award_record_%s VALUES (7, 2), (7, 2), (7, 2), (8, 2)", shard)
		}
	}
	options := source.options()
	options.UserDB = []string{near.name, far.dsn}
	report, file := mustImport(t, options)
	assert.Equal(t, "win_records", report.StockFrom)
	assert.Contains(t, file, "MUG, stock: 38,")

	for says, given := range map[string][]string{"twice": {near.name, near.dsn}, "no user_award_record table": {source.name}} {
		options.UserDB = given
		_, err := Import(t.Context(), options)
		assert.ErrorContains(t, err, says)
	}
}

func TestAFileIsOverwrittenOnlyWhenAsked(t *testing.T) {
	options := Options{Out: t.TempDir()}
	path := filepath.Join(options.Out, "7.yaml")
	require.NoError(t, os.WriteFile(path, []byte("mended by hand"), 0o600))
	save := func() (Status, string) {
		status := newCatalog(Source(*newFixture())).translate(7, today.Location(), today).save(options, nil).Status
		text, err := os.ReadFile(path)
		require.NoError(t, err)
		entries, err := os.ReadDir(options.Out)
		require.NoError(t, err)
		require.Len(t, entries, 1)
		return status, string(text)
	}
	status, text := save()
	assert.Equal(t, Exists, status)
	assert.Equal(t, "mended by hand", text)

	options.Force = true
	status, text = save()
	assert.Equal(t, Ready, status)
	assert.Contains(t, text, "name: Harvest")
}

func TestWhatCannotBeReadIsAnErrorAndNeverAnEmptyTable(t *testing.T) {
	t.Parallel()
	source := newScratch(t)
	refused := func(says string) {
		options := source.options()
		_, err := Import(t.Context(), options)
		require.ErrorContains(t, err, says)
		assert.NotContains(t, err.Error(), password)
		assert.NoDirExists(t, options.Out)
	}
	refused("no table strategy_award")
	source.load(all()).exec("ALTER TABLE rule_tree_node_line DROP COLUMN rule_node_to")
	refused("no column rule_node_to")
	source.exec("REVOKE SELECT ON %[1]s.* FROM %[1]s@'127.0.0.1'", source.name)
	source.exec("GRANT SELECT ON %[1]s.strategy_award TO %[1]s@'127.0.0.1'", source.name)
	refused("denied")
}

func TestTheSourceCannotBeWritten(t *testing.T) {
	t.Parallel()
	source := newScratch(t).load(all())
	asRoot, err := parseDSN("--from", os.Getenv("TOMBOLA_TEST_MYSQL")+source.name)
	require.NoError(t, err)
	assert.ErrorContains(t, asRoot.snapshot(t.Context(), func(tx *sql.Tx) error {
		_, err := tx.Exec("DELETE FROM strategy")
		return err
	}), "READ ONLY")
}

func TestABadDSNIsRefusedWithoutItsPassword(t *testing.T) {
	for _, dsn := range []string{"jdbc:mysql://db/big_market?password=hunter2", "ada:hunter2@db:3306/big_market", "ada:hunter2@tcp(db)", "ada:hunter2@tcp(db)/", "ada:a/hunter2@tcp(db)"} {
		_, err := parseDSN("--from", dsn)
		assert.EqualError(t, err, "--from is not of the form user:password@tcp(host:port)/database or mysql://user:password@host:port/database", dsn)
		_, err = userDatabases(database{}, []string{dsn})
		require.Error(t, err)
		assert.NotContains(t, err.Error(), password)
	}
}

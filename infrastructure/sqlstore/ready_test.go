package sqlstore

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gorm.io/gorm"

	"github.com/tombola-engine/tombola/domain/raffle"
)

func openFile(t *testing.T) (c *committer, path string) {
	path = filepath.Join(t.TempDir(), "db")
	s, err := OpenSQLite(t.Context(), path, testOptions)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, s.Close()) })
	require.NoError(t, insert(s.write, []headRow{{StrategyID: 1, State: raffle.Open}}))
	return &committer{Store: s}, path
}

// forgetLastCommit stands for the time after which only the check's own write counts.
func (c *committer) forgetLastCommit() {
	c.lastCommit.Store(&commitResult{err: c.lastCommit.Load().err, at: time.Now().Add(-failureStandsFor)})
}

func TestAFullDiskIsNotReadyUntilThereIsRoom(t *testing.T) {
	c, _ := openFile(t)
	require.NoError(t, c.Ready(t.Context()))
	require.NoError(t, c.write.Exec("PRAGMA max_page_count = 1").Error) // no more than it has
	for c.commit(raffle.Record{}) == nil {
		require.Less(t, c.players, 100_000)
	}
	assert.ErrorContains(t, c.Ready(t.Context()), diskFull, "by the draw that failed")
	c.forgetLastCommit()
	assert.ErrorContains(t, c.Ready(t.Context()), diskFull, "by its own write")
	assert.NoError(t, c.Ping(t.Context()), "reads go on")

	require.NoError(t, c.write.Exec("PRAGMA max_page_count = 100000").Error)
	assert.NoError(t, c.Ready(t.Context()))
	assert.NoError(t, c.commit(raffle.Record{}))
}

func TestDamageThatAppearsLaterIsFoundByTheQueryThatMeetsIt(t *testing.T) {
	c, path := openFile(t)
	c.file.close() // no check of the whole file
	require.NoError(t, c.commit(raffle.Record{}))
	var page int64
	require.NoError(t, c.write.Raw("SELECT rootpage FROM sqlite_schema WHERE name = 'draw_slot'").Scan(&page).Error)
	require.NoError(t, c.write.Exec("PRAGMA wal_checkpoint(TRUNCATE)").Error)
	file, err := os.OpenFile(path, os.O_WRONLY, 0)
	require.NoError(t, err)
	defer file.Close()
	_, err = file.WriteAt(bytes.Repeat([]byte{0xff}, 4096), (page-1)*4096)
	require.NoError(t, err)
	c.closeIdle()
	require.NoError(t, c.Ready(t.Context()))

	require.Error(t, c.commit(raffle.Record{}))
	c.forgetLastCommit()
	assert.ErrorContains(t, c.Ready(t.Context()), corrupt)
}

func TestABackupBesideAnotherDatabasesLogIsRefusedUnharmed(t *testing.T) {
	c, path := openFile(t)
	restored := filepath.Join(t.TempDir(), "db")
	require.NoError(t, c.write.Exec("VACUUM INTO ?", restored).Error)
	require.NoError(t, c.commit(raffle.Record{}))
	log, err := os.ReadFile(path + "-wal")
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(restored+"-wal", log, 0o600))

	_, err = OpenSQLite(t.Context(), restored, testOptions)
	require.ErrorContains(t, err, "db-wal is left from another database")
	require.NoError(t, os.Remove(restored+"-wal"))
	s, err := OpenSQLite(t.Context(), restored, testOptions)
	require.NoError(t, err)
	defer s.Close()
	assert.Empty(t, (&committer{Store: s}).stored(t))
	assert.NoError(t, s.Ready(t.Context()))
}

func TestARefusedCommitLeavesTheStoreReady(t *testing.T) {
	eachWay(t, func(t *testing.T, c *committer) {
		require.NoError(t, c.write.Exec("UPDATE strategy_head SET revision = 1").Error)
		require.Error(t, c.commit(raffle.Record{}))
		assert.NoError(t, c.Ready(t.Context()))
	})
}

func TestEveryConnectionHasThePinnedSession(t *testing.T) {
	dsn := newDatabase(t)
	if dsn == "" {
		t.Skip("needs MySQL")
	}
	// These have no effect that a short test could see.
	pinned := map[string]string{
		"unique_checks": "1", "sql_auto_is_null": "0", "max_sort_length": "1024", "net_write_timeout": "60",
		"wait_timeout": "20", "innodb_lock_wait_timeout": "10", "lock_wait_timeout": "10",
	}
	s, err := OpenMySQL(t.Context(), dsn+"?unique_checks=0&sql_auto_is_null=1&max_sort_length=64&net_write_timeout=1&WAIT_TIMEOUT=99&lock_wait_timeout=1", nil, testOptions)
	require.NoError(t, err)
	defer s.Close()
	for _, pool := range s.all() {
		for name, value := range pinned {
			var found string
			require.NoError(t, pool.Raw("SELECT @@"+name+"+0").Scan(&found).Error)
			assert.Equal(t, value, found, name)
		}
		var isolation string
		require.NoError(t, pool.Raw("SELECT /*M! @@tx_isolation */ /*!80000 @@transaction_isolation */").Scan(&isolation).Error)
		assert.Equal(t, "READ-COMMITTED", isolation)
	}
}

func TestATransactionLongerThanAPacketGoesInParts(t *testing.T) {
	dsn := newDatabase(t)
	if dsn == "" {
		t.Skip("needs MySQL")
	}
	s, err := OpenMySQL(t.Context(), dsn, nil, testOptions)
	require.NoError(t, err)
	defer s.Close()
	var packet int
	require.NoError(t, s.read.Raw("SELECT @@max_allowed_packet").Scan(&packet).Error)
	value := strings.Repeat("'", packet/3) // twice as long when escaped
	require.NoError(t, s.atOnce(t.Context(), s.write, func(tx *gorm.DB) error {
		return new(query).sql("DO LENGTH(").bind(value).sql(") + LENGTH(").bind(value).sql(")").exec(t.Context(), tx)
	}))
}

func TestServersThatCannotBeRunHereAreJudgedByTheirSettings(t *testing.T) {
	for remedy, change := range map[string]func(*mysqlServer){
		"MariaDB 10.11 or a later":                 func(s *mysqlServer) { s.recentEnough = false },
		"OceanBase has not been tested":            func(s *mysqlServer) { s.variables["version_comment"] = "OceanBase_CE 4.3" },
		"wsrep_on=OFF":                             func(s *mysqlServer) { s.variables["wsrep_on"] = "ON" },
		"group_replication_single_primary_mode=ON": func(s *mysqlServer) { s.variables["group_replication_single_primary_mode"] = "OFF" },
		"innodb_flush_method=O_DIRECT":             func(s *mysqlServer) { s.variables["innodb_flush_method"] = "nosync" },
		"ENABLE INNODB REDO_LOG":                   func(s *mysqlServer) { s.variables["innodb_redo_log_enabled"] = "OFF" },
	} {
		server := mysqlServer{recentEnough: true, variables: map[string]string{
			"version": "8.4.6-Vitess", "innodb_flush_log_at_trx_commit": "1", "log_bin": "OFF", "sync_binlog": "0",
		}}
		require.NoError(t, server.check(false))
		change(&server)
		assert.ErrorContains(t, server.check(false), remedy)
		assert.NoError(t, server.check(true))
	}
}

package production_test

import (
	"database/sql"
	"fmt"
	"net/http"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tombola-engine/tombola/app/server"
	"github.com/tombola-engine/tombola/app/servertest"
	"github.com/tombola-engine/tombola/infrastructure/throwaway"
)

const grant = "GRANT SELECT, INSERT, UPDATE, DELETE, CREATE, ALTER, INDEX ON %s.* TO app"

// ownServer is a database server whose settings one test may change.
type ownServer struct {
	*throwaway.MySQL
	t       *testing.T
	mariaDB bool
	sites   int
}

func startOwnServer(t *testing.T, options ...string) *ownServer {
	needRealStores(t)
	dir, err := os.MkdirTemp("", "own") // the test's own folder is too long a path for a socket
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, os.RemoveAll(dir)) })
	mysql, err := throwaway.StartMySQL(dir, options...)
	require.NoError(t, err)
	t.Cleanup(mysql.Kill)
	own := &ownServer{MySQL: mysql, t: t, mariaDB: mysql.Exec("SELECT @@max_statement_time") == nil}
	own.exec("CREATE USER app IDENTIFIED BY 'p@ss/word'")
	return own
}

func (o *ownServer) exec(statements ...string) {
	o.t.Helper()
	require.NoError(o.t, o.Exec(statements...))
}

func (o *ownServer) restart(options ...string) {
	o.Stop()
	usual := o.Args
	o.Args = slices.Concat(usual, options)
	require.NoError(o.t, o.Start())
	o.Args = usual
}

// site is on a new database, which its instances reach with the manual's privileges.
func (o *ownServer) site(t *testing.T) *servertest.Site {
	o.sites++
	name := fmt.Sprint("raffle", o.sites)
	o.exec("CREATE DATABASE "+name, fmt.Sprintf(grant, name))
	site := servertest.NewSite(t)
	site.Stores.MySQL = "app:p@ss/word@tcp(" + o.Addr + ")/" + name
	db, err := sql.Open("mysql", o.DSN()+name+"?completion_type=0&autocommit=1&sql_select_limit=1000000&sql_big_selects=1")
	require.NoError(t, err)
	db.SetMaxIdleConns(0)
	require.NoError(t, site.SQL.Close())
	site.SQL = db
	return site
}

const budgeted = `{budget: 1000, awards: [{id: 1, title: Points, weight: 1, value: "5,5"}]}`

// assertEngineWorks draws with a budget and without, and looks at the records from another connection.
func assertEngineWorks(t *testing.T, site *servertest.Site) {
	t.Helper()
	s := site.Start(servertest.NoWorker)
	s.Apply(1, budgeted)
	s.Apply(2, "{fallback_award: 8, awards: [{id: 7, title: 手机📱, weight: 1, stock: 1}, {id: 8, title: Consolation, weight: 0}]}")
	assert.EqualValues(t, 1, servertest.Won(s.Draw(1, "ada")))
	jackpot := s.Draw(2, "ada")
	assert.EqualValues(t, 2, s.Number("SELECT COUNT(*) FROM draw"), "both are committed")
	assert.EqualValues(t, phone, servertest.Won(jackpot))
	assert.Contains(t, string(s.Admin(http.MethodGet, servertest.Path(2, "/draws"), nil).OK().Body), "手机📱")

	s.EmptyRedis()
	assert.Equal(t, map[int64]int{8: 20}, servertest.Crowd(2, 20, s))
	assert.Equal(t, map[int64]int{1: 20}, servertest.Crowd(1, 20, s))
	s.Admin(http.MethodPost, servertest.Path(1, "/close"), nil).OK()
	s.AuditIsClean()
	s.Call("", http.MethodGet, "/readyz", nil).OK()
	assert.Zero(t, s.Number("SELECT COUNT(*) FROM information_schema.tables WHERE table_schema = DATABASE() AND engine <> 'InnoDB'"))
	assert.Zero(t, s.Number("SELECT COUNT(*) FROM draw WHERE created_at < 1700000000000"), "the clock runs")
	s.Stop()
}

func TestNoSettingOfASessionReachesTheEngine(t *testing.T) {
	t.Parallel()
	own := startOwnServer(t)
	hostile := []string{
		"completion_type='CHAIN'", "autocommit=0", "sql_safe_updates=1", "sql_select_limit=1", "max_join_size=1", "sql_auto_is_null=1",
		"sql_mode='ANSI_QUOTES,NO_BACKSLASH_ESCAPES,PAD_CHAR_TO_FULL_LENGTH,ONLY_FULL_GROUP_BY'", "unique_checks=0", "foreign_key_checks=0",
		"default_storage_engine='MyISAM'", "character_set_results='latin1'", "wait_timeout=1",
	}
	if own.mariaDB {
		hostile = append(hostile, "sql_mode='ORACLE,EMPTY_STRING_IS_NULL'", "tx_isolation='SERIALIZABLE'", "tx_read_only=1", "alter_algorithm='INSTANT'", "max_statement_time=0.002")
	} else {
		hostile = append(hostile, "transaction_isolation='SERIALIZABLE'", "transaction_read_only=1", "max_execution_time=2")
	}
	t.Run("in the DSN", func(t *testing.T) {
		site := own.site(t)
		site.Stores.MySQL += "?columnsWithAlias=true&clientFoundRows=true&maxAllowedPacket=512&COMPLETION_TYPE=2&timestamp=1000&" + strings.Join(hostile, "&")
		assertEngineWorks(t, site)
	})
	t.Run("in init_connect", func(t *testing.T) {
		site := own.site(t)
		own.exec(`SET GLOBAL init_connect = "SET timestamp=1000, ` + strings.Join(hostile, ", ") + `; START TRANSACTION"`)
		defer own.exec("SET GLOBAL init_connect = ''")
		assertEngineWorks(t, site)
	})
	t.Run("as the server's defaults", func(t *testing.T) {
		site := own.site(t)
		site.SQL.SetMaxIdleConns(1) // a session from before the change
		site.Number("SELECT 1")
		own.exec("SET GLOBAL " + strings.Join(hostile, ", GLOBAL "))
		assertEngineWorks(t, site)
	})
}

func TestAServerThatGivesAnotherVersionWorksByItsURL(t *testing.T) {
	t.Parallel()
	own := startOwnServer(t)
	if !own.mariaDB {
		t.Skip("only MariaDB can be told its version")
	}
	for _, version := range []string{"8.0.30", "5.5.30-proxy"} {
		own.restart("--version=" + version)
		require.Equal(t, version, own.Version)
		site := own.site(t)
		site.Stores.MySQL = fmt.Sprint("mysql://app:p%40ss%2Fword@", own.Addr, "/raffle", own.sites)
		assertEngineWorks(t, site)
	}
	own.restart("--version=8.0.11-TiDB-v8.5.0")
	assert.Contains(t, refusal(t, own.site(t), servertest.NoWorker), "TiDB has not been tested")
}

func TestAnUnsafeDatabaseIsRefusedUnlessTheRiskIsAccepted(t *testing.T) {
	t.Parallel()
	own := startOwnServer(t, "--log-bin=binlog", "--server-id=1", "--sync-binlog=1")
	accept := func(c *server.Config) { c.AllowUnsafeDatabase = true }
	for remedy, change := range map[string]string{
		"innodb_flush_log_at_trx_commit=1": "innodb_flush_log_at_trx_commit=2",
		"sync_binlog=1":                    "sync_binlog=0",
	} {
		site := own.site(t)
		own.exec("SET GLOBAL " + change)
		refused := refusal(t, site, servertest.NoWorker)
		assert.Contains(t, refused, "set "+remedy)
		assert.Contains(t, refused, "--allow-unsafe-database")
		assert.Zero(t, site.Number("SELECT COUNT(*) FROM information_schema.tables WHERE table_schema = DATABASE()"))
		site.Start(servertest.NoWorker, accept).Stop()
		own.exec("SET GLOBAL " + remedy)
		site.Start(servertest.NoWorker).Stop()
	}

	site := own.site(t)
	site.Exec("CREATE TABLE notes (id INT PRIMARY KEY) ENGINE=MyISAM") // not one of ours
	site.Start(servertest.NoWorker).Stop()
	site.Exec("ALTER TABLE strategy_head ENGINE=MyISAM")
	assert.Contains(t, refusal(t, site, servertest.NoWorker), "ALTER TABLE strategy_head ENGINE=InnoDB")

	// No draw could commit under these, so there is no risk to accept.
	own.exec("SET GLOBAL binlog_format = 'STATEMENT'")
	assert.Contains(t, refusal(t, site, accept), "set binlog_format=ROW")
	own.exec("SET GLOBAL read_only = 1")
	assert.Contains(t, refusal(t, site, accept), "turn read_only off")
}

func TestAFailoverToAnUnsafeServerStopsDrawsUnlessTheRiskIsAccepted(t *testing.T) {
	t.Parallel()
	own := startOwnServer(t)
	careful := own.site(t).Start(servertest.NoWorker)
	accepting := own.site(t).Start(servertest.NoWorker, func(c *server.Config) { c.AllowUnsafeDatabase = true })
	careful.Apply(1, phones(100))
	accepting.Apply(1, phones(100))

	own.restart("--innodb-flush-log-at-trx-commit=2")
	awaitReady(t, accepting)
	awaitNotReady(t, careful, "sql (the database is not safe for draws")
	assertUnavailable(t, drawOnce(careful, "bob", "1"))
	assert.Zero(t, careful.Number("SELECT COUNT(*) FROM draw"))

	own.exec("SET GLOBAL innodb_flush_log_at_trx_commit = 1")
	awaitReady(t, careful)
}

func TestWhatIsLargerThanAPacketIsStoredOrRefusedByName(t *testing.T) {
	t.Parallel()
	own := startOwnServer(t, "--max-allowed-packet=1M")
	s := own.site(t).Start(servertest.NoWorker)
	blacklist := func(users int) string {
		var list strings.Builder
		for user := range users {
			fmt.Fprintf(&list, "u%08d\n      ", user)
		}
		return "awards: [{id: 1, title: Phone, weight: 1}, {id: 2, title: Nothing, weight: 0}]\nchain:\n  - rule: rule_blacklist\n    value: |\n      2:" + list.String()
	}
	s.Apply(1, blacklist(90_000)) // within a packet, until its line ends are escaped
	assert.EqualValues(t, 2, servertest.Won(s.Draw(1, "u00089999")))

	refused := s.Admin(http.MethodPut, servertest.Path(1, ""), blacklist(200_000)).Refused(http.StatusRequestEntityTooLarge, "too_large")
	assert.Contains(t, refused.Detail, "max_allowed_packet")
	assert.EqualValues(t, 1, servertest.Won(s.Draw(1, "u00199999")), "the running version serves on")
	s.Call("", http.MethodGet, "/readyz", nil).OK()
}

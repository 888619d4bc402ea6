package sqlstore

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"

	"github.com/go-sql-driver/mysql"
)

// pinnedSettings is all that the engine takes for granted in a session. Only
// MariaDB reads a comment that starts with M!, and only MySQL one with !80000.
const pinnedSettings = "SET NAMES utf8mb4; SET " +
	// A commit ends its transaction and nothing more, and a lone statement is one.
	"autocommit=1, completion_type='NO_CHAIN', " +
	// The fence relies on strictness, and every race on the unique keys.
	"sql_mode='STRICT_ALL_TABLES,NO_ENGINE_SUBSTITUTION', unique_checks=1, foreign_key_checks=1, default_storage_engine='InnoDB', " +
	// A statement touches the rows that it names, however many.
	"sql_safe_updates=0, sql_auto_is_null=0, sql_select_limit=DEFAULT, max_join_size=18446744073709551615, sql_big_selects=1, " +
	// Ids sort by all of their bytes, and a list of them is read by its index and in its order.
	"max_sort_length=1024 /*!80000 , range_optimizer_max_mem_size=8388608 */ /*M! , in_predicate_conversion_threshold=1000 */, " +
	// An audit or a migration takes as long as its data.
	"net_read_timeout=30, net_write_timeout=60 /*!80000 , max_execution_time=0 */ " +
	"/*M! , max_statement_time=0, idle_transaction_timeout=0, idle_readonly_transaction_timeout=0, idle_write_transaction_timeout=0 */; " +
	// This is set once, where each transaction would spend a round trip.
	"SET SESSION TRANSACTION ISOLATION LEVEL READ COMMITTED, READ WRITE; " +
	"ROLLBACK" // of whatever init_connect began

// sessionSetup is what a pool's connections run before their first use. That is after
// the server's defaults, its init_connect and the DSN, so it overrides all three.
type sessionSetup struct {
	timeouts   string
	ifAllowed  []string // each runs as far as the server takes it
	onlyIfSafe bool
}

// pinnedIfAllowed is refused only where it is not needed. Vitess, whose default is
// no limit, takes neither statement; under secure_timestamp, MariaDB lets nobody stop a session's clock.
const pinnedIfAllowed = "SET sql_select_limit=18446744073709551615; SET timestamp=DEFAULT"

var (
	// A client that vanishes in a transaction loses its locks after wait_timeout.
	workSession = sessionSetup{timeouts: "wait_timeout=20, innodb_lock_wait_timeout=10, lock_wait_timeout=10", ifAllowed: []string{pinnedIfAllowed}}
	// The connection that holds the migration's lock is idle for as long as the migration takes.
	migrationSession = sessionSetup{
		timeouts:  "wait_timeout=604800, innodb_lock_wait_timeout=600, lock_wait_timeout=600",
		ifAllowed: []string{pinnedIfAllowed, "SET alter_algorithm='DEFAULT'"}, // only some versions of MariaDB have it
	}
)

// open makes a pool, without connecting.
func (s sessionSetup) open(config *mysql.Config) (*sql.DB, error) {
	connector, err := mysql.NewConnector(config)
	if err != nil {
		return nil, err
	}
	return sql.OpenDB(pinningConnector{connector, s}), nil
}

type pinningConnector struct {
	driver.Connector
	setup sessionSetup
}

func (c pinningConnector) Connect(ctx context.Context) (driver.Conn, error) {
	conn, err := c.Connector.Connect(ctx)
	if err != nil {
		return nil, err
	}
	err = c.setup.pin(ctx, conn.(driver.ExecerContext))
	if err == nil && c.setup.onlyIfSafe {
		err = refuseUnsafe(ctx, conn.(driver.QueryerContext))
	}
	if err != nil {
		_ = conn.Close()
		return nil, fmt.Errorf("set up the session: %w", err)
	}
	return conn, nil
}

func (s sessionSetup) pin(ctx context.Context, conn driver.ExecerContext) error {
	if _, err := conn.ExecContext(ctx, pinnedSettings+"; SET "+s.timeouts, nil); err != nil {
		return err
	}
	for _, statements := range s.ifAllowed {
		_, err := conn.ExecContext(ctx, statements, nil)
		if _, refused := errors.AsType[*mysql.MySQLError](err); err != nil && !refused {
			return err
		}
	}
	return nil
}

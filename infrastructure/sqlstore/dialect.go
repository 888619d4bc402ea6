package sqlstore

import (
	"database/sql"
	"errors"
	"fmt"
	"strings"

	driver "github.com/go-sql-driver/mysql"
	"github.com/pressly/goose/v3"
	"modernc.org/sqlite"
	sqlitecodes "modernc.org/sqlite/lib"
)

// dialect is everything that MySQL and SQLite spell differently.
type dialect struct {
	embedded       bool
	goose          goose.Dialect
	indexHint      string // takes the index's name
	primaryHint    string
	join           string // keeps the tables in the order written
	shareLock      string
	skipLocked     string // a shared lock that does not wait
	insertedValue  string // takes a column's name, in an upsert
	nowMillis      string // since the epoch, whatever the session's zone
	repeatableRead sql.IsolationLevel
	statements     func(migration string) []string
}

var mysqlDialect = dialect{
	goose:          goose.DialectMySQL,
	indexHint:      " FORCE INDEX (%s) ",
	primaryHint:    " FORCE INDEX (PRIMARY) ",
	join:           " STRAIGHT_JOIN ",
	shareLock:      " LOCK IN SHARE MODE",
	skipLocked:     " FOR SHARE SKIP LOCKED", // OpenMySQL respells it for MariaDB
	insertedValue:  "VALUES(%s)",
	nowMillis:      "TIMESTAMPDIFF(MICROSECOND,'1970-01-01',UTC_TIMESTAMP(3)) DIV 1000",
	repeatableRead: sql.LevelRepeatableRead,
	statements:     splitStatements,
}

// SQLite runs one writer at a time, so it needs neither locks nor levels.
var sqliteDialect = dialect{
	embedded:      true,
	goose:         goose.DialectSQLite3,
	indexHint:     " INDEXED BY %s ",
	primaryHint:   " INDEXED BY sqlite_autoindex_draw_1 ",
	join:          " CROSS JOIN ",
	insertedValue: "excluded.%s",
	nowMillis:     "CAST(round(unixepoch('subsec')*1000) AS INTEGER)",
	statements:    statementsForSQLite,
}

// using pins a query to an index. Every index of draw starts with the strategy,
// which leads planners astray and costs them a probe for each candidate.
// An empty name is draw's primary key.
func (d dialect) using(index string) string {
	if index == "" {
		return d.primaryHint
	}
	return fmt.Sprintf(d.indexHint, index)
}

// onMySQL gives SQL that SQLite, with its one writer, has no use for.
func (d dialect) onMySQL(text string) string {
	if d.embedded {
		return " "
	}
	return text
}

// byPrimaryKey keeps MySQL from scanning a small table, where it would wait for
// the locks of rows that were not asked for.
func (d dialect) byPrimaryKey(table string) string { return table + d.onMySQL(d.primaryHint) }

// overwriting ends an INSERT so that it replaces a row whose key is the first of the columns.
func (d dialect) overwriting(columns string) string {
	names := strings.Split(columns, ",")
	set := names[1:]
	for i, name := range set {
		set[i] = name + "=" + fmt.Sprintf(d.insertedValue, name)
	}
	return d.onConflict(names[0]) + strings.Join(set, ",")
}

// onConflict leads from an INSERT to what it sets in a row that has the same key.
func (d dialect) onConflict(key string) string {
	if d.embedded {
		return " ON CONFLICT (" + key + ") DO UPDATE SET "
	}
	return " ON DUPLICATE KEY UPDATE "
}

const (
	mysqlNullInColumn = 1048
	mysqlDuplicateKey = 1062
	mysqlDeadlock     = 1213
	mariadbRowChanged = 1020 // snapshot isolation, the default from MariaDB 11.6
)

func isDeadlock(err error) bool {
	failure, ok := errors.AsType[*driver.MySQLError](err)
	return ok && (failure.Number == mysqlDeadlock || failure.Number == mariadbRowChanged)
}

// isConstraint reports a statement that a unique key or NOT NULL undid whole.
func isConstraint(err error) bool {
	if failure, ok := errors.AsType[*driver.MySQLError](err); ok {
		return failure.Number == mysqlDuplicateKey || failure.Number == mysqlNullInColumn
	}
	failure, ok := errors.AsType[*sqlite.Error](err)
	return ok && failure.Code()&0xff == sqlitecodes.SQLITE_CONSTRAINT
}

package bigmarket

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/go-sql-driver/mysql"

	"github.com/tombola-engine/tombola/infrastructure/mysqldsn"
)

// tables lists what is read, with the columns that no fork does without.
var tables = []struct {
	name    string
	columns []string
}{
	{tableStrategyAward, []string{"strategy_id", "award_id", "award_rate"}},
	{tableStrategy, []string{"strategy_id"}},
	{tableAward, []string{"award_id"}},
	{tableRule, []string{"strategy_id", "rule_model", "rule_value"}},
	{tableTree, []string{"tree_id"}},
	{tableNode, []string{"tree_id", "rule_key", "rule_value"}},
	{tableLine, []string{"tree_id", "rule_node_from", "rule_node_to", "rule_limit_value"}},
	{tableActivity, []string{"strategy_id"}},
}

const errNoSuchTable = 1146

// database is a place to read from. It prints without its user and password.
type database struct{ config *mysql.Config }

func (d database) String() string { return d.config.Addr + "/" + d.config.DBName }

func parseDSN(flag, dsn string) (database, error) {
	config, err := mysqldsn.Parse(dsn)
	if err != nil {
		return database{}, fmt.Errorf("%s %w", flag, err)
	}
	// Dates stay text: they have no zone, and may be 0000-00-00.
	config.ParseTime, config.MultiStatements, config.ColumnsWithAlias = false, false, false
	config.Timeout, config.Logger = cmp.Or(config.Timeout, 10*time.Second), &mysql.NopLogger{}
	return database{config}, config.Apply(mysql.Charset("utf8mb4", ""))
}

var databaseNames = regexp.MustCompile(`^[\pL\pN_$, -]+$`)

// userDatabases reads DSNs, and lists of names on the server of from.
func userDatabases(from database, given []string) ([]database, error) {
	var found []database
	for _, entry := range given {
		if !databaseNames.MatchString(entry) {
			db, err := parseDSN("--user-db", entry)
			if err != nil {
				return nil, fmt.Errorf("%w, nor the name of a database", err)
			}
			found = append(found, db)
			continue
		}
		for name := range strings.FieldsSeq(strings.ReplaceAll(entry, ",", " ")) {
			db := database{from.config.Clone()}
			db.config.DBName = name
			found = append(found, db)
		}
	}
	for i, db := range found {
		if slices.ContainsFunc(found[:i], func(other database) bool { return other.String() == db.String() }) {
			return nil, fmt.Errorf("--user-db names %s twice, which would count its wins twice", db)
		}
	}
	return found, nil
}

// snapshot runs read on one consistent view, in which the server refuses any write.
func (d database) snapshot(ctx context.Context, read func(*sql.Tx) error) (err error) {
	defer func() {
		if err != nil {
			err = fmt.Errorf("read %s: %w", d, err)
		}
	}()
	connector, err := mysql.NewConnector(d.config)
	if err != nil {
		return err
	}
	db := sql.OpenDB(connector)
	defer db.Close()
	tx, err := db.BeginTx(ctx, &sql.TxOptions{ReadOnly: true, Isolation: sql.LevelRepeatableRead})
	if err != nil {
		return err
	}
	return errors.Join(read(tx), tx.Rollback())
}

// readTables asks for each table by name. The server's list of tables would hide
// one that the user may not read, and its rules would be lost without a word.
func (d database) readTables(ctx context.Context) (map[string][]Row, error) {
	found := map[string][]Row{}
	return found, d.snapshot(ctx, func(tx *sql.Tx) error {
		for _, table := range tables {
			rows, err := selectRows(ctx, tx, "SELECT * FROM "+table.name, table.columns...)
			if failure, ok := errors.AsType[*mysql.MySQLError](err); ok && failure.Number == errNoSuchTable {
				if table.name == tableStrategyAward {
					return errors.New("it has no table strategy_award; expected big-market's configuration database, usually big_market")
				}
				continue
			} else if err != nil {
				return fmt.Errorf("table %s: %w", table.name, err)
			}
			sortBy(rows, "id")
			found[table.name] = rows
		}
		return nil
	})
}

var winTable = regexp.MustCompile(`^user_award_record(_\d+)?$`)

// countWins adds the database's win records to wins, and names their tables.
func (d database) countWins(ctx context.Context, wins map[Prize]int64) (counted []string, err error) {
	err = d.snapshot(ctx, func(tx *sql.Tx) error {
		names, err := selectRows(ctx, tx, "SELECT table_name AS name FROM information_schema.tables WHERE table_schema = DATABASE() ORDER BY 1")
		if err != nil {
			return err
		}
		for _, name := range slices.DeleteFunc(distinct(names, "name"), func(name string) bool { return !winTable.MatchString(name) }) {
			counts, err := selectRows(ctx, tx, "SELECT strategy_id, award_id, COUNT(*) AS wins FROM "+name+" GROUP BY strategy_id, award_id")
			if err != nil {
				return fmt.Errorf("table %s: %w", name, err)
			}
			for _, row := range counts {
				strategy, _ := row.number("strategy_id")
				award, _ := row.number("award_id")
				count, _ := row.number("wins")
				wins[Prize{strategy, award}] += count
			}
			counted = append(counted, name)
		}
		if counted == nil {
			return errors.New("it has no user_award_record table that this user may read; expected a user database such as big_market_01")
		}
		return nil
	})
	return counted, err
}

func selectRows(ctx context.Context, tx *sql.Tx, query string, needed ...string) ([]Row, error) {
	result, err := tx.QueryContext(ctx, query)
	if err != nil {
		return nil, err
	}
	defer result.Close()
	columns, err := result.Columns()
	if err != nil {
		return nil, err
	}
	values, into := make([]sql.NullString, len(columns)), make([]any, len(columns))
	for i := range columns {
		columns[i], into[i] = collate(columns[i]), &values[i]
	}
	var rows []Row
	for result.Next() {
		if err := result.Scan(into...); err != nil {
			return nil, err
		}
		row := make(Row, len(columns))
		for i, value := range values {
			if value.Valid {
				row[columns[i]] = value.String
			}
		}
		rows = append(rows, row)
	}
	for _, column := range needed {
		if len(rows) > 0 && !slices.Contains(columns, column) {
			return nil, fmt.Errorf("it has no column %s", column)
		}
	}
	return rows, result.Err()
}

package sqlstore

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"regexp"
	"strings"

	"github.com/pressly/goose/v3"

	schema "github.com/tombola-engine/tombola/sql"
)

// migrateMySQL holds a named lock, so that instances that start together take turns.
func migrateMySQL(ctx context.Context, db *sql.DB) error {
	holder, err := db.Conn(ctx)
	if err != nil {
		return err
	}
	defer holder.Close() // closing the pool ends the session, and so the lock
	var locked sql.NullBool
	if err := holder.QueryRowContext(ctx, "SELECT GET_LOCK(LEFT(CONCAT('tombola:', DATABASE()), 64), 600)").Scan(&locked); err != nil {
		return err
	}
	if !locked.Bool {
		return errors.New("another instance has been migrating the schema for ten minutes")
	}
	// big-market has tables of the same names, which CREATE TABLE IF NOT EXISTS would adopt.
	var ours, theirs int
	err = holder.QueryRowContext(ctx, `SELECT COUNT(CASE WHEN table_name = 'installation' THEN 1 END), COUNT(CASE WHEN table_name = 'strategy' THEN 1 END)
		FROM information_schema.tables WHERE table_schema = DATABASE()`).Scan(&ours, &theirs)
	if err != nil {
		return err
	}
	if theirs > ours {
		return errors.New("the database holds another program's strategy table; give Tombola a database of its own")
	}
	return migrate(ctx, db, mysqlDialect)
}

func migrate(ctx context.Context, db *sql.DB, dialect dialect) error {
	names, err := fs.Glob(schema.Migrations, "*.sql")
	if err != nil {
		return err
	}
	var migrations []*goose.Migration
	var newest int64
	for _, name := range names {
		text, err := schema.Migrations.ReadFile(name)
		if err != nil {
			return err
		}
		if newest, err = goose.NumericComponent(name); err != nil {
			return err
		}
		up := &goose.GoFunc{RunTx: func(ctx context.Context, tx *sql.Tx) error {
			for _, statement := range dialect.statements(string(text)) {
				if err := dialect.runUnlessDone(ctx, tx, statement); err != nil {
					return fmt.Errorf("%s: %w", name, err)
				}
			}
			return nil
		}}
		migrations = append(migrations, goose.NewGoMigration(newest, up, nil))
	}
	provider, err := goose.NewProvider(dialect.goose, db, nil, goose.WithGoMigrations(migrations...), goose.WithDisableGlobalRegistry(true))
	if err != nil {
		return err
	}
	if _, err := provider.Up(ctx); err != nil {
		return fmt.Errorf("migrate the schema: %w", err)
	}
	current, err := provider.GetDBVersion(ctx)
	if err == nil && current > newest {
		return fmt.Errorf("the schema is at version %d, from a newer release; this one knows up to %d", current, newest)
	}
	return err
}

// ownTables is the set of tables that the migrations create.
func ownTables() (map[string]bool, error) {
	names, err := fs.Glob(schema.Migrations, "*.sql")
	if err != nil {
		return nil, err
	}
	tables := map[string]bool{}
	for _, name := range names {
		text, err := schema.Migrations.ReadFile(name)
		if err != nil {
			return nil, err
		}
		for _, statement := range splitStatements(string(text)) {
			if table := tableName.FindStringSubmatch(statement); table != nil {
				tables[table[1]] = true
			}
		}
	}
	return tables, nil
}

var needsColumn = regexp.MustCompile(`^/\* (while|unless) (\w+)\.(\w+) is there \*/`)

// runUnlessDone lets a migration that was cut short be run again. MySQL cannot
// undo an ALTER, so a statement may name a column that is gone, or there, once it is done.
func (d dialect) runUnlessDone(ctx context.Context, tx *sql.Tx, statement string) error {
	if column := needsColumn.FindStringSubmatch(statement); column != nil && !d.embedded {
		var there bool
		err := tx.QueryRowContext(ctx, "SELECT COUNT(*) FROM information_schema.columns WHERE table_schema = DATABASE() AND table_name = ? AND column_name = ?",
			column[2], column[3]).Scan(&there)
		if err != nil || there != (column[1] == "while") {
			return err
		}
	}
	_, err := tx.ExecContext(ctx, statement)
	return err
}

var (
	comment    = regexp.MustCompile(`(?m)\s*--.*$`)
	tableName  = regexp.MustCompile(`^CREATE TABLE IF NOT EXISTS (\w+)`)
	alteration = regexp.MustCompile(`(ALTER TABLE \w+ )(.*?)(, ENGINE=\w+)?$`)
	inlineKey  = regexp.MustCompile(`,\s*(UNIQUE )?KEY (\w+) (\([^)]*\))`)
	exactText  = regexp.MustCompile(`(VARBINARY|DECIMAL)\([\d,]+\)`)
	largeValue = regexp.MustCompile(`LONGBLOB|MEDIUMTEXT`)
)

func splitStatements(migration string) []string {
	var statements []string
	for statement := range strings.SplitSeq(comment.ReplaceAllString(migration, ""), ";") {
		if statement = strings.TrimSpace(statement); statement != "" {
			statements = append(statements, statement)
		}
	}
	return statements
}

// statementsForSQLite respells a migration, so that the schema is written once.
// TEXT compares byte for byte there, and keeps 007 and 0.1 from becoming numbers.
func statementsForSQLite(migration string) []string {
	var statements []string
	for _, statement := range splitStatements(exactText.ReplaceAllString(migration, "TEXT")) {
		table := tableName.FindStringSubmatch(statement)
		if table == nil {
			statements = append(statements, oneChangeEach(statement)...)
			continue
		}
		definition, _, _ := strings.Cut(inlineKey.ReplaceAllString(statement, ""), " ENGINE=")
		if !largeValue.MatchString(definition) {
			definition += " WITHOUT ROWID" // ordered by its primary key, as in InnoDB
		}
		statements = append(statements, definition)
		for _, key := range inlineKey.FindAllStringSubmatch(statement, -1) {
			statements = append(statements, fmt.Sprintf("CREATE %sINDEX %s ON %s %s", key[1], key[2], table[1], key[3]))
		}
	}
	return statements
}

// oneChangeEach splits an ALTER TABLE, since SQLite takes a single change at a time.
func oneChangeEach(statement string) []string {
	parts := alteration.FindStringSubmatch(statement)
	if parts == nil {
		return []string{statement}
	}
	changes := strings.Split(parts[2], ", ")
	for i := range changes {
		changes[i] = parts[1] + changes[i]
	}
	return changes
}

package sqlstore

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"database/sql"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"net/url"
	"path/filepath"
	"time"

	driver "github.com/go-sql-driver/mysql"
	"github.com/libtnb/sqlite"
	"gorm.io/driver/mysql"
	"gorm.io/gorm"
	"gorm.io/gorm/logger"
)

// OpenMySQL connects to MySQL or MariaDB and brings the schema up to date. With
// roots, the connection uses TLS and trusts only those.
func OpenMySQL(ctx context.Context, dsn string, roots *x509.CertPool, options Options) (*Store, error) {
	config, err := driver.ParseDSN(dsn)
	if err != nil || config.DBName == "" || config.Net != "tcp" && config.Net != "tcp6" && config.Net != "unix" {
		// The driver's message may quote a part of the password.
		return nil, errors.New("the MySQL DSN is not of the form user:password@tcp(host:port)/database")
	}
	if roots != nil {
		config.TLS, config.AllowFallbackToPlaintext = &tls.Config{RootCAs: roots}, false
	}
	if err := config.Apply(driver.Charset("utf8mb4", "")); err != nil {
		return nil, err
	}
	config.InterpolateParams, config.RejectReadOnly = true, true
	config.MultiStatements, config.ClientFoundRows = true, false // see together
	config.Timeout = cmp.Or(config.Timeout, 2*time.Second)
	config.Logger = slog.NewLogLogger(slog.Default().Handler(), slog.LevelDebug)
	if err := migrateMySQL(ctx, config); err != nil {
		return nil, fmt.Errorf("MySQL at %s: %w", config.Addr, err)
	}

	params := map[string]string{
		"sql_mode":   "'STRICT_ALL_TABLES,NO_ENGINE_SUBSTITUTION'", // the fence in a commit relies on strictness
		"autocommit": "1",
		// A client that vanishes in a transaction loses its locks after this long.
		"wait_timeout":             "20",
		"innodb_lock_wait_timeout": "10",
	}
	params[isolationVariable(ctx, config)] = "'READ-COMMITTED'" // set once, where each transaction would spend a round trip
	config.Params = maps.Collect(maps.All(config.Params))
	maps.Copy(config.Params, params)
	var pools pools
	for pool, connections := range map[**gorm.DB]int{&pools.write: 14, &pools.drawWrite: drawConnections} {
		db, err := connect(config)
		if err == nil {
			db.SetMaxOpenConns(connections)
			db.SetMaxIdleConns(connections)
			db.SetConnMaxIdleTime(10 * time.Second)
			*pool, err = wrap(mysql.New(mysql.Config{Conn: db, DisableWithReturning: true}))
		}
		if err != nil {
			return nil, errors.Join(err, pools.closePools())
		}
	}
	pools.read, pools.drawRead = pools.write, pools.drawWrite
	warnIfNotDurable(ctx, pools.read)
	return newStore(ctx, pools, mysqlDialect, options)
}

func connect(config *driver.Config) (*sql.DB, error) {
	connector, err := driver.NewConnector(config)
	if err != nil {
		return nil, err
	}
	return sql.OpenDB(connector), nil
}

// isolationVariable has its older name before MariaDB 11.1.
func isolationVariable(ctx context.Context, config *driver.Config) (name string) {
	name = "transaction_isolation"
	if db, err := connect(config); err == nil {
		defer db.Close()
		_ = db.QueryRowContext(ctx, "SHOW VARIABLES LIKE 'tx_isolation'").Scan(&name, new(string))
	}
	return name
}

func warnIfNotDurable(ctx context.Context, db *gorm.DB) {
	var flush int
	if err := db.WithContext(ctx).Raw("SELECT @@innodb_flush_log_at_trx_commit").Scan(&flush).Error; err == nil && flush != 1 && flush != 3 {
		slog.Warn("the database does not sync each commit, so its crash can take back answered draws", "innodb_flush_log_at_trx_commit", flush)
	}
}

// OpenSQLite opens or creates the embedded database, synced at every commit.
func OpenSQLite(ctx context.Context, path string, options Options) (*Store, error) {
	address := "file:" + (&url.URL{Path: filepath.ToSlash(path)}).EscapedPath() +
		"?_pragma=busy_timeout(10000)&_pragma=journal_mode(WAL)&_pragma=synchronous(FULL)&_pragma=fullfsync(1)"
	var pools pools
	for _, pool := range []struct {
		into        **gorm.DB
		connections int
		extra       string
	}{
		{&pools.write, 1, "&_txlock=immediate&_pragma=cache_size(-4000)&_pragma=wal_autocheckpoint(4000)"},
		{&pools.read, 4, "&_pragma=query_only(1)"},
		{&pools.drawRead, 3, "&_pragma=query_only(1)"},
	} {
		db, err := sql.Open(sqlite.DriverName, address+pool.extra)
		if err == nil {
			db.SetMaxOpenConns(pool.connections)
			db.SetMaxIdleConns(pool.connections)
			*pool.into, err = wrap(sqlite.New(sqlite.Config{Conn: db}))
		}
		if err == nil && pool.into == &pools.write {
			err = migrate(ctx, db, sqliteDialect)
		}
		if err != nil {
			return nil, errors.Join(fmt.Errorf("%s: %w", path, err), pools.closePools())
		}
	}
	pools.drawWrite = pools.write
	return newStore(ctx, pools, sqliteDialect, options)
}

// wrap silences GORM, whose log would hold players' ids; errors are returned.
func wrap(dialector gorm.Dialector) (*gorm.DB, error) {
	return gorm.Open(dialector, &gorm.Config{SkipDefaultTransaction: true, Logger: logger.Discard})
}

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
	"net/url"
	"path/filepath"
	"time"

	driver "github.com/go-sql-driver/mysql"
	"github.com/libtnb/sqlite"
	"gorm.io/driver/mysql"
	"gorm.io/gorm"
	"gorm.io/gorm/logger"

	"github.com/tombola-engine/tombola/infrastructure/mysqldsn"
)

// OpenMySQL connects to MySQL or MariaDB, refuses one that is not safe, and brings
// the schema up to date. With roots, the connection uses TLS and trusts only those.
func OpenMySQL(ctx context.Context, address string, roots *x509.CertPool, options Options) (*Store, error) {
	config, err := mysqldsn.Parse(address)
	if err != nil {
		return nil, fmt.Errorf("the MySQL address %w", err)
	}
	if roots != nil {
		config.TLS, config.AllowFallbackToPlaintext = &tls.Config{RootCAs: roots}, false
	}
	if err := config.Apply(driver.Charset("utf8mb4", ""), driver.TinyInt1IsBool(false)); err != nil {
		return nil, err
	}
	config.InterpolateParams, config.RejectReadOnly = true, true
	config.MultiStatements, config.ClientFoundRows = true, false // see together
	config.ColumnsWithAlias, config.ParseTime = false, false
	config.MaxAllowedPacket = 0 // the server's; the driver then sends a longer statement value by value
	config.Timeout = cmp.Or(config.Timeout, 2*time.Second)
	config.Logger = slog.NewLogLogger(slog.Default().Handler(), slog.LevelDebug)
	server, err := prepareMySQL(ctx, config, options.AllowUnsafe)
	if err != nil {
		return nil, fmt.Errorf("MySQL at %s: %w", config.Addr, err)
	}

	setup := workSession
	setup.onlyIfSafe = !options.AllowUnsafe
	var pools pools
	for pool, connections := range map[**gorm.DB]int{&pools.write: 14, &pools.drawWrite: drawConnections} {
		db, err := setup.open(config)
		if err == nil {
			db.SetMaxOpenConns(connections)
			db.SetMaxIdleConns(connections)
			db.SetConnMaxIdleTime(10 * time.Second)
			db.SetConnMaxLifetime(time.Minute) // privileges, max_allowed_packet and safety are as of a session's start
			// GORM's log would hold players' ids; errors are returned.
			*pool, err = wrap(mysql.New(mysql.Config{Conn: db, DisableWithReturning: true, SkipInitializeWithVersion: true}), logger.Discard)
		}
		if err != nil {
			return nil, errors.Join(err, pools.closePools())
		}
	}
	pools.read, pools.drawRead = pools.write, pools.drawWrite
	dialect := mysqlDialect
	if server.mariaDB {
		dialect.skipLocked = dialect.shareLock + " SKIP LOCKED"
	}
	return newStore(ctx, pools, dialect, options)
}

// prepareMySQL changes nothing on a server that it refuses.
func prepareMySQL(ctx context.Context, config *driver.Config, allowUnsafe bool) (mysqlServer, error) {
	config = config.Clone()
	config.ReadTimeout = 0 // a migration takes as long as its data
	db, err := migrationSession.open(config)
	if err != nil {
		return mysqlServer{}, err
	}
	defer db.Close()
	server, err := inspectServerAndTables(ctx, db)
	if err != nil {
		return server, err
	}
	if err := server.check(allowUnsafe); err != nil {
		return server, err
	}
	return server, migrateMySQL(ctx, db)
}

// OpenSQLite opens or creates the embedded database, synced at every commit.
func OpenSQLite(ctx context.Context, path string, options Options) (*Store, error) {
	file, err := newSQLiteFile(path)
	if err != nil {
		return nil, err
	}
	address := "file:" + (&url.URL{Path: filepath.ToSlash(path)}).EscapedPath() +
		"?_pragma=busy_timeout(10000)&_pragma=journal_mode(WAL)&_pragma=synchronous(FULL)&_pragma=fullfsync(1)"
	pools := pools{file: file}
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
			*pool.into, err = wrap(sqlite.New(sqlite.Config{Conn: db}), file)
		}
		if err == nil && pool.into == &pools.write {
			err = migrate(ctx, db, sqliteDialect)
		}
		if err != nil {
			return nil, errors.Join(fmt.Errorf("%s: %w", path, err), pools.closePools())
		}
	}
	pools.drawWrite = pools.write
	file.watch(ctx, pools)
	return newStore(ctx, pools, sqliteDialect, options)
}

func wrap(dialector gorm.Dialector, log logger.Interface) (*gorm.DB, error) {
	return gorm.Open(dialector, &gorm.Config{SkipDefaultTransaction: true, Logger: log})
}

package sqlstore

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"regexp"
	"strings"
)

// mysqlServer is what a server says of itself. None of it comes from VERSION(),
// which a proxy may answer with its own.
type mysqlServer struct {
	mariaDB      bool
	recentEnough bool
	variables    map[string]string // the global ones, and the state of the redo log
	notInnoDB    []string          // of our tables
}

// inspectServer leaves out the tables, so that each new connection can afford it.
func inspectServer(ctx context.Context, conn driver.QueryerContext) (mysqlServer, error) {
	server := mysqlServer{variables: map[string]string{}}
	// A server reads these comments only if it was built as such a version or a later one.
	err := eachPair(ctx, conn, "SELECT 0 /*M! +1 */, 0 /*M!101100 +1 */ /*!80000 +1 */ > 0", func(mariaDB, recentEnough string) {
		server.mariaDB, server.recentEnough = mariaDB == "1", recentEnough == "1"
	})
	if err != nil {
		return server, err
	}
	for _, listing := range []string{"SHOW GLOBAL VARIABLES", "SHOW GLOBAL STATUS LIKE 'Innodb_redo_log_enabled'"} {
		if err := eachPair(ctx, conn, listing, func(name, value string) { server.variables[strings.ToLower(name)] = value }); err != nil {
			return server, err
		}
	}
	return server, nil
}

func inspectServerAndTables(ctx context.Context, db *sql.DB) (server mysqlServer, err error) {
	ours, err := ownTables()
	if err != nil {
		return server, err
	}
	session, err := db.Conn(ctx)
	if err != nil {
		return server, err
	}
	defer session.Close()
	err = session.Raw(func(raw any) (err error) {
		conn := raw.(driver.QueryerContext)
		if server, err = inspectServer(ctx, conn); err != nil {
			return err
		}
		return eachPair(ctx, conn, "SELECT table_name, engine FROM information_schema.tables WHERE table_schema = DATABASE() ORDER BY 1", func(table, engine string) {
			if ours[table] && engine != "InnoDB" {
				server.notInnoDB = append(server.notInnoDB, table)
			}
		})
	})
	return server, err
}

// eachPair goes to the driver, since a connection is inspected before its pool has it.
func eachPair(ctx context.Context, conn driver.QueryerContext, listing string, use func(name, value string)) error {
	rows, err := conn.QueryContext(ctx, listing, nil)
	if err != nil {
		return err
	}
	defer rows.Close()
	for pair := make([]driver.Value, 2); ; {
		if err := rows.Next(pair); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		var name, value sql.NullString
		if err := errors.Join(name.Scan(pair[0]), value.Scan(pair[1])); err != nil {
			return err
		}
		use(name.String, value.String)
	}
}

var errUnsafe = errors.New("the database is not safe for draws")

// refuseUnsafe keeps a connection from a server that would be refused at the
// start, such as one that has taken over from the first.
func refuseUnsafe(ctx context.Context, conn driver.QueryerContext) error {
	server, err := inspectServer(ctx, conn)
	if err != nil {
		return err
	}
	if risks := server.risks(); len(risks) > 0 {
		return fmt.Errorf("%w: %s", errUnsafe, strings.Join(risks, ". "))
	}
	return nil
}

// check refuses a server on which no draw could commit, and one on which a
// promise may not hold unless that risk is accepted.
func (s mysqlServer) check(allowUnsafe bool) error {
	for _, setting := range []string{"innodb_read_only", "read_only"} {
		if value := s.variables[setting]; value != "" && value != "OFF" {
			return fmt.Errorf("the database is read-only; connect to the primary, or turn %s off", setting)
		}
	}
	if s.variables["log_bin"] == "ON" && s.variables["binlog_format"] == "STATEMENT" {
		return errors.New("InnoDB cannot log statements at READ COMMITTED; set binlog_format=ROW")
	}
	risks := s.risks()
	if len(risks) > 0 && !allowUnsafe {
		return fmt.Errorf("%w:\n  %s\nTo accept the risk of lost or doubled wins, start with --allow-unsafe-database", errUnsafe, strings.Join(risks, "\n  "))
	}
	for _, risk := range risks {
		slog.Warn("the database is not safe for draws", "risk", risk)
	}
	return nil
}

func (s mysqlServer) risks() []string { return append(s.engineRisks(), s.durabilityRisks()...) }

// otherEngine finds those that speak MySQL's protocol and have locks of their own.
var otherEngine = regexp.MustCompile(`(?i)TiDB|OceanBase|SingleStore|MemSQL|Dolt|TDDL|PolarDB-X`)

// engineRisks are about the fence, which needs a shared lock that every writer sees.
func (s mysqlServer) engineRisks() (risks []string) {
	const tested = "use MySQL 8.0, MariaDB 10.11 or a later version"
	v := s.variables
	if engine := otherEngine.FindString(v["version"] + " " + v["version_comment"]); engine != "" {
		risks = append(risks, engine+" has not been tested; "+tested)
	} else if !s.recentEnough {
		risks = append(risks, "version "+v["version"]+" is older than any that has been tested; "+tested)
	}
	if v["wsrep_on"] == "ON" {
		risks = append(risks, "Galera has not been tested, and its nodes do not share their locks; use a server with wsrep_on=OFF")
	}
	if v["group_replication_single_primary_mode"] == "OFF" {
		risks = append(risks, "several primaries do not share their locks; set group_replication_single_primary_mode=ON")
	}
	for _, table := range s.notInnoDB {
		risks = append(risks, fmt.Sprintf("table %s is not stored by InnoDB; run ALTER TABLE %[1]s ENGINE=InnoDB", table))
	}
	return risks
}

func (s mysqlServer) durabilityRisks() (risks []string) {
	const loss = ", so a power cut can take back answered draws; "
	v := s.variables
	if flush := v["innodb_flush_log_at_trx_commit"]; flush != "1" && flush != "3" { // 3 is MariaDB's, and syncs twice
		risks = append(risks, "innodb_flush_log_at_trx_commit is "+flush+loss+"set innodb_flush_log_at_trx_commit=1")
	}
	if v["log_bin"] == "ON" && v["sync_binlog"] != "1" {
		risks = append(risks, "the binary log is on and sync_binlog is "+v["sync_binlog"]+loss+"set sync_binlog=1")
	}
	if method := v["innodb_flush_method"]; method == "nosync" || method == "littlesync" {
		risks = append(risks, "innodb_flush_method is "+method+loss+"set innodb_flush_method=O_DIRECT")
	}
	if v["innodb_redo_log_enabled"] == "OFF" {
		risks = append(risks, "the redo log is off"+loss+"run ALTER INSTANCE ENABLE INNODB REDO_LOG")
	}
	return risks
}

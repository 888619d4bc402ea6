package sqlstore

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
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

func inspectServer(ctx context.Context, db *sql.DB) (server mysqlServer, err error) {
	// A server reads these comments only if it was built as such a version or a later one.
	err = db.QueryRowContext(ctx, "SELECT 0 /*M! +1 */, 0 /*M!101100 +1 */ /*!80000 +1 */ > 0").Scan(&server.mariaDB, &server.recentEnough)
	if err != nil {
		return server, err
	}
	server.variables = map[string]string{}
	for _, listing := range []string{"SHOW GLOBAL VARIABLES", "SHOW GLOBAL STATUS LIKE 'Innodb_redo_log_enabled'"} {
		if err := eachPair(ctx, db, listing, func(name, value string) { server.variables[strings.ToLower(name)] = value }); err != nil {
			return server, err
		}
	}
	ours, err := ownTables()
	if err != nil {
		return server, err
	}
	err = eachPair(ctx, db, "SELECT table_name, engine FROM information_schema.tables WHERE table_schema = DATABASE() ORDER BY 1", func(table, engine string) {
		if ours[table] && engine != "InnoDB" {
			server.notInnoDB = append(server.notInnoDB, table)
		}
	})
	return server, err
}

func eachPair(ctx context.Context, db *sql.DB, listing string, use func(name, value string)) error {
	rows, err := db.QueryContext(ctx, listing)
	if err != nil {
		return err
	}
	defer rows.Close()
	for rows.Next() {
		var name, value sql.NullString
		if err := rows.Scan(&name, &value); err != nil {
			return err
		}
		use(name.String, value.String)
	}
	return rows.Err()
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
	risks := append(s.engineRisks(), s.durabilityRisks()...)
	if len(risks) > 0 && !allowUnsafe {
		return fmt.Errorf("the database is not safe for draws:\n  %s\nTo accept the risk of lost or doubled wins, start with --allow-unsafe-database", strings.Join(risks, "\n  "))
	}
	for _, risk := range risks {
		slog.Warn("the database is not safe for draws", "risk", risk)
	}
	return nil
}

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

package throwaway

import (
	"context"
	"crypto/rand"
	"database/sql"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	driver "github.com/go-sql-driver/mysql"
)

// MySQL is a MariaDB or MySQL server with its default durability.
type MySQL struct {
	*Process
	Addr    string
	Version string
}

// StartMySQL starts MariaDB, or the server that TOMBOLA_TEST_MYSQLD names, in a
// new folder under dir. root has no password.
func StartMySQL(dir string, extra ...string) (*MySQL, error) {
	program, err := find("TOMBOLA_TEST_MYSQLD", "mariadbd", "mysqld")
	if err != nil {
		return nil, err
	}
	version, err := exec.Command(program, "--version").Output()
	if err != nil {
		return nil, fmt.Errorf("%s --version: %w", program, err)
	}
	if dir, err = os.MkdirTemp(dir, "sql"); err != nil {
		return nil, err
	}
	address, port, err := FreeAddress()
	if err != nil {
		return nil, err
	}
	common := []string{"--no-defaults", "--datadir=" + filepath.Join(dir, "data"), "--tmpdir=" + dir}
	if os.Geteuid() == 0 {
		common = append(common, "--user=root")
	}
	install := exec.Command(program, append(common, "--initialize-insecure")...)
	args := []string{"--bind-address=127.0.0.1", "--port=" + port, "--socket=" + filepath.Join(dir, "s"), "--max-connections=1000"}
	if strings.Contains(string(version), "MariaDB") {
		install = exec.Command("mariadb-install-db", append(common, "--auth-root-authentication-method=normal", "--skip-test-db")...)
	} else {
		args = append(args, "--mysqlx=OFF")
	}
	if output, err := install.CombinedOutput(); err != nil {
		return nil, fmt.Errorf("create the data folder: %w\n%s", err, output)
	}
	m := &MySQL{Addr: address}
	m.Process = &Process{Program: program, Args: slices.Concat(common, args, extra), Log: filepath.Join(dir, "log"), Ready: func(ctx context.Context) error {
		return withDB(m.DSN(), func(db *sql.DB) error { return db.QueryRowContext(ctx, "SELECT VERSION()").Scan(&m.Version) })
	}}
	return m, m.Start()
}

// DSN names the server, and no database.
func (m *MySQL) DSN() string { return "root@tcp(" + m.Addr + ")/" }

// NewDatabase creates an empty database on the server of a DSN, and gives its own DSN.
func NewDatabase(serverDSN string) (dsn string, drop func() error, err error) {
	config, err := driver.ParseDSN(serverDSN)
	if err != nil {
		return "", nil, err
	}
	config.DBName = "t_" + strings.ToLower(rand.Text()[:12])
	run := func(verb string) error { return execute(serverDSN, verb+" DATABASE "+config.DBName) }
	return config.FormatDSN(), func() error { return run("DROP") }, run("CREATE")
}

// Exec runs statements as root.
func (m *MySQL) Exec(statements ...string) error { return execute(m.DSN(), statements...) }

func execute(dsn string, statements ...string) error {
	return withDB(dsn, func(db *sql.DB) error {
		for _, statement := range statements {
			if _, err := db.Exec(statement); err != nil {
				return err
			}
		}
		return nil
	})
}

func withDB(dsn string, use func(*sql.DB) error) error {
	db, err := sql.Open("mysql", dsn)
	if err != nil {
		return err
	}
	defer db.Close()
	return use(db)
}

package main

import (
	"database/sql"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/tombola-engine/tombola/infrastructure/throwaway"
)

// bench is the servers that every case shares.
type bench struct {
	round    time.Duration
	rounds   int
	dir      string
	binary   string
	mysql    *throwaway.MySQL
	redis    *throwaway.Redis
	echoAddr string
	cleanups []func()
}

func (b *bench) start() (err error) {
	if b.dir, err = os.MkdirTemp("", "tombola-bench"); err != nil {
		return err
	}
	b.atEnd(func() { _ = os.RemoveAll(b.dir) })
	if b.binary, err = throwaway.BuildTombola(b.dir); err != nil {
		return err
	}
	if b.mysql, err = throwaway.StartMySQL(b.dir, "--innodb-buffer-pool-size=2G", "--innodb-log-file-size=1G"); err != nil {
		return err
	}
	b.atEnd(b.mysql.Kill)
	if b.redis, err = throwaway.StartRedis(b.dir); err != nil {
		return err
	}
	b.atEnd(b.redis.Kill)
	fmt.Printf("%d cores, %s, SQL %s, %d rounds of %s\n", runtime.NumCPU(), runtime.Version(), b.mysql.Version, b.rounds, b.round)
	b.echoAddr, err = b.rival("echo")
	return err
}

// atEnd runs cleanup when the current case ends.
func (b *bench) atEnd(cleanup func()) { b.cleanups = append(b.cleanups, cleanup) }

func (b *bench) cleanUp(keep int) {
	for _, cleanup := range slices.Backward(b.cleanups[keep:]) {
		cleanup()
	}
	b.cleanups = b.cleanups[:keep]
}

// rival runs one of rivals in a process of its own, and gives its address.
func (b *bench) rival(name string, args ...string) (string, error) {
	self, err := os.Executable()
	if err != nil {
		return "", err
	}
	address, _, err := throwaway.FreeAddress()
	if err != nil {
		return "", err
	}
	process := &throwaway.Process{
		Program: self, Args: append([]string{"-serve", name, address}, args...), Log: filepath.Join(b.dir, name+".log"),
		Ready: throwaway.Listening(address),
	}
	b.atEnd(process.Kill)
	return address, process.Start()
}

func (b *bench) newDatabase() (string, error) {
	dsn, drop, err := throwaway.NewDatabase(b.mysql.DSN())
	if err == nil {
		b.atEnd(func() { _ = drop() })
	}
	return dsn, err
}

// site is one server under test, with keys and worker, and its database.
type site struct {
	*throwaway.Tombola
	db *sql.DB
}

// serve starts the binary on a new database.
func (b *bench) serve(flags ...string) (*site, error) {
	dsn, err := b.newDatabase()
	if err != nil {
		return nil, err
	}
	return b.startSite("mysql", dsn, append(flags, "--mysql", dsn, "--redis", b.redis.URL()))
}

// serveEmbedded starts the binary on a new data folder.
func (b *bench) serveEmbedded(flags ...string) (*site, error) {
	dir, err := os.MkdirTemp(b.dir, "data")
	if err != nil {
		return nil, err
	}
	return b.startSite("sqlite", "file:"+filepath.Join(dir, "tombola.db")+"?_pragma=busy_timeout(30000)", append(flags, "--data-dir", dir))
}

func (b *bench) startSite(driver, dsn string, flags []string) (*site, error) {
	server, err := throwaway.StartTombola(b.binary, b.dir, append([]string{"serve"}, flags...)...)
	if err != nil {
		return nil, err
	}
	b.atEnd(server.Kill)
	db, err := sql.Open(driver, dsn)
	if err == nil {
		b.atEnd(func() { _ = db.Close() })
	}
	return &site{server, db}, err
}

// admin makes a call that must succeed, and gives its body.
func (s *site) admin(method, path, body string) ([]byte, error) {
	request, err := http.NewRequest(method, s.URL()+path, strings.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Authorization", "Bearer "+throwaway.AdminKey)
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	if err == nil && response.StatusCode >= http.StatusMultipleChoices {
		err = fmt.Errorf("%s %s: %.500s", method, path, answer)
	}
	return answer, err
}

func (s *site) apply(id int64, file string) error {
	path := fmt.Sprint("/v1/strategies/", id)
	_, err := s.admin(http.MethodPut, path, file)
	if err == nil {
		_, err = s.admin(http.MethodPost, path+"/assemble", "")
	}
	return err
}

func (s *site) number(query string) (number int64, err error) {
	err = s.db.QueryRow(query).Scan(&number)
	return number, err
}

// checkRecords fails unless the records are the answers, and the audit is clean.
func (s *site) checkRecords(answered int64) error {
	stored, err := s.number("SELECT COUNT(*) FROM draw")
	if err != nil {
		return err
	}
	audit, err := s.admin(http.MethodGet, "/v1/audit", "")
	if err != nil {
		return err
	}
	if stored != answered || !strings.HasPrefix(string(audit), `{"clean":true`) {
		return fmt.Errorf("%d draws answered, %d stored; audit: %.500s", answered, stored, audit)
	}
	fmt.Printf("%d draws answered, %d stored, audit clean; peak resident %s\n", answered, stored, s.memory("VmHWM"))
	return nil
}

// contender is a load under a name.
type contender struct {
	name string
	load load
}

// compare runs the loads in turn, round after round, so that a noisy moment
// falls on all of them. It prints each beside the first, and fails on any
// answer that is not a success.
func (b *bench) compare(connections int, contenders ...contender) ([]result, error) {
	results := make([]result, len(contenders))
	for range b.rounds {
		for i, c := range contenders {
			c.load.connections, c.load.duration = connections, b.round
			r, err := c.load.run()
			if err == nil && r.failed > 0 {
				err = fmt.Errorf("%d answers were errors", r.failed)
			}
			if err != nil {
				return nil, fmt.Errorf("%s: %w", c.name, err)
			}
			results[i] = results[i].plus(r)
		}
	}
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintf(table, "%d connections\trequests/s\tof the first\tp50\tp99\n", connections)
	for i, r := range results {
		fmt.Fprintf(table, "  %s\t%.0f\t%.1f%%\t%s\t%s\n", contenders[i].name, r.rate(), 100*r.rate()/results[0].rate(),
			r.percentile(50).Round(10*time.Microsecond), r.percentile(99).Round(10*time.Microsecond))
	}
	return results, table.Flush()
}

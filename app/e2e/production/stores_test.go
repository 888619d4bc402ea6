package production_test

import (
	"net/http"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tombola-engine/tombola/app/server"
	"github.com/tombola-engine/tombola/app/servertest"
	"github.com/tombola-engine/tombola/infrastructure/throwaway"
)

// refusal is why a server does not start.
func refusal(t *testing.T, site *servertest.Site, adjust func(*server.Config)) string {
	t.Helper()
	config := site.Config()
	adjust(&config)
	running, err := server.Start(t.Context(), config)
	if err == nil {
		running.Stop()
	}
	require.Error(t, err)
	return err.Error()
}

func certificates(t *testing.T) *throwaway.Certificates {
	made, err := throwaway.NewCertificates(t.TempDir())
	require.NoError(t, err)
	return made
}

func TestInstancesThatStartTogetherMigrateOnce(t *testing.T) {
	t.Parallel()
	needRealStores(t)
	site := servertest.NewSite(t)
	servertest.Together(4, func(int) {
		if running, err := server.Start(t.Context(), site.Config()); assert.NoError(t, err) {
			running.Stop()
		}
	})
	assert.Zero(t, site.Number("SELECT COUNT(*) - COUNT(DISTINCT version_id) FROM goose_db_version"))
	assert.EqualValues(t, 1, site.Number("SELECT COUNT(*) FROM installation"))
}

func TestAMigrationThatWasCutShortRunsAgain(t *testing.T) {
	t.Parallel()
	needRealStores(t) // SQLite undoes a migration whole
	s := sell(t, 3, 5)
	s.Stop()
	s.Exec("DELETE FROM goose_db_version WHERE version_id > 0")
	assert.Equal(t, 2, servertest.Crowd(1, 5, s.Start())[phone])
}

func TestASchemaFromANewerReleaseIsRefused(t *testing.T) {
	t.Parallel()
	s := servertest.Start(t, servertest.NoWorker)
	s.Exec("INSERT INTO goose_db_version (version_id, is_applied) VALUES (9999, 1)")
	assert.Contains(t, refusal(t, s.Site, servertest.NoWorker), "newer release")
}

func TestAnotherProgramsDatabaseIsRefused(t *testing.T) {
	t.Parallel()
	needRealStores(t)
	site := servertest.NewSite(t)
	site.Exec("CREATE TABLE strategy (id INT PRIMARY KEY)")
	assert.Contains(t, refusal(t, site, servertest.NoWorker), "a database of its own")
}

func TestKeysMustBeGivenAndDiffer(t *testing.T) {
	t.Parallel()
	site := servertest.NewSite(t)
	assert.Contains(t, refusal(t, site, func(c *server.Config) { c.DrawKey = c.AdminKey }), "must all differ")
	if !site.Stores.Embedded() {
		assert.Contains(t, refusal(t, site, func(c *server.Config) { c.AdminKey = []string{" "} }), "no default key")
	}
}

func TestRedisWithPasswordAndTLS(t *testing.T) {
	t.Parallel()
	needRealStores(t)
	trusted, other := certificates(t), certificates(t)
	for _, topology := range throwaway.Topologies {
		t.Run(string(topology), func(t *testing.T) {
			t.Parallel()
			group, err := throwaway.StartRedisGroup(t.Context(), t.TempDir(), topology, "hunter2/p@ss&word", trusted)
			require.NoError(t, err)
			t.Cleanup(group.Kill)
			site := servertest.NewSite(t)
			site.Stores.Redis, site.Stores.RedisCA = group.URL(), trusted.Authority
			s := site.Start()
			for id := range int64(4) { // on a cluster, these fall on several masters
				s.Apply(id+1, phones(10))
				assert.Equal(t, 10, servertest.Crowd(id+1, 20, s)[phone])
			}
			servertest.Eventually(t, "the flush", func() bool { return s.Number("SELECT SUM(award_count_surplus) FROM strategy_award") == 0 })
			s.AuditIsClean()

			assert.Contains(t, refusal(t, site, func(c *server.Config) { c.RedisCA = other.Authority }), "certificate")
			wrong := refusal(t, site, func(c *server.Config) { c.Redis = strings.ReplaceAll(c.Redis, "hunter2", "hunter22") })
			assert.Contains(t, wrong, "WRONGPASS")
			assert.NotContains(t, wrong, "hunter2")
		})
	}
}

func TestMySQLWithTLS(t *testing.T) {
	t.Parallel()
	needRealStores(t)
	trusted := certificates(t)
	dir, err := os.MkdirTemp("", "tls") // the test's own folder is too long a path for a socket
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, os.RemoveAll(dir)) })
	mysql, err := throwaway.StartMySQL(dir, "--ssl-ca="+trusted.Authority, "--ssl-cert="+trusted.Certificate, "--ssl-key="+trusted.Key)
	require.NoError(t, err)
	t.Cleanup(mysql.Kill)
	require.NoError(t, mysql.Exec("CREATE DATABASE raffle", "CREATE USER app@'127.0.0.1' IDENTIFIED BY 'hunter2/p@ss' REQUIRE SSL",
		"GRANT SELECT, INSERT, UPDATE, DELETE, CREATE, ALTER, INDEX ON raffle.* TO app@'127.0.0.1'"))

	site := servertest.NewSite(t)
	site.Stores.MySQL, site.Stores.MySQLCA = "app:hunter2/p@ss@tcp("+mysql.Addr+")/raffle", trusted.Authority
	s := site.Start()
	s.Apply(1, phones(10))
	assert.Equal(t, 10, servertest.Crowd(1, 20, s)[phone])
	s.AuditIsClean()

	plain := refusal(t, site, func(c *server.Config) { c.MySQLCA = "" })
	assert.Contains(t, plain, "Access denied")
	assert.NotContains(t, plain, "hunter2")
	assert.Contains(t, refusal(t, site, func(c *server.Config) { c.MySQLCA = certificates(t).Authority }), "certificate")
	assert.Contains(t, refusal(t, site, func(c *server.Config) { c.MySQL, c.MySQLCA = c.MySQL+"?tls=true", "" }), "certificate")

	require.NoError(t, mysql.Exec("SET GLOBAL read_only = 1"))
	assert.Contains(t, s.Call("", http.MethodGet, "/readyz", nil).Refused(http.StatusServiceUnavailable, "not_ready").Detail, "sql (read_only is on)")
}

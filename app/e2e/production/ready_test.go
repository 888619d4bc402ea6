package production_test

import (
	"bytes"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tombola-engine/tombola/app/server"
	"github.com/tombola-engine/tombola/app/servertest"
	"github.com/tombola-engine/tombola/infrastructure/redisstore"
	"github.com/tombola-engine/tombola/infrastructure/throwaway"
)

func awaitNotReady(t *testing.T, s *servertest.Instance, cause string) {
	t.Helper()
	servertest.Eventually(t, "not ready since "+cause, func() bool {
		answer := s.Call("", http.MethodGet, "/readyz", nil)
		return answer.Status == http.StatusServiceUnavailable && strings.Contains(string(answer.Body), cause)
	})
}

// awaitReady sends no draw until then, as a load balancer would not.
func awaitReady(t *testing.T, s *servertest.Instance) {
	t.Helper()
	servertest.Eventually(t, "ready again", func() bool { return s.Call("", http.MethodGet, "/readyz", nil).Status == http.StatusOK })
	assert.EqualValues(t, phone, servertest.Won(s.Draw(1, "ada")))
}

func TestReadinessNamesWhyTheDatabaseTakesNoDraw(t *testing.T) {
	t.Parallel()
	own := startOwnServer(t)
	s := own.site(t).Start(servertest.NoWorker)
	s.Apply(1, phones(100))
	check := func(cause string, cut, mend func()) {
		t.Helper()
		cut()
		awaitNotReady(t, s, "sql ("+cause+")")
		assertUnavailable(t, drawOnce(s, "bob", "1"))
		assert.Zero(t, metric(s, `tombola_store_up{store="sql"}`))
		mend()
		awaitReady(t, s)
	}
	run := func(statement string) func() { return func() { own.exec(statement) } }

	check("read_only is on", run("SET GLOBAL read_only = 1"), run("SET GLOBAL read_only = 0"))
	check("a table is missing", run("RENAME TABLE raffle1.draw TO raffle1.gone"), run("RENAME TABLE raffle1.gone TO raffle1.draw"))
	check("innodb_read_only is on", func() { own.restart("--innodb-read-only") }, func() { own.restart() })
	check("the account lacks a privilege", func() {
		own.exec("REVOKE INSERT ON raffle1.* FROM app", "GRANT INSERT ON raffle1.readiness_probe TO app")
		own.restart() // open sessions would keep it for up to a minute
	}, run(fmt.Sprintf(grant, "raffle1")))
}

func TestReadinessNamesWhyRedisGivesNoSlot(t *testing.T) {
	t.Parallel()
	needRealStores(t)
	redis, err := throwaway.StartRedis(t.TempDir(), "user admin on >admin ~* +@all")
	require.NoError(t, err)
	t.Cleanup(redis.Kill)
	admin, err := redisstore.NewClient("redis://admin:admin@"+redis.Addr, nil)
	require.NoError(t, err)
	defer admin.Close()
	s := servertest.Start(t, servertest.NoWorker, func(c *server.Config) { c.Redis = redis.URL() })
	s.Apply(1, phones(100))
	for cause, commands := range map[string][2][]any{
		"it has reached maxmemory":       {{"CONFIG", "SET", "maxmemory", 1}, {"CONFIG", "SET", "maxmemory", 0}},
		"it has fewer replicas":          {{"CONFIG", "SET", "min-replicas-to-write", 1}, {"CONFIG", "SET", "min-replicas-to-write", 0}},
		"the account lacks a permission": {{"ACL", "SETUSER", "default", "-@scripting"}, {"ACL", "SETUSER", "default", "+@all"}},
	} {
		require.NoError(t, admin.Do(t.Context(), commands[0]...).Err())
		awaitNotReady(t, s, "redis ("+cause)
		assertUnavailable(t, drawOnce(s, "bob", "1"))
		require.NoError(t, admin.Do(t.Context(), commands[1]...).Err())
		awaitReady(t, s)
	}
}

// embeddedFile starts an instance on a SQLite file, whichever stores the run names.
func embeddedFile(t *testing.T) (s *servertest.Instance, path string) {
	site := servertest.NewSite(t)
	site.Stores = server.Stores{DataDir: t.TempDir()}
	s = site.Start(servertest.NoWorker)
	s.Apply(1, phones(100))
	s.Draw(1, "the first player")
	return s, filepath.Join(site.Stores.DataDir, "tombola.db")
}

func TestACorruptFileIsNotReadyUntilItIsWhole(t *testing.T) {
	t.Parallel()
	s, path := embeddedFile(t)
	s.Stop()
	whole, err := os.ReadFile(path)
	require.NoError(t, err)
	const pageSize = 4096
	page := bytes.Index(whole, []byte("the first player")) / pageSize * pageSize
	require.Positive(t, page)
	file, err := os.OpenFile(path, os.O_WRONLY, 0)
	require.NoError(t, err)
	defer file.Close()
	put := func(content []byte) {
		_, err := file.WriteAt(content, int64(page))
		require.NoError(t, err)
	}

	put(bytes.Repeat([]byte{0xff}, pageSize))
	s = s.Start(servertest.NoWorker)
	awaitNotReady(t, s, "sql (the database is corrupt") // before any draw has met it
	assertUnavailable(t, drawOnce(s, "bob", "1"))
	put(whole[page : page+pageSize])
	awaitReady(t, s)
}

func TestAFileThatWasMovedAwayIsNotReady(t *testing.T) {
	t.Parallel()
	s, path := embeddedFile(t)
	require.NoError(t, os.Rename(path, path+".moved"))
	awaitNotReady(t, s, "moved or deleted")
	require.NoError(t, os.Rename(path+".moved", path))
	awaitReady(t, s)
}

func TestAPlainURLToAClusterOrASentinelNamesTheRightForm(t *testing.T) {
	t.Parallel()
	needRealStores(t)
	site := servertest.NewSite(t)
	_, bus, err := throwaway.FreeAddress()
	require.NoError(t, err)
	node, err := throwaway.StartRedis(t.TempDir(), "cluster-enabled yes", "cluster-port "+bus)
	require.NoError(t, err)
	t.Cleanup(node.Kill)
	assert.Contains(t, refusal(t, site, func(c *server.Config) { c.Redis = node.URL() }), "redis+cluster://")

	sentinel, err := throwaway.NewRedis(t.TempDir())
	require.NoError(t, err)
	sentinel.Args = append(sentinel.Args, "--sentinel")
	require.NoError(t, sentinel.Start())
	t.Cleanup(sentinel.Kill)
	assert.Contains(t, refusal(t, site, func(c *server.Config) { c.Redis = sentinel.URL() }), "redis+sentinel://")
}

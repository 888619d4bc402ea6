package commands_test

import (
	"database/sql"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	st "github.com/tombola-engine/tombola/app/servertest"
	"github.com/tombola-engine/tombola/infrastructure/throwaway"
	"github.com/tombola-engine/tombola/trigger/httpapi"
)

// manualSteps gives the blocks of code under a heading of the operations manual.
func manualSteps(t *testing.T, heading string) (blocks []string) {
	_, section, found := strings.Cut(projectFile(t, "docs/operations.md"), "# "+heading+"\n")
	require.True(t, found, heading)
	section, _, _ = strings.Cut(section, "\n##")
	for _, block := range regexp.MustCompile("(?s)```\\w+\n(.*?)```").FindAllStringSubmatch(section, -1) {
		blocks = append(blocks, block[1])
	}
	return blocks
}

func shell(t *testing.T, dir, script string) {
	t.Helper()
	command := exec.CommandContext(t.Context(), "sh", "-ec", script)
	command.Dir = dir
	output, err := command.CombinedOutput()
	require.NoError(t, err, "%s\n%s", script, output)
}

// campaign is a server with one strategy, in which every draw wins a unit and an amount.
type campaign struct {
	*throwaway.Tombola
	*st.Client
	t *testing.T
}

func startCampaign(t *testing.T, flags ...string) *campaign {
	process, err := throwaway.StartTombola(binary, t.TempDir(), append([]string{"serve"}, flags...)...)
	require.NoError(t, err)
	t.Cleanup(process.Kill)
	c := &campaign{Tombola: process, Client: st.NewClient(t, process.URL()), t: t}
	c.Apply(1, `awards: [{id: 1, title: "台灯 💡 'a' \\b", weight: 1, stock: 1000000, value: "1,100"}]`)
	return c
}

func numbered(i int64) httpapi.DrawRequest {
	return httpapi.DrawRequest{UserID: fmt.Sprint("玩家", i), RequestID: "r"}
}

// backUpUnderTraffic runs a backup twice while players draw, and then kills the server.
// It gives a draw from before the backups, and the id of a player from after them.
func (c *campaign) backUpUnderTraffic(backUp func()) (kept []httpapi.Draw, forgotten string) {
	kept = c.Draws(1, numbered(0))
	var players atomic.Int64
	var done atomic.Bool
	var drawing sync.WaitGroup
	for range 4 {
		drawing.Go(func() {
			for !done.Load() {
				c.Draws(1, numbered(players.Add(1)))
			}
		})
	}
	defer drawing.Wait()
	defer done.Store(true)
	st.Eventually(c.t, "some hundred draws", func() bool { return players.Load() > 300 })
	backUp()
	backUp()
	done.Store(true)
	drawing.Wait()
	c.Draw(1, "late")
	c.Kill()
	return kept, "late"
}

func (c *campaign) assertRestored(kept []httpapi.Draw, forgotten string) {
	require.NoError(c.t, c.Start())
	assert.Equal(c.t, kept, c.Draws(1, numbered(0)), "a repeat gets its first answer")
	assert.EqualValues(c.t, 1, c.Draw(1, forgotten).Number, "the records are the backup's")
	st.Eventually(c.t, "a clean audit", func() bool { return st.As[httpapi.Audit](c.Admin(http.MethodGet, "/v1/audit", nil)).Clean })
	c.Admin(http.MethodPost, st.Path(1, "/close"), nil).OK()
	bundle := c.Admin(http.MethodGet, st.Path(1, "/export?proof=true"), nil).OK().Body
	verified := run(c.t, nil, "verify", write(c.t, string(bundle)))
	assert.Zero(c.t, verified.exit, verified)
}

func assertOwnersAlone(t *testing.T, path string) {
	info, err := os.Stat(path)
	require.NoError(t, err)
	assert.Equal(t, os.FileMode(0o600), info.Mode(), path)
}

func TestTheManualBacksUpAndRestoresEmbedded(t *testing.T) {
	t.Parallel()
	needProgram(t, "sqlite3")
	steps, dir := manualSteps(t, "Embedded"), t.TempDir()
	require.Len(t, steps, 2)
	backUp, restore := steps[0], steps[1]

	c := startCampaign(t, "--data-dir", filepath.Join(dir, "tombola-data"))
	kept, forgotten := c.backUpUnderTraffic(func() { shell(t, dir, backUp) })
	assertOwnersAlone(t, filepath.Join(dir, "tombola-backup.db"))
	require.FileExists(t, filepath.Join(dir, "tombola-data", "tombola.db-wal"))
	shell(t, dir, restore)
	c.assertRestored(kept, forgotten)
}

func TestTheManualBacksUpAndRestoresMySQL(t *testing.T) {
	t.Parallel()
	if os.Getenv("TOMBOLA_TEST_MYSQL") == "" {
		t.Skip("needs real stores: make test-real")
	}
	needProgram(t, "mysqldump")
	steps := manualSteps(t, "MySQL and MariaDB")
	require.Len(t, steps, 4)
	account, backUp, makeEmpty, load := steps[0], steps[1], steps[2], steps[3]

	dir, err := os.MkdirTemp("", "backup") // the test's own folder is too long a path for a socket
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, os.RemoveAll(dir)) })
	mysql, err := throwaway.StartMySQL(dir)
	require.NoError(t, err)
	t.Cleanup(mysql.Kill)
	administrator, err := sql.Open("mysql", mysql.DSN()+"?multiStatements=true")
	require.NoError(t, err)
	defer administrator.Close()
	_, err = administrator.ExecContext(t.Context(), manualSteps(t, "Deploying")[0])
	require.NoError(t, err)
	account = strings.Replace(account, "host = db", "host = "+strings.Replace(mysql.Addr, ":", "\nport = ", 1), 1)
	require.NoError(t, os.WriteFile(filepath.Join(dir, "tombola.cnf"), []byte(account), 0o600))

	dsn := "tombola:a-long-password@tcp(" + mysql.Addr + ")/tombola"
	c := startCampaign(t, "--mysql", dsn, "--redis", os.Getenv("TOMBOLA_TEST_REDIS"))
	kept, forgotten := c.backUpUnderTraffic(func() { shell(t, dir, backUp) })
	assertOwnersAlone(t, filepath.Join(dir, "tombola.sql"))
	_, err = administrator.ExecContext(t.Context(), makeEmpty)
	require.NoError(t, err)
	shell(t, dir, load)
	c.Args[slices.Index(c.Args, dsn)] += "_restored"
	c.assertRestored(kept, forgotten)
}

// Package commands_test runs the built binary as a user would.
package commands_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	st "github.com/tombola-engine/tombola/app/servertest"
	"github.com/tombola-engine/tombola/infrastructure/throwaway"
	"github.com/tombola-engine/tombola/trigger/httpapi"
)

var binary string

func TestMain(m *testing.M) {
	dir, err := os.MkdirTemp("", "tombola")
	if err == nil {
		defer os.RemoveAll(dir)
		binary, err = throwaway.BuildTombola(dir, "-ldflags", "-X main.version=v1.2.3")
	}
	if err != nil {
		panic(err)
	}
	m.Run()
}

type result struct {
	out, err string
	exit     int
}

func run(t *testing.T, env []string, args ...string) result {
	t.Helper()
	var out, errOut bytes.Buffer
	command := exec.CommandContext(t.Context(), binary, args...)
	command.Dir, command.Env, command.Stdout, command.Stderr = t.TempDir(), append(os.Environ(), env...), &out, &errOut
	_ = command.Run()
	require.NotNil(t, command.ProcessState)
	return result{out.String(), errOut.String(), command.ProcessState.ExitCode()}
}

func write(t *testing.T, text string) string {
	path := filepath.Join(t.TempDir(), "wheel.yaml")
	require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

func TestVersionNamesTheBuild(t *testing.T) {
	assert.Equal(t, result{out: "tombola v1.2.3\n"}, run(t, nil, "--version"))
}

func TestCheckListsEveryProblemWithItsLine(t *testing.T) {
	path := write(t, "id: 1\nfallback_award: 9\nawards:\n  - {id: 1, title: A, weight: -1}\n  - {id: 2, title: B, weight: 1, tree: tre}\n")
	checked := run(t, nil, "check", path)
	assert.Equal(t, 1, checked.exit)
	for _, place := range []string{":2: fallback_award", ":4: awards[0].weight", ":5: awards[1].tree"} {
		assert.Contains(t, checked.out, path+place)
	}
	assert.True(t, json.Valid([]byte(run(t, nil, "check", "--json", path).out)))
	assert.Equal(t, 1, run(t, nil, "check", "missing.yaml").exit)
}

func TestApplyDrawAndAudit(t *testing.T) {
	t.Parallel()
	i := st.Start(t, st.NoWorker)
	env := []string{"TOMBOLA_URL=" + i.URL, "TOMBOLA_KEY=" + throwaway.AdminKey}
	file := func(stock int) string {
		return write(t, fmt.Sprintf("id: 5\nawards: [{id: 1, title: 台灯, weight: 1, stock: %d}]", stock))
	}
	assert.Equal(t, result{out: "Strategy 5 is at version 1.\n"}, run(t, env, "apply", file(2)))

	var answer httpapi.Draws
	draw := []string{"draw", "5", "--user", "ada", "--request-id", "r", "--count", "3", "--key", throwaway.DrawKey}
	require.NoError(t, json.Unmarshal([]byte(run(t, env, append(draw, "--json")...).out), &answer))
	require.Len(t, answer.Draws, 3)
	assert.Regexp(t, fmt.Sprintf(`(?s)%d .*台灯.*no win`, answer.Draws[0].ID), run(t, env, draw...).out)

	dryRun := run(t, env, "apply", "--dry-run", file(7))
	assert.Contains(t, dryRun.out, "award 1 stock: 2 -> 7")
	tag := regexp.MustCompile(`--if-match (\S+)`).FindStringSubmatch(dryRun.out)[1]
	assert.Contains(t, run(t, env, "apply", file(9)).out, "version 2")
	assert.Contains(t, run(t, env, "apply", "--if-match", tag, file(7)).err, "edit_conflict")
	assert.Contains(t, run(t, env, "apply", "--dry-run", file(1)).err, "awards[0].stock")
	assert.Contains(t, run(t, env, "apply", "--key", throwaway.DrawKey, file(7)).err, "403")

	assert.Equal(t, 0, run(t, env, "audit").exit)
	i.Exec("UPDATE strategy_award SET award_count_surplus = 9")
	audit := run(t, env, "audit", "5")
	assert.Equal(t, 1, audit.exit)
	assert.Contains(t, audit.out, "award_count_surplus should be 7")
	i.Exec("DELETE FROM draw WHERE number = 2")
	assert.Contains(t, run(t, env, "audit", "5").out, "the draws are numbered from 1 to 3, and the records hold 2")
}

func TestADrawThatWasNeverSentIsNotSaidToBeInDoubt(t *testing.T) {
	got := run(t, nil, "draw", "1", "--user", "a", "--key", "k", "--url", "no-scheme")
	assert.Equal(t, "tombola: --url is not of the form http://127.0.0.1:8080\n", got.err)
}

func TestTheServerRefusesToStartHalfConfigured(t *testing.T) {
	const dsn, redis = "u:p@tcp(127.0.0.1:1)/db", "redis://127.0.0.1:1"
	for expected, args := range map[string][]string{
		"TOMBOLA_ADMIN_KEY":       {"serve", "--mysql", dsn, "--redis", redis},
		"both --mysql and --redi": {"serve", "--redis", redis},
		"must all differ":         {"serve", "--admin-key", "same", "--draw-key", "same"},
		"needs --mysql":           {"worker"},
	} {
		refused := run(t, nil, args...)
		assert.Equal(t, 1, refused.exit, args)
		assert.Contains(t, refused.err, expected)
	}
}

// serveEmbedded runs the binary with nothing but a data folder, and gives its address.
func serveEmbedded(t *testing.T, data string, flags ...string) (*throwaway.Process, *st.Client) {
	address, _, err := throwaway.FreeAddress()
	require.NoError(t, err)
	process := &throwaway.Process{
		Program: binary, Args: append([]string{"serve", "--listen", address, "--data-dir", data}, flags...),
		Log: filepath.Join(t.TempDir(), "log"), Ready: throwaway.Listening(address),
	}
	t.Cleanup(process.Kill)
	require.NoError(t, process.Start())
	return process, st.NewClient(t, "http://"+address)
}

func TestTheDemosCurlLineDrawsAndOutlivesAKill(t *testing.T) {
	t.Parallel()
	data := filepath.Join(t.TempDir(), "a folder #1?")
	process, client := serveEmbedded(t, data, "--demo")
	var line []string
	st.Eventually(t, "the curl line is shown", func() bool {
		output, _ := os.ReadFile(process.Log)
		line = regexp.MustCompile(`curl http://[^/]+(\S+) -H "Authorization: Bearer (\w+)" -d '(.*)'`).FindStringSubmatch(string(output))
		return line != nil
	})
	draw := func() []httpapi.Draw {
		return st.As[httpapi.Draws](client.Call(line[2], http.MethodPost, line[1], line[3], "Content-Type", "application/x-www-form-urlencoded")).Draws
	}
	answer := draw()
	require.NotZero(t, st.Won(answer[0]))
	assert.Contains(t, run(t, nil, "serve", "--data-dir", data, "--listen", "127.0.0.1:0").err, "another process")

	process.Kill()
	require.NoError(t, process.Start())
	assert.Equal(t, answer, draw(), "the same key, and the same draw")
	assert.Zero(t, process.Stop())
	for _, name := range []string{"admin.key", "draw.key", "tombola.db"} {
		info, err := os.Stat(filepath.Join(data, name))
		require.NoError(t, err)
		assert.True(t, strings.HasSuffix(info.Mode().String(), "------"), "%s is %s", name, info.Mode())
	}
}

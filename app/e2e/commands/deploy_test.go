package commands_test

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// projectFile reads a file by its path from the top of the repository.
func projectFile(t *testing.T, path string) string {
	text, err := os.ReadFile(filepath.Join("..", "..", "..", path))
	require.NoError(t, err)
	return string(text)
}

// needProgram skips a test on a machine that lacks a program, except in CI.
func needProgram(t *testing.T, name string) {
	_, err := exec.LookPath(name)
	if err != nil && os.Getenv("CI") == "" {
		t.Skip("needs " + name)
	}
	require.NoError(t, err)
}

var onMySQL = []string{"serve", "--mysql", "u:p@tcp(127.0.0.1:1)/db", "--redis", "redis://127.0.0.1:1"}

func TestASettingOfOneModeIsRefusedInTheOther(t *testing.T) {
	assert.Contains(t, run(t, nil, append(onMySQL, "--data-dir", "tombola-data")...).err, "is for embedded mode")
	assert.Contains(t, run(t, []string{"TOMBOLA_DATA_DIR=data"}, onMySQL...).err, "is for embedded mode")
	assert.Contains(t, run(t, nil, "serve", "--mysql-ca", "ca.pem").err, "without --mysql")
	assert.Contains(t, run(t, nil, "serve", "--redis-ca", "ca.pem").err, "without --redis")
}

func TestTheImagesVariablesSuitMySQL(t *testing.T) {
	variables := strings.Fields(regexp.MustCompile(`(?m)^ENV (.*)`).FindStringSubmatch(projectFile(t, "Dockerfile"))[1])
	refused := run(t, append(variables, "TOMBOLA_ADMIN_KEY=a", "TOMBOLA_DRAW_KEY=b"), onMySQL...)
	assert.Contains(t, refused.err, "MySQL at 127.0.0.1:1", "it gets as far as the database")
}

func TestEverySettingInComposesEnvFileReachesTheServer(t *testing.T) {
	needProgram(t, "docker-compose")
	environment := func(file string, shell ...string) map[string]string {
		dir := t.TempDir()
		require.NoError(t, os.WriteFile(filepath.Join(dir, "compose.yaml"), []byte(projectFile(t, "compose.yaml")), 0o600))
		if file != "" {
			require.NoError(t, os.WriteFile(filepath.Join(dir, ".env"), []byte(file), 0o600))
		}
		command := exec.CommandContext(t.Context(), "docker-compose", "config", "--format", "json")
		command.Dir, command.Env, command.Stderr = dir, append([]string{"HOME=" + dir}, shell...), t.Output()
		output, err := command.Output()
		require.NoError(t, err)
		var project struct {
			Services map[string]struct{ Environment map[string]string }
		}
		require.NoError(t, json.Unmarshal(output, &project))
		return project.Services["tombola"].Environment
	}

	names := regexp.MustCompile(`TOMBOLA_[A-Z_]+`).FindAllString(run(t, nil, "serve", "--help").out, -1)
	require.Contains(t, names, "TOMBOLA_TOKEN_SECRET")
	file, expected := "", map[string]string{"MYSQL_PASSWORD": "pw"}
	for _, name := range names {
		expected[name] = strings.ToLower(name)
	}
	expected["TOMBOLA_LISTEN"] = "127.0.0.1:9000"
	for name, value := range expected {
		file += name + "=" + value + "\n"
	}
	expected["TOMBOLA_LISTEN"] = "0.0.0.0:8080" // inside the container
	assert.Equal(t, expected, environment(file))

	withoutFile := environment("", "MYSQL_PASSWORD=pw", "TOMBOLA_ADMIN_KEY=a", "TOMBOLA_DRAW_KEY=b")
	assert.Equal(t, "tombola:pw@tcp(mysql:3306)/tombola", withoutFile["TOMBOLA_MYSQL"])
}

package server

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

const advisedKeyLength = 16

// settleKeys makes sure that there are keys. There is no default: embedded mode
// generates those that are not given, and on MySQL they are required.
func (s *Server) settleKeys() error {
	keys := &s.config.Keys
	for _, role := range []struct {
		name  string
		keys  *[]string
		shown *string
	}{{"admin", &keys.AdminKey, &s.shown.admin}, {"draw", &keys.DrawKey, &s.shown.draw}, {"metrics", &keys.MetricsKey, nil}} {
		*role.keys = strings.Fields(strings.Join(*role.keys, " "))
		switch {
		case len(*role.keys) > 0 || role.shown == nil || s.config.WorkerOnly:
		case !s.config.Embedded():
			return errors.New("set TOMBOLA_ADMIN_KEY and TOMBOLA_DRAW_KEY to two different long random strings; there is no default key")
		default:
			key, err := keyInFile(filepath.Join(s.config.DataDir, role.name+".key"))
			if err != nil {
				return err
			}
			*role.keys, *role.shown = []string{key}, key
		}
	}
	all := slices.Concat(keys.AdminKey, keys.DrawKey, keys.MetricsKey)
	if len(slices.Compact(slices.Sorted(slices.Values(all)))) != len(all) {
		return errors.New("the admin, draw and metrics keys must all differ")
	}
	if slices.ContainsFunc(all, func(key string) bool { return len(key) < advisedKeyLength }) {
		slog.Warn("a key is short enough to guess", "advised_length", advisedKeyLength)
	}
	return nil
}

// keyInFile reads a key, generating it first if there is none.
func keyInFile(path string) (string, error) {
	stored, err := os.ReadFile(path)
	if key := strings.TrimSpace(string(stored)); key != "" {
		return key, nil
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return "", err
	}
	key := strings.ToLower(rand.Text())
	if err := os.WriteFile(path, []byte(key+"\n"), 0o600); err != nil {
		return "", fmt.Errorf("keep the generated key: %w", err)
	}
	return key, nil
}

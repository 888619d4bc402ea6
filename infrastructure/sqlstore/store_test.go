package sqlstore

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/tombola-engine/tombola/infrastructure/throwaway"
)

var testOptions = Options{Now: time.Now, ObserveBatch: func(string, int) {}}

// newDatabase gives the DSN of an empty database, or "" in a run on the embedded stores.
func newDatabase(t *testing.T) string {
	server := os.Getenv("TOMBOLA_TEST_MYSQL")
	if server == "" {
		return ""
	}
	dsn, drop, err := throwaway.NewDatabase(server)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, drop()) })
	return dsn
}

func openStore(t *testing.T) (s *Store) {
	var err error
	if dsn := newDatabase(t); dsn != "" {
		s, err = OpenMySQL(t.Context(), dsn, nil, testOptions)
	} else {
		s, err = OpenSQLite(t.Context(), filepath.Join(t.TempDir(), "db"), testOptions)
	}
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, s.Close()) })
	return s
}

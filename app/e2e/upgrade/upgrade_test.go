// Package upgrade_test opens the databases and bundles that earlier releases
// wrote. At each release, add a folder for each store and never change it:
//
//	go test ./app/e2e/upgrade -run TestRecord -record NAME-embedded
//	go run ./app/withstores go test ./app/e2e/upgrade -run TestRecord -record NAME-mysql
package upgrade_test

import (
	"bytes"
	"database/sql"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tombola-engine/tombola/app/server"
	st "github.com/tombola-engine/tombola/app/servertest"
	"github.com/tombola-engine/tombola/domain/proof"
)

// restored gives stores that hold a kept database. A SQLite file opens whichever stores the run names.
func restored(t *testing.T, folder string) *st.Site {
	site := st.NewSite(t)
	site.SetClock(recordedAt)
	dump, err := os.ReadFile(filepath.Join(folder, "dump.sql"))
	if os.IsNotExist(err) {
		site.Stores = server.Stores{DataDir: t.TempDir()}
		require.NoError(t, os.CopyFS(site.Stores.DataDir, os.DirFS(folder)))
		return site
	}
	require.NoError(t, err)
	if site.Stores.Embedded() {
		t.Skip("a dump needs MySQL; make test-real loads it")
	}
	db, err := sql.Open("mysql", site.Stores.MySQL+"?multiStatements=true")
	require.NoError(t, err)
	defer db.Close()
	_, err = db.ExecContext(t.Context(), string(dump))
	require.NoError(t, err)
	site.EmptyRedis() // every copy of the dump has the same name there
	return site
}

// eachKept runs a test on every folder that holds a file.
func eachKept(t *testing.T, file string, test func(t *testing.T, folder string)) {
	found, err := filepath.Glob(filepath.Join("testdata", "*", file))
	require.NoError(t, err)
	require.NotEmpty(t, found)
	for _, path := range found {
		t.Run(filepath.Base(filepath.Dir(path)), func(t *testing.T) { test(t, filepath.Dir(path)) })
	}
}

// assertHolds lets a later version add fields, and nothing else.
func assertHolds(t *testing.T, place string, then, now any) {
	switch then := then.(type) {
	case map[string]any:
		fields, _ := now.(map[string]any)
		for name, value := range then {
			assertHolds(t, place+"."+name, value, fields[name])
		}
	case []any:
		items, _ := now.([]any)
		require.Len(t, items, len(then), place)
		for n := range then {
			assertHolds(t, fmt.Sprint(place, "[", n, "]"), then[n], items[n])
		}
	default:
		assert.Equal(t, then, now, place)
	}
}

func assertVerifies(t *testing.T, bundle []byte) {
	t.Helper()
	report, err := proof.Verify(t.Context(), bytes.NewReader(bundle), proof.Published{})
	require.NoError(t, err)
	assert.Equal(t, proof.Verified, report.Verdict, "%+v", report)
}

func closeAndVerify(t *testing.T, i *st.Instance, id int64) {
	t.Helper()
	i.Admin(http.MethodPost, st.Path(id, "/close"), nil).OK()
	i.AuditIsClean()
	assertVerifies(t, i.Admin(http.MethodGet, st.Path(id, "/export?proof=true"), nil).OK().Body)
}

func TestEveryKeptDatabaseOpensWholeAndDrawsOn(t *testing.T) {
	eachKept(t, "answers.json", func(t *testing.T, folder string) {
		text, err := os.ReadFile(filepath.Join(folder, "answers.json"))
		require.NoError(t, err)
		var answers map[string]any
		require.NoError(t, json.Unmarshal(text, &answers))
		require.NotEmpty(t, answers)

		i := restored(t, folder).Start(st.NoWorker)
		for path, then := range answers {
			assertHolds(t, path, then, st.As[any](i.Admin(http.MethodGet, path, nil)))
		}
		i.AuditIsClean()
		assert.Equal(t, "A1", i.Draws(festival, wanting("ada", "coupon"))[0].Code, "a repeated request")
		assert.Equal(t, "007", i.Draws(festival, wanting("bob", "coupon"))[0].Code)
		assert.EqualValues(t, 13, i.Draw(festival, "ada").Number)
		i.Admin(http.MethodPost, "/v1/reservations/order/confirm", nil).OK()
		closeAndVerify(t, i, festival)
	})
}

func TestALiveVersionDrawsOnUnderItsOwnEdition(t *testing.T) {
	eachKept(t, "bundle.jsonl", func(t *testing.T, folder string) {
		i := restored(t, folder).Start()
		draw := i.Draw(guarded, "p0")
		assert.EqualValues(t, 6, draw.Number)
		assert.EqualValues(t, 2, st.Won(draw), "edition 1 lets a tier skip the age condition")
		closeAndVerify(t, i, guarded)
		closeAndVerify(t, i, finished)
	})
}

func TestEveryKeptBundleVerifies(t *testing.T) {
	eachKept(t, "bundle.jsonl", func(t *testing.T, folder string) {
		bundle, err := os.ReadFile(filepath.Join(folder, "bundle.jsonl"))
		require.NoError(t, err)
		assertVerifies(t, bundle)
	})
}

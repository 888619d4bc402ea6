package servertest

import (
	"bytes"
	"net/http"

	"github.com/stretchr/testify/require"

	"github.com/tombola-engine/tombola/domain/proof"
	"github.com/tombola-engine/tombola/domain/strategy"
)

// ApplyEdition1 leaves a version as a release with edition 1 of the rules would have.
func (i *Instance) ApplyEdition1(id int64, file string) {
	i.t.Helper()
	i.Apply(id, file)
	number := i.Number("SELECT version FROM strategy_head WHERE strategy_id = ?", id)
	version, err := i.Engine.Catalog.Version(i.t.Context(), id, number)
	require.NoError(i.t, err)
	require.Contains(i.t, string(version.Rules), `"edition":2`)
	rules := bytes.Replace(version.Rules, []byte(`"edition":2`), []byte(`"edition":1`), 1)
	i.Exec("UPDATE strategy_version SET rules = ?, rules_hash = ? WHERE strategy_id = ? AND version = ?", rules, strategy.Hash(rules), id, number)
	i.Exec("UPDATE strategy_head SET assembled_at = assembled_at + 1, revision = revision + 1 WHERE strategy_id = ?", id)
}

// Verifies closes a strategy, and ends the test unless its bundle is verified.
func (i *Instance) Verifies(id int64) {
	i.t.Helper()
	i.Admin(http.MethodPost, Path(id, "/close"), nil).OK()
	bundle := i.Admin(http.MethodGet, Path(id, "/export?proof=true"), nil).OK().Body
	report, err := proof.Verify(i.t.Context(), bytes.NewReader(bundle), proof.Published{})
	require.NoError(i.t, err)
	require.Equal(i.t, proof.Verified, report.Verdict, "%v %v", report.Fault, report.Doubts)
}

// Strand locks some of an award's slots in Redis and records none, as an instance that dies would.
func (i *Instance) Strand(id, award int64, count int) (slots []int64) {
	i.t.Helper()
	live, err := i.Engine.Live(id)
	require.NoError(i.t, err)
	hold := i.Engine.Stock.NewHold(i.Engine.Stock.Ticket())
	defer hold.Keep()
	for range count {
		slot, err := hold.Take(live.Shelves[award], 0)
		require.NoError(i.t, err)
		require.Positive(i.t, slot)
		slots = append(slots, slot)
	}
	return slots
}

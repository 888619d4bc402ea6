package proof_test

import (
	"bytes"
	"encoding/csv"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tombola-engine/tombola/app/servertest"
	"github.com/tombola-engine/tombola/infrastructure/throwaway"
	"github.com/tombola-engine/tombola/trigger/cli"
	"github.com/tombola-engine/tombola/trigger/httpapi"
)

func rowsOf(t *testing.T, s *servertest.Instance, query string) [][]string {
	t.Helper()
	text, marked := bytes.CutPrefix(get(s, "/export?"+query).OK().Body, []byte("\uFEFF"))
	require.True(t, marked)
	rows, err := csv.NewReader(bytes.NewReader(text)).ReadAll()
	require.NoError(t, err)
	return rows[1:]
}

func TestCSVKeepsTextAsText(t *testing.T) {
	t.Parallel()
	s := servertest.Start(t)
	s.Apply(1, `awards: [{id: 1, title: "耳机, \"白\"", weight: 1, value: "1,100"}]`)
	cells := [][2]string{
		{"user001", "user001"}, {"张三", "张三"}, {"110101199003071234", "110101199003071234\t"}, {"007", "007\t"}, {"1e5", "1e5\t"}, {"MARCH1", "MARCH1\t"},
		{"true", "true\t"}, {"=1+1", "'=1+1"}, {"+86138", "'+86138"}, {"-2", "'-2"}, {"@SUM(A1)", "'@SUM(A1)"}, {" =1", "' =1"}, {"＝1", "'＝1"}, {"a;=1+1", "a;'=1+1"},
	}
	var ids []string
	for _, cell := range cells {
		ids = append(ids, fmt.Sprint(s.Draws(1, httpapi.DrawRequest{UserID: cell[0], RequestID: cell[0]})[0].ID, "\t"))
	}
	rows := rowsOf(t, s, "")
	require.Len(t, rows, len(cells))
	for i, row := range rows {
		assert.Equal(t, []string{ids[i], cells[i][1], cells[i][1], `耳机, "白"`, "1,100\t"}, []string{row[0], row[2], row[4], row[7], row[8]})
	}
	post(s, "/close", nil).OK()
	replays(t, bundleOf(s), len(cells))
}

// crowded holds more draws than two pages, and one player with more than one.
func crowded(t *testing.T) (s *servertest.Instance, draws int) {
	t.Helper()
	s = servertest.Start(t)
	s.Apply(1, `awards: [{id: 1, title: A, chance: 30%}, {id: 2, title: B, chance: 30%, stock: 100000}]`)
	servertest.Together(45, func(i int) {
		s.Draws(1, httpapi.DrawRequest{UserID: fmt.Sprint("u", min(i, 20)), Count: new(int64(100))})
	})
	return s, 4500
}

// meddler does something once, when an export writes its first bytes.
type meddler struct {
	bytes.Buffer
	meddle func()
}

func (m *meddler) Write(data []byte) (int, error) {
	if m.Len() == 0 {
		m.meddle()
	}
	return m.Buffer.Write(data)
}

func (*meddler) Header() http.Header { return http.Header{} }
func (*meddler) WriteHeader(int)     {}

func exportWhile(t *testing.T, s *servertest.Instance, query string, meddle func()) []byte {
	request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, servertest.Path(1, "/export?"+query), http.NoBody)
	require.NoError(t, err)
	request.Header.Set("Authorization", "Bearer "+throwaway.AdminKey)
	out := &meddler{meddle: meddle}
	s.Handler().ServeHTTP(out, request)
	return out.Bytes()
}

func TestExportPagesUpToItsSeal(t *testing.T) {
	t.Parallel()
	s, draws := crowded(t)
	for query, condition := range map[string]string{
		"": "1=1", "wins_only=true": "award_id > 0", "award_id=2": "award_id = 2", "user_id=u20": "user_id = 'u20'", "user_id=u3&award_id=1": "user_id = 'u3' AND award_id = 1",
	} {
		assert.Len(t, rowsOf(t, s, query), int(s.Number("SELECT COUNT(*) FROM draw WHERE "+condition)), query)
	}
	get(s, "/export?proof=true&wins_only=true").Refused(http.StatusUnprocessableEntity, "invalid_request")

	more := func() { drawEach(s, "u20 u9 zoe") }
	assert.Equal(t, 1+draws, bytes.Count(exportWhile(t, s, "", more), []byte("\r\n")))
	report := verify(t, exportWhile(t, s, "proof=true", more))
	assert.Nil(t, report.Fault)
	assert.EqualValues(t, draws+3, report.NotReplayed)

	exportWhile(t, s, "user_id=u1", func() {
		exportWhile(t, s, "user_id=u1", func() { get(s, "/export").Refused(http.StatusTooManyRequests, "busy") })
	})
	post(s, "/close", nil).OK()
	replays(t, bundleOf(s), draws+6)
}

func TestExportThatFailsHalfWayLeavesNoFile(t *testing.T) {
	t.Parallel()
	s, _ := crowded(t)
	// The newest draw of the last player is on the last page of either order.
	s.Draw(1, "zoe")
	s.Exec("UPDATE draw SET outcome_id = -1 WHERE user_id = 'zoe'")
	for _, isProof := range []bool{false, true} {
		dir := t.TempDir()
		command := cli.Export{ID: 1, Proof: isProof, Out: filepath.Join(dir, "out"), URL: s.URL, Key: throwaway.AdminKey}
		require.ErrorContains(t, command.Run(t.Context(), &cli.Terminal{}), "cut off")
		left, err := os.ReadDir(dir)
		require.NoError(t, err)
		assert.Empty(t, left)

		var out bytes.Buffer
		command.Out = ""
		require.Error(t, command.Run(t.Context(), &cli.Terminal{Out: &out}))
		assert.Contains(t, out.String()[out.Len()-60:], "\nINCOMPLETE")
	}
}

func TestCommandsNeverCallALiveVersionVerified(t *testing.T) {
	t.Parallel()
	s, dir := servertest.Start(t), t.TempDir()
	const file = `{id: 1, name: "<script>x</script>", awards: [{id: 1, title: "<img src=x>", chance: 40%, value: "1,5", stock: 50}]}`
	s.Apply(1, file)
	draw := s.Draw(1, "a")
	var out bytes.Buffer
	terminal := func() *cli.Terminal {
		out.Reset()
		return &cli.Terminal{In: strings.NewReader(file), Out: &out, Err: &out}
	}
	client, bundle := cli.Client{URL: s.URL, Key: throwaway.AdminKey}, filepath.Join(dir, "proof.jsonl")
	export, check := cli.Export{ID: 1, Proof: true, Out: bundle, Client: client}, cli.Verify{File: bundle}
	require.NoError(t, export.Run(t.Context(), terminal()))
	require.ErrorContains(t, check.Run(t.Context(), terminal()), "1 draws could not be replayed")
	require.NoError(t, (&cli.Verify{File: bundle, AllowLive: true}).Run(t.Context(), terminal()))
	assert.Contains(t, out.String(), "INCOMPLETE")
	assert.NotContains(t, out.String(), "VERIFIED")

	post(s, "/close", nil).OK()
	require.NoError(t, export.Run(t.Context(), terminal()))
	_, digest, _ := strings.Cut(out.String(), "digest ")
	check.Digest = digest[:64]
	require.NoError(t, check.Run(t.Context(), terminal()))
	assert.Contains(t, out.String(), "VERIFIED: all 1 draws")
	check.Hash = []string{"1:" + check.Digest}
	require.ErrorContains(t, check.Run(t.Context(), terminal()), "is not in the bundle")

	require.NoError(t, (&cli.Explain{ID: 1, DrawID: draw.ID, Client: client}).Run(t.Context(), terminal()))
	assert.Contains(t, out.String(), "The roll was")
	require.NoError(t, (&cli.Check{File: "-"}).Run(terminal()))
	assert.Regexp(t, `1 +40% +<img src=x>\n- +60% +no win`, out.String())

	html := filepath.Join(dir, "report.html")
	simulate := cli.Simulate{File: "-", Players: 10, Draws: 1000, Runs: 5, PerVisit: 1, Arrival: "turns", HTML: html}
	require.NoError(t, simulate.Run(t.Context(), terminal()))
	assert.Contains(t, out.String(), "in 5 of 5 runs")
	page, err := os.ReadFile(html)
	require.NoError(t, err)
	assert.Contains(t, string(page), "<polyline")
	assert.NotRegexp(t, `<script|<img|https?:|NaN|ZgotmplZ`, string(page))
}

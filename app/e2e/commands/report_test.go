package commands_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	st "github.com/tombola-engine/tombola/app/servertest"
	"github.com/tombola-engine/tombola/domain/report"
	"github.com/tombola-engine/tombola/infrastructure/throwaway"
)

func TestOneCommandSaysWhatACampaignCostAndOwes(t *testing.T) {
	t.Parallel()
	i := st.Start(t, st.NoWorker)
	i.SetClock("2027-03-01T17:00:00Z")
	env := []string{"TOMBOLA_URL=" + i.URL, "TOMBOLA_KEY=" + throwaway.AdminKey}
	i.Apply(1, `{timezone: Asia/Shanghai, budget: {CNY: 100}, awards: [{id: 1, title: "=Cash", weight: 1, amount: 10, unit: CNY}, {id: 2, title: Mug, weight: 0, stock: 5}]}`)
	for _, verb := range []string{"deliver", "void"} {
		i.Admin(http.MethodPost, st.Path(1, fmt.Sprint("/wins/", i.Draw(1, verb).ID, "/", verb)), nil).OK()
	}
	i.Draw(1, "waits")

	table := strings.Join(strings.Fields(run(t, env, "report", "1").out), " ")
	for _, row := range []string{"2027-03-02 1 1 1 1 0 20 10 CNY =Cash", "2 5 5 0 0 0 0 0 0 - Mug", "BUDGET USED CNY 20 10 100 30"} {
		assert.Contains(t, table, row)
	}
	assert.NotContains(t, run(t, env, "report", "1", "--by", "award").out, "2027-03-02")
	assert.Equal(t, "\uFEFFaward_id,title,unit,pending,delivered,voided,lapsed,total,owed,offered,unwon\r\n1,'=Cash,CNY,1,1,1,0,20,10,,\r\n2,Mug,,0,0,0,0,0,0,5,5\r\n",
		run(t, env, "report", "1", "--csv").out)
	assert.Equal(t, "\uFEFFday,award_id,title,unit,pending,delivered,voided,lapsed,total,owed\r\n2027-03-02,1,'=Cash,CNY,1,1,1,0,20,10\r\n",
		run(t, env, "report", "1", "--csv", "--by", "day").out)
	var answer report.Report
	require.NoError(t, json.Unmarshal([]byte(run(t, env, "report", "1", "--json").out), &answer))
	assert.Len(t, answer.Rows, 2)
	assert.Contains(t, run(t, env, "report", "1", "--csv", "--json").err, "cannot go together")
	assert.Contains(t, run(t, env, "report", "1", "--by", "week").err, "--by must be one of")

	voided := strings.Split(strings.TrimSpace(run(t, env, "export", "1", "--state", "voided").out), "\r\n")
	require.Len(t, voided, 2)
	assert.Contains(t, voided[1], ",voided,CNY,")
	assert.Equal(t, 4, strings.Count(run(t, env, "export", "1", "--state", "pending,delivered,voided").out, "\r\n"))

	assert.Equal(t, 0, run(t, env, "audit").exit)
	i.Exec("UPDATE award_stock SET paid = 1000000 WHERE award_id = 1")
	audit := run(t, env, "audit")
	assert.Equal(t, 1, audit.exit)
	assert.Contains(t, audit.out, "award 1: award_stock.paid is 1, where its wins come to 20")
}

func TestASimulationShowsEachUnitApart(t *testing.T) {
	t.Parallel()
	file := write(t, `{id: 1, budget: {CNY: 30, points: unlimited}, fallback_award: 2,
  awards: [{id: 1, title: Mug, weight: 1, cost: 10, unit: CNY}, {id: 2, title: Points, weight: 0, amount: 2, unit: points}]}`)
	page := filepath.Join(t.TempDir(), "forecast.html")
	out := run(t, nil, "simulate", file, "--players=10", "--draws=100", "--html", page).out
	html, err := os.ReadFile(page)
	require.NoError(t, err)
	for _, says := range []string{"Amounts paid: 30 CNY on average", "The budget of 30 CNY ran out", "Amounts paid: 194 points on average"} {
		assert.Contains(t, out, says)
	}
	for _, says := range []string{"<b>30 CNY</b>", "<b>194 points</b>", "Paid so far, in CNY", "Paid so far, in points"} {
		assert.Contains(t, string(html), says)
	}
}

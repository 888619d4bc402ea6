package money_test

import (
	"bytes"
	"encoding/csv"
	"net/http"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	st "github.com/tombola-engine/tombola/app/servertest"
)

// column gives one column of a CSV export, without its heading.
func column(t *testing.T, i *st.Instance, query, heading string) (cells []string) {
	t.Helper()
	rows, err := csv.NewReader(bytes.NewReader(i.Admin(http.MethodGet, st.Path(1, "/export?"+query), nil).OK().Body)).ReadAll()
	require.NoError(t, err)
	for _, row := range rows[1:] {
		cells = append(cells, row[slices.Index(rows[0], heading)])
	}
	return cells
}

func TestTheExportHasEachWinsStateCodeAndClaim(t *testing.T) {
	t.Parallel()
	i := st.Start(t, st.NoWorker)
	i.Admin(http.MethodPost, "/v1/skus/0042/receipts", `{"request_id": "r", "quantity": 9}`).OK()
	i.Apply(1, wished+`
awards:
  - {id: 1, title: Parcel, weight: 1, stock: 9, sku: "0042", claim_within: 1h, cost: 12, unit: CNY}
  - {id: 2, title: Coupon, weight: 1, codes: true}
  - {id: 3, title: Gone, weight: 1, stock: 0}`)
	i.Admin(http.MethodPost, st.Path(1, "/awards/2/codes"), "00700\n00800\n").OK()
	win(i, "waits", 1)
	claim(i, "claims", win(i, "claims", 1), `{"address": "南京路 1 号;=1+1"}`).OK()
	move(i, win(i, "uses", 2), "deliver").OK()
	move(i, win(i, "cheats", 2), "void").OK()
	win(i, "loses", 3)

	for heading, want := range map[string][]string{
		"state":   {"pending", "claimed", "delivered", "voided", ""},
		"unit":    {"CNY", "CNY", "", "", ""},
		"amount":  {"", "", "", "", ""},
		"sku":     {"0042\t", "0042\t", "", "", ""},
		"code":    {"", "", "00700\t", "00800\t", ""},
		"details": {"", `{"address":"南京路 1 号;'=1+1"}`, "", "", ""},
	} {
		assert.Equal(t, want, column(t, i, "", heading), heading)
	}
	for query, want := range map[string][]string{
		"wins_only=true":             {"waits", "claims", "uses"},
		"state=pending":              {"waits", "claims"},
		"state=claimed":              {"claims"},
		"state=delivered,voided":     {"uses", "cheats"},
		"state=voided&award_id=2":    {"cheats"},
		"state=pending&user_id=uses": nil,
		"state=lapsed":               nil,
	} {
		assert.Equal(t, want, column(t, i, query, "user_id"), query)
	}
	for _, query := range []string{"state=paid", "state=delivered&state=voided", "state=voided&wins_only=true", "state=claimed&proof=true"} {
		i.Admin(http.MethodGet, st.Path(1, "/export?"+query), nil).Refused(http.StatusUnprocessableEntity, "invalid_request")
	}
}

package upgrade_test

import (
	"fmt"
	"net/http"
	"testing"

	"github.com/shopspring/decimal"
	"github.com/stretchr/testify/assert"

	st "github.com/tombola-engine/tombola/app/servertest"
	"github.com/tombola-engine/tombola/domain/delivery"
	"github.com/tombola-engine/tombola/domain/report"
	"github.com/tombola-engine/tombola/trigger/httpapi"
)

func TestTheReportCountsTheWinsOfEveryKeptDatabase(t *testing.T) {
	eachKept(t, "answers.json", func(t *testing.T, folder string) {
		i := restored(t, folder).Start(st.NoWorker)
		listed, paid := map[delivery.State]int64{"pending": 0, "delivered": 0, "voided": 0, "lapsed": 0}, decimal.Zero
		for _, win := range st.As[httpapi.WinFeed](i.Admin(http.MethodGet, st.Path(festival, "/feed?limit=500"), nil)).Wins {
			if listed[win.State]++; !win.State.Returned() {
				paid = paid.Add(decimal.RequireFromString("0" + win.Amount))
			}
		}
		assert.True(t, paid.IsPositive())
		for _, by := range []string{"award", "day"} {
			got, reported := st.As[report.Report](i.Admin(http.MethodGet, st.Path(festival, "/report?by="+by), nil)), map[delivery.State]int64{}
			for _, row := range got.Rows {
				reported["pending"] += row.Pending
				reported["delivered"] += row.Delivered
				reported["voided"] += row.Voided
				reported["lapsed"] += row.Lapsed
			}
			assert.Equal(t, listed, reported, by)
			assert.Equal(t, fmt.Sprint(paid), got.Units[0].Total, by)
		}
	})
}

package production_test

import (
	"crypto/sha256"
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tombola-engine/tombola/app/server"
	"github.com/tombola-engine/tombola/app/servertest"
	"github.com/tombola-engine/tombola/domain/stock"
	"github.com/tombola-engine/tombola/infrastructure/throwaway"
	"github.com/tombola-engine/tombola/trigger/httpapi"
)

func audit(s *servertest.Instance) httpapi.Audit {
	return servertest.As[httpapi.Audit](s.Admin(http.MethodGet, servertest.Path(1, "/audit"), nil))
}

func TestTheAuditIsCleanUnderLiveTraffic(t *testing.T) {
	t.Parallel()
	site := servertest.NewSite(t)
	a, b := site.Start(), site.Start()
	a.Apply(1, phones(100_000))
	var audited atomic.Bool
	var answered atomic.Int64
	servertest.Together(9, func(i int) {
		for n := 0; i > 0 && !audited.Load(); n++ {
			[]*servertest.Instance{a, b}[i%2].Draw(1, fmt.Sprint(i, "-", n))
			answered.Add(1)
		}
		for round := 0; i == 0 && round < 15; round++ {
			before := answered.Load()
			if result := audit(a); assert.True(t, result.Clean, "%+v", result) {
				assert.GreaterOrEqual(t, result.Awards[0].Won, before)
			}
			b.Admin(http.MethodPut, servertest.Path(1, ""), phones(100_001+round))
			if round%2 == 0 {
				b.Admin(http.MethodPost, servertest.Path(1, "/assemble"), nil)
			}
		}
		audited.Store(true)
	})
	assert.Equal(t, answered.Load(), audit(a).Awards[0].Won)
}

func TestTheAuditNamesWhatWasTamperedWith(t *testing.T) {
	t.Parallel()
	inSQL := func(statement string) func(*testing.T, *servertest.Instance) {
		return func(_ *testing.T, s *servertest.Instance) { s.Exec(statement) }
	}
	inRedis := func(command, key string, args ...any) func(*testing.T, *servertest.Instance) {
		return func(t *testing.T, s *servertest.Instance) {
			require.NoError(t, s.Redis.Do(t.Context(), append([]any{command, s.RedisKeys(key)[0]}, args...)...).Err())
		}
	}
	for difference, tamper := range map[string]func(*testing.T, *servertest.Instance){
		"award_count_surplus should be 5":     inSQL("UPDATE strategy_award SET award_count_surplus = 9"),
		"5 wins where the records hold 4":     inSQL("DELETE FROM draw WHERE slot = 2"),
		"oversold by 2":                       inSQL("UPDATE award_stock SET stock = 3"),
		"slot 50 is past the stock":           inSQL("UPDATE draw SET slot = 50 WHERE slot = 5"),
		"oversold by 1":                       inSQL("UPDATE draw SET award_id = 99 WHERE slot = 5"),
		"counter is 9, but its locks leave 5": inRedis("SET", ":left", 9),
		"offers slots that are already won":   inRedis("SETBIT", ":slots", 2, 0),
		"2 slots are locked in Redis":         func(_ *testing.T, s *servertest.Instance) { s.Strand(1, phone, 2) },
	} {
		t.Run(difference, func(t *testing.T) {
			t.Parallel()
			s := sell(t, 5, 10)
			sweep(t, stock.NewSweeper(s.Engine.Stock), time.Minute)
			require.True(t, audit(s).Clean)
			tamper(t, s)
			result := audit(s)
			assert.False(t, result.Clean)
			assert.Contains(t, fmt.Sprint(result.Awards), difference)
		})
	}
}

func TestAnEmptyRedisAndAFlushToComeAreNoDifference(t *testing.T) {
	t.Parallel()
	s := sell(t, 4, 10)
	s.EmptyRedis()
	found := audit(s)
	assert.True(t, found.Clean)
	assert.Equal(t, []stock.Finding{{
		Strategy: 1, Award: phone, Total: new(int64(10)), Won: 4, Left: new(int64(6)), Surplus: new(int64(10)), Unflushed: 4, Differences: []string{},
	}}, found.Awards)
	assert.Empty(t, s.RedisKeys(":left"), "the audit changes nothing")
}

func TestTheAdminLogSaysWhatChangedWhenAndByWhichKey(t *testing.T) {
	t.Parallel()
	const second = "the-key-of-a-second-admin"
	s := servertest.Start(t, servertest.NoWorker, func(c *server.Config) { c.AdminKey = append(c.AdminKey, second) })
	s.SetClock("2027-02-01T10:00:00Z")
	s.Apply(1, phones(10))
	s.Advance(time.Hour)
	s.Call(second, http.MethodPut, servertest.Path(1, ""), phones(25)).OK()
	s.Call(second, http.MethodPost, servertest.Path(1, "/pause"), nil).OK()
	s.Call(second, http.MethodPut, servertest.Path(1, ""), phones(-1)).Refused(http.StatusUnprocessableEntity, "invalid_strategy")

	label := func(key string) string { return fmt.Sprintf("admin:%.4x", sha256.Sum256([]byte(key))) }
	var lines []string
	entries := servertest.As[httpapi.AdminLog](s.Admin(http.MethodGet, "/v1/admin-log?strategy_id=1", nil)).Entries
	for _, entry := range entries {
		lines = append(lines, fmt.Sprint(entry.At.UTC().Format("15:04 "), entry.Action, " ", entry.Actor))
	}
	first := label(throwaway.AdminKey)
	require.Equal(t, []string{"11:00 pause " + label(second), "11:00 save " + label(second), "10:00 assemble " + first, "10:00 save " + first}, lines)
	assert.Contains(t, strings.Join(entries[1].Changes, "\n"), "10 -> 25")
	s.Call(throwaway.DrawKey, http.MethodGet, "/v1/admin-log", nil).Refused(http.StatusForbidden, "forbidden")
}

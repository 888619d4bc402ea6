package inventory_test

import (
	"fmt"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tombola-engine/tombola/app/servertest"
	"github.com/tombola-engine/tombola/domain/coupon"
	"github.com/tombola-engine/tombola/infrastructure/throwaway"
	"github.com/tombola-engine/tombola/trigger/httpapi"
)

const vouchers = `
name: Vouchers
awards:
  - {id: 1, title: Voucher, weight: 1, codes: true}
`

func codesPath(id int64) string { return servertest.Path(id, "/awards/1/codes") }

func (s shop) importCodes(id int64, file string) coupon.CodeImport {
	return servertest.As[coupon.CodeImport](s.post(codesPath(id), file))
}

func (s shop) drawsOf(user string) []httpapi.Draw {
	return servertest.As[httpapi.DrawList](s.Call(throwaway.DrawKey, http.MethodGet, servertest.Path(1, "/draws?user_id="+user), nil)).Draws
}

func numbered(from, count int) (codes []string) {
	for i := range count {
		codes = append(codes, fmt.Sprint("C-", from+i))
	}
	return codes
}

func TestACodeFileImportedTwice(t *testing.T) {
	t.Parallel()
	s := open(t)
	s.Admin(http.MethodPut, servertest.Path(1, ""), vouchers).OK()
	const file = "\ufeffA1\r\n\r\n007\r\nA1\r\n B2 \r\n"
	assert.Equal(t, coupon.CodeImport{Added: 3, Repeated: 1, Repeats: []coupon.Repeat{{Line: 4, FirstLine: 1}}, Total: 3, Left: 3},
		s.importCodes(1, file))
	again := s.importCodes(1, file)
	assert.Zero(t, again.Added)
	assert.Equal(t, coupon.Repeat{Line: 3, Strategy: 1, Award: 1}, again.Repeats[1])

	s.post(servertest.Path(1, "/assemble"), nil).OK()
	var given []string
	for _, draw := range s.Draws(1, httpapi.DrawRequest{UserID: "ann", RequestID: "r", Count: new(int64(4))}) {
		given = append(given, draw.Code)
	}
	assert.Equal(t, []string{"A1", "007", "B2", ""}, given)
	assert.Equal(t, "007", s.Draws(1, httpapi.DrawRequest{UserID: "ann", RequestID: "r", Count: new(int64(4))})[1].Code)
	assert.Equal(t, coupon.PoolSize{Total: 3, Used: 3}, servertest.As[coupon.PoolSize](s.Admin(http.MethodGet, codesPath(1), nil)))

	log := string(s.Admin(http.MethodGet, "/v1/admin-log", nil).OK().Body)
	assert.Contains(t, log, "award 1: 3 codes added")
	assert.NotContains(t, log, "B2")
}

func TestEachCodeGoesToOneWinnerWhileMoreArrive(t *testing.T) {
	t.Parallel()
	shops := openTwo(t)
	shops[0].Apply(1, vouchers)
	assert.Zero(t, servertest.Won(shops[1].Draw(1, "early")), "an award never outruns its codes")
	var mu sync.Mutex
	var given []string
	draw := func(i int) {
		draw := shops[i%2].Draw(1, fmt.Sprint("player", i))
		assert.Equal(t, draw.AwardID != nil, draw.Code != "")
		mu.Lock()
		defer mu.Unlock()
		if draw.Code != "" {
			given = append(given, draw.Code)
		}
	}
	servertest.Together(300, func(i int) {
		if i%50 == 0 { // files that overlap, through both instances
			shops[i/50%2].importCodes(1, strings.Join(numbered(i/5, 30), "\n"))
		}
		draw(i)
	})
	servertest.Eventually(t, "the pool runs out", func() bool {
		servertest.Together(40, draw)
		return len(given) >= 80
	})
	shops[0].EmptyRedis()
	servertest.Together(20, draw)
	assert.ElementsMatch(t, numbered(0, 80), given)
}

func TestACodeIsInOnePoolUntilItIsLeftOver(t *testing.T) {
	t.Parallel()
	s := open(t)
	s.Apply(1, vouchers)
	s.Apply(2, vouchers)
	s.importCodes(1, "A1\nA2")
	assert.Equal(t, "A1", s.Draw(1, "ann").Code)
	assert.Equal(t, 1, s.importCodes(2, "A1\nA2\na1").Added)

	s.post(servertest.Path(1, "/close"), nil).OK()
	s.post(codesPath(1), "A3").Refused(409, "closed")
	moved := s.importCodes(2, "A1\nA2")
	assert.Equal(t, []coupon.Repeat{{Line: 1, Strategy: 1, Award: 1}}, moved.Repeats)
	assert.Equal(t, []string{"a1", "A2", ""}, []string{s.Draw(2, "bo").Code, s.Draw(2, "bo").Code, s.Draw(2, "bo").Code})
	assert.Equal(t, "A1", s.drawsOf("ann")[0].Code)
	s.AuditIsClean()
}

func TestStrategiesRaceForTheSameCodes(t *testing.T) {
	t.Parallel()
	shops := openTwo(t)
	shops[0].Apply(1, vouchers)
	shops[0].Apply(2, vouchers)
	var added [2]int
	servertest.Together(2, func(i int) { added[i] = shops[i].importCodes(int64(i+1), strings.Join(numbered(0, 6000), "\n")).Added })
	assert.Equal(t, 6000, added[0]+added[1])
	assert.EqualValues(t, 6000, shops[0].Number("SELECT SUM(codes) FROM award_stock"))
}

func TestAWinKeepsItsCodeOnEveryInstanceAndVersion(t *testing.T) {
	t.Parallel()
	shops := openTwo(t)
	const points = "name: Points\nawards: [{id: 2, title: Points, weight: 1, stock: 9}]"
	shops[0].Apply(1, points)
	assert.Empty(t, shops[1].Draw(1, "ann").Code) // this instance now knows only version 1
	shops[0].post(codesPath(1), "A1").Refused(404, "award_not_found")
	shops[0].post(servertest.Path(1, "/awards/2/codes"), "A1").Refused(409, "no_codes")
	shops[0].post(codesPath(9), "A1").Refused(404, "strategy_not_found")

	shops[0].Apply(1, vouchers)
	shops[0].importCodes(1, "A1\nA2")
	won := shops[0].Draw(1, "ann")
	shops[0].Apply(1, points)
	for _, s := range []shop{shops[1], {shops[0].Start()}} {
		draws := s.drawsOf("ann")
		require.Len(t, draws, 2)
		assert.Equal(t, "A1", draws[1].Code)
		assert.Empty(t, s.drawsOf("bo"))
	}
	assert.Equal(t, "A1", servertest.As[httpapi.Draw](shops[1].Admin(http.MethodGet, servertest.Path(1, fmt.Sprint("/draws/", won.ID)), nil)).Code)
}

func TestACodeIsHiddenUntilItsClaimAndNeverGivenAgain(t *testing.T) {
	t.Parallel()
	s := open(t)
	s.Advance(0)
	s.Apply(1, "name: Claims\nawards: [{id: 1, title: Voucher, weight: 1, stock: 3, codes: true, claim_within: 1h}]")
	s.importCodes(1, "A1\nA2\nA3\nA4")
	won := map[string]httpapi.Draw{}
	shown := func(user string) string { return s.drawsOf(user)[0].Code }
	move := func(user, verb string, body any) servertest.Response {
		return s.post(servertest.Path(1, fmt.Sprint("/wins/", won[user].ID, verb)), body).OK()
	}
	for _, user := range []string{"claims", "cheats", "forgets"} {
		won[user] = s.Draw(1, user)
		assert.EqualValues(t, 1, servertest.Won(won[user]))
		assert.Empty(t, won[user].Code+shown(user))
	}
	assert.Contains(t, string(move("claims", "/claim", httpapi.ClaimRequest{UserID: "claims"}).Body), `"code":"A1"`)
	move("cheats", "/claim", httpapi.ClaimRequest{UserID: "cheats"})
	assert.Equal(t, "A2", shown("cheats"))
	move("cheats", "/void", nil)
	s.Advance(time.Hour)
	servertest.Eventually(t, "the claim lapses", func() bool { return s.Number("SELECT returned FROM award_stock") == 2 })
	assert.Equal(t, []string{"A1", "", ""}, []string{shown("claims"), shown("cheats"), shown("forgets")})

	won["next"] = s.Draw(1, "next")
	move("next", "/claim", httpapi.ClaimRequest{UserID: "next"})
	assert.Equal(t, "A4", shown("next"))
	assert.Zero(t, servertest.Won(s.Draw(1, "last")), "a unit is back on sale, but no code is left")
	s.AuditIsClean()
}

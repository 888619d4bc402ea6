package inventory_test

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/xuri/excelize/v2"

	"github.com/tombola-engine/tombola/app/servertest"
	"github.com/tombola-engine/tombola/domain/coupon"
	"github.com/tombola-engine/tombola/domain/proof"
	"github.com/tombola-engine/tombola/infrastructure/sqlstore"
	"github.com/tombola-engine/tombola/infrastructure/throwaway"
	"github.com/tombola-engine/tombola/trigger/httpapi"
)

func lines(codes []string) string { return "code\n" + strings.Join(codes, "\n") }

func (s shop) withdraw(file string) coupon.CodeWithdrawal {
	return servertest.As[coupon.CodeWithdrawal](s.post(codesPath(1)+"/withdraw", file))
}

func newRequest() httpapi.WithdrawAllRequest {
	return httpapi.WithdrawAllRequest{RequestID: fmt.Sprint(rand.Uint64())}
}

func (s shop) withdrawAll(id int64) coupon.CodeWithdrawal {
	return servertest.As[coupon.CodeWithdrawal](s.post(codesPath(id)+"/withdraw-all", newRequest()))
}

// drawOut gives the codes of strategy 1 until a draw wins none.
func (s shop) drawOut() (codes []string) {
	for {
		code := s.Draw(1, "collector").Code
		if code == "" {
			return codes
		}
		codes = append(codes, code)
	}
}

func (s shop) closesAndVerifies(t *testing.T) {
	t.Helper()
	s.AuditIsClean()
	s.post(servertest.Path(1, "/close"), nil).OK()
	bundle := s.Admin(http.MethodGet, servertest.Path(1, "/export?proof=true"), nil).OK().Body
	report, err := proof.Verify(t.Context(), bytes.NewReader(bundle), proof.Published{})
	require.NoError(t, err)
	assert.Equal(t, proof.Verified, report.Verdict)
}

func TestADryRunShowsAFileAndStoresNothing(t *testing.T) {
	t.Parallel()
	s := open(t)
	s.Apply(1, vouchers)
	s.importCodes(1, "C-3")
	s.Draw(1, "ann")
	s.importCodes(1, "C-4")
	state := func() [3]int64 {
		return [3]int64{s.Number("SELECT COUNT(*) FROM coupon_code"), s.Number("SELECT COUNT(*) FROM admin_log"), s.Number("SELECT revision FROM strategy_head")}
	}
	before, file := state(), lines(append(numbered(1, 12), "C-1"))

	dry := servertest.As[coupon.CodeImport](s.post(codesPath(1)+"?dry_run=true", file))
	require.NotNil(t, dry.Preview)
	assert.Equal(t, 13, dry.Preview.Count)
	assert.Equal(t, []coupon.Code{{Text: "C-1", Line: 2}, {Text: "C-5", Line: 6}, {Text: "C-9", Line: 10}, {Text: "C-1", Line: 14}},
		[]coupon.Code{dry.Preview.First[0], dry.Preview.First[4], dry.Preview.Last[0], dry.Preview.Last[4]})
	assert.Equal(t, coupon.PoolSize{Total: 2, Used: 1, Left: 1}, dry.PoolSize)
	for _, route := range []struct {
		path string
		body any
	}{{"/withdraw", file}, {"/withdraw-all", newRequest()}} {
		would := servertest.As[coupon.CodeWithdrawal](s.post(codesPath(1)+route.path+"?dry_run=true", route.body))
		assert.Equal(t, []int64{1, 1, 1}, []int64{would.Withdrawn, would.Won, would.Left}, route.path)
	}
	s.post(servertest.Path(1, "/awards/2/codes?dry_run=true"), file).Refused(404, "award_not_found")
	assert.Equal(t, before, state())

	done := s.importCodes(1, file)
	assert.Equal(t, 10, done.Added)
	assert.Equal(t, []any{done.Added, done.Repeats}, []any{dry.Added, dry.Repeats})
}

func TestEverySettingOfAFileReachesItsReader(t *testing.T) {
	t.Parallel()
	s := open(t)
	s.Apply(1, vouchers)
	book := excelize.NewFile()
	_, err := book.NewSheet("Spring")
	require.NoError(t, err)
	require.NoError(t, book.SetCellValue("Sheet1", "A1", "Notes"))
	require.NoError(t, book.SetCellValue("Spring", "A1", "007"))
	workbook, err := book.WriteToBuffer()
	require.NoError(t, err)

	for _, c := range []struct{ file, query string }{
		{workbook.String(), "?sheet=Spring"},
		{"\xb6\xd2\xbb\xbb\xc2\xeb\nA1", "?encoding=gbk"},
		{"Column1\nB2", "?skip=1"},
		{"https://shop.example C3", "?separator=space&column=2"},
	} {
		assert.NotEmpty(t, s.post(codesPath(1), c.file).Refused(422, "invalid_codes").Problems)
		s.post(codesPath(1)+c.query, c.file).OK()
		assert.EqualValues(t, 1, servertest.As[coupon.CodeWithdrawal](s.post(codesPath(1)+"/withdraw"+c.query+"&dry_run=true", c.file)).Withdrawn)
	}
	assert.Equal(t, []string{"007", "A1", "B2", "C3"}, s.drawOut())
}

func TestCodesThatNobodyHasWonAreWithdrawn(t *testing.T) {
	t.Parallel()
	shops := openTwo(t)
	s := shops[0]
	s.Apply(1, vouchers)
	s.Apply(2, vouchers)
	s.post(codesPath(1)+"?verbatim=true", "A1\nNULL\nA3\nA4\nA5").OK()
	s.importCodes(2, "Z9")
	assert.Equal(t, "A1", shops[1].Draw(1, "ann").Code)

	const file = "A1\nNULL\nZ9\nNULL\nY8"
	assert.Equal(t, coupon.CodeWithdrawal{
		Withdrawn: 1, Won: 1, Absent: 2, Total: 4, Used: 1, Left: 3,
		Skipped: []coupon.SkippedCode{{Line: 1, Reason: "won"}, {Line: 3, Reason: "absent"}, {Line: 5, Reason: "absent"}},
	}, s.withdraw(file))
	assert.Zero(t, s.withdraw(file).Withdrawn)
	assert.Equal(t, "A5", shops[1].Draw(1, "bo").Code, "the last code takes the place of the one that left")

	assert.Equal(t, coupon.CodeWithdrawal{Withdrawn: 2, Won: 2, Skipped: []coupon.SkippedCode{}, Total: 2, Used: 2}, s.withdrawAll(1))
	assert.Zero(t, s.withdrawAll(1).Withdrawn)
	assert.Empty(t, shops[1].drawOut())
	assert.Equal(t, "A1", s.drawsOf("ann")[0].Code)
	assert.Equal(t, 1, s.importCodes(2, "A3").Added)
	assert.Equal(t, 2, s.importCodes(1, "A4\nA6").Added)
	assert.Equal(t, []string{"A4", "A6"}, shops[1].drawOut())

	log := string(s.Admin(http.MethodGet, "/v1/admin-log", nil).OK().Body)
	assert.Equal(t, 2, strings.Count(log, `"withdraw codes"`))
	assert.Contains(t, log, "award 1: 2 codes withdrawn, 2 in all")
	assert.NotContains(t, log, "NULL")

	assert.Equal(t, 4, s.post(codesPath(2)+"/withdraw", nil).Status/100, "no file is not all")
	assert.Equal(t, 4, s.post(codesPath(2)+"/withdraw-all", "Z9").Status/100, "a file is not all")
	s.Call(throwaway.DrawKey, http.MethodPost, codesPath(2)+"/withdraw-all", newRequest()).Refused(403, "forbidden")
	assert.EqualValues(t, 2, s.withdrawAll(2).Withdrawn)
	s.closesAndVerifies(t)
	s.post(codesPath(1)+"/withdraw-all", newRequest()).Refused(409, "closed")
}

func TestARepeatedWithdrawalOfAllSparesNewCodes(t *testing.T) {
	t.Parallel()
	shops := openTwo(t)
	s := shops[0]
	s.Apply(1, vouchers)
	s.Apply(2, vouchers)
	s.importCodes(1, "A1\nA2")
	s.importCodes(2, "Z9")
	request, path := newRequest(), codesPath(1)+"/withdraw-all"
	s.post(path, struct{}{}).Refused(422, "invalid_request")
	servertest.Together(4, func(i int) {
		assert.EqualValues(t, 2, servertest.As[coupon.CodeWithdrawal](shops[i%2].post(path, request)).Withdrawn)
	})

	s.importCodes(1, "B1\nB2\nB3")
	for _, query := range []string{"?dry_run=true", ""} {
		again := servertest.As[coupon.CodeWithdrawal](shops[1].post(path+query, request))
		assert.Equal(t, []int64{2, 3}, []int64{again.Withdrawn, again.Left}, query)
	}
	assert.Equal(t, []string{"B1", "B2", "B3"}, s.drawOut())
	assert.EqualValues(t, 1, servertest.As[coupon.CodeWithdrawal](s.post(codesPath(2)+"/withdraw-all", request)).Withdrawn, "an id belongs to its pool")
	s.closesAndVerifies(t)
}

func TestAWithdrawalOfAllThatWasCutOffIsFinishedUnlessCodesCameSince(t *testing.T) {
	t.Parallel()
	s := open(t)
	s.Apply(1, vouchers)
	codes := sqlstore.NewCodes(s.Engine.Archive.(*sqlstore.Store))
	defer codes.Close()
	cutOff := func(file string) httpapi.WithdrawAllRequest {
		s.importCodes(1, file)
		request := newRequest()
		_, err := codes.WithdrawLast(t.Context(), coupon.Pool{Strategy: 1, Award: 1}, request.RequestID, 2)
		require.NoError(t, err)
		return request
	}
	path := codesPath(1) + "/withdraw-all"
	finished := servertest.As[coupon.CodeWithdrawal](s.post(path, cutOff("A1\nA2\nA3")))
	assert.Equal(t, []int64{3, 0}, []int64{finished.Withdrawn, finished.Left})

	request := cutOff("B1\nB2\nB3")
	s.importCodes(1, "C1")
	s.post(path+"?dry_run=true", request).Refused(409, "imported_since")
	s.post(path, request).Refused(409, "imported_since")
	assert.Equal(t, []string{"B1", "C1"}, s.drawOut())
	s.closesAndVerifies(t)
}

func TestCodesAreWithdrawnFromAnAwardThatNoLongerGivesThem(t *testing.T) {
	t.Parallel()
	s := open(t)
	s.Apply(1, vouchers)
	s.importCodes(1, "A1\nA2")
	s.Apply(1, "awards: [{id: 1, title: Mug, weight: 1, stock: 5}]")
	assert.EqualValues(t, 1, servertest.Won(s.Draw(1, "ann")))
	s.AuditIsClean()
	assert.EqualValues(t, 2, s.withdrawAll(1).Withdrawn)
	s.closesAndVerifies(t)
}

func TestTheAuditFindsCodesThatAreMissing(t *testing.T) {
	t.Parallel()
	s := open(t)
	s.Apply(1, vouchers)
	s.importCodes(1, "A1\nA2")
	s.Draw(1, "ann")
	audit := func() string { return string(s.Admin(http.MethodGet, "/v1/audit", nil).OK().Body) }
	s.Exec("DELETE FROM coupon_code WHERE slot = 2")
	assert.Contains(t, audit(), "the pool counts 2 coupon codes and holds 1")
	assert.NotContains(t, audit(), "no coupon code")
	s.Exec("UPDATE coupon_code SET slot = 2")
	assert.Contains(t, audit(), "1 wins have no coupon code")
}

func TestAWithdrawalOfSeveralTransactions(t *testing.T) {
	t.Parallel()
	s := open(t)
	s.Apply(1, vouchers)
	s.importCodes(1, lines(numbered(0, 11_003)))
	assert.EqualValues(t, 5500, s.withdraw(lines(numbered(0, 5500))).Withdrawn)
	assert.EqualValues(t, 5503, s.Number("SELECT MAX(slot) FROM coupon_code"))
	won := s.Draw(1, "ann").Code
	assert.Contains(t, numbered(5500, 5503), won)
	assert.EqualValues(t, 5502, s.withdrawAll(1).Withdrawn)
	assert.Equal(t, won, s.drawsOf("ann")[0].Code)
	s.AuditIsClean()
}

// drawPast wins a code while Redis holds the lowest free slots, as it does for draws in flight.
func (s shop) drawPast(t *testing.T, held int) string {
	t.Helper()
	engine := s.Engine
	live, err := engine.Live(1)
	require.NoError(t, err)
	hold := engine.Stock.NewHold(engine.Stock.Ticket())
	defer hold.PutBack(nil)
	for range held {
		slot, err := hold.Take(live.Shelves[1], 0)
		require.NoError(t, err)
		require.NotZero(t, slot)
	}
	return s.Draw(1, "early").Code
}

func TestCodesAreWithdrawnFromBelowWonOnes(t *testing.T) {
	t.Parallel()
	for name, strategy := range map[string]string{"codes alone": vouchers, "with stock": "awards: [{id: 1, title: Voucher, weight: 1, stock: 500, codes: true}]"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := open(t)
			s.Apply(1, strategy)
			random := rand.New(rand.NewPCG(7, 9))
			var unwon, won []string
			for round := range 60 {
				switch step := random.IntN(10); {
				case step < 2 || len(unwon) == 0:
					fresh := numbered(100*round, 1+random.IntN(8))
					require.Equal(t, len(fresh), s.importCodes(1, lines(fresh)).Added)
					unwon = append(unwon, fresh...)
				case step < 7:
					code := s.drawPast(t, random.IntN(len(unwon)))
					require.Contains(t, unwon, code)
					won, unwon = append(won, code), slices.DeleteFunc(unwon, func(other string) bool { return other == code })
				case step < 9:
					random.Shuffle(len(unwon), func(i, j int) { unwon[i], unwon[j] = unwon[j], unwon[i] })
					count := 1 + random.IntN(len(unwon))
					require.EqualValues(t, count, s.withdraw(lines(slices.Concat(unwon[:count], won))).Withdrawn)
					unwon = unwon[count:]
					s.AuditIsClean()
				default:
					require.EqualValues(t, len(unwon), s.withdrawAll(1).Withdrawn)
					unwon = nil
					s.EmptyRedis()
				}
			}
			s.importCodes(1, lines(numbered(9000, 9)))
			won = append(won, s.drawPast(t, len(unwon)+8))
			require.Equal(t, "C-9008", won[len(won)-1])
			s.withdraw(lines(numbered(9000, 6)))
			require.Greater(t, s.Number("SELECT MAX(slot) FROM draw"), s.Number("SELECT codes FROM award_stock"))
			assert.ElementsMatch(t, append(unwon, "C-9006", "C-9007"), s.drawOut())
			var shown []string
			for _, draw := range s.drawsOf("early") {
				shown = append(shown, draw.Code)
			}
			assert.ElementsMatch(t, won, shown)
			s.closesAndVerifies(t)
		})
	}
}

func TestACodeIsEitherWonOrWithdrawnWhileTwoInstancesDraw(t *testing.T) {
	t.Parallel()
	shops := openTwo(t)
	shops[0].Apply(1, vouchers)
	const batch, batches = 60, 8
	var mu sync.Mutex
	winners, withdrawn := map[string]string{}, int64(0)
	for round := range batches {
		codes := numbered(batch*round, batch)
		shops[0].importCodes(1, lines(codes))
		var gone []string
		servertest.Together(70, func(i int) {
			s, user := shops[i%2], fmt.Sprint("player", round, "-", i)
			var result coupon.CodeWithdrawal
			var code string
			switch i {
			case 10, 11: // the lowest slots, which the draws are after
				result = s.withdraw(lines(codes[:batch/2]))
			case 69:
				result = s.withdrawAll(1)
			default:
				code = s.Draw(1, user).Code
			}
			mu.Lock()
			defer mu.Unlock()
			if withdrawn += result.Withdrawn; code != "" {
				assert.Empty(t, winners[code], "%s was won twice", code)
				winners[code] = user
			}
			for _, skipped := range result.Skipped {
				if skipped.Reason == coupon.SkippedWon {
					gone = append(gone, codes[skipped.Line-2])
				}
			}
		})
		for _, code := range gone {
			assert.NotEmpty(t, winners[code], "%s was said to be won", code)
		}
	}
	assert.EqualValues(t, batch*batches, int64(len(winners))+withdrawn)
	assert.EqualValues(t, len(winners), shops[0].Number("SELECT COUNT(*) FROM coupon_code"))
	for code, user := range winners {
		assert.Equal(t, code, shops[1].drawsOf(user)[0].Code)
	}
	shops[0].closesAndVerifies(t)
}

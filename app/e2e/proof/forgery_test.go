package proof_test

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tombola-engine/tombola/app/servertest"
	"github.com/tombola-engine/tombola/domain/odds"
	"github.com/tombola-engine/tombola/domain/proof"
	"github.com/tombola-engine/tombola/domain/strategy"
	"github.com/tombola-engine/tombola/infrastructure/throwaway"
	"github.com/tombola-engine/tombola/trigger/cli"
	"github.com/tombola-engine/tombola/trigger/httpapi"
)

// as has one player's draw go the way that another's did.
func as(l lines, user, other string) lines {
	const result = `"pool".*,"next_player"`
	return l.edit(l.find(user, 1), result, regexp.MustCompile(result).FindString(l[l.find(other, 1)]))
}

func soldOut(l lines, users string) lines {
	for user := range strings.FieldsSeq(users) {
		l = l.edit(l.find(user, 1), `=given".*,"next_player"`, `=sold_out","award_id":0,"next_player"`)
	}
	return l
}

func closed(s *servertest.Instance) lines {
	post(s, "/close", nil).OK()
	return linesOf(bundleOf(s))
}

func pinsOf(s *servertest.Instance, version int64) []proof.Pin {
	d := servertest.As[odds.Disclosure](get(s, fmt.Sprint("/disclosure?version=", version)))
	return []proof.Pin{{Version: version, Hash: d.RulesHash}, {Version: version, Hash: d.SecretHash}}
}

func TestVerifyRefusesForgeriesOfAPinnedCampaign(t *testing.T) {
	t.Parallel()
	s := servertest.Start(t)
	s.ApplyEdition1(1, `awards: [{id: 1, title: Phone, chance: 100%, stock: 9}]`)
	drawEach(s, "a b c")
	l, pins := closed(s), pinsOf(s, 1)
	require.Equal(t, proof.Verified, verify(t, l.bytes(), pins...).Verdict)

	t.Run("an added version", func(t *testing.T) {
		copied := slices.Insert(l.edit(0, `"versions":1`, `"versions":2`), 2, l[1])
		for i := 2; i < len(copied)-1; i++ {
			copied = copied.edit(i, `"version":1`, `"version":2`)
		}
		fails(t, copied.forged(), proof.Altered, "the secret of an earlier version")
		secret := make([]byte, 32)
		added := copied.edit(2, `"secret_hash".*"secret":"\w+"`, fmt.Sprintf(`"secret_hash":%q,"revealed":true,"secret":"%x"`, strategy.Hash(secret), secret)).forged()
		require.Equal(t, proof.Verified, verify(t, added).Verdict, "it agrees with itself")
		for _, report := range []proof.Report{verify(t, added, pins...), verify(t, l.bytes(), pins[0]), verify(t, l.bytes(), pins[1])} {
			require.Equal(t, proof.Failed, report.Verdict)
			assert.Equal(t, proof.Unpinned, report.Fault.Kind)
			assert.Equal(t, "a", report.Fault.UserID)
		}
	})
	t.Run("keys that programs read differently", func(t *testing.T) {
		fails(t, l.edit(2, `"award_id":1,`, `"award_id":99,"AWARD_ID":1,`).forged(), proof.Altered, "not as an export writes it")
		for index, key := range map[int]string{0: "versions", 1: "version", 2: "award_id", len(l) - 1: "draws"} {
			for _, spelling := range []string{`"` + strings.ToUpper(key) + `":`, `"` + key + `":99,$0`, `"note":1,$0`} {
				fails(t, l.edit(index, `"`+key+`":`, spelling).forged(), proof.Altered, "not as an export writes it")
			}
		}
	})
	t.Run("wins denied", func(t *testing.T) {
		run := func(command cli.Verify) error {
			return command.Run(t.Context(), &cli.Terminal{In: bytes.NewReader(soldOut(l, "a b c").forged()), Out: io.Discard})
		}
		assert.ErrorContains(t, run(cli.Verify{File: "-", AllowLive: true}), `doubtful: line 3, draw 1 of player "a"`)
		assert.NoError(t, run(cli.Verify{File: "-", AllowDoubts: true}))
		assert.Equal(t, proof.Doubtful, verify(t, soldOut(l, "b").forged()).Verdict)
	})
}

func TestVerifyHoldsARefusalAgainstLaterPayments(t *testing.T) {
	t.Parallel()
	s := servertest.Start(t)
	s.SetClock("2027-02-01T00:00:00Z")
	s.ApplyEdition1(1, `{budget: 10, awards: [{id: 1, title: A, weight: 1, value: "5,5"}]}`)
	for user := range strings.FieldsSeq("a b c") {
		s.Draw(1, user)
		s.Advance(time.Hour)
	}
	l := closed(s)
	require.Equal(t, proof.Verified, verify(t, l.bytes()).Verdict)
	// The first and the last change places, so the total is still the whole budget.
	swapped := as(l, "a", "c")
	swapped[l.find("c", 1)] = as(l, "c", "a")[l.find("c", 1)]
	fails(t, swapped.forged(), proof.Altered, "which still covered 5")
}

func TestAUnitPutBackInARushIsNoDoubtUnlessRefusalsGoOn(t *testing.T) {
	t.Parallel()
	s := servertest.Start(t)
	s.SetClock("2027-02-01T00:00:00Z")
	s.ApplyEdition1(1, `awards: [{id: 1, title: A, weight: 1, stock: 3}]`)
	drawEach(s, "a b c d")
	s.Advance(time.Hour)
	drawEach(s, "e")
	l := closed(s)
	// As if c's draw had held the last unit, and then lost to a pause.
	lost := l.edit(l.find("b", 1), `"next_player":"c"`, `"next_player":"d"`).edit(len(l)-1, `"draws":5,"players":5`, `"draws":4,"players":4`)
	report := verify(t, as(lost, "e", "c").without(l.find("c", 1), 1).forged())
	assert.Equal(t, proof.Verified, report.Verdict)
	assert.Len(t, report.Races, 1)
	assert.Equal(t, proof.Doubtful, verify(t, lost.without(l.find("c", 1), 1).forged()).Verdict)
}

// A forger who takes the only win away writes the very bundle that this race left under edition 1.
func TestARaceForTheOnlyUnitIsADoubtAndNoAccusation(t *testing.T) {
	t.Parallel()
	s := servertest.Start(t, servertest.NoWorker)
	s.ApplyEdition1(1, `awards: [{id: 1, title: A, weight: 1, stock: 1}]`)
	drawEach(s, "a")
	bundle := soldOut(closed(s), "a").forged()

	var out strings.Builder
	err := (&cli.Verify{File: "-"}).Run(t.Context(), &cli.Terminal{In: bytes.NewReader(bundle), Out: &out})
	assert.ErrorContains(t, err, `doubtful: line 3, draw 1 of player "a"`)
	assert.Contains(t, out.String(), "A doubt proves no forgery")
	assert.NotContains(t, out.String(), "VERIFIED")
}

func TestAUnitWonAgainAfterUnlimitedWinsIsNoDoubt(t *testing.T) {
	t.Parallel()
	s := servertest.Start(t)
	s.SetClock("2027-02-01T00:00:00Z")
	s.Apply(1, `awards: [{id: 1, title: A, weight: 1}]`)
	drawEach(s, "a b")
	s.Apply(1, `awards: [{id: 1, title: A, weight: 1, stock: 3, claim_within: 9h}]`)
	won := s.Draw(1, "c")
	s.Advance(time.Hour)
	drawEach(s, "d")
	s.Advance(time.Hour)
	post(s, fmt.Sprint("/wins/", won.ID, "/void"), map[string]string{"reason": "fraud"}).OK()
	require.EqualValues(t, 1, servertest.Won(s.Draw(1, "e")))
	assert.Equal(t, proof.Verified, verify(t, closed(s).bytes()).Verdict)
}

func TestVerifyCountsTheWinsAfterACutInStock(t *testing.T) {
	t.Parallel()
	s := servertest.Start(t, servertest.NoWorker)
	s.Apply(1, `awards: [{id: 1, title: A, weight: 1, stock: 9}]`)
	live, err := s.Engine.Live(1)
	require.NoError(t, err)
	held := s.Strand(1, 1, 3)
	drawEach(s, "a b") // the slots 4 and 5
	s.Engine.Stock.Return(*live.Shelves[1], held)
	s.Apply(1, `awards: [{id: 1, title: A, weight: 1, stock: 3}]`)
	drawEach(s, "c d")
	l := closed(s)
	require.Equal(t, proof.Verified, verify(t, l.bytes()).Verdict)

	oneMore := as(l, "d", "c")
	fails(t, oneMore.edit(l.find("d", 1), `"slot":1`, `"slot":2`).forged(), proof.Exceeded, "won 4 times, from a stock of 3")
}

// Every request goes to two instances at once, while versions and pauses cut in.
func TestAnHonestRushIsNeverDoubtful(t *testing.T) {
	t.Parallel()
	site := servertest.NewSite(t)
	site.SetClock("2027-02-01T00:00:00Z")
	instances := []*servertest.Instance{site.Start(), site.Start(servertest.NoWorker)}
	s := instances[0]
	for round := 1; round <= 6; round++ {
		file := fmt.Sprintf(`{budget: %d, awards: [{id: 1, title: A, weight: 1, stock: %d}, {id: 2, title: B, weight: 1, value: "1,9"}]}`, 150*round, 30*round)
		s.Apply(1, file)
		s.Draws(1, httpapi.DrawRequest{UserID: "early", Count: new(int64(30))}) // a pause before any win would rightly leave a doubt
		servertest.Together(120, func(i int) {
			switch {
			case i == 40 && round%2 == 0:
				post(s, "/pause", nil)
			case i == 40 || i == 70:
				post(s, "/assemble", nil)
			default:
				request := httpapi.DrawRequest{UserID: fmt.Sprint("u", i/2%40), RequestID: fmt.Sprint(round, "-", i/2), Count: new(int64(3))}
				instances[i%2].Call(throwaway.DrawKey, http.MethodPost, servertest.Path(1, "/draws"), request)
			}
		})
		post(s, "/resume", nil).OK()
		site.Advance(time.Hour)
	}
	l := closed(s)
	report := verify(t, l.bytes())
	assert.Equal(t, proof.Verified, report.Verdict, "%v %v", report.Fault, report.Doubts)
	assert.Contains(t, string(l.bytes()), "=sold_out")
	assert.Contains(t, string(l.bytes()), "=over_budget")
}

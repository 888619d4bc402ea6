package proof_test

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"hash/crc32"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"github.com/tombola-engine/tombola/app/servertest"
	"github.com/tombola-engine/tombola/domain/odds"
	"github.com/tombola-engine/tombola/domain/proof"
	"github.com/tombola-engine/tombola/domain/strategy"
	"github.com/tombola-engine/tombola/trigger/httpapi"
)

// lines is a bundle that a test edits.
type lines []string

func linesOf(bundle []byte) lines { return strings.Split(strings.TrimSpace(string(bundle)), "\n") }

func (l lines) bytes() []byte { return []byte(strings.Join(l, "\n") + "\n") }

func (l lines) find(user string, number int) int {
	return slices.IndexFunc(l, func(line string) bool {
		return strings.Contains(line, fmt.Sprintf(`"user_id":%q,"number":%d,`, user, number))
	})
}

func (l lines) without(from, count int) lines { return slices.Concat(l[:from], l[from+count:]) }

func (l lines) edit(index int, pattern, replacement string) lines {
	edited := slices.Clone(l)
	edited[index] = regexp.MustCompile(pattern).ReplaceAllString(l[index], replacement)
	return edited
}

// forged has its checksums and digest worked out again, as docs/verification.md specifies them.
func (l lines) forged() []byte {
	forged, last := slices.Clone(l), len(l)-1
	for i := range forged {
		if i == last {
			forged = forged.edit(i, `"digest":"\w+"`, fmt.Sprintf(`"digest":"%x"`, sha256.Sum256(forged[:i].bytes())))
		}
		body := forged[i][:strings.LastIndex(forged[i], `,"crc"`)]
		forged[i] = fmt.Sprintf(`%s,"crc":"%08x"}`, body, crc32.ChecksumIEEE([]byte(body)))
	}
	return forged.bytes()
}

func fails(t *testing.T, bundle []byte, kind proof.FaultKind, says string) {
	t.Helper()
	report := verify(t, bundle)
	require.Equal(t, proof.Failed, report.Verdict, "expected: %s", says)
	assert.Equal(t, kind, report.Fault.Kind, report.Fault.Error())
	assert.Contains(t, report.Fault.Error(), says)
}

func TestVerifyReplaysACampaignAndNamesWhatWasChanged(t *testing.T) {
	t.Parallel()
	s := playCampaign(t)
	live := verify(t, bundleOf(s))
	assert.Equal(t, proof.Incomplete, live.Verdict)
	assert.EqualValues(t, players*6, live.NotReplayed)

	post(s, "/close", nil).OK()
	bundle := bundleOf(s)
	clean, l := replays(t, bundle, players*drawsEach), linesOf(bundle)
	assert.EqualValues(t, players, clean.Players)
	require.Equal(t, bundle, l.forged())

	t.Run("re-saved", func(t *testing.T) {
		utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().Bytes(bundle)
		require.NoError(t, err)
		for _, saved := range [][]byte{utf16, []byte("\uFEFF" + strings.Join(l, "\r\n")), []byte(strings.Join(l, " \n\n") + "\n\n")} {
			assert.Equal(t, clean.Digest, replays(t, saved, players*drawsEach).Digest)
		}
	})
	t.Run("any missing draw", func(t *testing.T) {
		for _, user := range []string{"u0", "u5", "u9"} { // the first, a middle and the last in the file
			for _, number := range []int{1, 7, drawsEach} {
				fails(t, l.without(l.find(user, number), 1).forged(), proof.Missing, fmt.Sprintf("draw %d of player %q", number, user))
			}
			fails(t, l.without(l.find(user, 1), drawsEach).forged(), proof.Missing, fmt.Sprintf("draw 1 of player %q", user))
		}
	})
	t.Run("any edited field", func(t *testing.T) {
		for index, line := range l[:30] {
			for _, field := range regexp.MustCompile(`"\w+":"?[1-9a-z]`).FindAllStringIndex(line[:len(line)-18], -1) {
				edited, at := slices.Clone(l), field[1]-1
				edited[index] = line[:at] + map[bool]string{true: "3", false: "2"}[line[at] == '2'] + line[at+1:]
				if report := verify(t, edited.bytes()); assert.NotNil(t, report.Fault, edited[index]) {
					assert.EqualValues(t, index+1, report.Fault.Line, edited[index])
				}
			}
		}
	})
	t.Run("forged", func(t *testing.T) {
		listed := l.find("u3", 2)
		fails(t, l.edit(listed, `"award_id":\d+`, `"award_id":3`).forged(), proof.Altered, `draw 2 of player "u3"`)
		fails(t, l.edit(listed, `"millionths":`, `"millionths":1`).forged(), proof.Altered, "its amount")
		fails(t, l.edit(listed, `=listed`, `=passed`).forged(), proof.Altered, "its rule path")
		fails(t, l.edit(l.find("u3", 3), `"request_id":"`, `"request_id":"x`).forged(), proof.Altered, "do not agree")
		fails(t, l.edit(l.find("u3", 1), `"granted":3`, `"granted":2`).forged(), proof.Exceeded, `draw 18 of player "u3"`)
		fails(t, l.edit(l.find("u3", 1), `"at":\d+`, `"at":5`).forged(), proof.Altered, "outside the dates")
		fails(t, slices.Insert(slices.Clone(l), listed, l[listed]).forged(), proof.Altered, "twice")
		fails(t, l.edit(1, `Mug`, `Car`).forged(), proof.Altered, "the rules of version 1")
		fails(t, l.edit(2, `"secret":"\w{8}`, `"secret":"00000000`).forged(), proof.Altered, "the secret of version 2")
		fails(t, l.edit(2, `"secret":"\w+",`, ``).forged(), proof.Missing, "its secret is not in the bundle")
		fails(t, l.without(1, 1).forged(), proof.Missing, "version 1")
	})
	t.Run("what only a published hash shows", func(t *testing.T) {
		first := servertest.As[odds.Disclosure](get(s, "/disclosure?version=1"))
		pins := []proof.Pin{{Version: 1, Hash: first.RulesHash}, {Hash: strings.ToUpper(first.SecretHash)}}
		pinned := verify(t, bundle, pins...)
		assert.Equal(t, []bool{true, false}, []bool{pinned.Versions[0].Published, pinned.Versions[1].Published})
		assert.Equal(t, proof.Failed, pinned.Verdict)
		assert.Equal(t, proof.Verified, verify(t, bundle, append(pins, pinsOf(s, 2)...)...).Verdict)
		assert.Equal(t, proof.Failed, verify(t, bundle, proof.Pin{Version: 2, Hash: first.SecretHash}).Verdict)

		rewritten := l.edit(l.find("u3", 1), `"request_id":"`, `"request_id":"x`).forged()
		replays(t, rewritten, players*drawsEach)
		report, err := proof.Verify(t.Context(), bytes.NewReader(rewritten), proof.Published{Digest: clean.Digest})
		require.NoError(t, err)
		assert.Equal(t, proof.Failed, report.Verdict)
	})
	t.Run("damaged", func(t *testing.T) {
		for _, garbage := range []string{"", "\x00\xff\x1f", "[1]", "null", string(get(s, "/export").Body)} {
			fails(t, []byte(garbage), proof.Damaged, "does not begin as a proof bundle")
		}
		for cut := len(l[0]); cut < len(bundle)-1; cut += len(bundle) / 40 {
			fails(t, bundle[:cut], proof.Damaged, "cut short")
		}
		fails(t, l[:len(l)-1].bytes(), proof.Damaged, "the trailer is due")
		fails(t, slices.Concat(bundle, bundle), proof.Damaged, "more follows")
	})
}

func drawEach(s *servertest.Instance, users string) {
	for user := range strings.FieldsSeq(users) {
		s.Draw(1, user)
	}
}

func TestVerifyHoldsEdition1AgainstStockAndBudget(t *testing.T) {
	t.Parallel()
	s := servertest.Start(t)
	s.SetClock("2027-02-01T00:00:00Z")
	s.ApplyEdition1(1, `{budget: 10, awards: [{id: 1, title: A, weight: 1, stock: 3}, {id: 2, title: B, weight: 0, value: "5,5"}], fallback_award: 2}`)
	for user := range strings.FieldsSeq("a b c d e f") { // three units, two amounts, and nothing
		s.Draw(1, user)
		s.Advance(time.Hour)
	}
	post(s, "/close", nil).OK()
	l := linesOf(bundleOf(s))
	assert.Equal(t, proof.Verified, verify(t, l.bytes()).Verdict)

	fails(t, as(l, "d", "a").forged(), proof.Exceeded, "won too")
	fails(t, l.edit(l.find("c", 1), `"slot":3`, `"slot":4`).forged(), proof.Exceeded, "of which 3 had been put on offer")
	fails(t, as(l, "f", "e").forged(), proof.Exceeded, "add up to 15")
	fails(t, as(l, "e", "f").forged(), proof.Altered, "only 5 of 10 was ever paid")
	consoled := as(as(l, "b", "d"), "e", "f") // b takes an amount, so that e gets none
	for says, denied := range map[string]lines{
		"1 of the units then on offer have no winner": consoled,
		"won it 4h0m0s later":                         as(consoled, "f", "a").edit(l.find("f", 1), `"slot":1`, `"slot":2`),
	} {
		report := verify(t, denied.forged())
		require.Equal(t, proof.Doubtful, report.Verdict)
		assert.Contains(t, report.Doubts[0], says)
	}
}

func TestVerifyRefusesAWinBeforeItsRelease(t *testing.T) {
	t.Parallel()
	s := servertest.Start(t)
	s.SetClock("2027-02-01T12:00:00Z")
	s.Apply(1, `{starts_at: 2027-02-01, ends_at: 2027-02-11T00:00, awards: [{id: 1, title: A, weight: 1, stock: 10, release: even}]}`)
	drawEach(s, "a b")
	post(s, "/close", nil).OK()
	l := linesOf(bundleOf(s))
	assert.Equal(t, proof.Verified, verify(t, l.bytes()).Verdict)
	fails(t, l.edit(l.find("a", 1), `"slot":1`, `"slot":2`).forged(), proof.Exceeded, "of which 1 had been put on offer")
}

func TestVerifyFollowsStockThatChanges(t *testing.T) {
	t.Parallel()
	s := servertest.Start(t)
	s.Apply(1, `awards: [{id: 1, title: A, weight: 1}]`)
	drawEach(s, "a b")
	s.Apply(1, `awards: [{id: 1, title: A, weight: 1, stock: 3, claim_within: 1h}]`)
	won := s.Draw(1, "c")
	drawEach(s, "d")
	post(s, fmt.Sprint("/wins/", won.ID, "/void"), map[string]string{"reason": "fraud"}).OK()
	require.EqualValues(t, 1, servertest.Won(s.Draw(1, "e")))
	s.Apply(1, `awards: [{id: 2, title: B, weight: 1, codes: true}]`)
	post(s, "/awards/2/codes", "X1\nX2\n").OK()
	drawEach(s, "f g h")
	post(s, "/close", nil).OK()

	l := linesOf(bundleOf(s))
	report := verify(t, l.bytes())
	assert.Equal(t, proof.Verified, report.Verdict)
	assert.Equal(t, []proof.AwardReport{{AwardID: 1, Title: "A", Stock: new(int64(3)), Wins: 4, Returned: 1}, {AwardID: 2, Title: "B", Wins: 2}}, report.Awards)
	fails(t, l.edit(4, `"returned":1`, `"returned":0`).forged(), proof.Exceeded, `player "e"`)
	fails(t, l.edit(5, `"codes":2`, `"codes":1`).forged(), proof.Exceeded, `player "g"`)
}

func TestSecretIsRevealedOnlyOnceItCannotDraw(t *testing.T) {
	t.Parallel()
	s := servertest.Start(t)
	s.SetClock("2027-02-01T00:00:00Z")
	const file = `{ends_at: 2027-02-02T00:00, awards: [{id: 1, title: A, weight: 1}]}`
	secrets := map[string]bool{}
	revealed := func(version int) bool {
		c := servertest.As[proof.Commitment](get(s, fmt.Sprint("/versions/", version, "/commitment")))
		stored := servertest.As[odds.Disclosure](get(s, fmt.Sprint("/disclosure?version=", version)))
		require.Equal(t, stored.SecretHash, c.SecretHash)
		require.Equal(t, c.Revealed, strings.Contains(linesOf(bundleOf(s))[version], `"secret":`))
		if secret, _ := hex.DecodeString(c.Secret); c.Secret != "" {
			require.Equal(t, c.SecretHash, strategy.Hash(secret))
			secrets[c.Secret] = true
		}
		return c.Secret != ""
	}
	s.Apply(1, file)
	assert.False(t, revealed(1))
	s.Admin(http.MethodPut, servertest.Path(1, ""), file).OK()
	post(s, "/pause", nil).OK()
	s.Advance(72 * time.Hour)
	assert.False(t, revealed(1), "saved again, paused and past its end")
	post(s, "/rollback", httpapi.Rollback{Version: 1}).OK()
	assert.Equal(t, []bool{true, false}, []bool{revealed(1), revealed(2)})
	post(s, "/close", nil).OK()
	assert.True(t, revealed(2))
	assert.Len(t, secrets, 2)
	get(s, "/versions/3/commitment").Refused(http.StatusNotFound, "version_not_found")
	assert.Equal(t, proof.Verified, verify(t, bundleOf(s)).Verdict)
}

func TestTheBundleCountsVoidedWinsOfAnUnlimitedAward(t *testing.T) {
	t.Parallel()
	s := servertest.Start(t)
	s.Apply(1, `awards: [{id: 1, title: A, weight: 1}]`)
	win := s.Draw(1, "a")
	closed(s) // this export reads the shelves before the void
	post(s, fmt.Sprint("/wins/", win.ID, "/void"), nil).OK()
	assert.EqualValues(t, 1, replays(t, bundleOf(s), 1).Awards[0].Returned)
}

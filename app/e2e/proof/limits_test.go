package proof_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/tombola-engine/tombola/app/servertest"
	"github.com/tombola-engine/tombola/domain/proof"
	"github.com/tombola-engine/tombola/domain/raffle"
	"github.com/tombola-engine/tombola/trigger/httpapi"
)

func TestTheLongestHonestLinesVerifyAndLongerOnesAreRefused(t *testing.T) {
	t.Parallel()
	s := servertest.Start(t, servertest.NoWorker)
	var blacklist strings.Builder
	for i := range 30_000 {
		fmt.Fprintf(&blacklist, ",<<<<&&&&%d", i)
	}
	s.Apply(1, fmt.Sprintf(`{chain: [{rule: rule_blacklist, value: "1:x%s"}], awards: [{id: 1, title: Mug, weight: 1}]}`, &blacklist))
	s.Draws(1, httpapi.DrawRequest{UserID: "ada", Attributes: map[string]any{"q": strings.Repeat("<", raffle.MaxAttributeBytes-len(`{"q":""}`))}})
	l := closed(s)
	replays(t, l.bytes(), 1)

	const header, version, draw, trailer = 0, 1, 2, 3
	padded := func(line, mebibytes int) []byte {
		return l.edit(line, `^\{`, "{"+strings.Repeat(" ", mebibytes<<20)).bytes()
	}
	fails(t, padded(header, 4), proof.Damaged, "does not begin as a proof bundle")
	fails(t, padded(version, 64), proof.Damaged, "longer than 64 MiB")
	fails(t, padded(draw, 1), proof.Damaged, "longer than 1 MiB")
	fails(t, padded(trailer, 1), proof.Damaged, "longer than 1 MiB")
	fails(t, l.edit(draw, `"attributes":"`, `"attributes":" `).forged(), proof.Damaged, "attributes of over 4096 bytes")
	for _, value := range []string{strings.Repeat("{},", 150_000), strings.Repeat("1,", 2_400_000)} {
		fails(t, l.edit(version, `\\"awards\\":\[`, `\"awards\":[`+value).bytes(), proof.Damaged, "holds over 144000 objects")
		fails(t, l.edit(version, `^\{`, `{"more":[`+value+`1],`).bytes(), proof.Damaged, "holds over 144000 objects")
	}
}

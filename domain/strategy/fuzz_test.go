package strategy

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// FuzzCondition holds that any text is refused, or means what the language says it does.
func FuzzCondition(f *testing.F) {
	for _, seed := range []string{
		"", "attributes.n >= 3 and time.weekday in [6, 7]", "(attributes.b ?: false) ?: 0 < attributes.n < 2 <= 3", "if attributes.b { true } else { 1 % 0 > 2 }",
		`trim(lower(attributes.s + user_id), "a") not matches "(?i)^[a-\\x{ff}]{1,3}|\\pL$"`, `attributes["list"][0] != -1e3 ** 0x2`, "attributes.s | len() > 1",
		"attributes?.n ?? nil", "all(1..9, # > 0)", "let x = {a: b'1'}; x.a[1:].f()", "player.draws == 9007199254740993", "user_id matches `\\Qa`",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, source string) {
		got, err := new(conditionSet).compile(source, false)
		if err != nil {
			require.NotContains(t, err.Error(), "goroutine", "the language panicked")
			return
		}
		if strings.Count(source, "?")+strings.Count(source, "<")+strings.Count(source, ">") > 10 {
			return // the language alone may take for ever
		}
		want, err := compileUnchanged(source)
		require.NoError(t, err)
		for _, attributes := range sampleAttributes {
			require.Equal(t, verdictOf(want, attributes), verdictOf(got.program, attributes), attributes)
		}
	})
}

// FuzzDecodePlayer holds that any bytes are refused, or give a player who survives being stored again.
func FuzzDecodePlayer(f *testing.F) {
	player := PlayerAfter(300, 2, time.Unix(1e9, 0))
	for _, award := range []int64{7, MaxID, 7} {
		player.count(time.Unix(1e9, 0), true, &Prize{ID: award})
	}
	whole := player.Encode()
	for _, seed := range [][]byte{nil, {0}, {plainPlayer}, {pityPlayer, 1, 1, 0, 1, 1, 1, 3}, {plainPlayer, 2, 0, 0, 0, 0, 0, 7, 1, 1, 7, 2, 2}, whole, whole[:len(whole)-1], append(whole, strings.Repeat("\xff", 11)...)} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		player, err := DecodePlayer(data)
		if err != nil {
			return
		}
		again, err := DecodePlayer(player.Encode())
		require.NoError(t, err)
		require.Equal(t, player, again)
		for _, won := range player.wins {
			require.Equal(t, won.count, player.Wins(won.award), "a cap must see every win")
		}
	})
}

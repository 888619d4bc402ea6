package strategy_test

import (
	"encoding/hex"
	"os"
	"regexp"
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tombola-engine/tombola/domain/strategy"
)

func TestDiceGiveTheDocumentedVectors(t *testing.T) {
	page, err := os.ReadFile("../../docs/verification.md")
	require.NoError(t, err)
	hashes := regexp.MustCompile("`([0-9a-f]{64})`").FindAllStringSubmatch(string(page), -1)
	require.Len(t, hashes, 2)
	secret, err := hex.DecodeString(hashes[0][1])
	require.NoError(t, err)
	assert.Equal(t, hashes[1][1], strategy.Hash(secret))

	vectors := regexp.MustCompile(`(?m)^\| (\w+) \| (\d+) \| (\S+) \| (\d+) \| (\d+) \|`).FindAllStringSubmatch(string(page), -1)
	require.Len(t, vectors, 6)
	for _, vector := range vectors {
		number, _ := strconv.ParseInt(vector[2], 10, 64)
		sides, _ := strconv.ParseUint(vector[4], 10, 64)
		roll := strategy.NewDice(secret).Roll(vector[1], number, vector[3], sides)
		assert.Equal(t, vector[5], strconv.FormatUint(roll, 10), vector[0])
	}
}

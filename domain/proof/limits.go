package proof

import (
	"bytes"
	"encoding/json/jsontext"
	"fmt"
	"io"
	"strings"

	"github.com/tombola-engine/tombola/domain/raffle"
	"github.com/tombola-engine/tombola/domain/strategy"
)

// Limits on the lines of a bundle, above anything that an export writes.
const (
	maxLineBytes    = 1 << 20  // a draw with its longest path and attributes, all escaped, is under half of this
	maxHeaderBytes  = 4 << 20  // room for 50,000 awards with codes or returned units
	maxVersionBytes = 64 << 20 // the largest rules with every character escaped

	// Three bytes, `{},`, decode to hundreds, so a version is also held to what the fullest trees need.
	maxObjects = (strategy.MaxTreeNodes + 8) * strategy.MaxTrees
	maxTokens  = 16 * maxObjects
)

func lineLimitFor(entry any) int {
	switch entry.(type) {
	case *header:
		return maxHeaderBytes
	case *versionEntry:
		return maxVersionBytes
	}
	return maxLineBytes
}

// checkLineSize refuses a long line that would take far more memory once decoded.
func checkLineSize(line []byte) error {
	if len(line) <= maxLineBytes {
		return nil
	}
	return checkValueCount(bytes.NewBuffer(line))
}

// checkEntrySize looks at the JSON that an entry holds as text, before that is decoded in turn.
func checkEntrySize(entry any) error {
	switch entry := entry.(type) {
	case *versionEntry:
		return checkValueCount(strings.NewReader(entry.Rules))
	case *drawEntry:
		if len(entry.Attributes) > raffle.MaxAttributeBytes {
			return fmt.Errorf("has attributes of over %d bytes", raffle.MaxAttributeBytes)
		}
	}
	return nil
}

// checkValueCount leaves JSON that is malformed for its decoder to refuse.
func checkValueCount(source io.Reader) error {
	decoder := jsontext.NewDecoder(source, jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	for tokens, objects := 0, 0; tokens <= maxTokens && objects <= maxObjects; tokens++ {
		token, err := decoder.ReadToken()
		if err != nil {
			return nil
		}
		if token.Kind() == '{' {
			objects++
		}
	}
	return fmt.Errorf("holds over %d objects or %d keys and values", maxObjects, maxTokens)
}

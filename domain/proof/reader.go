package proof

import (
	"bufio"
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"hash"
	"io"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// maxLineBytes is room for the largest rules with every character escaped.
const maxLineBytes = 64 << 20

// bundleReader gives the lines of a bundle as they were written, whatever an
// editor has done to its encoding and line ends.
type bundleReader struct {
	scanner *bufio.Scanner
	digest  hash.Hash // of the lines before the current one
	line    []byte
	number  int64
	entry   any           // what the line was decoded into
	again   *bundleWriter // writes it anew, for comparison
}

func newBundleReader(source io.Reader) *bundleReader {
	scanner := bufio.NewScanner(transform.NewReader(bufio.NewReaderSize(source, 1<<16), unicode.BOMOverride(transform.Nop)))
	scanner.Buffer(make([]byte, 1<<16), maxLineBytes)
	return &bundleReader{scanner: scanner, digest: sha256.New(), again: newBundleWriter(io.Discard)}
}

var newline = []byte("\n")

// next moves to the next line that is not blank. It gives io.EOF after the last.
func (r *bundleReader) next() error {
	if r.line != nil {
		r.digest.Write(r.line)
		r.digest.Write(newline)
	}
	for r.number++; r.scanner.Scan(); r.number++ {
		if r.line = bytes.TrimSpace(r.scanner.Bytes()); len(r.line) > 0 {
			return nil
		}
	}
	if r.line = nil; errors.Is(r.scanner.Err(), bufio.ErrTooLong) {
		return r.here().fault(Damaged, "the line is longer than %d MiB, which no bundle has", maxLineBytes>>20)
	}
	return cmp.Or(r.scanner.Err(), io.EOF)
}

// read decodes the next line, which stands where the thing that is due should.
func (r *bundleReader) read(into any, due Place, what string) error {
	err := r.next()
	due.Line = r.number
	if errors.Is(err, io.EOF) {
		return due.fault(Damaged, "the bundle ends where %s is due, so it was cut short; export it again", what)
	}
	if err != nil {
		return err
	}
	r.entry = into
	if err := json.Unmarshal(r.line, into); err != nil {
		return due.fault(Damaged, "%s is due, but the line is cut short or garbled (%.100v)", what, err)
	}
	return nil
}

func (r *bundleReader) here() Place { return Place{Line: r.number} }

func (r *bundleReader) sum() string { return hex.EncodeToString(r.digest.Sum(nil)) }

// intact refuses a line that is not as it was written.
func (r *bundleReader) intact(at Place) error {
	if !checksumHolds(r.line) {
		return at.fault(Altered, "the line does not match its checksum, so it was edited after the export")
	}
	// Programs differ on a key that is repeated or in other letters, so such a line
	// could show an auditor one thing and verify as another.
	r.again.pending.Reset()
	if r.again.add(r.entry); !bytes.Equal(r.line, bytes.TrimSuffix(r.again.pending.Bytes(), newline)) {
		return at.fault(Altered, "the line is not as an export writes it: a key is repeated, unknown, missing or out of place, or something is spelt another way")
	}
	return nil
}

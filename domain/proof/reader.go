package proof

import (
	"bufio"
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"hash"
	"io"
	"slices"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// bundleReader gives the lines of a bundle as they were written, whatever an
// editor has done to its encoding and line ends.
type bundleReader struct {
	source *bufio.Reader
	buffer []byte    // holds the line
	digest hash.Hash // of the lines before the current one
	line   []byte
	number int64
	entry  any           // what the line was decoded into
	again  *bundleWriter // writes it anew, for comparison
}

func newBundleReader(source io.Reader) *bundleReader {
	decoded := transform.NewReader(bufio.NewReaderSize(source, 1<<16), unicode.BOMOverride(transform.Nop))
	return &bundleReader{source: bufio.NewReaderSize(decoded, 1<<16), digest: sha256.New(), again: newBundleWriter(io.Discard)}
}

var newline = []byte("\n")

// next moves to the next line that is not blank. It gives io.EOF after the last.
func (r *bundleReader) next() error { return r.nextWithin(maxLineBytes) }

func (r *bundleReader) nextWithin(limit int) error {
	if r.line != nil {
		r.digest.Write(r.line)
		r.digest.Write(newline)
	}
	for r.line = nil; ; {
		r.number++
		err := r.fill(limit)
		if line := bytes.TrimSpace(r.buffer); len(line) > 0 && (err == nil || errors.Is(err, io.EOF)) {
			r.line = line
			return nil
		}
		if err != nil {
			return err
		}
	}
}

// fill reads one line into the buffer. Unlike a bufio.Scanner it looks at each byte once, however long the line.
func (r *bundleReader) fill(limit int) error {
	for r.buffer = r.buffer[:0]; ; {
		part, err := r.source.ReadSlice('\n')
		if len(r.buffer)+len(part) > limit {
			return r.here().fault(Damaged, "the line is longer than %d MiB, which no bundle has in this place", limit>>20)
		}
		if len(part) > cap(r.buffer)-len(r.buffer) { // append grows a large slice by a quarter only
			r.buffer = slices.Grow(r.buffer, max(len(part), len(r.buffer)))
		}
		if r.buffer = append(r.buffer, part...); !errors.Is(err, bufio.ErrBufferFull) {
			return err
		}
	}
}

// read decodes the next line, which stands where the thing that is due should.
func (r *bundleReader) read(into any, due Place, what string) error {
	err := r.nextWithin(lineLimitFor(into))
	due.Line = r.number
	if errors.Is(err, io.EOF) {
		return due.fault(Damaged, "the bundle ends where %s is due, so it was cut short; export it again", what)
	}
	if err != nil {
		return err
	}
	const tooLarge = "%s is due, but the line %v, which no export writes"
	if err := checkLineSize(r.line); err != nil {
		return due.fault(Damaged, tooLarge, what, err)
	}
	r.entry = into
	if err := json.Unmarshal(r.line, into); err != nil {
		return due.fault(Damaged, "%s is due, but the line is cut short or garbled (%.100v)", what, err)
	}
	if err := checkEntrySize(into); err != nil {
		return due.fault(Damaged, tooLarge, what, err)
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

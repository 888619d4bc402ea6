package proof

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"encoding/json"
	"hash"
	"hash/crc32"
	"io"
	"time"

	"github.com/tombola-engine/tombola/domain/raffle"
	"github.com/tombola-engine/tombola/domain/strategy"
)

// A bundle is JSON Lines: a header, each version, each change of supply, each draw in the order of
// user and number, and a trailer. docs/verification.md specifies it.
const (
	bundleFormat = "tombola-proof/2"
	firstFormat  = "tombola-proof/1" // has no units, costs, zones or supply changes
)

type header struct {
	Format        string       `json:"format"`
	StrategyID    int64        `json:"strategy_id"`
	State         raffle.State `json:"state"`
	ExportedAt    time.Time    `json:"exported_at"`
	SealedID      int64        `json:"sealed_id,string"`
	Versions      int64        `json:"versions"`
	SupplyChanges int          `json:"supply_changes,omitempty"`
	Shelves       []shelfEntry `json:"shelves,omitzero"` // in the first format
	FirstPlayer   string       `json:"first_player"`
}

// shelfEntry is what adds to an award's slots or caps them, beyond its rules.
type shelfEntry struct {
	AwardID  int64 `json:"award_id"`
	Returned int64 `json:"returned"`
	Codes    int64 `json:"codes"`
}

type versionEntry struct {
	Commitment
	Rules string `json:"rules"` // as text, since its hash is of these very bytes
	// Zone is the exporter's, for rules that are too old to carry their own.
	Zone strategy.Offsets `json:"zone,omitempty"`
}

type drawEntry struct {
	ID         int64  `json:"id,string"`
	User       string `json:"user_id"`
	Number     int64  `json:"number"`
	RequestID  string `json:"request_id"`
	Part       int    `json:"part,omitempty"`
	Version    int64  `json:"version"`
	At         int64  `json:"at"`
	Attributes string `json:"attributes,omitempty"`
	Pool       string `json:"pool,omitempty"`
	Picked     int64  `json:"picked,omitempty"`
	Path       string `json:"path"`
	Award      int64  `json:"award_id"`
	Slot       int64  `json:"slot,omitempty"`
	Position   int    `json:"position,omitempty"`
	Title      string `json:"title,omitempty"`
	Value      string `json:"value,omitempty"`
	Millionths *int64 `json:"millionths,omitempty"`
	Cost       int64  `json:"cost_millionths,omitempty"`
	Unit       string `json:"unit,omitempty"`
	Granted    int64  `json:"granted,omitempty"` // on a player's first draw
	// On a player's last draw, and empty on the last of all. So a reader always
	// knows which draw is due, and can name one that is missing.
	NextPlayer *string `json:"next_player,omitempty"`
}

func entryOf(r *raffle.Record) drawEntry {
	return drawEntry{
		ID: r.ID, User: r.User, Number: r.Number, RequestID: r.RequestID, Part: r.Part, Version: r.Version, At: r.At.UnixMilli(),
		Attributes: r.Attributes, Pool: r.Pool, Picked: r.Picked, Path: r.Path, Award: r.Award, Slot: r.Slot, Position: r.Position,
		Title: r.Title, Value: r.Value, Millionths: (*int64)(r.Amount), Cost: int64(r.Cost), Unit: r.Unit,
	}
}

func (e *drawEntry) record(id int64) raffle.Record {
	return raffle.Record{
		Strategy: id, User: e.User, At: time.UnixMilli(e.At), Amount: (*strategy.Amount)(e.Millionths),
		ID: e.ID, Number: e.Number, RequestID: e.RequestID, Part: e.Part, Version: e.Version, Attributes: e.Attributes,
		Pool: e.Pool, Picked: e.Picked, Path: e.Path, Award: e.Award, Slot: e.Slot, Position: e.Position, Title: e.Title, Value: e.Value,
		Cost: strategy.Amount(e.Cost), Unit: e.Unit,
	}
}

// Trailer ends a bundle. One without it was cut short.
type Trailer struct {
	End     bool   `json:"end"`
	Draws   int64  `json:"draws"`
	Players int64  `json:"players"`
	Digest  string `json:"digest"` // SHA-256 of the lines before this one
}

// checksumBytes is the length of what closes every line: ,"crc":"1234abcd"}
const checksumBytes = 18

// appendChecksum closes a line whose other fields are in body. It proves
// nothing, but points at the line that was edited where the digest cannot.
func appendChecksum(into, body []byte) []byte {
	var sum [4]byte
	binary.BigEndian.PutUint32(sum[:], crc32.ChecksumIEEE(body))
	return append(hex.AppendEncode(append(into, `,"crc":"`...), sum[:]), `"}`...)
}

func checksumHolds(line []byte) bool {
	body := len(line) - checksumBytes
	return body > 0 && bytes.Equal(line[body:], appendChecksum(make([]byte, 0, checksumBytes), line[:body]))
}

// bundleWriter gathers lines until they are flushed.
type bundleWriter struct {
	out     io.Writer
	pending bytes.Buffer
	encoder *json.Encoder
	digest  hash.Hash
}

func newBundleWriter(out io.Writer) *bundleWriter {
	w := &bundleWriter{out: out, digest: sha256.New()}
	w.encoder = json.NewEncoder(&w.pending)
	return w
}

func (w *bundleWriter) add(entry any) {
	start := w.pending.Len()
	_ = w.encoder.Encode(entry) // plain fields into memory, which cannot fail
	w.pending.Truncate(w.pending.Len() - len("}\n"))
	w.pending.Write(append(appendChecksum(w.pending.AvailableBuffer(), w.pending.Bytes()[start:]), '\n'))
}

func (w *bundleWriter) flush() error {
	w.digest.Write(w.pending.Bytes())
	_, err := w.pending.WriteTo(w.out)
	return err
}

func (w *bundleWriter) end(trailer Trailer) error {
	if err := w.flush(); err != nil {
		return err
	}
	trailer.End, trailer.Digest = true, hex.EncodeToString(w.digest.Sum(nil))
	w.add(trailer)
	return w.flush()
}

// TrailerIn finds the trailer in the last bytes of a bundle.
func TrailerIn(tail []byte) (trailer Trailer, found bool) {
	tail = bytes.TrimSpace(tail)
	line := tail[bytes.LastIndexByte(tail, '\n')+1:]
	err := json.Unmarshal(line, &trailer)
	return trailer, err == nil && trailer.End && checksumHolds(line)
}

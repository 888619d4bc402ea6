package raffle

import (
	"hash/maphash"
	"sync"
	"time"

	"github.com/tombola-engine/tombola/domain"
	"github.com/tombola-engine/tombola/domain/strategy"
)

const (
	// maxRecent players take 11 MB. Then the memory starts over.
	maxRecent = 100_000
	// lull is a time without commits in which the database could have been restored unnoticed.
	lull = 30 * time.Second
)

// recentPlayers spares the load when players draw again. It holds what each
// player's last request on this instance left, and guesses that none has gone
// to another instance since. It has no pointers, so the collector passes it by.
type recentPlayers struct {
	mu   sync.Mutex
	last map[fingerprint]lastRequest
	fed  time.Time // when the last commit was remembered
	domain.Guess
}

// fingerprint stands for a player: 128 bits, under seeds that nobody outside knows.
type fingerprint [2]uint64

var seeds = [2]maphash.Seed{maphash.MakeSeed(), maphash.MakeSeed()}

func fingerprintOf(player PlayerKey) fingerprint {
	return fingerprint{maphash.Comparable(seeds[0], player), maphash.Comparable(seeds[1], player)}
}

type lastRequest struct {
	lastID  int64
	request uint32 // a hash of its id
	size    uint8
	player  [51]byte // enough for wins of about ten different awards
}

func hashOf(requestID string) uint32 { return uint32(maphash.String(seeds[0], requestID)) }

// mayBe can be wrong only in its yes.
func (l *lastRequest) mayBe(requestID string) bool { return l.request == hashOf(requestID) }

func (l *lastRequest) past() (Past, error) {
	player, err := strategy.DecodePlayer(l.player[:l.size])
	return Past{Player: player, LastID: l.lastID}, err
}

func (r *recentPlayers) find(player PlayerKey) (last lastRequest, found bool) {
	key := fingerprintOf(player)
	r.mu.Lock()
	defer r.mu.Unlock()
	if time.Since(r.fed) > lull {
		r.last = nil
	}
	last, found = r.last[key]
	return last, found
}

func (r *recentPlayers) remember(commit *Commit) {
	key, record := fingerprintOf(commit.PlayerKey), &commit.Records[len(commit.Records)-1]
	last := lastRequest{lastID: record.ID, request: hashOf(record.RequestID)}
	last.size = uint8(copy(last.player[:], commit.Player))
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.fed = time.Now(); r.last == nil {
		r.last = map[fingerprint]lastRequest{}
	} else if len(r.last) >= maxRecent {
		clear(r.last)
	}
	if int(last.size) == len(commit.Player) {
		r.last[key] = last
	} else {
		delete(r.last, key)
	}
}

// forget is for when the database may have lost draws, as a promoted replica can.
// The unique keys refuse a memory that is behind the records, not one that is ahead.
func (r *recentPlayers) forget() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.last = nil
}

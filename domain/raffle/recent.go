package raffle

import (
	"hash/maphash"
	"sync"
)

const (
	// recentBytes bounds the memory of recent players: about 100,000 of them.
	recentBytes = 12 << 20
	// entryBytes is what one takes besides their id and their counts.
	entryBytes = 80
)

// recentPlayers spares the load when players draw again. It holds what each
// player's last request on this instance left, and guesses that none has gone
// to another instance since.
type recentPlayers struct {
	mu    sync.Mutex
	last  map[PlayerKey]lastRequest
	bytes int
	guess
}

type lastRequest struct {
	hash   uint64 // of its request id
	lastID int64
	player string // encoded
}

func (r *recentPlayers) find(player PlayerKey) (last lastRequest, found bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	last, found = r.last[player]
	return last, found
}

// mayBe can be wrong only in its yes.
func (l lastRequest) mayBe(request Request) bool {
	return l.hash == maphash.String(seed, request.RequestID)
}

// remember starts over when it is full.
func (r *recentPlayers) remember(commit *Commit) {
	record := &commit.Records[len(commit.Records)-1]
	last := lastRequest{maphash.String(seed, record.RequestID), record.ID, string(commit.Player)}
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.bytes > recentBytes {
		clear(r.last)
		r.bytes = 0
	}
	if before, found := r.last[commit.PlayerKey]; found {
		r.bytes -= len(before.player)
	} else {
		r.bytes += entryBytes + len(commit.User)
	}
	r.bytes += len(last.player)
	r.last[commit.PlayerKey] = last
}

package raffle

import (
	"hash/maphash"
	"sync/atomic"

	"github.com/tombola-engine/tombola/domain"
)

const (
	seenWords   = 1 << 19 // 4 MB
	seenPlayers = 1 << 20 // then the filter is too full to be of use, and starts over
)

var seenSeed = maphash.MakeSeed()

// newcomers spares the load when a crowd of new players arrives. A player whom
// this instance has not seen is taken to be new for as long as such players have
// been.
type newcomers struct {
	seen  [seenWords]atomic.Uint64 // a Bloom filter with each player's bits in one word
	count atomic.Int64
	domain.Guess
}

// meet reports whether a player is a stranger, and remembers them.
func (n *newcomers) meet(player PlayerKey) bool {
	hash := maphash.Comparable(seenSeed, player)
	bits := uint64(1)<<(hash>>58) | 1<<(hash>>52&63) | 1<<(hash>>46&63) | 1<<(hash>>40&63)
	if n.seen[hash%seenWords].Or(bits)&bits == bits {
		return false
	}
	if n.count.Add(1)%seenPlayers == 0 {
		n.Learn(false)
		for i := range n.seen {
			n.seen[i].Store(0)
		}
	}
	return true
}

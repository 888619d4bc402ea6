package raffle

import (
	"hash/maphash"
	"sync/atomic"
)

const (
	seenWords   = 1 << 19 // 4 MB
	seenPlayers = 1 << 20 // then the filter is too full to be of use, and starts over
	// trustAfter is how many strangers in a row must prove new before the next is taken to be.
	trustAfter = 1000
)

// newcomers spares the load when a crowd of new players arrives. A player whom
// this instance has not seen is taken to be new for as long as such players have
// been. It is only a guess: the unique keys refuse the commit of a wrong one,
// the draw is made again from the records, and the guessing stops.
type newcomers struct {
	seed   maphash.Seed
	seen   [seenWords]atomic.Uint64 // a Bloom filter with each player's bits in one word
	count  atomic.Int64
	streak atomic.Int64
}

// meet reports whether a player is a stranger, and remembers them.
func (n *newcomers) meet(player PlayerKey) bool {
	hash := maphash.Comparable(n.seed, player)
	bits := uint64(1)<<(hash>>58) | 1<<(hash>>52&63) | 1<<(hash>>46&63) | 1<<(hash>>40&63)
	if n.seen[hash%seenWords].Or(bits)&bits == bits {
		return false
	}
	if n.count.Add(1)%seenPlayers == 0 {
		n.streak.Store(0)
		for i := range n.seen {
			n.seen[i].Store(0)
		}
	}
	return true
}

func (n *newcomers) trusted() bool { return n.streak.Load() >= trustAfter }

// learn is told what the records said of a stranger.
func (n *newcomers) learn(wasNew bool) {
	if wasNew {
		n.streak.Add(1)
	} else {
		n.streak.Store(0)
	}
}

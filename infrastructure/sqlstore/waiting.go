package sqlstore

import (
	"slices"
	"sync"
)

// waitingLanes is how many strategies can wait for their heads without waiting for each other.
const waitingLanes = 8

// laneLoans lends each waiting lane to one strategy for as long as that has commits in it.
type laneLoans struct {
	mu         sync.Mutex
	byStrategy map[int64]loan
	strategies [waitingLanes]int // in each lane
}

type loan struct{ lane, commits int }

// borrow gives the strategy's lane, or else the one that fewest others wait in.
func (l *laneLoans) borrow(strategy int64) (lane int) {
	l.mu.Lock()
	defer l.mu.Unlock()
	lent := l.byStrategy[strategy]
	if lent.commits++; lent.commits == 1 {
		lent.lane = slices.Index(l.strategies[:], slices.Min(l.strategies[:]))
		l.strategies[lent.lane]++
	}
	l.byStrategy[strategy] = lent
	return lent.lane
}

func (l *laneLoans) giveBack(strategy int64) {
	l.mu.Lock()
	defer l.mu.Unlock()
	lent := l.byStrategy[strategy]
	if lent.commits--; lent.commits > 0 {
		l.byStrategy[strategy] = lent
		return
	}
	l.strategies[lent.lane]--
	delete(l.byStrategy, strategy)
}

package raffle

import (
	"sync"
	"time"

	"github.com/tombola-engine/tombola/domain"
)

// How many requests of one player may wait on one instance, and for how long.
const (
	maxQueuedPerPlayer = 256
	maxPlayerWait      = 5 * time.Second
)

var errPlayerBusy = domain.Errorf(domain.Throttled, "player_busy", "too many requests of this player are waiting")

// playerQueues lets each player have one request in flight. Two at once would
// only race for the same draw number, and one player could fill every batch.
type playerQueues struct {
	mu       sync.Mutex
	byPlayer map[PlayerKey]*playerQueue
}

type playerQueue struct {
	requests int
	turn     chan struct{} // made once somebody has to wait
}

func (q *playerQueues) join(player PlayerKey) (*playerQueue, error) {
	q.mu.Lock()
	queue := q.byPlayer[player]
	switch {
	case queue == nil:
		queue = &playerQueue{requests: 1}
		q.byPlayer[player] = queue
		q.mu.Unlock()
		return queue, nil
	case queue.requests >= maxQueuedPerPlayer:
		q.mu.Unlock()
		return nil, errPlayerBusy
	case queue.turn == nil:
		queue.turn = make(chan struct{}, 1)
	}
	queue.requests++
	q.mu.Unlock()

	select {
	case <-queue.turn:
		return queue, nil
	case <-time.After(maxPlayerWait):
		q.mu.Lock()
		defer q.mu.Unlock()
		q.drop(player, queue)
		return nil, domain.ErrOverloaded
	}
}

func (q *playerQueues) leave(player PlayerKey, queue *playerQueue) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.drop(player, queue); queue.requests > 0 {
		queue.turn <- struct{}{} // there is one turn, so the buffer has room
	}
}

func (q *playerQueues) drop(player PlayerKey, queue *playerQueue) {
	if queue.requests--; queue.requests == 0 {
		delete(q.byPlayer, player)
	}
}

// Package raffle is the engine's front door: it saves and assembles strategies,
// and makes draws that are committed before they are answered.
package raffle

import (
	"context"
	"errors"
	"sync"
	"time"

	"golang.org/x/sync/singleflight"

	"github.com/tombola-engine/tombola/domain"
	"github.com/tombola-engine/tombola/domain/stock"
	"github.com/tombola-engine/tombola/domain/strategy"
)

// Engine serves every strategy. It keeps nothing that SQL does not have, so any
// number may share the stores.
type Engine struct {
	Ports
	queues    playerQueues
	newcomers *newcomers
	// noOldRepeats says that a repeat, if any, is of the player's last request.
	noOldRepeats domain.Guess

	mu    sync.RWMutex
	live  map[int64]*Live
	loads singleflight.Group
}

// Ports is what an Engine needs from outside.
type Ports struct {
	Draws   Draws
	Catalog Catalog
	Archive Archive
	Stock   *stock.Keeper
	// Wake asks for the delayed flush of a strategy that has new draws. It must not block.
	Wake func(strategy int64)
	// Drew is told of each request that made new draws.
	Drew func(records []Record)
	// Now is the clock of the rules: the database's, unless a program or a test gives its own.
	Now func() time.Time
}

// New makes an engine.
func New(ports Ports) *Engine {
	return &Engine{
		Ports: ports, live: map[int64]*Live{},
		queues: playerQueues{byPlayer: map[PlayerKey]*playerQueue{}}, newcomers: &newcomers{},
	}
}

// Draws is the store on the path of a draw. Its calls share round trips with
// other draws, so they keep their own deadlines and take no context.
type Draws interface {
	Head(strategy int64) (Head, error)
	// Load with lastOnly finds the answer only if it is to the player's last request.
	Load(player PlayerKey, requestID string, lastOnly bool) (Past, error)
	Granted(player PlayerKey) (int64, error)
	Spending(ctx context.Context, strategy int64) (Spending, error)
	// Commit stores all of the records or none, and gives them their ids. Any
	// error but a *Conflict leaves the outcome unknown.
	Commit(commit *Commit) error
	// Clock gives the last reading of the database's clock.
	Clock() Clock
}

// Clock is one reading of the database's clock, which runs on by the time that has passed since.
type Clock interface{ Now() time.Time }

// PlayerKey names one player in one strategy.
type PlayerKey struct {
	Strategy int64
	User     string
}

// Past is what the records say of a player.
type Past struct {
	Player strategy.Player
	LastID int64
	Answer []Record // of the request, if it was made before
}

// Commit is the records of one request, and what they take for granted.
type Commit struct {
	PlayerKey
	Revision int64 // of the strategy's head; a later one voids the commit
	LastID   int64 // the new ids must be higher
	Records  []Record
	Player   []byte // encoded, after the last record
	// The commit stands only while the database bears these out.
	Clock           Clock // that the draws were decided by
	PreviousID      int64 // of the player's last draw; 0 for a new player
	GrantsNeeded    int64 // the least that the player must have been granted; 0 if these draws are free
	Stock           stock.Premises
	ReturnsRevision int64    // of the head, for Stock; the store renews it while Stock holds
	Charges         []Charge // one for each unit whose budget was asked
}

// Weight is three more than the commit's records, and one more for each 4 KiB of
// their text, so that no group outgrows a statement.
func (c *Commit) Weight() int {
	bytes := len(c.Player)
	for i := range c.Records {
		r := &c.Records[i]
		bytes += len(r.Path) + len(r.Title) + len(r.Value) + len(r.Attributes)
	}
	return 3 + len(c.Records) + bytes>>12
}

// Conflict means that a commit lost a race and stored nothing.
type Conflict struct {
	Outdated  bool    // the head or the budget moved
	Unproved  []int64 // awards whose sell-out the records do not bear out
	LostParts []int   // records whose slot somebody else has won
}

func (*Conflict) Error() string { return "the draw lost a race" }

var errAgain = errors.New("draw again")

// Record is one draw, as it is stored.
type Record struct {
	ID int64
	PlayerKey
	Number     int64 // among the player's draws, from 1
	RequestID  string
	Part       int // within its request, from 0
	Version    int64
	Award      int64 // 0 for no win
	Slot       int64 // 0 for an unlimited award
	Position   int
	Title      string
	Value      string
	Amount     *strategy.Amount
	Cost       strategy.Amount // to the operator; never for a player to see
	Unit       string          // of both
	Pool       string          // where the roll was made; empty without one
	Picked     int64           // what the roll landed on
	Path       string
	Attributes string // JSON, on part 0 only
	At         time.Time
}

// AmountUnit is the unit as a player may see it: that of a cost alone is kept back.
func (r *Record) AmountUnit() string {
	if r.Amount == nil {
		return ""
	}
	return r.Unit
}

// Archive reads stored draws and keeps grants.
type Archive interface {
	PlayerRecords
	ListDraws(ctx context.Context, query DrawQuery) (records []Record, next string, err error)
	FindDraw(ctx context.Context, strategy, id int64) (Record, error)
	// Grant gives the count that a grant's request stands for. An unknown request
	// is stored first if accept is set, and stands for 0 otherwise.
	Grant(ctx context.Context, grant Grant, accept bool) (count int64, err error)
	// LiveShelves is the shelves with every committed win counted.
	LiveShelves(ctx context.Context, strategy int64) ([]stock.Shelf, error)
}

// DrawQuery asks for a page of a strategy's draws.
type DrawQuery struct {
	Strategy    int64
	User        string // optional
	Award       int64  // optional
	NewestFirst bool
	Cursor      string
	Limit       int
}

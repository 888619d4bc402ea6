// Package coupon keeps pools of coupon codes. The nth code of an award goes with
// its nth slot, and a slot is won once, so a code is given once.
package coupon

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"slices"

	"github.com/tombola-engine/tombola/domain"
	"github.com/tombola-engine/tombola/domain/raffle"
	"github.com/tombola-engine/tombola/domain/stock"
	"github.com/tombola-engine/tombola/domain/strategy"
)

// Pool names the codes of one award.
type Pool struct{ Strategy, Award int64 }

// Place is where one code is kept.
type Place struct {
	Pool
	Slot int64
}

// Holding is a code's place, and whether it has left it for a winner.
type Holding struct {
	Place
	Won    bool
	Closed bool // its strategy is
}

// LeftOver reports a code that nobody will ever win where it is, so that another pool may have it.
func (h Holding) LeftOver() bool { return h.Closed && !h.Won }

// Store keeps the pools. A won code stays at its slot, and the others fill the
// lowest slots that have no record.
type Store interface {
	// Find gives the holding of each code that a pool has.
	Find(ctx context.Context, codes []string) (map[string]Holding, error)
	// Add appends codes to a pool, if CheckOpen allows, and puts them on offer.
	// It leaves out those that a pool has, unless they are left over there, and
	// gives the holdings that it found.
	Add(ctx context.Context, pool Pool, codes []string) (map[string]Holding, error)
	// Withdraw removes those of some codes that the pool has and nobody has won,
	// if CheckWithdrawal allows, and gives the holdings that it found.
	Withdraw(ctx context.Context, pool Pool, codes []string) (map[string]Holding, error)
	// WithdrawLast does so for the unwon codes that would go last, as one step of a
	// request that is unfinished. The step that leaves none finishes it.
	WithdrawLast(ctx context.Context, pool Pool, requestID string, most int) (Progress, error)
	// Progress takes a request that it does not know as unfinished.
	Progress(ctx context.Context, pool Pool, requestID string) (Progress, error)
	// At gives the code of each place. It shares round trips with other calls.
	At(places []Place) ([]string, error)
}

// Pools imports and withdraws codes, and finds those of wins.
type Pools struct {
	Store  Store
	Engine *raffle.Engine
}

// PoolSize is how far a pool is used.
type PoolSize struct {
	Total int64 `json:"total" doc:"Codes in the pool, won or not."`
	Used  int64 `json:"used" doc:"Codes that were won, those of lapsed and voided wins included."`
	Left  int64 `json:"left"`
}

// Count includes every committed win.
func (p *Pools) Count(ctx context.Context, pool Pool) (PoolSize, error) {
	return p.size(ctx, pool, pool.shelfWithCodes)
}

// size counts a pool that passes a check.
func (p *Pools) size(ctx context.Context, pool Pool, check func(raffle.Saved, []stock.Shelf) (stock.Shelf, error)) (PoolSize, error) {
	saved, err := p.Engine.Catalog.Saved(ctx, pool.Strategy)
	if err != nil {
		return PoolSize{}, err
	}
	shelves, err := p.Engine.Archive.LiveShelves(ctx, pool.Strategy)
	if err != nil {
		return PoolSize{}, err
	}
	shelf, err := check(saved, shelves)
	return SizeOf(shelf), err
}

// SizeOf counts the codes of a shelf. An award that does not give its codes uses none.
func SizeOf(shelf stock.Shelf) PoolSize {
	size := PoolSize{Total: shelf.Codes}
	if shelf.NeedsCodes {
		size.Used = shelf.Won - shelf.Unslotted
	}
	size.Left = size.Total - size.Used
	return size
}

// sizeAfterChange also tells Redis of the change.
func (p *Pools) sizeAfterChange(ctx context.Context, pool Pool) (PoolSize, error) {
	if err := p.Engine.Stock.Warm(ctx, pool.Strategy); err != nil {
		slog.WarnContext(ctx, "stock was not warmed", "strategy", pool.Strategy, "error", err) // the next draw sees to it
	}
	return p.size(ctx, pool, func(_ raffle.Saved, shelves []stock.Shelf) (stock.Shelf, error) { return pool.among(shelves), nil })
}

// CheckOpen gives the shelf of a pool that may take more codes.
func (p Pool) CheckOpen(saved raffle.Saved, shelves []stock.Shelf) (stock.Shelf, error) {
	if saved.State == raffle.Closed {
		return stock.Shelf{}, domain.Errorf(domain.Refused, string(raffle.Closed), "the strategy is closed, so nobody could win these codes")
	}
	return p.shelf(saved, shelves)
}

// CheckWithdrawal gives the shelf of a pool that may give up codes.
func (p Pool) CheckWithdrawal(saved raffle.Saved, shelves []stock.Shelf) (stock.Shelf, error) {
	if saved.State == raffle.Closed {
		return stock.Shelf{}, domain.Errorf(domain.Refused, string(raffle.Closed), "the strategy is closed, so its unwon codes are already free to be imported elsewhere")
	}
	return p.shelfWithCodes(saved, shelves)
}

// shelfWithCodes also accepts an award that was removed, or had its codes turned off, after an import.
func (p Pool) shelfWithCodes(saved raffle.Saved, shelves []stock.Shelf) (stock.Shelf, error) {
	if shelf := p.among(shelves); shelf.Codes > 0 {
		return shelf, nil
	}
	return p.shelf(saved, shelves)
}

func (p Pool) among(shelves []stock.Shelf) (shelf stock.Shelf) {
	if i := slices.IndexFunc(shelves, func(s stock.Shelf) bool { return s.Award == p.Award }); i >= 0 {
		shelf = shelves[i]
	}
	return shelf
}

// shelf accepts an award that is only saved, so that its codes can be there
// before its first draw.
func (p Pool) shelf(saved raffle.Saved, shelves []stock.Shelf) (shelf stock.Shelf, err error) {
	shelf = p.among(shelves)
	i := slices.IndexFunc(saved.Strategy.Awards, func(a strategy.Award) bool { return a.ID == p.Award })
	switch {
	case saved.State == "":
		err = raffle.NotFound(p.Strategy)
	case shelf.NeedsCodes, i >= 0 && saved.Strategy.Awards[i].Codes:
	case i < 0:
		err = domain.Errorf(domain.NotFound, "award_not_found", "strategy %d has no award %d", p.Strategy, p.Award)
	default:
		err = domain.Errorf(domain.Refused, "no_codes", "award %d takes no codes; give it codes: true and save the strategy", p.Award)
	}
	return shelf, err
}

// Of gives the code of each record, or "" for one that has none; with none at
// all it gives nil and makes no round trip. Whether a win may show its code yet
// is for the caller to say.
func (p *Pools) Of(records []raffle.Record) ([]string, error) {
	var places []Place
	var owners []int
	for i := range records {
		r := &records[i]
		if has, err := p.hasCode(r); err != nil {
			return nil, err
		} else if has {
			places, owners = append(places, Place{Pool{r.Strategy, r.Award}, r.Slot}), append(owners, i)
		}
	}
	if places == nil {
		return nil, nil
	}
	found, err := p.Store.At(places)
	if err != nil {
		return nil, err
	}
	codes := make([]string, len(records))
	for n, i := range owners {
		if codes[i] = found[n]; found[n] == "" {
			err = cmp.Or(err, fmt.Errorf("draw %d of strategy %d has no code in coupon_code", records[i].ID, records[i].Strategy))
		}
	}
	return codes, err
}

// hasCode asks the shelves, which outlive an award that a later version drops.
// Codes cannot be turned on or off once the award is won, so any version from
// the record's own on will do.
func (p *Pools) hasCode(r *raffle.Record) (has bool, err error) {
	if r.Slot == 0 {
		return false, nil
	}
	live := p.Engine.Cached(r.Strategy)
	if live == nil || live.Version < r.Version {
		if live, err = p.Engine.Live(r.Strategy); err != nil {
			return false, err
		}
	}
	return live.Shelves[r.Award].NeedsCodes, nil
}

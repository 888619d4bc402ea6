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

// Store keeps the pools.
type Store interface {
	// Add appends codes to a pool, if CheckOpen allows, and puts them on offer.
	// It leaves out those that a pool has, and says which pool. A closed
	// strategy gives up a code that nobody won.
	Add(ctx context.Context, pool Pool, codes []string) (known map[string]Pool, err error)
	// At gives the code of each place. It shares round trips with other calls.
	At(places []Place) ([]string, error)
}

// Pools imports codes, and finds those of wins.
type Pools struct {
	Store  Store
	Engine *raffle.Engine
}

// PoolSize is how far a pool is used.
type PoolSize struct {
	Total int64 `json:"total" doc:"Codes ever imported."`
	Used  int64 `json:"used" doc:"Codes that were won, those of lapsed and voided wins included."`
	Left  int64 `json:"left"`
}

// CodeImport is what became of a file.
type CodeImport struct {
	Added    int      `json:"added"`
	Repeated int      `json:"repeated" doc:"Codes that were left out."`
	Repeats  []Repeat `json:"repeats" doc:"The first 1,000 of them."`
	PoolSize
}

// Repeat is a code that the file or a pool already had.
type Repeat struct {
	Line      int   `json:"line"`
	FirstLine int   `json:"first_line,omitempty" doc:"Where the file first has the code."`
	Strategy  int64 `json:"strategy_id,omitempty" doc:"With award_id, the pool that has the code."`
	Award     int64 `json:"award_id,omitempty"`
}

const (
	maxRepeats = 1000
	// importChunk bounds a transaction, for which the embedded store holds back draws.
	importChunk = 5000
)

// Import adds the codes of a file from Read. If it fails part of the way, the
// same file may be sent again: what is already there is left out.
func (p *Pools) Import(ctx context.Context, pool Pool, codes []Code) (CodeImport, error) {
	result := CodeImport{Repeats: []Repeat{}}
	firstLine := make(map[string]int, len(codes))
	for chunk := range slices.Chunk(codes, importChunk) {
		var fresh []string
		for _, code := range chunk {
			if firstLine[code.Text] == 0 {
				firstLine[code.Text], fresh = code.Line, append(fresh, code.Text)
			}
		}
		known, err := p.Store.Add(ctx, pool, fresh)
		if err != nil {
			return CodeImport{}, err
		}
		for _, code := range chunk {
			if first := firstLine[code.Text]; first != code.Line {
				result.repeat(Repeat{Line: code.Line, FirstLine: first})
			} else if other, found := known[code.Text]; found {
				result.repeat(Repeat{Line: code.Line, Strategy: other.Strategy, Award: other.Award})
			}
		}
	}
	result.Added = len(codes) - result.Repeated
	if err := p.Engine.Stock.Warm(ctx, pool.Strategy); err != nil {
		slog.WarnContext(ctx, "stock was not warmed", "strategy", pool.Strategy, "error", err) // the next draw sees to it
	}
	var err error
	result.PoolSize, err = p.Count(ctx, pool)
	return result, err
}

func (i *CodeImport) repeat(r Repeat) {
	if i.Repeated++; i.Repeated <= maxRepeats {
		i.Repeats = append(i.Repeats, r)
	}
}

// Count includes every committed win.
func (p *Pools) Count(ctx context.Context, pool Pool) (PoolSize, error) {
	saved, err := p.Engine.Catalog.Saved(ctx, pool.Strategy)
	if err != nil {
		return PoolSize{}, err
	}
	shelves, err := p.Engine.Archive.LiveShelves(ctx, pool.Strategy)
	if err != nil {
		return PoolSize{}, err
	}
	shelf, err := pool.shelf(saved, shelves)
	used := shelf.Won - shelf.Unslotted
	return PoolSize{Total: shelf.Codes, Used: used, Left: shelf.Codes - used}, err
}

// CheckOpen gives the shelf of a pool that may take more codes.
func (p Pool) CheckOpen(saved raffle.Saved, shelves []stock.Shelf) (stock.Shelf, error) {
	if saved.State == raffle.Closed {
		return stock.Shelf{}, domain.Errorf(domain.Refused, string(raffle.Closed), "the strategy is closed, so nobody could win these codes")
	}
	return p.shelf(saved, shelves)
}

// shelf accepts an award that is only saved, so that its codes can be there
// before its first draw.
func (p Pool) shelf(saved raffle.Saved, shelves []stock.Shelf) (shelf stock.Shelf, err error) {
	if i := slices.IndexFunc(shelves, func(s stock.Shelf) bool { return s.Award == p.Award }); i >= 0 {
		shelf = shelves[i]
	}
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

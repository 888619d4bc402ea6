package delivery

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/tombola-engine/tombola/domain"
	"github.com/tombola-engine/tombola/domain/raffle"
)

// Limits on a request.
const (
	MaxDetailBytes = 4096
	MaxWinsAtOnce  = 1000
)

// Desk reads and moves wins. It keeps nothing that SQL does not have, so any
// number may share the store.
type Desk struct {
	Ports
	terms *lru.Cache[version, map[int64]Terms] // by award
}

// Ports is what a Desk needs from outside.
type Ports struct {
	Store  Store
	Engine *raffle.Engine
	// Codes gives each record's coupon code, or nil when none has one.
	Codes func(records []raffle.Record) ([]string, error)
}

type version struct{ strategy, number int64 }

// NewDesk makes a desk.
func NewDesk(ports Ports) *Desk {
	terms, _ := lru.New[version, map[int64]Terms](1024) // fails only for a size below 1
	return &Desk{Ports: ports, terms: terms}
}

// now is the clock of the rules, as exact as the store keeps it.
func (d *Desk) now() time.Time { return d.Engine.Now().Truncate(time.Millisecond) }

// termsOf costs no round trip for the version that this instance draws under.
func (d *Desk) termsOf(ctx context.Context, r *raffle.Record) (Terms, error) {
	if live := d.Engine.Cached(r.Strategy); live != nil && live.Version == r.Version {
		return termsOf(live.Plan, r.Award), nil
	}
	key := version{r.Strategy, r.Version}
	byAward, known := d.terms.Get(key)
	if !known {
		plan, err := d.Engine.Plan(ctx, r.Strategy, r.Version)
		if err != nil {
			return Terms{}, err
		}
		byAward = map[int64]Terms{}
		for _, prize := range plan.Prizes {
			byAward[prize.ID] = termsOf(plan, prize.ID)
		}
		d.terms.Add(key, byAward)
	}
	return byAward[r.Award], nil
}

// ClaimBy gives a win's deadline, or zero. It never changes.
func (d *Desk) ClaimBy(ctx context.Context, record *raffle.Record) (time.Time, error) {
	terms, err := d.termsOf(ctx, record)
	return (&Win{At: record.At, Terms: terms}).ClaimBy(), err
}

// winsOf gives the wins among some records, as they were when drawn.
func (d *Desk) winsOf(ctx context.Context, records []raffle.Record) ([]*Win, error) {
	wins := make([]*Win, 0, len(records))
	for i := range records {
		if records[i].Award == 0 {
			continue
		}
		terms, err := d.termsOf(ctx, &records[i])
		if err != nil {
			return nil, err
		}
		wins = append(wins, &Win{Record: records[i], Terms: terms, State: Pending})
	}
	return wins, nil
}

// Wins gives the wins among some records of one strategy, with their progress.
func (d *Desk) Wins(ctx context.Context, records []raffle.Record) ([]*Win, error) {
	wins, err := d.winsOf(ctx, records)
	if err != nil || len(wins) == 0 {
		return nil, err
	}
	return wins, d.Store.ReadProgress(ctx, wins)
}

func notFound(id, draw int64) error {
	return domain.Errorf(domain.NotFound, "win_not_found", "strategy %d has no win %d", id, draw)
}

// find gives wins in the order of their ids, and refuses a draw that is none.
func (d *Desk) find(ctx context.Context, id int64, draws []int64) ([]*Win, error) {
	draws = slices.Compact(slices.Sorted(slices.Values(draws)))
	records, err := d.Store.DrawsByID(ctx, id, draws)
	if err != nil {
		return nil, err
	}
	wins, err := d.Wins(ctx, records)
	if err != nil {
		return nil, err
	}
	for i, draw := range draws {
		if i == len(wins) || wins[i].ID != draw {
			return nil, notFound(id, draw)
		}
	}
	return wins, nil
}

func (d *Desk) change(ctx context.Context, id int64, draws []int64, change Change) (_ []*Win, err error) {
	if change.Wins, err = d.find(ctx, id, draws); err != nil {
		return nil, err
	}
	return change.Wins, d.Store.ChangeWins(ctx, change)
}

// Find reads one win.
func (d *Desk) Find(ctx context.Context, id, draw int64) (*Win, error) {
	wins, err := d.find(ctx, id, []int64{draw})
	if err != nil {
		return nil, err
	}
	return wins[0], nil
}

// Claim takes a winner's details. To anybody else the win does not exist.
func (d *Desk) Claim(ctx context.Context, winner raffle.PlayerKey, draw int64, details map[string]json.RawMessage) (*Win, error) {
	if err := domain.CheckID("user_id", winner.User); err != nil {
		return nil, err
	}
	encoded, err := domain.EncodeObject("details", details, MaxDetailBytes)
	if err != nil {
		return nil, err
	}
	win, err := d.Find(ctx, winner.Strategy, draw)
	if err != nil {
		return nil, err
	}
	if win.User != winner.User {
		return nil, notFound(winner.Strategy, draw)
	}
	// The clock is read under the win's lock, so a claim and its expiry take turns.
	return win, d.Store.ChangeWins(ctx, Change{Wins: []*Win{win}, Apply: func(w *Win) error { return w.Claim(encoded, d.now()) }})
}

// Deliver marks some wins as handed over: all of them, or none.
func (d *Desk) Deliver(ctx context.Context, id int64, draws []int64) ([]*Win, error) {
	return d.change(ctx, id, draws, Change{Action: "deliver", Apply: func(w *Win) error { return w.Deliver(d.now()) }})
}

// Void takes some wins back and puts their units on sale again: all, or none.
func (d *Desk) Void(ctx context.Context, id int64, draws []int64, reason string) ([]*Win, error) {
	return d.change(ctx, id, draws, Change{Action: "void", Returns: true, Apply: func(w *Win) error { return w.Void(reason, d.now()) }})
}

// ReplayWebhook queues the event of a dead letter again.
func (d *Desk) ReplayWebhook(ctx context.Context, key string) error {
	return d.replay(ctx, key, (*Win).Resend)
}

// ReplayUnit asks the inventory again for the move that it refused. Any change
// to a win does that.
func (d *Desk) ReplayUnit(ctx context.Context, key string) error {
	return d.replay(ctx, key, unchanged)
}

func (d *Desk) replay(ctx context.Context, key string, change func(*Win)) error {
	var id, draw int64
	if _, err := fmt.Sscanf(key, keyForm, &id, &draw); err != nil {
		return domain.Invalidf("the dead letter's key %q names no win", key)
	}
	_, err := d.change(ctx, id, []int64{draw}, Change{Apply: always(change)})
	return err
}

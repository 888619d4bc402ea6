package sqlstore

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"gorm.io/gorm"

	"github.com/tombola-engine/tombola/domain/delivery"
	"github.com/tombola-engine/tombola/domain/report"
	"github.com/tombola-engine/tombola/domain/stock"
	"github.com/tombola-engine/tombola/domain/strategy"
)

// RecountMoney reads every draw and win of a strategy, from one snapshot.
func (s *Store) RecountMoney(ctx context.Context, id int64) (report.Recount, error) {
	r := report.Recount{Flushed: map[int64]strategy.Amount{}, Committed: map[int64]strategy.Amount{}, Payers: map[report.Payer]bool{}}
	addMoney := func(c counts) {
		for _, row := range c.shelves {
			r.Committed[row.AwardID] = r.Committed[row.AwardID].Plus(row.Paid)
		}
		for _, payer := range c.payers {
			r.Payers[payer] = true
		}
	}
	err := s.snapshot(ctx, func(tx *gorm.DB) error {
		heads, err := headsOf(tx, []int64{id})
		if err != nil {
			return err
		}
		spent, err := spentOf(tx, []int64{id})
		if err != nil {
			return err
		}
		r.Version, r.Spent = heads[id].Version, spent[id]
		if r.Shelves, err = shelvesOf(tx, id); err != nil {
			return err
		}
		stored, err := storedRollUps(ctx, tx, id, r.Shelves)
		if err != nil {
			return err
		}
		counted, err := s.recountRollUps(ctx, tx, id, addMoney)
		if err != nil {
			return err
		}
		r.RollUps = stored.differences(counted)
		maps.Copy(r.Flushed, r.Committed)
		return s.countUnflushed(ctx, tx, id, addMoney)
	})
	return r, err
}

// rollUps is what the report and the overview read in place of a strategy's draws.
type rollUps struct {
	sums                winSums
	tallies             map[tallyRow]int64 // by the row without its draws
	draws, wins         map[int64]int64    // by minute
	unslotted, returned map[int64]int64    // by award
}

func newRollUps() rollUps {
	return rollUps{winSums{}, map[tallyRow]int64{}, map[int64]int64{}, map[int64]int64{}, map[int64]int64{}, map[int64]int64{}}
}

func (r rollUps) add(c counts) {
	r.sums.addAll(c.sums)
	for _, row := range c.tallies {
		r.tallies[tallyRow{Version: row.Version, Pool: row.Pool, Picked: row.Picked, AwardID: row.AwardID}] += row.Draws
	}
	for _, row := range c.minutes {
		r.draws[row.StartsAt] += row.Draws
		r.wins[row.StartsAt] += row.Wins
	}
	for _, row := range c.shelves {
		r.unslotted[row.AwardID] += row.Unslotted
	}
}

func storedRollUps(ctx context.Context, tx *gorm.DB, id int64, shelves []stock.Shelf) (rollUps, error) {
	r := newRollUps()
	var rows counts
	for _, into := range []any{&rows.tallies, &rows.minutes} {
		if err := tx.Where("strategy_id = ?", id).Find(into).Error; err != nil {
			return r, err
		}
	}
	r.add(rows)
	for _, shelf := range shelves {
		r.unslotted[shelf.Award], r.returned[shelf.Award] = shelf.Unslotted, shelf.Returned
	}
	q := new(query).sql("SELECT starts_at, award_id, state, wins, high, low FROM win_sum WHERE strategy_id=").int(id)
	return r, q.eachSum(ctx, tx, func(key sumKey, sum winSum) { r.sums[key] = sum })
}

// recountRollUps gives what the roll-ups should hold, and shows each run of flushed draws to also.
func (s *Store) recountRollUps(ctx context.Context, tx *gorm.DB, id int64, also func(counts)) (rollUps, error) {
	r := newRollUps()
	flushed, err := flushedID(tx, id)
	if err != nil {
		return r, err
	}
	err = s.countInChunks(ctx, tx, id, 0, flushed, func(c counts) {
		r.add(c)
		also(c)
	})
	if err != nil {
		return r, err
	}
	ends := []string{string(delivery.Delivered), string(delivery.Lapsed), string(delivery.Voided)}
	return r, s.sumStoredWins(id, "win_stage", "w.stage").sql(" AND w.stage").in(ends).sql(byPeriod).eachSum(ctx, tx, func(key sumKey, sum winSum) {
		if r.sums.add(key.startsAt, key.award, key.state, sum); key.state.Returned() {
			r.returned[key.award] += sum.wins
		}
	})
}

func (r rollUps) differences(counted rollUps) []string {
	award := func(column string) func(int64) string {
		return func(id int64) string { return fmt.Sprintf("award %d: award_stock.%s", id, column) }
	}
	minute := func(column string) func(int64) string {
		return func(at int64) string { return "draw_minute." + column + " " + periodName(at) }
	}
	return slices.Concat(
		mismatches(r.sums.written(), counted.sums.written(), func(key sumKey) string {
			return fmt.Sprintf("award %d: win_sum for %s %s", key.award, key.state, periodName(key.startsAt))
		}),
		mismatches(r.returned, counted.returned, award("returned")),
		mismatches(r.unslotted, counted.unslotted, award("unslotted")),
		mismatches(r.tallies, counted.tallies, func(row tallyRow) string {
			return fmt.Sprintf("award %d: draw_tally for version %d, pool %q and pick %d", row.AwardID, row.Version, row.Pool, row.Picked)
		}),
		mismatches(r.draws, counted.draws, minute("draws")),
		mismatches(r.wins, counted.wins, minute("wins")))
}

func periodName(startsAt int64) string {
	if startsAt == wholeLife {
		return "in all"
	}
	return "from " + time.UnixMilli(startsAt).UTC().Format(time.RFC3339)
}

// writtenSum can be compared, which a winSum cannot: the same money has many pairs of halves.
type writtenSum struct {
	wins  int64
	money string // empty for 0
}

func (w writtenSum) String() string {
	return fmt.Sprintf("%d wins worth %s", w.wins, cmp.Or(w.money, "0"))
}

func (sums winSums) written() map[sumKey]writtenSum {
	written := make(map[sumKey]writtenSum, len(sums))
	for key, sum := range sums {
		if money := sum.money(); money.IsZero() {
			written[key] = writtenSum{wins: sum.wins}
		} else {
			written[key] = writtenSum{sum.wins, money.String()}
		}
	}
	return written
}

// mismatches takes a missing figure for zero.
func mismatches[Key, Figure comparable](stored, counted map[Key]Figure, name func(Key) string) (found []string) {
	all := maps.Clone(stored)
	maps.Copy(all, counted)
	for key := range all {
		if stored[key] != counted[key] {
			found = append(found, fmt.Sprintf("%s is %v, where the records hold %v", name(key), stored[key], counted[key]))
		}
	}
	slices.Sort(found)
	return found
}

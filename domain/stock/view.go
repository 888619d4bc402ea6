package stock

import (
	"context"
	"slices"
)

// view is one award as both stores saw it. SQL is read first, so a recorded
// slot that Redis has not locked is a true fault, while a locked slot with no
// record may be a draw on its way.
type view struct {
	Shelf
	recorded []int64 // above the mark
	locks    Locks
}

func (k *Keeper) look(ctx context.Context, strategy int64, wanted func(Shelf) bool) ([]view, error) {
	shelves, err := k.ledger.Shelves(ctx, strategy)
	if err != nil {
		return nil, err
	}
	shelves = slices.DeleteFunc(shelves, func(s Shelf) bool { return !wanted(s) })
	recorded, err := k.ledger.SlotsAboveMark(ctx, shelves)
	if err != nil {
		return nil, err
	}
	locks, err := k.counters.Inspect(ctx, shelves)
	if err != nil {
		return nil, err
	}
	views := make([]view, len(shelves))
	for i, shelf := range shelves {
		views[i] = view{shelf, recorded[i], locks[i]}
	}
	return views, nil
}

// behind reports whether Redis offers a slot that is already won. An award that it lacks offers none.
func (v view) behind() bool {
	return !v.locks.Missing && (v.locks.FirstFree <= v.Mark || len(without(v.recorded, v.locks.AboveMark)) > 0)
}

func (v view) miscounted() bool { return v.locks.Left != v.locks.Total-v.locks.Held }

// unrecorded lists the slots that are locked and not won.
func (v view) unrecorded() []int64 { return without(v.locks.AboveMark, v.recorded) }

// mend restores each award that Redis has wrong, and counts them.
func (k *Keeper) mend(ctx context.Context, views []view) (int, error) {
	faults := 0
	for _, v := range views {
		faulty := v.locks.Missing || v.behind() || v.miscounted()
		if faulty {
			faults++
		}
		if faulty || v.locks.Total != v.Slots(0) {
			if err := k.counters.Restore(ctx, v.Shelf, v.recorded); err != nil {
				return faults, err
			}
		}
	}
	return faults, nil
}

// without gives the members of a that are not in b. Both are ascending.
func without(a, b []int64) []int64 {
	var rest []int64
	for _, slot := range a {
		for len(b) > 0 && b[0] < slot {
			b = b[1:]
		}
		if len(b) == 0 || b[0] != slot {
			rest = append(rest, slot)
		}
	}
	return rest
}

// both gives the members of a that are also in b.
func both(a, b []int64) []int64 { return without(a, without(a, b)) }

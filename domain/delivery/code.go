package delivery

import (
	"context"

	"github.com/tombola-engine/tombola/domain/raffle"
)

// MayShowCode reports whether a win's coupon code is its winner's to use.
func (w *Win) MayShowCode() bool { return !w.Unclaimed() && !w.State.Returned() }

// CodesAsDrawn gives the code that each record shows in the answer to its draw
// request, which never changes. It gives nil when no record has a code.
func (d *Desk) CodesAsDrawn(ctx context.Context, records []raffle.Record) ([]string, error) {
	return d.shownCodes(ctx, records, d.winsOf)
}

// CodesNow gives the code that each of one strategy's records shows at this moment.
func (d *Desk) CodesNow(ctx context.Context, records []raffle.Record) ([]string, error) {
	return d.shownCodes(ctx, records, d.Wins)
}

func (d *Desk) shownCodes(ctx context.Context, records []raffle.Record, winsOf func(context.Context, []raffle.Record) ([]*Win, error)) ([]string, error) {
	codes, err := d.Codes(records)
	if err != nil || codes == nil {
		return nil, err
	}
	wins, err := winsOf(ctx, records)
	if err != nil {
		return nil, err
	}
	for i := range records {
		if records[i].Award == 0 {
			continue
		}
		if !wins[0].MayShowCode() {
			codes[i] = ""
		}
		wins = wins[1:]
	}
	return codes, nil
}

package odds

import (
	"slices"
	"strings"

	"github.com/tombola-engine/tombola/domain/strategy"
)

// Payout is what may be said of a value. One that is no range may be a voucher,
// so it is for the winner alone, and its Payout is empty.
type Payout struct {
	AmountFrom string `json:"amount_from,omitempty"`
	AmountTo   string `json:"amount_to,omitempty"`
	AmountStep string `json:"amount_step,omitempty"`
}

func payoutOf(value strategy.Value) Payout {
	if !value.IsRange() {
		return Payout{}
	}
	return Payout{value.Low.String(), value.High.String(), value.Step.String()}
}

// isOwn reports whether a value pays what its prize does, however it is written.
func isOwn(prize *strategy.Prize, value strategy.Value) bool {
	return value == prize.Pays || value.IsRange() && payoutOf(value) == payoutOf(prize.Pays)
}

func (p Payout) phrase(lang Lang, unit string) string {
	if p == (Payout{}) {
		return lang.Say("a different, fixed value", "另一固定内容")
	}
	top := strings.TrimSpace(p.AmountTo + " " + unit)
	if p.AmountFrom == p.AmountTo {
		return top
	}
	return lang.Say("from %s to %s in steps of %s", "%s 至 %s，以 %s 为单位", p.AmountFrom, top, p.AmountStep)
}

// Consolation is the part of an award's chance that pays another value than its own.
type Consolation struct {
	AwardID int64 `json:"award_id"`
	Payout
	Chance float64 `json:"chance" doc:"Of all draws, from 0 to 1."`
	Exact  string  `json:"exact"`
}

func consolationsOf(branches []strategy.Branch) (consolations []Consolation) {
	rolls := map[Consolation]uint64{}
	for i := range branches {
		if out := &branches[i].Outcome; out.Prize != nil && !isOwn(out.Prize, out.Value) {
			kind := Consolation{AwardID: out.Prize.ID, Payout: payoutOf(out.Value)}
			if rolls[kind] += branches[i].Weight; !slices.Contains(consolations, kind) {
				consolations = append(consolations, kind)
			}
		}
	}
	for i, kind := range consolations {
		consolations[i].Chance, consolations[i].Exact = share(rolls[kind], branches[0].Total)
	}
	return consolations
}

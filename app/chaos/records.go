package main

import (
	"cmp"
	"context"
	"database/sql"
	"fmt"
	"slices"
	"time"

	"github.com/shopspring/decimal"

	"github.com/tombola-engine/tombola/trigger/httpapi"
)

// outcome is what an answer and its record must agree on.
type outcome struct {
	id, number, version, award int64
	value, amount              string
}

func essence(draws []httpapi.Draw) []outcome {
	var outcomes []outcome
	for _, d := range draws {
		o := outcome{id: d.ID, number: d.Number, version: d.Version, value: d.AwardValue, amount: d.Amount}
		if d.AwardID != nil {
			o.award = *d.AwardID
		}
		outcomes = append(outcomes, o)
	}
	return outcomes
}

// record is a row of the draw table, read without any of the product's code.
type record struct {
	outcome
	requestKey
	slot, picked int64
	paid         decimal.Decimal
	attributes   string // of its request
	at           time.Time
	asked        span // by the run's clock
}

// records gives the campaign's draws by player and number.
func (c *campaign) records(ctx context.Context) (records []record, err error) {
	var r record
	var amount sql.NullInt64
	var part, at int64
	err = c.each(ctx, `SELECT id, number, version, award_id, award_value, amount, user_id, request_id, part, slot, picked, attributes, created_at
		FROM draw LEFT JOIN draw_outcome USING (strategy_id, outcome_id) WHERE strategy_id = ? ORDER BY user_id, number, id`,
		[]any{&r.id, &r.number, &r.version, &r.award, &r.value, &amount, &r.user, &r.request, &part, &r.slot, &r.picked, &r.attributes, &at}, func() {
			if r.amount, r.paid, r.at = "", decimal.New(amount.Int64, -6), time.UnixMilli(at); amount.Valid {
				r.amount = r.paid.String()
			}
			if part > 0 && len(records) > 0 {
				r.attributes = records[len(records)-1].attributes
			}
			r.asked = c.answers[r.requestKey].span
			records = append(records, r)
		}, c.id)
	return records, err
}

// checkRecords holds what every campaign promises against its records.
func (c *campaign) checkRecords(ctx context.Context) (records []record, summary string, err error) {
	if records, err = c.records(ctx); err != nil {
		return nil, "", err
	}
	stored := map[requestKey][]outcome{}
	winners := map[[2]int64]int64{}
	won := map[int64]int64{}
	lastUnits := 0
	var wins map[int64]int64 // of one player, by award
	for i, r := range records {
		stored[r.requestKey] = append(stored[r.requestKey], r.outcome)
		next := int64(1)
		if i > 0 && records[i-1].user == r.user {
			next = records[i-1].number + 1
		} else {
			wins = map[int64]int64{}
		}
		wins[r.award]++
		c.checkCap(r, wins[r.award])
		c.checkDate(r)
		c.expect(r.number == next, "a player's draws are numbered without gap or repeat", "%s has number %d where %d is due", r.user, r.number, next)

		stock := stockIn(c.rulesOf(r.version), r.award)
		if stock == 0 {
			continue
		}
		returned, _ := slices.BinarySearch(c.returned[r.award], r.asked.to.UnixMilli()+1)
		stock += int64(returned)
		unit := [2]int64{r.award, r.slot}
		c.expect(winners[unit] == 0, "a slot is given once", "slot %d of award %d went to draws %d and %d", r.slot, r.award, winners[unit], r.id)
		c.expect(r.slot >= 1 && r.slot <= stock, "no award over its stock", "draw %d has slot %d of award %d, whose stock was %d", r.id, r.slot, r.award, stock)
		winners[unit] = r.id
		won[r.award]++
		if r.slot == stock && c.results.during(r.at) {
			lastUnits++
		}
	}
	for award, count := range won {
		stock := stockIn(c.rulesOf(c.version.Load()), award)
		c.expect(count-int64(len(c.returned[award])) <= stock, "no award over its stock", "award %d has %d winners and a stock of %d", award, count, stock)
	}

	refused := 0
	for key, answer := range c.answers {
		due := essence(answer.draws)
		if backup, lost := c.lost.of(answer.draws); lost {
			c.expect(answer.to.After(backup), "a restore takes only the draws after its backup", "%v was answered at %s, before %s", key, answer.to, backup)
			due = nil
		} else if due == nil {
			refused++
		}
		c.expect(slices.Equal(due, stored[key]), "every answered draw is stored once, as answered, and a refusal costs nothing",
			"%v was told %+v; the records hold %+v", key, due, stored[key])
	}
	for key := range stored {
		_, answered := c.answers[key]
		c.expect(answered, "nobody is charged for a request that was not made", "%v", key)
	}
	c.expect(len(records) > 0, "the workload ran", "strategy %d has no draws", c.id)
	return records, fmt.Sprintf("%d draws stored as answered, %d requests refused, %d versions, %d units won, %d sell-outs during a fault",
		len(records), refused, c.version.Load(), len(winners), lastUnits), nil
}

// checkCap is given how often the player has won the award, with this draw.
func (c *campaign) checkCap(r record, wins int64) {
	for _, award := range c.rulesOf(r.version).Awards {
		if award.ID == r.award && award.MaxPerUser != nil {
			c.expect(wins <= *award.MaxPerUser, "max_per_user holds", "%s won award %d %d times, with a cap of %d", r.user, r.award, wins, *award.MaxPerUser)
		}
	}
}

// maxDrift is how far a draw's time may be from the database's, which is this machine's.
const maxDrift = 2 * time.Second

func (c *campaign) checkDate(r record) {
	c.expect(r.trueTime().Equal(r.at), "a draw is dated by the database's clock",
		"draw %d is dated %s, and was answered at %s", r.id, r.at.UTC().Format(time.DateTime), r.asked.to.UTC().Format(time.DateTime))
}

// trueTime is the record's own time if its request bears that out, and otherwise when it was answered.
func (r record) trueTime() time.Time {
	if r.at.Before(r.asked.from.Add(-maxDrift)) || r.at.After(r.asked.to.Add(maxDrift)) {
		return r.asked.to
	}
	return r.at
}

func inOrderOfID(records []record) []record {
	return slices.SortedFunc(slices.Values(records), func(a, b record) int { return cmp.Compare(a.id, b.id) })
}

// checkSellOuts is for a strategy in which only the stock stands between a pick and
// its award. A loss must come after a win of every unit: those of its version's
// stock, and those whose void was answered before its request was sent.
func (c *campaign) checkSellOuts(records []record) (losses int) {
	won := map[int64]int64{}
	for _, r := range inOrderOfID(records) {
		won[r.award]++
		stock := stockIn(c.rulesOf(r.version), r.picked)
		if stock == 0 || r.award == r.picked {
			continue
		}
		losses++
		voids, _ := slices.BinarySearchFunc(c.voided[r.picked], r.asked.from, time.Time.Compare)
		c.expect(won[r.picked] >= stock+int64(voids), "every loss of a certain win is a true sell-out",
			"draw %d lost award %d with %d of %d units won", r.id, r.picked, won[r.picked], stock+int64(voids))
	}
	return losses
}

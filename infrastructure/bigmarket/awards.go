package bigmarket

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/shopspring/decimal"

	"github.com/tombola-engine/tombola/domain/strategy"
)

// randomCredit is the delivery handler that pays an amount out of a range.
const randomCredit = "user_credit_random"

func awardPath(index int) string { return fmt.Sprintf("awards[%d]", index) }

func (t *translation) translateAwards() {
	rows := slices.Clone(t.offered[t.file.ID])
	sortBy(rows, "sort")
	sum, renumbered := decimal.Zero, false
	var places []int64
	for i, row := range rows {
		id, _ := row.number("award_id")
		award := t.describe(awardPath(i), id, row.text("award_title"))
		award.Subtitle, award.Weight = row.text("award_subtitle"), strategy.Decimal(row.text("award_rate"))
		t.file.Awards, t.listed = append(t.file.Awards, award), append(t.listed, id)
		if checksStock := t.translateRuleModels(i, row); checksStock {
			t.file.Awards[i].Stock = t.remaining(awardPath(i), id, row)
		}

		rate, _ := decimal.NewFromString(string(award.Weight))
		place, _ := row.number("sort")
		sum, places, renumbered = sum.Add(rate), append(places, place), renumbered || place != int64(i+1)
	}
	if renumbered {
		t.note("awards", "sort was %s; positions now run from 1, and equals keep the order of their rows", joined(places, ", "))
	}
	if sum.IsPositive() && !sum.Equal(decimal.NewFromInt(1)) && !sum.Equal(decimal.NewFromInt(100)) {
		t.note("awards", "the rates add up to %s; they are weights, as in big-market, so no share is left for winning nothing", sum)
	}
}

// describe gives an award what the table award knows of it.
func (t *translation) describe(path string, id int64, title string) strategy.Award {
	rows := t.awards[id]
	award := strategy.Award{ID: id, Title: cmp.Or(title, t.titles[id], first(rows).text("award_desc"), fmt.Sprint("Award ", id))}
	if title == "" {
		t.note(path+".title", "the strategy gives award %d no title, so it is %q; players see it", id, award.Title)
	}
	if rows == nil {
		t.note(path, "the table award has no row for award %d, so it has no value", id)
		return award
	}
	award.Value = t.only(path, fmt.Sprint("award ", id), rows, "award_config")
	t.checkValue(path, id, "award_config", award.Value)
	return award
}

// checkValue holds a value against the award's key. In big-market the key says
// whether an amount is paid; here the value's form does.
func (t *translation) checkValue(path string, id int64, source, value string) {
	switch key, isRange := first(t.awards[id]).text("award_key"), strategy.IsRange(value); {
	case key == randomCredit && !isRange:
		t.mark(path, "award %d pays a random credit, but its %s %q is no range; write low,high as its value", id, source, value)
	case key != randomCredit && isRange:
		t.note(path+".value", "%q yields an amount in that range, though the award_key is %q", value, key)
	}
}

// remaining is the stock that the award starts with here, where nothing is won yet.
func (t *translation) remaining(path string, id int64, row Row) *int64 {
	count, hasCount := row.number("award_count")
	left, hasSurplus := row.number("award_count_surplus")
	if !hasCount || !hasSurplus {
		t.mark(path, "award %d has no award_count or no award_count_surplus; set its stock", id)
		return new(int64(0))
	}
	if left > count {
		t.mark(path, "award %d has a surplus of %d, above its count of %d; set its stock", id, left, count)
	}
	// The surplus only ever overstates, and records may have been archived, so the lower is the truer.
	if won := t.wins[Prize{t.file.ID, id}]; t.wins != nil && count-won < left {
		t.note(path+".stock", "%d of %d are won by the records, which leaves %d; the surplus said %d", won, count, max(count-won, 0), left)
		left = count - won
	} else if t.wins != nil && count-won > left {
		t.note(path+".stock", "the records show only %d of %d won, so some are missing; the lower surplus of %d is kept", won, count, left)
	}
	if left <= 0 {
		t.note(path+".stock", "award %d is sold out (%d left), so its stock is 0", id, left)
	}
	return new(max(min(left, count), 0))
}

// givenByRule makes sure that the strategy lists an award that a rule gives.
func (t *translation) givenByRule(id int64, rule string) {
	i := slices.IndexFunc(t.file.Awards, func(a strategy.Award) bool { return a.ID == id })
	if i < 0 {
		path := awardPath(len(t.file.Awards))
		t.note(path, "%s gives award %d, which the strategy does not list; added at weight 0, without a stock limit", rule, id)
		award := t.describe(path, id, "")
		award.Weight = "0"
		t.file.Awards = append(t.file.Awards, award)
		return
	}
	switch stock := t.file.Awards[i].Stock; {
	case stock == nil:
	case *stock == 0:
		t.mark(awardPath(i), "award %d has no stock left, yet big-market goes on giving it by rule, without stock; here every win needs a unit, "+
			"so remove stock for no limit, raise it, or keep 0 to give nothing", id)
	default:
		t.note(awardPath(i)+".stock", "%s gave award %d without taking stock; here it takes from these %d, and then gives nothing. Remove stock for no limit",
			rule, id, *stock)
	}
}

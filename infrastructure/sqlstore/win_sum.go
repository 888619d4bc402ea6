package sqlstore

import (
	"cmp"
	"context"
	"database/sql"
	"maps"
	"slices"
	"time"

	"github.com/shopspring/decimal"
	"gorm.io/gorm"

	"github.com/tombola-engine/tombola/domain/delivery"
	"github.com/tombola-engine/tombola/domain/report"
	"github.com/tombola-engine/tombola/domain/strategy"
)

// wholeLife is the starts_at of the rows of win_sum that cover every period.
const wholeLife = -1

type sumKey struct {
	startsAt, award int64
	state           delivery.State
}

func (k sumKey) compare(other sumKey) int {
	return cmp.Or(cmp.Compare(k.startsAt, other.startsAt), cmp.Compare(k.award, other.award), cmp.Compare(k.state, other.state))
}

// winSum holds its millionths in two halves, each of which takes 2^33 wins to overflow.
type winSum struct{ wins, high, low int64 }

// sumOf is some wins that each came to the same amount.
func sumOf(wins, millionths int64) winSum {
	return winSum{wins, wins * (millionths >> 30), wins * (millionths & (1<<30 - 1))}
}

func (s winSum) plus(other winSum) winSum {
	return winSum{s.wins + other.wins, s.high + other.high, s.low + other.low}
}

func (s winSum) money() decimal.Decimal {
	return report.Decimal(strategy.Amount(s.high)).Mul(decimal.NewFromInt(1 << 30)).Add(report.Decimal(strategy.Amount(s.low)))
}

// winSums is rows of win_sum for one strategy.
type winSums map[sumKey]winSum

// add counts wins that were drawn at a moment under its period, and under the whole life.
func (sums winSums) add(drawnAt, award int64, state delivery.State, sum winSum) {
	for _, startsAt := range [...]int64{wholeLife, drawnAt - drawnAt%report.Period.Milliseconds()} {
		key := sumKey{startsAt, award, state}
		sums[key] = sums[key].plus(sum)
	}
}

func (sums winSums) addAll(others winSums) {
	for key, sum := range others {
		sums[key] = sums[key].plus(sum)
	}
}

// move counts a win that has left one state for another. Pending has no sum: it is what the others leave.
func (sums winSums) move(w *delivery.Win, from delivery.State) {
	money := int64(orZero(w.Amount) + w.Cost)
	if from != delivery.Pending {
		sums.add(w.At.UnixMilli(), w.Award, from, sumOf(-1, money))
	}
	sums.add(w.At.UnixMilli(), w.Award, w.State, sumOf(1, money))
}

// saveSums adds to the stored rows, in one order so that two writers cannot deadlock.
// The flush and the changes of wins have different states, and so share no row.
func (s *Store) saveSums(tx *gorm.DB, strategy int64, sums winSums) error {
	type row struct {
		StrategyID, StartsAt, AwardID int64
		State                         delivery.State
		Wins, High, Low               int64
	}
	rows := make([]row, 0, len(sums))
	for _, key := range slices.SortedFunc(maps.Keys(sums), sumKey.compare) {
		rows = append(rows, row{strategy, key.startsAt, key.award, key.state, sums[key].wins, sums[key].high, sums[key].low})
	}
	return insert(tx.Table("win_sum").Session(&gorm.Session{}), rows, s.addTo([]string{"strategy_id", "starts_at", "award_id", "state"}, "wins", "high", "low"))
}

// eachSum runs a query whose columns are those of win_sum after the strategy.
func (q *query) eachSum(ctx context.Context, tx *gorm.DB, use func(sumKey, winSum)) error {
	return q.each(ctx, tx, func(rows *sql.Rows) error {
		var key sumKey
		var sum winSum
		err := rows.Scan(&key.startsAt, &key.award, &key.state, &sum.wins, &sum.high, &sum.low)
		use(key, sum)
		return err
	})
}

// sumStoredWins starts a query for eachSum over rows w of win, which its caller
// narrows and ends with byPeriod. state is the SQL for the state that they count under.
func (s *Store) sumStoredWins(strategy int64, index, state string) *query {
	return new(query).sql("SELECT d.created_at - d.created_at % ").int(report.Period.Milliseconds()).sql(", d.award_id, " + state + ", COUNT(*), " +
		"SUM((COALESCE(d.amount, 0) + o.cost) >> 30), SUM((COALESCE(d.amount, 0) + o.cost) & 1073741823) FROM win w" + s.dialect.using(index) +
		s.dialect.join + "draw d" + s.dialect.using("") + "ON d.strategy_id = w.strategy_id AND d.id = w.draw_id " +
		"LEFT JOIN draw_outcome o ON o.strategy_id = d.strategy_id AND o.outcome_id = d.outcome_id WHERE w.strategy_id=").int(strategy)
}

const byPeriod = " GROUP BY 1, 2, 3"

func (k sumKey) with(sum winSum) report.Sum {
	return report.Sum{At: time.UnixMilli(k.startsAt), Award: k.award, State: k.state, Wins: sum.wins, Money: sum.money()}
}

package sqlstore

import (
	"context"
	"database/sql"
	"strconv"
	"strings"
	"time"

	"gorm.io/gorm"

	"github.com/tombola-engine/tombola/domain/delivery"
	"github.com/tombola-engine/tombola/domain/overview"
	"github.com/tombola-engine/tombola/domain/raffle"
	"github.com/tombola-engine/tombola/domain/report"
	"github.com/tombola-engine/tombola/domain/strategy"
)

// literalLike keeps what somebody searches for from acting as a pattern.
var literalLike = strings.NewReplacer("!", "!!", "%", "!%", "_", "!_")

// Figures reads a page of strategies as of one moment, in five queries, none of them on draw.
func (s *Store) Figures(ctx context.Context, filter overview.Filter, since time.Time) (page []overview.Figures, err error) {
	err = s.snapshot(ctx, func(tx *gorm.DB) error {
		if page, err = filteredHeads(ctx, tx, filter); err != nil || len(page) == 0 {
			return err
		}
		return addRollUps(ctx, tx, page, since)
	})
	return page, err
}

func addRollUps(ctx context.Context, db *gorm.DB, page []overview.Figures, since time.Time) error {
	ids, byID := make([]int64, len(page)), make(map[int64]*overview.Figures, len(page))
	for i := range page {
		ids[i], byID[page[i].ID] = page[i].ID, &page[i]
	}

	var shelves []shelfRow
	if err := db.Where("strategy_id IN ? AND (stock IS NOT NULL OR needs_codes)", ids).Order("strategy_id, award_id").Find(&shelves).Error; err != nil {
		return err
	}
	for _, row := range shelves {
		byID[row.StrategyID].Shelves = append(byID[row.StrategyID].Shelves, row.shelf())
	}

	if err := addMoney(ctx, db, ids, byID); err != nil {
		return err
	}

	var minutes, totals []minuteRow
	if err := db.Where("strategy_id IN ? AND starts_at >= ?", ids, since.UnixMilli()).Find(&minutes).Error; err != nil {
		return err
	}
	for _, row := range minutes {
		byID[row.StrategyID].Minutes = append(byID[row.StrategyID].Minutes, row.point())
	}

	err := db.Model(&tallyRow{}).Select("strategy_id, SUM(draws) AS draws, SUM(draws * (award_id <> 0)) AS wins").
		Where("strategy_id IN ?", ids).Group("strategy_id").Scan(&totals).Error
	for _, row := range totals {
		byID[row.StrategyID].Draws, byID[row.StrategyID].Wins = row.Draws, row.Wins
	}
	return err
}

// addMoney never takes off a win that it has not counted, since whatever returns a win flushes first.
func addMoney(ctx context.Context, db *gorm.DB, ids []int64, byID map[int64]*overview.Figures) error {
	q := new(query).sql("SELECT strategy_id, unit, state, SUM(high), SUM(low) FROM win_sum JOIN award_stock USING (strategy_id, award_id) WHERE strategy_id").
		inNumbers(ids).sql(" AND starts_at=").int(wholeLife).sql(" AND (high > 0 OR low > 0) GROUP BY 1, 2, 3")
	return q.each(ctx, db, func(rows *sql.Rows) error {
		var id int64
		var unit string
		var state delivery.State
		var sum winSum
		if err := rows.Scan(&id, &unit, &state, &sum.high, &sum.low); err != nil {
			return err
		}
		money := byID[id].Money[unit]
		if state == report.Won {
			money.Spent = sum.money()
		} else if state.Returned() {
			money.Returned = money.Returned.Add(sum.money())
		}
		byID[id].Money[unit] = money
		return nil
	})
}

func filteredHeads(ctx context.Context, db *gorm.DB, filter overview.Filter) (page []overview.Figures, err error) {
	const state = "COALESCE(h.state, '" + string(raffle.Draft) + "')"
	q := new(query).sql("SELECT s.strategy_id, s.strategy_desc, " + state + ", COALESCE(h.version, 0), COALESCE(h.assembled_at, 0) " +
		"FROM strategy s LEFT JOIN strategy_head h ON h.strategy_id = s.strategy_id " +
		"WHERE s.strategy_id < ").int(filter.Before)
	if filter.State != "" {
		q.sql(" AND " + state + " = ").bind(string(filter.State))
	}
	if search := strings.TrimSpace(filter.Search); search != "" {
		id, _ := strconv.ParseInt(search, 10, 64) // 0, which is no strategy, for a name
		q.sql(" AND (s.strategy_id = ").int(id).sql(" OR s.strategy_desc LIKE ").bind("%" + literalLike.Replace(search) + "%").sql(" ESCAPE '!')")
	}
	err = q.sql(" ORDER BY s.strategy_id DESC LIMIT ").int(int64(filter.Limit)).each(ctx, db, func(rows *sql.Rows) error {
		f := overview.Figures{Money: map[string]overview.Money{}}
		err := rows.Scan(&f.ID, &f.Name, &f.State, &f.Version, &f.AssembledAt)
		page = append(page, f)
		return err
	})
	return page, err
}

func (r minuteRow) point() overview.Traffic {
	return overview.Traffic{At: time.UnixMilli(r.StartsAt).UTC(), Draws: r.Draws, Wins: r.Wins}
}

// EachLiveVersion holds one version's rules at a time, since each may be megabytes.
func (s *Store) EachLiveVersion(ctx context.Context, ids []int64, use func(int64, strategy.Version) error) error {
	q := new(query).sql("SELECT v.strategy_id, v.version, v.created_at, v.rules FROM strategy_head h " +
		"JOIN strategy_version v ON v.strategy_id = h.strategy_id AND v.version = h.version WHERE h.strategy_id").inNumbers(ids)
	return q.each(ctx, s.read, func(rows *sql.Rows) error {
		var row versionRow
		if err := rows.Scan(&row.StrategyID, &row.Version, &row.CreatedAt, &row.Rules); err != nil {
			return err
		}
		return use(row.StrategyID, strategy.Version{Number: row.Version, Rules: row.Rules, CreatedAt: time.UnixMilli(row.CreatedAt)})
	})
}

// Points reads one range of draw_minute's primary key.
func (s *Store) Points(ctx context.Context, id int64, since time.Time, step time.Duration) (points []overview.Traffic, err error) {
	q := new(query).sql("SELECT starts_at - (starts_at - ").int(since.UnixMilli()).sql(") % ").int(step.Milliseconds()).
		sql(", SUM(draws), SUM(wins) FROM draw_minute WHERE strategy_id = ").int(id).sql(" AND starts_at >= ").int(since.UnixMilli()).sql(" GROUP BY 1")
	err = q.each(ctx, s.read, func(rows *sql.Rows) error {
		var row minuteRow
		err := rows.Scan(&row.StartsAt, &row.Draws, &row.Wins)
		points = append(points, row.point())
		return err
	})
	return points, err
}

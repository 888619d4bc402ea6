// Package bigmarket turns the MySQL tables of big-market, the Java raffle whose
// rule design Tombola follows, into strategy files.
package bigmarket

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"
)

// The tables of the configuration database.
const (
	tableAward         = "award"
	tableStrategy      = "strategy"
	tableStrategyAward = "strategy_award"
	tableRule          = "strategy_rule"
	tableTree          = "rule_tree"
	tableNode          = "rule_tree_node"
	tableLine          = "rule_tree_node_line"
	tableActivity      = "raffle_activity"
)

// Row is a row's text by column. Forks differ in their columns and types, so
// nothing is assumed of either. NULL and a missing column are both absent.
type Row map[string]string

// text is a column without the spaces around it.
func (r Row) text(column string) string { return strings.TrimSpace(r[column]) }

func (r Row) number(column string) (int64, bool) {
	number, err := strconv.ParseInt(r.text(column), 10, 64)
	return number, err == nil
}

// Prize names one award in one strategy.
type Prize struct{ Strategy, Award int64 }

// Source is what was read from big-market.
type Source struct {
	// Tables holds the rows of each table that exists, in the order of their ids.
	Tables map[string][]Row
	// Wins counts the win records. It is nil when no user database was read.
	Wins map[Prize]int64
}

// catalog is a Source indexed as big-market looks its rows up.
type catalog struct {
	wins                                   map[Prize]int64
	awards                                 map[int64][]Row  // by award
	titles                                 map[int64]string // of the awards that every strategy calls the same
	strategies, offered, rules, activities map[int64][]Row  // by strategy
	trees, nodes, lines                    map[string][]Row
}

func newCatalog(source Source) *catalog {
	byNumber := func(table, column string) map[int64][]Row {
		return groupBy(source.Tables[table], func(r Row) int64 {
			id, _ := r.number(column)
			return id
		})
	}
	byTree := func(table string) map[string][]Row {
		return groupBy(source.Tables[table], func(r Row) string { return collate(r["tree_id"]) })
	}
	titles := map[int64]string{}
	for id, rows := range byNumber(tableStrategyAward, "award_id") {
		title := rows[0].text("award_title")
		if !slices.ContainsFunc(rows, func(r Row) bool { return r.text("award_title") != title }) {
			titles[id] = title
		}
	}
	return &catalog{
		titles: titles, wins: source.Wins, awards: byNumber(tableAward, "award_id"),
		strategies: byNumber(tableStrategy, "strategy_id"), offered: byNumber(tableStrategyAward, "strategy_id"),
		rules: byNumber(tableRule, "strategy_id"), activities: byNumber(tableActivity, "strategy_id"),
		trees: byTree(tableTree), nodes: byTree(tableNode), lines: byTree(tableLine),
	}
}

// strategyIDs lists every strategy that has a row of its own or an award.
func (c *catalog) strategyIDs() []int64 {
	ids := slices.AppendSeq(slices.Collect(maps.Keys(c.strategies)), maps.Keys(c.offered))
	slices.Sort(ids)
	return slices.Compact(ids)
}

// collate gives the form in which MySQL compares a name.
func collate(name string) string { return strings.ToLower(strings.TrimSpace(name)) }

func groupBy[Key comparable](rows []Row, key func(Row) Key) map[Key][]Row {
	groups := map[Key][]Row{}
	for _, row := range rows {
		k := key(row)
		groups[k] = append(groups[k], row)
	}
	return groups
}

// sortBy orders rows by a number, keeping the order of equals.
func sortBy(rows []Row, column string) {
	slices.SortStableFunc(rows, func(a, b Row) int {
		x, _ := a.number(column)
		y, _ := b.number(column)
		return cmp.Compare(x, y)
	})
}

// first is the first row, or an empty one.
func first(rows []Row) Row {
	if len(rows) == 0 {
		return nil
	}
	return rows[0]
}

// distinct lists the different values that rows give a column.
func distinct(rows []Row, column string) []string {
	var values []string
	for _, row := range rows {
		if value := row.text(column); !slices.Contains(values, value) {
			values = append(values, value)
		}
	}
	return values
}

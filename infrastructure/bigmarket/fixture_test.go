package bigmarket

import (
	"maps"
	"slices"
	"strings"
)

// table makes rows from a line of columns and a line for each row, split at |.
func table(columns string, lines ...string) []Row {
	rows := []Row{}
	for _, line := range lines {
		row := Row{}
		for i, value := range strings.Split(line, "|") {
			if value != "NULL" {
				row[strings.Split(columns, "|")[i]] = value
			}
		}
		rows = append(rows, row)
	}
	return rows
}

func edges(lines ...string) []Row {
	rows := table("rule_node_from|rule_limit_type|rule_limit_value|rule_node_to", lines...)
	for _, row := range rows {
		row["tree_id"] = "gate"
	}
	return rows
}

const (
	unlocked = "rule_lock|EQUAL|ALLOW|rule_stock"
	locked   = "rule_lock|EQUAL|TAKE_OVER|rule_luck_award"
	soldOut  = "rule_stock|EQUAL|ALLOW|rule_luck_award"
)

// fixture is a source without a quirk, for a test to add one to.
type fixture Source

func newFixture() *fixture {
	return &fixture{Tables: map[string][]Row{
		tableAward:    table("award_id|award_key|award_config|award_desc", "1|user_credit_random|5,50|Credit", "2|voucher|MUG|A mug", "3|voucher|BIKE|A bike", "4|voucher|PIN|A pin"),
		tableStrategy: table("strategy_id|strategy_desc|rule_models", "7|Harvest|rule_blacklist,rule_weight"),
		tableStrategyAward: table("strategy_id|award_id|award_title|award_subtitle|award_count|award_count_surplus|award_rate|rule_models|sort",
			"7|1|Coins|NULL|900|800|0.7000|gate|1", "7|2|Mug|Blue|50|40|0.2500|gate|2", "7|3|Bike|NULL|5|4|0.0500|gate|3"),
		tableRule:     table("strategy_id|award_id|rule_model|rule_value", "7|NULL|rule_blacklist|1:eve,mallory", "7|NULL|rule_weight|5:2,3 9:3"),
		tableTree:     table("tree_id|tree_node_rule_key", "gate|rule_lock"),
		tableNode:     table("tree_id|rule_key|rule_value", "gate|rule_lock|3", "gate|rule_luck_award|1:2,3", "gate|rule_stock|NULL"),
		tableLine:     edges(unlocked, locked, soldOut),
		tableActivity: table("strategy_id|begin_date_time|end_date_time|state", "7|2026-09-01 08:00:00|2036-10-01 20:00:00|open"),
	}}
}

// quirk is one change to a fixture.
type quirk func(*fixture)

func set(table string, row int, column, value string) quirk {
	return func(f *fixture) {
		if f.Tables[table][row][column] = value; value == "NULL" {
			delete(f.Tables[table][row], column)
		}
	}
}

// twin adds a copy of a row that differs in one column.
func twin(table string, row int, column, value string) quirk {
	return func(f *fixture) {
		f.Tables[table] = append(f.Tables[table], maps.Clone(f.Tables[table][row]))
		set(table, len(f.Tables[table])-1, column, value)(f)
	}
}

func without(tables ...string) quirk {
	return func(f *fixture) {
		maps.DeleteFunc(f.Tables, func(name string, _ []Row) bool { return slices.Contains(tables, name) })
	}
}

func lines(rows ...string) quirk { return func(f *fixture) { f.Tables[tableLine] = edges(rows...) } }

func rules(rows ...string) quirk {
	return func(f *fixture) {
		f.Tables[tableRule] = append(f.Tables[tableRule], table("strategy_id|award_id|rule_model|rule_value", rows...)...)
	}
}

func won(award, count int64) quirk {
	return func(f *fixture) { f.Wins = map[Prize]int64{{7, award}: count, {8, award}: 1000} }
}

func all(quirks ...quirk) quirk {
	return func(f *fixture) {
		for _, change := range quirks {
			change(f)
		}
	}
}

// beforeTrees is a fork from before there were trees, whose award 3 has a list of rules.
func beforeTrees(list string) quirk {
	return all(without(tableTree, tableNode, tableLine), set(tableStrategyAward, 0, "rule_models", "rule_random"),
		set(tableStrategyAward, 1, "rule_models", "rule_luck_award"), set(tableStrategyAward, 2, "rule_models", list))
}

package main

import (
	"database/sql"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"
)

func init() { cases["import"] = benchCase{run: benchImport} }

const importedStrategies = 1000

// bigMarket makes 1,000 strategies of ten awards, each with a chain, a tree of
// its own and an activity, and 100,000 win records.
const bigMarket = `
CREATE TABLE digit AS SELECT 0 AS n UNION SELECT 1 UNION SELECT 2 UNION SELECT 3 UNION SELECT 4 UNION SELECT 5 UNION SELECT 6 UNION SELECT 7 UNION SELECT 8 UNION SELECT 9;
CREATE TABLE strategy AS SELECT 1 + a.n + 10*b.n + 100*c.n AS strategy_id, 'Wheel' AS strategy_desc, 'rule_blacklist,rule_weight' AS rule_models
  FROM digit a, digit b, digit c;
CREATE TABLE award AS SELECT 100 + n AS award_id, 'user_credit_random' AS award_key, '1,100' AS award_config, 'Points' AS award_desc FROM digit;
CREATE TABLE strategy_award AS SELECT strategy_id, 100 + n AS award_id, 'Points' AS award_title, 100 AS award_count, 95 AS award_count_surplus,
  0.1 AS award_rate, CONCAT('tree_', strategy_id) AS rule_models, 1 + n AS sort FROM strategy, digit;
CREATE TABLE strategy_rule AS SELECT strategy_id, 'rule_blacklist' AS rule_model, '100:user001,user002' AS rule_value FROM strategy
  UNION ALL SELECT strategy_id, 'rule_weight', '10:102,103 70:106,107' FROM strategy;
CREATE TABLE rule_tree AS SELECT CONCAT('tree_', strategy_id) AS tree_id, 'rule_lock' AS tree_node_rule_key FROM strategy;
CREATE TABLE rule_tree_node AS SELECT tree_id, 'rule_lock' AS rule_key, '3' AS rule_value FROM rule_tree
  UNION ALL SELECT tree_id, 'rule_stock', NULL FROM rule_tree UNION ALL SELECT tree_id, 'rule_luck_award', '100:1,10' FROM rule_tree;
CREATE TABLE rule_tree_node_line AS SELECT tree_id, 'rule_lock' AS rule_node_from, 'rule_stock' AS rule_node_to, 'EQUAL' AS rule_limit_type, 'ALLOW' AS rule_limit_value FROM rule_tree
  UNION ALL SELECT tree_id, 'rule_lock', 'rule_luck_award', 'EQUAL', 'TAKE_OVER' FROM rule_tree
  UNION ALL SELECT tree_id, 'rule_stock', 'rule_luck_award', 'EQUAL', 'ALLOW' FROM rule_tree;
CREATE TABLE raffle_activity AS SELECT strategy_id, '2027-01-01 00:00:00' AS begin_date_time, '2099-01-01 00:00:00' AS end_date_time, 'open' AS state FROM strategy;
CREATE TABLE user_award_record_000 AS SELECT strategy_id, award_id FROM strategy_award, digit`

func benchImport(b *bench) error {
	dsn, err := b.newDatabase()
	if err != nil {
		return err
	}
	db, err := sql.Open("mysql", dsn)
	if err != nil {
		return err
	}
	defer db.Close()
	for statement := range strings.SplitSeq(bigMarket, ";") {
		if _, err := db.Exec(statement); err != nil {
			return err
		}
	}
	for round := range b.rounds {
		out := filepath.Join(b.dir, fmt.Sprint("imported", round))
		command := exec.Command(b.binary, "import", "big-market", "--from", dsn, "--user-db", dsn, "--out", out)
		command.Stderr = os.Stderr
		started := time.Now()
		if err := command.Run(); err != nil {
			return err
		}
		took := time.Since(started)
		files, err := os.ReadDir(out)
		if err != nil {
			return err
		}
		if len(files) != importedStrategies {
			return fmt.Errorf("%d files were written for %d strategies", len(files), importedStrategies)
		}
		fmt.Printf("%d strategies of 10 awards, with 100,000 win records: read, written and checked in %s\n", len(files), took.Round(10*time.Millisecond))
	}
	return nil
}

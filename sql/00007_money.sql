-- Money is counted by unit. The empty unit is that of amounts that name none.

/* unless strategy.unit_budgets is there */
ALTER TABLE strategy ADD unit_budgets TEXT NULL; -- a JSON object of decimals by unit, in place of budget

-- A fixed amount has only amount_min. They are text, since trailing zeros set the steps of a range.
/* unless strategy_award.amount_min is there */
ALTER TABLE strategy_award ADD amount_min VARCHAR(32) NULL, ADD amount_max VARCHAR(32) NULL, ADD cost DECIMAL(18,6) NULL, ADD unit VARBINARY(64) NULL;

/* unless draw_outcome.unit is there */
ALTER TABLE draw_outcome ADD unit VARBINARY(64) NOT NULL DEFAULT '', ADD cost BIGINT NOT NULL DEFAULT 0;

-- paid is the amounts and costs of the flushed wins, whatever became of them. It stops at the largest BIGINT.
-- They all count under unit, those from before the award had one too. 00012 fills it in.
/* unless award_stock.paid is there */
ALTER TABLE award_stock ADD unit VARBINARY(64) NOT NULL DEFAULT '', ADD paid BIGINT NOT NULL DEFAULT 0;

-- What has been spent of each unit that the live version limits. A commit holds the head before it takes a row here.
CREATE TABLE IF NOT EXISTS strategy_budget (
  strategy_id BIGINT NOT NULL,
  unit        VARBINARY(64) NOT NULL,
  spent       BIGINT NOT NULL,
  PRIMARY KEY (strategy_id, unit)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4;

/* while strategy_head.spent is there */
DELETE FROM strategy_budget;

/* while strategy_head.spent is there */
INSERT INTO strategy_budget SELECT strategy_id, '', spent FROM strategy_head WHERE version > 0;

/* while strategy_head.spent is there */
ALTER TABLE strategy_head DROP spent;

/* while strategy_flush.paid is there */
ALTER TABLE strategy_flush DROP paid;

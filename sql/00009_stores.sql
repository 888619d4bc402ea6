-- An award is retired while no draw can win it: its strategy is closed, or the
-- live version lacks it. Redis keeps nothing for it.
/* unless award_stock.retired is there */
ALTER TABLE award_stock ADD COLUMN retired BOOLEAN NOT NULL DEFAULT 0;

UPDATE award_stock SET retired = 1 WHERE strategy_id IN (SELECT strategy_id FROM strategy_head WHERE state = 'closed');

-- One row, which the readiness check writes to learn whether a commit succeeds.
CREATE TABLE IF NOT EXISTS readiness_probe (
  id      INT NOT NULL,
  token   BIGINT NOT NULL,
  padding MEDIUMBLOB NULL,
  PRIMARY KEY (id)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4;

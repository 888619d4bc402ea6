-- What many draws have in common is stored once, and draw.outcome_id names it.
-- The statement that commits draws fails unless their outcomes are here.
CREATE TABLE IF NOT EXISTS draw_outcome (
  strategy_id BIGINT NOT NULL,
  outcome_id  BIGINT NOT NULL, -- a hash of the other columns, or the id of a draw that this file moved
  version     BIGINT NOT NULL,
  position    SMALLINT NOT NULL,
  award_title VARCHAR(255) NOT NULL,
  award_value VARCHAR(255) NOT NULL,
  pool        VARBINARY(32) NOT NULL,
  picked      BIGINT NOT NULL,
  path        BLOB NOT NULL,
  PRIMARY KEY (strategy_id, outcome_id)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4;

-- First, so that no instance that is still running can add a draw behind the move.
/* while draw.picked is there */
ALTER TABLE draw RENAME COLUMN picked TO outcome_id;

/* while draw.path is there */
INSERT INTO draw_outcome
SELECT strategy_id, id, version, position, award_title, award_value, pool, outcome_id, path FROM draw
WHERE NOT EXISTS (SELECT 1 FROM draw_outcome o WHERE o.strategy_id = draw.strategy_id AND o.outcome_id = draw.id);

/* while draw.path is there */
UPDATE draw SET outcome_id = id;

/* while draw.path is there */
ALTER TABLE draw DROP version, DROP position, DROP award_title, DROP award_value, DROP pool, DROP path, ENGINE=InnoDB;

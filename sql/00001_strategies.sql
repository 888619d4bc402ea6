-- Ids that people choose are VARBINARY: it is the one type that MySQL and
-- MariaDB both compare byte for byte. Moments are epoch milliseconds, and
-- amounts are millionths.

-- One row. The name keeps two databases apart in one Redis.
CREATE TABLE IF NOT EXISTS installation (
  id   INT NOT NULL,
  name VARCHAR(32) NOT NULL,
  PRIMARY KEY (id)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4;

-- The six configuration tables. They may be edited by hand; nothing in them
-- reaches a player before the strategy is assembled.

CREATE TABLE IF NOT EXISTS strategy (
  strategy_id    BIGINT NOT NULL,
  strategy_desc  VARCHAR(255) NOT NULL DEFAULT '',
  fallback_award BIGINT NULL,
  timezone       VARCHAR(64) NULL,
  starts_at      VARCHAR(64) NULL,
  ends_at        VARCHAR(64) NULL,
  limit_day      BIGINT NULL,
  limit_month    BIGINT NULL,
  limit_total    BIGINT NULL,
  budget         DECIMAL(18,6) NULL,
  webhook        VARCHAR(2048) NULL,
  PRIMARY KEY (strategy_id)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4;

CREATE TABLE IF NOT EXISTS strategy_award (
  strategy_id         BIGINT NOT NULL,
  award_id            BIGINT NOT NULL,
  sort                INT NOT NULL DEFAULT 0,
  award_title         VARCHAR(255) NOT NULL,
  award_subtitle      VARCHAR(255) NULL,
  award_value         VARCHAR(255) NULL,
  award_rate          DECIMAL(30,18) NOT NULL,
  rate_is_chance      BOOLEAN NOT NULL DEFAULT 0, -- award_rate is a percentage, not a weight
  award_count         BIGINT NULL, -- NULL is unlimited
  award_count_surplus BIGINT NULL, -- written by the worker, never read by a draw
  tree_id             VARBINARY(64) NULL,
  max_per_user        BIGINT NULL,
  pity                BIGINT NULL,
  release_mode        VARCHAR(16) NULL,
  sku                 VARBINARY(128) NULL,
  claim_within        VARCHAR(64) NULL,
  codes               BOOLEAN NOT NULL DEFAULT 0,
  PRIMARY KEY (strategy_id, award_id)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4;

CREATE TABLE IF NOT EXISTS strategy_rule (
  strategy_id BIGINT NOT NULL,
  sort        INT NOT NULL,
  rule_model  VARCHAR(32) NOT NULL,
  rule_value  MEDIUMTEXT NOT NULL,
  attribute   VARCHAR(64) NULL,
  award_ids   TEXT NULL, -- a JSON list
  PRIMARY KEY (strategy_id, sort)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4;

CREATE TABLE IF NOT EXISTS rule_tree (
  strategy_id        BIGINT NOT NULL,
  tree_id            VARBINARY(64) NOT NULL,
  sort               INT NOT NULL DEFAULT 0,
  tree_node_rule_key VARBINARY(64) NOT NULL, -- the root
  PRIMARY KEY (strategy_id, tree_id)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4;

CREATE TABLE IF NOT EXISTS rule_tree_node (
  strategy_id BIGINT NOT NULL,
  tree_id     VARBINARY(64) NOT NULL,
  rule_key    VARBINARY(64) NOT NULL,
  sort        INT NOT NULL DEFAULT 0,
  rule_model  VARCHAR(32) NULL, -- NULL is the same as rule_key
  rule_value  TEXT NULL,
  PRIMARY KEY (strategy_id, tree_id, rule_key)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4;

CREATE TABLE IF NOT EXISTS rule_tree_node_line (
  strategy_id      BIGINT NOT NULL,
  tree_id          VARBINARY(64) NOT NULL,
  rule_node_from   VARBINARY(64) NOT NULL,
  rule_limit_value VARBINARY(16) NOT NULL, -- ALLOW or TAKE_OVER
  rule_node_to     VARBINARY(64) NOT NULL,
  PRIMARY KEY (strategy_id, tree_id, rule_node_from, rule_limit_value)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4;

-- The rest belongs to the engine.

CREATE TABLE IF NOT EXISTS strategy_version (
  strategy_id BIGINT NOT NULL,
  version     BIGINT NOT NULL,
  rules_hash  CHAR(64) NOT NULL,
  secret_hash CHAR(64) NOT NULL,
  secret      BLOB NOT NULL,
  created_at  BIGINT NOT NULL,
  created_by  VARCHAR(64) NOT NULL,
  rules       LONGBLOB NOT NULL,
  PRIMARY KEY (strategy_id, version)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4;

-- Every commit of draws reads this row under a shared lock, so an update to it
-- waits for the commits in flight and binds all later ones.
CREATE TABLE IF NOT EXISTS strategy_head (
  strategy_id  BIGINT NOT NULL,
  state        VARCHAR(8) NOT NULL DEFAULT 'draft',
  version      BIGINT NOT NULL DEFAULT 0,
  assembled_at BIGINT NOT NULL DEFAULT 0,
  revision     BIGINT NOT NULL DEFAULT 0,
  sealed_id    BIGINT NOT NULL DEFAULT 0, -- no draw with this id or a lower one can commit any more
  spent        BIGINT NOT NULL DEFAULT 0, -- kept current while there is a budget
  PRIMARY KEY (strategy_id)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4;

-- Edits and flushes of a strategy take turns by locking this row.
CREATE TABLE IF NOT EXISTS strategy_flush (
  strategy_id BIGINT NOT NULL,
  flushed_id  BIGINT NOT NULL DEFAULT 0, -- draws up to this id are counted
  paid        BIGINT NOT NULL DEFAULT 0, -- their amounts; it stops at the largest BIGINT
  PRIMARY KEY (strategy_id)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4;

CREATE TABLE IF NOT EXISTS admin_log (
  id          BIGINT NOT NULL,
  strategy_id BIGINT NOT NULL, -- 0 for an action on no strategy
  created_at  BIGINT NOT NULL,
  actor       VARCHAR(64) NOT NULL,
  action      VARCHAR(64) NOT NULL,
  changes     MEDIUMTEXT NOT NULL, -- a JSON list
  PRIMARY KEY (id),
  KEY admin_log_strategy (strategy_id, id)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4;

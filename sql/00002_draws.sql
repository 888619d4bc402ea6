-- The record. Rows are only ever added, and the three unique keys decide every
-- race, whatever Redis believes.
CREATE TABLE IF NOT EXISTS draw (
  strategy_id BIGINT NOT NULL,
  id          BIGINT NOT NULL,
  user_id     VARBINARY(128) NOT NULL,
  number      BIGINT NOT NULL,
  request_id  VARBINARY(128) NOT NULL,
  part        SMALLINT NOT NULL,
  version     BIGINT NOT NULL,
  award_id    BIGINT NOT NULL, -- 0 is no win
  slot        BIGINT NOT NULL, -- from 1. A draw that took none holds its id less 2^63, so that draw_slot lists any award's wins.
  position    SMALLINT NOT NULL,
  award_title VARCHAR(255) NOT NULL,
  award_value VARCHAR(255) NOT NULL DEFAULT '',
  amount      BIGINT NULL,
  pool        VARBINARY(32) NOT NULL,
  picked      BIGINT NOT NULL,
  path        BLOB NOT NULL, -- a VARBINARY as long would have MySQL copy its whole width for each row
  attributes  VARBINARY(4096) NOT NULL DEFAULT '', -- on part 0
  player      BLOB NULL, -- the player's counts after this draw, on the last part
  created_at  BIGINT NOT NULL,
  PRIMARY KEY (strategy_id, id),
  UNIQUE KEY draw_number (strategy_id, user_id, number),
  UNIQUE KEY draw_request (strategy_id, user_id, request_id, part),
  UNIQUE KEY draw_slot (strategy_id, award_id, slot)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4;

-- The stock of each award that was ever assembled.
CREATE TABLE IF NOT EXISTS award_stock (
  strategy_id BIGINT NOT NULL,
  award_id    BIGINT NOT NULL,
  stock       BIGINT NULL,
  needs_codes BOOLEAN NOT NULL DEFAULT 0,
  codes       BIGINT NOT NULL DEFAULT 0,
  won         BIGINT NOT NULL DEFAULT 0,
  unslotted   BIGINT NOT NULL DEFAULT 0, -- won while the award was unlimited
  returned    BIGINT NOT NULL DEFAULT 0,
  mark        BIGINT NOT NULL DEFAULT 0, -- every slot up to this one is recorded
  PRIMARY KEY (strategy_id, award_id)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4;

-- Flushed draws, by where the roll landed and what was given.
CREATE TABLE IF NOT EXISTS draw_tally (
  strategy_id BIGINT NOT NULL,
  version     BIGINT NOT NULL,
  pool        VARBINARY(32) NOT NULL,
  picked      BIGINT NOT NULL,
  award_id    BIGINT NOT NULL,
  draws       BIGINT NOT NULL,
  PRIMARY KEY (strategy_id, version, pool, picked, award_id)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4;

-- Flushed draws, by the minute.
CREATE TABLE IF NOT EXISTS draw_minute (
  strategy_id BIGINT NOT NULL,
  starts_at   BIGINT NOT NULL,
  draws       BIGINT NOT NULL,
  wins        BIGINT NOT NULL,
  PRIMARY KEY (strategy_id, starts_at)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4;

CREATE TABLE IF NOT EXISTS draw_grant (
  strategy_id BIGINT NOT NULL,
  user_id     VARBINARY(128) NOT NULL,
  request_id  VARBINARY(128) NOT NULL,
  draws       BIGINT NOT NULL,
  created_at  BIGINT NOT NULL,
  created_by  VARCHAR(64) NOT NULL,
  PRIMARY KEY (strategy_id, user_id, request_id)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4;

-- The sum of a player's grants.
CREATE TABLE IF NOT EXISTS player_grant (
  strategy_id BIGINT NOT NULL,
  user_id     VARBINARY(128) NOT NULL,
  draws       BIGINT NOT NULL,
  PRIMARY KEY (strategy_id, user_id)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4;

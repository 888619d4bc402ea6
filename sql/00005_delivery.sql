-- Background work that was given up on.
CREATE TABLE IF NOT EXISTS dead_letter (
  id         BIGINT NOT NULL,
  kind       VARBINARY(32) NOT NULL,
  work_key   VARBINARY(255) NOT NULL,
  attempts   INT NOT NULL,
  last_error TEXT NOT NULL,
  created_at BIGINT NOT NULL,
  PRIMARY KEY (id),
  UNIQUE KEY dead_letter_work (kind, work_key),
  KEY dead_letter_kind (kind, id)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4;

-- The progress of a win. One without a row is pending. Whoever changes a win
-- holds its row, and that lock also guards its event.
CREATE TABLE IF NOT EXISTS win (
  strategy_id BIGINT NOT NULL,
  draw_id     BIGINT NOT NULL,
  award_id    BIGINT NOT NULL,
  stage       VARBINARY(12) NOT NULL, -- pending, claimed (and still pending), delivered, lapsed or voided
  lapses_at   BIGINT NULL, -- while it waits for a claim
  claimed_at  BIGINT NOT NULL, -- 0 for never, as in ended_at
  details     VARBINARY(4096) NOT NULL,
  ended_at    BIGINT NOT NULL,
  reason      VARCHAR(255) NOT NULL,
  announced   BOOLEAN NOT NULL, -- an event was queued for it
  owes        VARBINARY(8) NOT NULL, -- a move that the inventory refused
  PRIMARY KEY (strategy_id, draw_id),
  KEY win_stage (strategy_id, stage, draw_id),
  KEY win_award (strategy_id, award_id, stage, draw_id),
  KEY win_deadline (lapses_at)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4;

-- How far a strategy's draws have been followed, for claims or for its webhook.
-- Only a strategy that has used one has a row for it.
CREATE TABLE IF NOT EXISTS win_cursor (
  strategy_id BIGINT NOT NULL,
  purpose     VARBINARY(8) NOT NULL,
  from_id     BIGINT NOT NULL,
  at_id       BIGINT NOT NULL,
  until_id    BIGINT NOT NULL,
  awards      TEXT NULL, -- a JSON list
  PRIMARY KEY (purpose, strategy_id)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4;

-- Events in hand. The wins past the webhook's cursor wait too, and need no row.
CREATE TABLE IF NOT EXISTS webhook_event (
  strategy_id BIGINT NOT NULL,
  draw_id     BIGINT NOT NULL,
  type        VARBINARY(16) NOT NULL,
  attempts    INT NOT NULL,
  due_at      BIGINT NOT NULL, -- 0 before the first attempt
  PRIMARY KEY (strategy_id, draw_id),
  KEY webhook_event_due (strategy_id, due_at, draw_id)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4;

CREATE TABLE IF NOT EXISTS webhook_receiver (
  strategy_id      BIGINT NOT NULL,
  url              VARCHAR(2048) NOT NULL, -- of the live version
  secret           VARBINARY(128) NOT NULL,
  old_secret       VARBINARY(128) NOT NULL,
  old_secret_until BIGINT NOT NULL,
  failures         BIGINT NOT NULL,
  pauses           BIGINT NOT NULL,
  paused_until     BIGINT NOT NULL,
  last_error       TEXT NOT NULL,
  holder           VARBINARY(32) NOT NULL, -- the worker that sends to it
  held_until       BIGINT NOT NULL,
  PRIMARY KEY (strategy_id)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4;

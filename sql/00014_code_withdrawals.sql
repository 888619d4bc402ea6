-- Each request to withdraw all of a pool's codes, so that a repeat spares those imported since.
CREATE TABLE IF NOT EXISTS code_withdrawal (
  strategy_id BIGINT NOT NULL,
  award_id    BIGINT NOT NULL,
  request_id  VARBINARY(512) NOT NULL, -- 128 characters
  withdrawn   BIGINT NOT NULL,
  state       VARBINARY(12) NOT NULL, -- unfinished, finished, or stopped by an import
  PRIMARY KEY (strategy_id, award_id, request_id)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4;

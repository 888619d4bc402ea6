-- The nth code of an award goes to whoever wins its nth slot, so a draw writes
-- nothing here. A code is in one pool only, whatever the strategy.
CREATE TABLE IF NOT EXISTS coupon_code (
  strategy_id BIGINT NOT NULL,
  award_id    BIGINT NOT NULL,
  slot        BIGINT NOT NULL,
  code        VARBINARY(255) NOT NULL,
  PRIMARY KEY (strategy_id, award_id, slot),
  UNIQUE KEY coupon_code_code (code)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4;

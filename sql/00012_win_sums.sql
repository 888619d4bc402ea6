-- Wins and their money, by the quarter of an hour in which they were drawn. The flush adds each win
-- under the state won, and the change that ends a win adds it under delivered, voided or lapsed.
CREATE TABLE IF NOT EXISTS win_sum (
  strategy_id BIGINT NOT NULL,
  starts_at   BIGINT NOT NULL, -- or -1, for the strategy's whole life
  award_id    BIGINT NOT NULL,
  state       VARBINARY(12) NOT NULL,
  wins        BIGINT NOT NULL,
  high        BIGINT NOT NULL, -- the amounts and costs are high * 2^30 + low millionths, so that no sum overflows
  low         BIGINT NOT NULL,
  PRIMARY KEY (strategy_id, starts_at, award_id, state)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4;

DELETE FROM win_sum;

INSERT INTO win_sum
SELECT d.strategy_id, d.created_at - d.created_at % 900000, d.award_id, 'won', COUNT(*),
  SUM((COALESCE(d.amount, 0) + COALESCE(o.cost, 0)) >> 30), SUM((COALESCE(d.amount, 0) + COALESCE(o.cost, 0)) & 1073741823)
FROM draw d JOIN strategy_flush f ON f.strategy_id = d.strategy_id
LEFT JOIN draw_outcome o ON o.strategy_id = d.strategy_id AND o.outcome_id = d.outcome_id
WHERE d.award_id > 0 AND d.id <= f.flushed_id GROUP BY 1, 2, 3;

INSERT INTO win_sum
SELECT d.strategy_id, d.created_at - d.created_at % 900000, d.award_id, w.stage, COUNT(*),
  SUM((COALESCE(d.amount, 0) + COALESCE(o.cost, 0)) >> 30), SUM((COALESCE(d.amount, 0) + COALESCE(o.cost, 0)) & 1073741823)
FROM win w JOIN draw d ON d.strategy_id = w.strategy_id AND d.id = w.draw_id
LEFT JOIN draw_outcome o ON o.strategy_id = d.strategy_id AND o.outcome_id = d.outcome_id
WHERE w.stage IN ('delivered', 'voided', 'lapsed') GROUP BY 1, 2, 3, 4;

INSERT INTO win_sum SELECT strategy_id, -1, award_id, state, SUM(wins), SUM(high), SUM(low) FROM win_sum GROUP BY strategy_id, award_id, state;

UPDATE award_stock SET paid = COALESCE((
  SELECT CASE WHEN high + (low >> 30) >= 8589934592 THEN 9223372036854775807 ELSE high * 1073741824 + low END FROM win_sum w
  WHERE w.strategy_id = award_stock.strategy_id AND w.starts_at = -1 AND w.award_id = award_stock.award_id AND w.state = 'won'), 0);

-- So many of an award's slots are recorded. A draw that says "sold out" commits only if this bears it out.
CREATE TABLE IF NOT EXISTS award_sellout (
  strategy_id BIGINT NOT NULL,
  award_id    BIGINT NOT NULL,
  won         BIGINT NOT NULL,
  mark        BIGINT NOT NULL, -- as in award_stock, where only the sweep raises it
  PRIMARY KEY (strategy_id, award_id)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4;

-- An award's returned units and coupon codes, as they stood for the draws above after_id.
CREATE TABLE IF NOT EXISTS award_supply (
  strategy_id BIGINT NOT NULL,
  award_id    BIGINT NOT NULL,
  after_id    BIGINT NOT NULL,
  returned    BIGINT NOT NULL,
  codes       BIGINT NOT NULL,
  PRIMARY KEY (strategy_id, award_id, after_id)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4;

DELETE FROM award_supply;

INSERT INTO award_supply SELECT strategy_id, award_id, 0, returned, codes FROM award_stock WHERE returned > 0 OR codes > 0;

-- It changes whenever a unit comes back on sale, and binds only the draws that rest on that.
/* unless strategy_head.returns_revision is there */
ALTER TABLE strategy_head ADD returns_revision BIGINT NOT NULL DEFAULT 0;

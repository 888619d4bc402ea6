-- Whoever moves a SKU's units holds its row. That lock also guards the ledger
-- lines, holds and reservations that name the SKU.
CREATE TABLE IF NOT EXISTS sku (
  sku       VARBINARY(128) NOT NULL,
  available BIGINT NOT NULL,
  frozen    BIGINT NOT NULL,
  deducted  BIGINT NOT NULL,
  damaged   BIGINT NOT NULL,
  moves     BIGINT NOT NULL, -- the number of its last ledger line
  PRIMARY KEY (sku)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4;

-- Rows are only ever added. A SKU's lines are numbered from 1 in the order of
-- their commits, so a reader that follows the numbers skips none.
CREATE TABLE IF NOT EXISTS sku_ledger (
  sku        VARBINARY(128) NOT NULL,
  number     BIGINT NOT NULL,
  move       VARBINARY(8) NOT NULL, -- receive, freeze, deduct, release or damage
  quantity   BIGINT NOT NULL,
  source     VARBINARY(8) NOT NULL, -- what the reference names: request, order or award
  reference  VARBINARY(128) NOT NULL,
  actor      VARBINARY(64) NOT NULL,
  created_at BIGINT NOT NULL,
  PRIMARY KEY (sku, number)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4;

-- The request id of each receipt and write-off.
CREATE TABLE IF NOT EXISTS sku_request (
  sku        VARBINARY(128) NOT NULL,
  request_id VARBINARY(128) NOT NULL,
  move       VARBINARY(8) NOT NULL,
  quantity   BIGINT NOT NULL,
  PRIMARY KEY (sku, request_id)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4;

-- The share of a SKU's frozen and deducted units that belongs to an award.
CREATE TABLE IF NOT EXISTS sku_hold (
  sku       VARBINARY(128) NOT NULL,
  reference VARBINARY(128) NOT NULL,
  frozen    BIGINT NOT NULL,
  deducted  BIGINT NOT NULL,
  PRIMARY KEY (sku, reference)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4;

-- Kept for good, since order_id is the idempotency key.
CREATE TABLE IF NOT EXISTS reservation (
  order_id    VARBINARY(128) NOT NULL,
  state       VARBINARY(8) NOT NULL, -- frozen, deducted, released or expired
  items       TEXT NOT NULL, -- a line for each SKU: quantity, space, SKU. Empty when a release came first.
  ttl_seconds BIGINT NOT NULL, -- 0 with auto_confirm
  created_at  BIGINT NOT NULL,
  ended_at    BIGINT NULL,
  due_at      BIGINT NULL, -- when the worker next takes it up
  attempts    INT NOT NULL DEFAULT 0, -- the worker's that failed
  PRIMARY KEY (order_id),
  KEY reservation_due (due_at)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4;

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

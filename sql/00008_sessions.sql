-- A console session is a signed cookie, so only its sign-out is stored. The row
-- may go once the cookie has expired. The shard key is session_id.
CREATE TABLE IF NOT EXISTS ended_session (
  session_id VARBINARY(64) NOT NULL,
  expires_at BIGINT NOT NULL,
  PRIMARY KEY (session_id)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4;

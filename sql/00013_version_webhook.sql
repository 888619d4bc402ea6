-- A webhook's URL may hold a token, so from edition 2 on it stands beside the rules, which auditors get.
/* unless strategy_version.webhook is there */
ALTER TABLE strategy_version ADD webhook VARCHAR(2048) NOT NULL DEFAULT '';

-- 1 from a receiver's answer of 410 until an admin retries or gives another URL.
/* unless webhook_receiver.gone is there */
ALTER TABLE webhook_receiver ADD COLUMN gone BOOLEAN NOT NULL DEFAULT 0;

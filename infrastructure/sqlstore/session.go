package sqlstore

import (
	"context"
	"time"

	"gorm.io/gorm"
)

type endedSessionRow struct {
	SessionID string `gorm:"primaryKey"`
	ExpiresAt int64
}

func (endedSessionRow) TableName() string { return "ended_session" }

// EndSession stores a sign-out, and drops those whose cookies have expired.
func (s *Store) EndSession(ctx context.Context, id string, expires time.Time) error {
	// Apart from the insert, which then stays on one shard.
	err := s.transact(ctx, func(tx *gorm.DB) error {
		return tx.Where("expires_at < ?", s.now().UnixMilli()).Delete(&endedSessionRow{}).Error
	})
	if err != nil {
		return err
	}
	return s.transact(ctx, func(tx *gorm.DB) error {
		return insert(tx, []endedSessionRow{{id, expires.UnixMilli()}}, keepExisting("session_id"))
	})
}

// SessionEnded reports whether a session was signed out.
func (s *Store) SessionEnded(ctx context.Context, id string) (bool, error) {
	var count int64
	err := s.read.WithContext(ctx).Model(&endedSessionRow{}).Where("session_id = ?", id).Count(&count).Error
	return count > 0, err
}

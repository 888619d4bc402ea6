package sqlstore

import (
	"context"
	"strings"
	"time"

	"gorm.io/gorm"

	"github.com/tombola-engine/tombola/domain/deadletter"
)

type deadLetterRow struct {
	ID            int64 `gorm:"primaryKey;autoIncrement:false"`
	Kind, WorkKey string
	Attempts      int
	LastError     string
	CreatedAt     int64 `gorm:"autoCreateTime:false"`
}

func (deadLetterRow) TableName() string { return "dead_letter" }

const maxErrorBytes = 500

// errorText makes any message fit for a column.
func errorText(text string) string {
	return strings.ToValidUTF8(text[:min(len(text), maxErrorBytes)], "")
}

// bury stores dead letters in the transaction that gives up their work. It sets
// their ids and times.
func (s *Store) bury(tx *gorm.DB, letters ...deadletter.Letter) error {
	rows := make([]deadLetterRow, len(letters))
	for i, letter := range letters {
		rows[i] = deadLetterRow{s.ids.next(s.Now(), 1, 0), letter.Kind, letter.Key, letter.Attempts, errorText(letter.LastError), s.now().UnixMilli()}
	}
	return insert(tx, rows, overwrite([]string{"kind", "work_key"}, "id", "attempts", "last_error", "created_at"))
}

// DeadLetters lists the letters below an id, newest first. An empty kind lists all.
func (s *Store) DeadLetters(ctx context.Context, kind string, before int64, limit int) ([]deadletter.Letter, error) {
	db := s.read.WithContext(ctx).Where("id < ?", before)
	if kind != "" {
		db = db.Where("kind = ?", kind)
	}
	var rows []deadLetterRow
	err := db.Order("id DESC").Limit(limit).Find(&rows).Error
	letters := make([]deadletter.Letter, len(rows))
	for i, row := range rows {
		letters[i] = deadletter.Letter{
			ID: row.ID, Kind: row.Kind, Key: row.WorkKey, Attempts: row.Attempts, LastError: row.LastError, CreatedAt: time.UnixMilli(row.CreatedAt).UTC(),
		}
	}
	return letters, err
}

// RemoveDeadLetters goes by id, so it spares a letter whose work has failed again since.
func (s *Store) RemoveDeadLetters(ctx context.Context, action string, letters []deadletter.Letter) error {
	ids, names := make([]int64, len(letters)), make([]string, len(letters))
	for i, letter := range letters {
		ids[i], names[i] = letter.ID, letter.Kind+" "+letter.Key
	}
	return s.transact(ctx, func(tx *gorm.DB) error {
		if err := tx.Where("id IN ?", ids).Delete(&deadLetterRow{}).Error; err != nil {
			return err
		}
		return s.log(ctx, tx, 0, action, names)
	})
}

// maxCounted bounds what a scrape reads.
const maxCounted = 100_000

// CountDeadLetters counts the letters of one kind, up to 100,000.
func (s *Store) CountDeadLetters(ctx context.Context, kind string) (count int64, err error) {
	err = s.read.WithContext(ctx).Raw("SELECT COUNT(*) FROM (SELECT 1 FROM dead_letter WHERE kind = ? LIMIT ?) letters", kind, maxCounted).Scan(&count).Error
	return count, err
}

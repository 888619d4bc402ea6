package sqlstore

import (
	"cmp"
	"context"
	"time"

	"gorm.io/gorm"

	"github.com/tombola-engine/tombola/domain"
	"github.com/tombola-engine/tombola/domain/raffle"
	"github.com/tombola-engine/tombola/domain/strategy"
)

type versionRow struct {
	StrategyID, Version   int64
	RulesHash, SecretHash string
	Secret, Rules         []byte
	CreatedAt             int64 `gorm:"autoCreateTime:false"`
	CreatedBy, Webhook    string
}

func (versionRow) TableName() string { return "strategy_version" }

// Saved reads a strategy's rows and head as of one moment.
func (s *Store) Saved(ctx context.Context, id int64) (saved raffle.Saved, err error) {
	err = s.snapshot(ctx, func(tx *gorm.DB) error {
		saved, err = savedOf(tx, id)
		return err
	})
	if err == nil && saved.State == "" {
		err = raffle.NotFound(id)
	}
	return saved, err
}

func savedOf(tx *gorm.DB, id int64) (raffle.Saved, error) {
	heads, err := headsOf(tx, []int64{id})
	if err != nil {
		return raffle.Saved{}, err
	}
	saved := raffle.Saved{Head: heads[id].head(), Strategy: strategy.Strategy{ID: id}}
	config, err := readConfig(tx, id)
	if err == nil && len(config.strategies) > 0 {
		saved.State = cmp.Or(saved.State, raffle.Draft) // rows that were written by hand have no head yet
		saved.Strategy, saved.Problems = config.strategy()
	}
	return saved, err
}

// Version reads one version, secret included.
func (s *Store) Version(ctx context.Context, id, number int64) (strategy.Version, error) {
	return versionOf(s.read.WithContext(ctx), id, number)
}

func versionOf(db *gorm.DB, id, number int64) (strategy.Version, error) {
	var row versionRow
	err := db.Where("strategy_id = ? AND version = ?", id, number).Find(&row).Error
	if err == nil && row.Version == 0 {
		err = raffle.VersionNotFound(id, number)
	}
	return strategy.Version{Number: row.Version, Rules: row.Rules, Secret: row.Secret, Webhook: row.Webhook, CreatedAt: time.UnixMilli(row.CreatedAt)}, err
}

// Versions lists the versions below a number, newest first.
func (s *Store) Versions(ctx context.Context, id, before int64, limit int) ([]raffle.VersionInfo, error) {
	var rows []versionRow
	err := s.read.WithContext(ctx).Omit("rules", "secret").Where("strategy_id = ? AND version < ?", id, before).Order("version DESC").Limit(limit).Find(&rows).Error
	versions := make([]raffle.VersionInfo, len(rows))
	for i, row := range rows {
		versions[i] = raffle.VersionInfo{
			Version: row.Version, CreatedAt: time.UnixMilli(row.CreatedAt).UTC(), CreatedBy: row.CreatedBy, RulesHash: row.RulesHash, SecretHash: row.SecretHash,
		}
	}
	return versions, err
}

// Strategies lists the strategies above an id.
func (s *Store) Strategies(ctx context.Context, after int64, limit int) ([]raffle.Summary, error) {
	summaries := []raffle.Summary{}
	err := s.read.WithContext(ctx).Table("strategy s").Joins("LEFT JOIN strategy_head h ON h.strategy_id = s.strategy_id").
		Select("s.strategy_id AS id, s.strategy_desc AS name, COALESCE(h.state, ?) AS state, COALESCE(h.version, 0) AS version", raffle.Draft).
		Where("s.strategy_id > ?", after).Order("s.strategy_id").Limit(limit).Scan(&summaries).Error
	return summaries, err
}

type logRow struct {
	ID            int64 `gorm:"primaryKey;autoIncrement:false"`
	StrategyID    int64
	CreatedAt     int64 `gorm:"autoCreateTime:false"`
	Actor, Action string
	Changes       []string `gorm:"serializer:json"`
}

func (logRow) TableName() string { return "admin_log" }

// log writes an admin's action in the transaction that carries it out.
func (s *Store) log(ctx context.Context, tx *gorm.DB, strategy int64, action string, changes []string) error {
	return tx.Create(&logRow{
		ID: s.ids.next(s.Now(), 1, 0), StrategyID: strategy, CreatedAt: s.now().UnixMilli(),
		Actor: domain.Actor(ctx), Action: action, Changes: append([]string{}, changes...),
	}).Error
}

// AdminLog lists the entries below an id, newest first. Strategy 0 lists all.
func (s *Store) AdminLog(ctx context.Context, strategy, before int64, limit int) ([]raffle.LogEntry, error) {
	db := s.read.WithContext(ctx).Where("id < ?", before)
	if strategy != 0 {
		db = db.Where("strategy_id = ?", strategy)
	}
	var rows []logRow
	err := db.Order("id DESC").Limit(limit).Find(&rows).Error
	entries := make([]raffle.LogEntry, len(rows))
	for i, row := range rows {
		entries[i] = raffle.LogEntry{
			ID: row.ID, At: time.UnixMilli(row.CreatedAt).UTC(), Actor: row.Actor, Action: row.Action, Strategy: row.StrategyID, Changes: row.Changes,
		}
	}
	return entries, err
}

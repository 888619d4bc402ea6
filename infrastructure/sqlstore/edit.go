package sqlstore

import (
	"context"
	"math/rand/v2"

	"gorm.io/gorm"

	"github.com/tombola-engine/tombola/domain"
	"github.com/tombola-engine/tombola/domain/inventory"
	"github.com/tombola-engine/tombola/domain/raffle"
	"github.com/tombola-engine/tombola/domain/stock"
	"github.com/tombola-engine/tombola/domain/strategy"
)

// edit is one strategy inside a transaction. Locks are always taken in the
// order flush row, head, shelves, SKUs.
type edit struct {
	store *Store
	ctx   context.Context
	tx    *gorm.DB
	id    int64
	flush flushRow
}

// Edit runs change in a transaction that holds the strategy's flush row.
func (s *Store) Edit(ctx context.Context, id int64, change func(raffle.Edit) error) error {
	return s.edit(ctx, id, func(e *edit) error { return change(e) })
}

func (s *Store) edit(ctx context.Context, id int64, change func(*edit) error) error {
	// Counting first leaves Settle, which holds back draws, little to do.
	if err := s.Flush(ctx, id); err != nil {
		return err
	}
	return s.transact(ctx, func(tx *gorm.DB) (err error) {
		e := &edit{store: s, ctx: ctx, tx: tx, id: id}
		if err := insert(tx, []flushRow{{StrategyID: id}}, keepExisting("strategy_id")); err != nil {
			return err
		}
		if e.flush, err = lockFlush(tx, id); err != nil {
			return err
		}
		return change(e)
	})
}

func (e *edit) Saved() (raffle.Saved, error) { return savedOf(e.tx, e.id) }

func (e *edit) Save(plan *strategy.Plan) error { return writeConfig(e.tx, plan) }

func (e *edit) Version(number int64) (strategy.Version, error) { return versionOf(e.tx, e.id, number) }

// lockHead waits for the commits in flight and keeps out new ones.
func (e *edit) lockHead() error {
	return insert(e.tx, []headRow{{StrategyID: e.id, State: raffle.Draft}}, keepExisting("strategy_id"))
}

func (e *edit) Settle() ([]stock.Shelf, error) {
	if err := e.lockHead(); err != nil {
		return nil, err
	}
	newest, err := e.store.newestID(e.ctx, e.tx, e.id)
	if err != nil {
		return nil, err
	}
	for e.flush.FlushedID < newest {
		counted, err := e.store.count(e.ctx, e.tx, e.id, e.flush.FlushedID, newest)
		if err != nil {
			return nil, err
		}
		if err := e.store.saveCounts(e.tx, &e.flush, counted); err != nil {
			return nil, err
		}
	}
	if err := seal(e.tx, e.id, newest); err != nil {
		return nil, err
	}
	return shelvesOf(e.tx, e.id)
}

func (e *edit) Publish(version strategy.Version, shelves []stock.Shelf) error {
	row := versionRow{
		StrategyID: e.id, Version: version.Number, Rules: version.Rules, Secret: version.Secret, Webhook: version.Webhook,
		RulesHash: strategy.Hash(version.Rules), SecretHash: strategy.Hash(version.Secret),
		CreatedAt: version.CreatedAt.UnixMilli(), CreatedBy: domain.Actor(e.ctx),
	}
	if err := e.tx.Create(&row).Error; err != nil {
		return err
	}
	if err := saveShelves(e.tx, shelves, "stock", "needs_codes", "unit"); err != nil {
		return err
	}
	if err := retireAllBut(e.tx, e.id, shelves); err != nil {
		return err
	}
	if err := refreshSurplus(e.tx, e.id); err != nil {
		return err
	}
	return e.revise(map[string]any{
		"version": version.Number, "assembled_at": row.CreatedAt,
		"state": gorm.Expr("CASE state WHEN ? THEN ? ELSE state END", raffle.Draft, raffle.Open),
	})
}

func (e *edit) SetState(state raffle.State) error {
	if err := e.revise(map[string]any{"state": state}); err != nil || state != raffle.Closed {
		return err
	}
	return retireAllBut(e.tx, e.id, nil)
}

// revise changes the head and voids every draw that has not committed. The
// revision follows the clock, so that a database restored from a backup never
// repeats one that a running instance remembers. One that is ahead of the clock
// takes a random step, to the same end.
func (e *edit) revise(set map[string]any) error { return e.updateHead(set, "revision") }

func (e *edit) updateHead(set map[string]any, revision string) error {
	now := e.store.Now().UnixMilli()
	set[revision] = gorm.Expr("CASE WHEN "+revision+" < ? THEN ? ELSE "+revision+" + ? END", now, now, 1+rand.Int64N(1<<30))
	return e.tx.Model(&headRow{}).Where("strategy_id = ?", e.id).Updates(set).Error
}

func (e *edit) VersionsWon(award int64) (versions []int64, err error) {
	err = e.tx.Model(&tallyRow{}).Distinct("version").Where("strategy_id = ? AND award_id = ?", e.id, award).Order("version").Scan(&versions).Error
	return versions, err
}

func (e *edit) LockSKUs(ids []string) (map[string]*inventory.SKU, error) {
	book, err := e.store.openBook(e.ctx, e.tx, ids)
	if err != nil {
		return nil, err
	}
	return book.SKUs, nil
}

func (e *edit) MoveUnits(moves []inventory.Move) error {
	return e.store.moveUnits(e.ctx, e.tx, moves...)
}

func (e *edit) Log(action string, changes []string) error {
	return e.store.log(e.ctx, e.tx, e.id, action, changes)
}

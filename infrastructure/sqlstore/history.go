package sqlstore

import (
	"context"
	"errors"
	"slices"

	"gorm.io/gorm"

	"github.com/tombola-engine/tombola/domain/raffle"
	"github.com/tombola-engine/tombola/domain/stock"
)

// A database can fall behind between a draw's reads and its commit, in a restart
// or a failover. The unique keys refuse a history that is older than the records;
// the conditions here refuse one that is newer.

// historyIsStored adds the condition that the draws which some commits of one
// strategy follow, and the grants that they spend, are in the database.
func (s *Store) historyIsStored(q *query, strategy int64, calls []*commitCall) {
	var previous []int64
	var spending []*raffle.Commit
	for _, call := range calls {
		if call.In.PreviousID != 0 {
			previous = append(previous, call.In.PreviousID)
		}
		if call.In.GrantsNeeded != 0 {
			spending = append(spending, call.In)
		}
	}
	if previous != nil {
		slices.Sort(previous)
		// MySQL lets an INSERT read its own table only through a derived one.
		q.sql(" AND (SELECT found FROM (SELECT COUNT(*) found FROM draw" + s.dialect.using("") + "WHERE strategy_id=").int(strategy).
			sql(" AND id").inNumbers(previous).sql(") previous)=").int(int64(len(previous)))
	}
	if spending != nil {
		users := make([]string, len(spending))
		q.sql(" AND (SELECT COUNT(*) FROM " + s.dialect.byPrimaryKey("player_grant") + "WHERE strategy_id=").int(strategy).sql(" AND draws>=CASE user_id")
		for i, commit := range spending {
			users[i] = commit.User
			q.sql(" WHEN ").bind(commit.User).sql(" THEN ").int(commit.GrantsNeeded)
		}
		q.sql(" END AND user_id").in(users).sql(")=").int(int64(len(users)))
	}
}

// follows reports whether a commit comes straight after a player's latest draw.
func follows(commit *raffle.Commit, latest latestDraw) bool {
	return latest.id == commit.PreviousID && latest.number == commit.Records[0].Number-1
}

// rejectUngranted gives a Conflict to each commit that spends a grant which is not stored.
func (s *Store) rejectUngranted(ctx context.Context, calls []*commitCall) (rejected bool, err error) {
	var players []raffle.PlayerKey
	for _, call := range calls {
		if call.In.GrantsNeeded != 0 {
			players = append(players, call.In.PlayerKey)
		}
	}
	if players == nil {
		return false, nil
	}
	granted, err := s.grantsOf(ctx, players)
	if err != nil {
		return false, err
	}
	for _, call := range calls {
		if granted[call.In.PlayerKey] < call.In.GrantsNeeded {
			call.Err, rejected = &raffle.Conflict{}, true
		}
	}
	return rejected, nil
}

var errFellBehind = errors.New("the database has lost draws that were read from it a moment ago")

// checkSealed fails unless the draws up to an id, which were read outside the
// transaction, are still there. Their seal was committed after all of them.
func (s *Store) checkSealed(ctx context.Context, tx *gorm.DB, flush flushRow, id int64) error {
	if id <= flush.FlushedID {
		return nil
	}
	found, err := new(query).sql("SELECT id FROM draw JOIN strategy_head USING (strategy_id) WHERE strategy_id=").int(flush.StrategyID).
		sql(" AND id=").int(id).sql(" AND sealed_id>=").int(id).numbers(ctx, tx)
	if err == nil && len(found) == 0 {
		return errFellBehind
	}
	return err
}

// checkMarks fails unless every slot from each stored mark up to the new one has its record.
func (s *Store) checkMarks(ctx context.Context, tx *gorm.DB, shelves []stock.Shelf) error {
	stored, err := shelvesOf(tx, shelves[0].Strategy)
	if err != nil {
		return err
	}
	for _, shelf := range shelves {
		i, found := findShelf(stored, shelf.Award)
		if !found {
			return errFellBehind
		}
		recorded, err := new(query).sql("SELECT COUNT(*) FROM draw"+s.dialect.using("draw_slot")+"WHERE strategy_id=").int(shelf.Strategy).
			sql(" AND award_id=").int(shelf.Award).sql(" AND slot>").int(stored[i].Mark).sql(" AND slot<=").int(shelf.Mark).numbers(ctx, tx)
		if err != nil {
			return err
		}
		if recorded[0] < shelf.Mark-stored[i].Mark {
			return errFellBehind
		}
	}
	return nil
}

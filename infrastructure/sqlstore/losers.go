package sqlstore

import (
	"context"
	"database/sql"
	"slices"

	"github.com/tombola-engine/tombola/domain/raffle"
)

type slotKey struct{ strategy, award, slot int64 }

// findLosers gives a Conflict to each commit that can no longer go in.
func (s *Store) findLosers(ctx context.Context, calls []*commitCall) error {
	players, requests := make([]raffle.PlayerKey, len(calls)), make([]loadKey, len(calls))
	for i, call := range calls {
		players[i], requests[i] = call.In.PlayerKey, loadKey{call.In.PlayerKey, call.In.Records[0].RequestID}
	}
	answered, err := s.answers(ctx, requests)
	if err != nil {
		return err
	}
	latest, err := s.latestDraws(ctx, players)
	if err != nil {
		return err
	}
	won, err := s.wonSlots(ctx, calls)
	if err != nil {
		return err
	}
	spent, err := spentOf(s.drawRead.WithContext(ctx), strategiesOf(calls))
	if err != nil {
		return err
	}
	// Last, which leaves a void the least time to come between this and the next try.
	heads, err := headsOf(s.drawRead.WithContext(ctx), strategiesOf(calls))
	if err != nil {
		return err
	}
	if err := s.renewReturns(ctx, calls, heads); err != nil {
		return err
	}

	spendings := map[int64]charges{}
	for i, call := range calls {
		commit, head := call.In, heads[call.In.Strategy]
		commit.LastID = max(commit.LastID, head.SealedID, commit.Records[len(commit.Records)-1].ID) // in case it was the ids that clashed
		withIt := spendings[commit.Strategy].with(commit)
		conflict := &raffle.Conflict{Outdated: head.Revision != commit.Revision ||
			commit.Stock.Returns != nil && head.ReturnsRevision != commit.ReturnsRevision || !withIt.standOn(spent[commit.Strategy])}
		for part, r := range commit.Records {
			if won[slotKey{r.Strategy, r.Award, r.Slot}] {
				conflict.LostParts = append(conflict.LostParts, part)
			}
		}
		if conflict.Outdated || conflict.LostParts != nil || answered[requests[i]] != nil || !follows(commit, latest[commit.PlayerKey]) {
			call.Err = conflict
			continue
		}
		// A Redis that forgot may give one slot twice within a group, even within a request.
		for part, r := range commit.Records {
			if key := (slotKey{r.Strategy, r.Award, r.Slot}); won[key] {
				conflict.LostParts, call.Err = append(conflict.LostParts, part), conflict
			} else if r.Slot != 0 {
				won[key] = true
			}
		}
		if call.Err == nil {
			latest[commit.PlayerKey], spendings[commit.Strategy] = latestDraw{number: commit.Records[0].Number}, withIt
		}
	}
	return nil
}

func (s *Store) wonSlots(ctx context.Context, calls []*commitCall) (map[slotKey]bool, error) {
	var keys []slotKey
	for _, call := range calls {
		for _, r := range call.In.Records {
			if r.Slot != 0 {
				keys = append(keys, slotKey{r.Strategy, r.Award, r.Slot})
			}
		}
	}
	won := map[slotKey]bool{}
	for chunk := range slices.Chunk(keys, maxOrTerms) {
		q := anyOf(s, "SELECT strategy_id, award_id, slot FROM draw"+s.dialect.using("draw_slot")+"WHERE ", chunk, func(q *query, key slotKey) {
			q.sql("strategy_id=").int(key.strategy).sql(" AND award_id=").int(key.award).sql(" AND slot=").int(key.slot)
		})
		err := q.each(ctx, s.drawRead, func(rows *sql.Rows) error {
			var key slotKey
			err := rows.Scan(&key.strategy, &key.award, &key.slot)
			won[key] = true
			return err
		})
		if err != nil {
			return nil, err
		}
	}
	return won, nil
}

package sqlstore

import (
	"cmp"
	"context"
	"crypto/sha256"
	"database/sql"
	"encoding/binary"
	"maps"
	"slices"

	"github.com/tombola-engine/tombola/domain/raffle"
	"github.com/tombola-engine/tombola/domain/strategy"
)

// outcomeRow is the part of a record that many draws have in common. Stored with
// each of them, it would take a fifth of the database's time for a row.
type outcomeRow struct {
	StrategyID, OutcomeID  int64
	Version                int64
	Position               int
	AwardTitle, AwardValue string
	Pool                   string
	Picked                 int64
	Path, Unit             string
	Cost                   strategy.Amount
}

func (outcomeRow) TableName() string { return "draw_outcome" }

// withOutcome follows FROM draw. An outer join has the planner begin with draw, and
// turns an outcome that somebody deleted into an error instead of fewer draws.
const withOutcome = "LEFT JOIN draw_outcome USING (strategy_id, outcome_id) "

// outcomeID is a hash, so that instances agree on it without asking.
func outcomeID(r *raffle.Record) int64 {
	content := make([]byte, 0, 256)
	for _, number := range [...]int64{r.Version, int64(r.Position), r.Picked} {
		content = binary.AppendVarint(content, number)
	}
	for _, text := range [...]string{r.Title, r.Value, r.Pool, r.Path} {
		content = append(binary.AppendUvarint(content, uint64(len(text))), text...)
	}
	if r.Unit != "" || r.Cost != 0 {
		content = append(binary.AppendVarint(content, int64(r.Cost)), r.Unit...)
	}
	sum := sha256.Sum256(content)
	return int64(binary.BigEndian.Uint64(sum[:]) >> 1)
}

type outcomeKey struct{ strategy, outcome int64 }

// addOutcomes stores the outcomes that a group is the first to have. It writes
// no other, since commits in flight hold locks on those.
func (s *Store) addOutcomes(ctx context.Context, calls []*commitCall) (added bool, err error) {
	missing := map[outcomeKey]outcomeRow{}
	for _, call := range calls {
		for _, r := range call.In.Records {
			id := outcomeID(&r)
			missing[outcomeKey{r.Strategy, id}] = outcomeRow{r.Strategy, id, r.Version, r.Position, r.Title, r.Value, r.Pool, r.Picked, r.Path, r.Unit, r.Cost}
		}
	}
	for chunk := range slices.Chunk(slices.Collect(maps.Keys(missing)), maxOrTerms) {
		q := anyOf(s, "SELECT strategy_id, outcome_id FROM draw_outcome WHERE ", chunk, func(q *query, key outcomeKey) {
			q.sql("strategy_id=").int(key.strategy).sql(" AND outcome_id=").int(key.outcome)
		})
		err := q.each(ctx, s.drawRead, func(rows *sql.Rows) error {
			var stored outcomeKey
			err := rows.Scan(&stored.strategy, &stored.outcome)
			delete(missing, stored)
			return err
		})
		if err != nil {
			return false, err
		}
	}
	// In one order, so that two senders with the same news cannot deadlock.
	rows := slices.SortedFunc(maps.Values(missing), func(a, b outcomeRow) int {
		return cmp.Or(cmp.Compare(a.StrategyID, b.StrategyID), cmp.Compare(a.OutcomeID, b.OutcomeID))
	})
	return len(rows) > 0, insert(s.drawWrite.WithContext(ctx), rows, keepExisting("strategy_id", "outcome_id"))
}

// Package redisstore settles races for stock with a counter and one bit a slot.
package redisstore

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/tombola-engine/tombola/domain/stock"
	"github.com/tombola-engine/tombola/infrastructure/batch"
)

// Store is the stock of one installation.
type Store struct {
	client redis.UniversalClient
	prefix string
	now    func() time.Time // the database's
	takes  *batch.Batcher[order, []int64]
	marked map[int64]time.Time // when each strategy was last listed as busy; the one sender's own
}

// New makes a store whose keys start with prefix. It leaves the client open.
func New(client redis.UniversalClient, prefix string, now func() time.Time, observe func(name string, size int)) *Store {
	s := &Store{client: client, prefix: prefix, now: now, marked: map[int64]time.Time{}}
	s.takes = batch.New(batch.Config{Name: "take", Size: 512, Observe: observe}, s.takeAll)
	return s
}

// Close sends the takes that have queued.
func (s *Store) Close() { s.takes.Close() }

type want struct{ strategy, award, total, limit, highest int64 }

type order struct {
	want
	count int
}

type takeCall = batch.Call[order, []int64]

// Take locks as many as count free slots, none higher than limit or the
// ceiling, while fewer than limit are locked.
func (s *Store) Take(shelf stock.Shelf, limit int64, count int) ([]int64, error) {
	return s.takes.Do(order{want{shelf.Strategy, shelf.Award, shelf.Slots(0), limit, min(limit, shelf.Ceiling())}, count})
}

// takeAll runs one script for each strategy, all in one round trip.
func (s *Store) takeAll(ctx context.Context, calls []*takeCall) error {
	waiting, wants := map[want][]*takeCall{}, map[int64][]want{}
	for _, call := range calls {
		w := call.In.want
		if waiting[w] == nil {
			wants[w.strategy] = append(wants[w.strategy], w)
		}
		waiting[w] = append(waiting[w], call)
	}
	pipe, now := s.client.Pipeline(), time.Now()
	strategies := slices.Collect(maps.Keys(wants))
	runs := make([]run, len(strategies))
	for i, strategy := range strategies {
		// A strategy is listed as busy before its slots are taken, so that the sweep
		// comes even if this process dies without a trace in SQL.
		if now.Sub(s.marked[strategy]) > time.Second {
			s.marked[strategy] = now
			s.stir(ctx, pipe, strategy)
		}
		for _, w := range wants[strategy] {
			count := 0
			for _, call := range waiting[w] {
				count += call.In.count
			}
			runs[i].keys = append(runs[i].keys, s.awardKeys(stock.Shelf{Strategy: strategy, Award: w.award})[:3]...)
			runs[i].args = append(runs[i].args, w.total, w.limit, w.highest, count)
		}
	}
	for i, reply := range runAll(ctx, pipe, takeScript, runs) {
		awards, failure := reply.Slice()
		for j, w := range wants[strategies[i]] {
			var award any
			if j < len(awards) {
				award = awards[j]
			}
			spans, err := listOf(award, failure)
			slots := slotsOf(spans)
			for _, call := range waiting[w] {
				share := min(call.In.count, len(slots))
				call.Out, call.Err, slots = slots[:share:share], err, slots[share:]
			}
		}
	}
	return nil
}

// slotsOf spells out spans, each given by its first slot and its last.
func slotsOf(spans []any) (slots []int64) {
	for span := range slices.Chunk(spans, 2) {
		first, _ := span[0].(int64)
		last, _ := span[1].(int64)
		for slot := first; slot <= last; slot++ {
			slots = append(slots, slot)
		}
	}
	return slots
}

type run struct {
	keys []string
	args []any
}

// runAll pipelines a script. A pipeline cannot fall back to EVAL by itself, so
// runs that meet an empty script cache are sent again with the source.
func runAll(ctx context.Context, pipe redis.Pipeliner, script *redis.Script, runs []run) []*redis.Cmd {
	replies := make([]*redis.Cmd, len(runs))
	for i, r := range runs {
		replies[i] = script.EvalSha(ctx, pipe, r.keys, r.args...)
	}
	_, _ = pipe.Exec(ctx) // each reply has its own error
	for i, r := range runs {
		if err := replies[i].Err(); errors.Is(err, redis.ErrNoScript) || redis.HasErrorPrefix(err, "NOSCRIPT") {
			replies[i] = script.Eval(ctx, pipe, r.keys, r.args...)
		}
	}
	_, _ = pipe.Exec(ctx)
	return replies
}

// listOf takes only a list for an answer, so that no failure reads as sold out.
func listOf(value any, err error) ([]any, error) {
	if value == int64(-1) {
		return nil, stock.ErrMissing
	}
	list, isList := value.([]any)
	if err == nil && !isList {
		err = fmt.Errorf("unexpected reply %v", value)
	}
	if err != nil {
		return nil, fmt.Errorf("redis: %w", err)
	}
	return list, nil
}

// Free unlocks slots.
func (s *Store) Free(ctx context.Context, shelf stock.Shelf, slots []int64) error {
	for chunk := range slices.Chunk(slots, 1000) {
		args := make([]any, len(chunk))
		for i, slot := range chunk {
			args[i] = slot
		}
		if err := freeScript.Run(ctx, s.client, s.awardKeys(shelf), args...).Err(); err != nil {
			return err
		}
	}
	return nil
}

// Restore locks every slot up to the shelf's mark and the given ones above it.
func (s *Store) Restore(ctx context.Context, shelf stock.Shelf, aboveMark []int64) error {
	bitmap := bytes.Repeat([]byte{0xff}, int(shelf.Mark/8))
	bitmap = append(bitmap, byte(0xff)<<(7-shelf.Mark%8))
	for _, slot := range aboveMark {
		bitmap = append(bitmap, make([]byte, max(int(slot/8)+1-len(bitmap), 0))...)
		bitmap[slot/8] |= 0x80 >> (slot % 8)
	}
	return restoreScript.Run(ctx, s.client, s.awardKeys(shelf), shelf.Slots(0), bitmap).Err()
}

// Inspect reads each award's counter and locks, each as of one moment.
func (s *Store) Inspect(ctx context.Context, shelves []stock.Shelf) ([]stock.Locks, error) {
	var all []stock.Locks
	for chunk := range slices.Chunk(shelves, 200) {
		runs := make([]run, len(chunk))
		for i, shelf := range chunk {
			runs[i] = run{s.awardKeys(shelf), []any{shelf.Mark / 8}}
		}
		for i, reply := range runAll(ctx, s.client.Pipeline(), inspectScript, runs) {
			switch fields, err := listOf(reply.Result()); {
			case errors.Is(err, stock.ErrMissing):
				all = append(all, stock.Locks{Missing: true})
			case err != nil:
				return nil, err
			default:
				all = append(all, locksOf(fields, chunk[i].Mark))
			}
		}
	}
	return all, nil
}

func locksOf(fields []any, mark int64) stock.Locks {
	var locks stock.Locks
	for i, into := range []*int64{&locks.Left, &locks.Total, &locks.Held, &locks.FirstFree} {
		*into, _ = fields[i].(int64)
	}
	tail, _ := fields[4].(string)
	for bit := mark%8 + 1; bit < int64(len(tail))*8; bit++ {
		if tail[bit/8]&(0x80>>(bit%8)) != 0 {
			locks.AboveMark = append(locks.AboveMark, mark-mark%8+bit)
		}
	}
	return locks
}

// Stir lists a strategy as busy.
func (s *Store) Stir(ctx context.Context, strategy int64) error {
	return s.stir(ctx, s.client, strategy).Err()
}

func (s *Store) stir(ctx context.Context, on redis.Cmdable, strategy int64) *redis.IntCmd {
	return on.ZAdd(ctx, s.busyKey(), redis.Z{Score: float64(s.now().UnixMilli()), Member: strategy})
}

// Busy lists the strategies that had draws since they were last set at rest.
func (s *Store) Busy(ctx context.Context) (strategies []int64, err error) {
	listed := s.client.ZRange(ctx, s.busyKey(), 0, -1)
	err = errors.Join(listed.Err(), listed.ScanSlice(&strategies)) // ScanSlice takes a failure for an empty list
	return strategies, err
}

// restScript takes ARGV[1] out of the sorted set KEYS[1] if its score is below ARGV[2].
var restScript = redis.NewScript(`
if tonumber(redis.call('ZSCORE', KEYS[1], ARGV[1]) or ARGV[2]) < tonumber(ARGV[2]) then redis.call('ZREM', KEYS[1], ARGV[1]) end
return 1`)

// Rest takes a strategy off the busy list, unless it had a draw after since.
func (s *Store) Rest(ctx context.Context, strategy int64, since time.Time) error {
	return restScript.Run(ctx, s.client, []string{s.busyKey()}, strategy, strconv.FormatInt(since.UnixMilli(), 10)).Err()
}

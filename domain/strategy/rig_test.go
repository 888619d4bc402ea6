package strategy_test

import (
	"encoding/json"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/tombola-engine/tombola/domain/strategy"
	"github.com/tombola-engine/tombola/domain/strategyfile"
)

// rig plays one strategy in memory, under a fixed secret.
type rig struct {
	t       *testing.T
	plan    *strategy.Plan
	now     time.Time
	taken   map[int64]int64
	spent   map[string]strategy.Amount
	players map[string]*strategy.Player
}

func newRig(t *testing.T, file string) *rig {
	t.Helper()
	plan, err := strategyfile.Read(strings.NewReader(file), 1)
	require.NoError(t, err)
	return rigOf(t, plan)
}

func rigOf(t *testing.T, plan *strategy.Plan) *rig {
	r := &rig{t: t, spent: map[string]strategy.Amount{}, plan: plan.WithSecret([]byte("rig")), taken: map[int64]int64{}, players: map[string]*strategy.Player{}}
	r.at("2027-02-01T12:00:00Z")
	return r
}

func (r *rig) at(moment string) {
	var err error
	r.now, err = time.Parse(time.RFC3339, moment)
	require.NoError(r.t, err)
}

func (r *rig) Take(prize *strategy.Prize, withheld int64) (int64, error) {
	if r.taken[prize.ID] >= *prize.Stock-withheld {
		return 0, nil
	}
	r.taken[prize.ID]++
	return r.taken[prize.ID], nil
}

func (r *rig) Affords(prize *strategy.Prize, most strategy.Amount) bool {
	return r.spent[prize.Unit]+most <= *prize.Budget
}

func (r *rig) turn(user, attributes string) strategy.Turn {
	if r.players[user] == nil {
		r.players[user] = &strategy.Player{}
	}
	turn := strategy.Turn{User: user, Player: r.players[user], At: r.now}
	if attributes != "" {
		require.NoError(r.t, json.Unmarshal([]byte(attributes), &turn.Attributes))
	}
	return turn
}

func (r *rig) outcome(user, attributes string) *strategy.Outcome {
	var out strategy.Outcome
	require.NoError(r.t, r.plan.Play(r.turn(user, attributes), r, &out))
	if out.Prize != nil {
		r.spent[out.Prize.Unit] += out.Amount + out.Prize.Costs
	}
	return &out
}

// wonWith gives the award of one draw, or 0.
func (r *rig) wonWith(user, attributes string) int64 {
	if prize := r.outcome(user, attributes).Prize; prize != nil {
		return prize.ID
	}
	return 0
}

// run gives the awards of one player's next draws.
func (r *rig) run(user string, draws int) []int64 {
	awards := make([]int64, draws)
	for i := range awards {
		awards[i] = r.wonWith(user, "")
	}
	return awards
}

// assemble gives the version that a plan would become now.
func (r *rig) assemble(plan, previous *strategy.Plan) *strategy.Plan {
	version, err := strategy.NewVersion(plan, previous, r.taken, r.now)
	require.NoError(r.t, err)
	next, err := version.Plan()
	require.NoError(r.t, err)
	return next
}

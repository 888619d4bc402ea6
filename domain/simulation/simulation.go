// Package simulation forecasts a campaign by playing it: the production rules
// on a simulated clock, with stock counted in memory.
package simulation

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/tombola-engine/tombola/domain"
	"github.com/tombola-engine/tombola/domain/odds"
	"github.com/tombola-engine/tombola/domain/strategy"
)

// Limits on a scenario.
const (
	MaxPlayers = 10_000_000
	MaxDraws   = 10_000_000_000
	MaxDays    = 3660
	MaxRuns    = 1000
)

const (
	day = 24 * time.Hour
	// points is how many moments of the campaign the timeline holds.
	points = 60
	// reportEvery is how many draws pass between two looks at the context.
	reportEvery = 1 << 12
)

// How the next player is chosen.
const (
	InTurn   = "turns"  // everybody draws equally often
	AtRandom = "random" // some draw more than others, and reach locks sooner
)

// Scenario is the crowd that a strategy meets. Its draws are spread evenly over the days.
type Scenario struct {
	Players    int64          `json:"players"`
	Draws      int64          `json:"draws" doc:"Asked for in one run, by all players together."`
	Days       float64        `json:"days"`
	Seed       int64          `json:"seed"`
	Runs       int64          `json:"runs"`
	Arrival    string         `json:"arrival" enum:"turns,random"`
	PerVisit   int64          `json:"per_visit" doc:"Draws in a row by one player."`
	Attributes map[string]any `json:"attributes,omitempty" doc:"What every draw carries."`
}

// Options is how a simulation uses the machine. The forecast does not depend on it.
type Options struct {
	Workers int // runs at once
	// Played is told, from any worker, of draws that were just played.
	Played func(draws int64)
}

func (s Scenario) check() error {
	within := func(name string, value, most int64) error {
		if value < 1 || value > most {
			return domain.Invalidf("%s is %d; expected 1 to %d", name, value, most)
		}
		return nil
	}
	if !(s.Days >= 0 && s.Days <= MaxDays) {
		return domain.Invalidf("days is %g; expected up to %d", s.Days, MaxDays)
	}
	if s.Arrival != InTurn && s.Arrival != AtRandom {
		return domain.Invalidf("arrival is %q; expected %s or %s", s.Arrival, InTurn, AtRandom)
	}
	return cmp.Or(within("players", s.Players, MaxPlayers), within("draws", s.Draws, MaxDraws), within("runs", s.Runs, MaxRuns),
		within("draws per visit", s.PerVisit, MaxDraws))
}

// period is the simulated time. Without days it is the strategy's own, or one day.
func (s Scenario) period(plan *strategy.Plan) (start time.Time, span time.Duration) {
	span = cmp.Or(time.Duration(s.Days*float64(day)), day)
	switch {
	case plan.StartsAt.IsZero() && plan.EndsAt.IsZero():
		// A fixed Monday, so that a seed gives the same forecast on any day.
		return time.Date(2029, time.January, 1, 0, 0, 0, 0, plan.Zone), span
	case plan.StartsAt.IsZero():
		return plan.EndsAt.Add(-span), span
	case s.Days == 0 && !plan.EndsAt.IsZero():
		span = plan.EndsAt.Sub(plan.StartsAt)
	}
	return plan.StartsAt, span
}

// simulator is what the runs of one simulation share.
type simulator struct {
	Scenario
	Options
	plan  *strategy.Plan
	start time.Time
	span  time.Duration
	users []string

	mu       sync.Mutex
	winsUpTo [points][]int64 // by prize, summed over the runs
}

// Run plays a scenario until it is done or ctx ends.
func Run(ctx context.Context, plan *strategy.Plan, scenario Scenario, options Options) (Forecast, error) {
	if err := scenario.check(); err != nil {
		return Forecast{}, err
	}
	s := &simulator{Scenario: scenario, Options: options, plan: plan, users: make([]string, scenario.Players)}
	s.start, s.span = scenario.period(plan)
	s.Days = float64(s.span) / float64(day)
	for i := range s.users {
		s.users[i] = "player-" + strconv.Itoa(i+1)
	}
	for i := range s.winsUpTo {
		s.winsUpTo[i] = make([]int64, len(plan.Prizes))
	}
	runs := make([]run, scenario.Runs)
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(max(options.Workers, 1))
	for i := range runs {
		group.Go(func() (err error) {
			if err = ctx.Err(); err == nil {
				runs[i], err = s.play(ctx, i+1)
			}
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return Forecast{}, err
	}
	return s.forecast(runs), nil
}

// run is how one campaign went. Amounts are in millionths.
type run struct {
	refused, noWin int64
	prizes         []prizeRun
	units          []unitRun // in the order of the plan's
}

type unitRun struct {
	paidUpTo     [points]float64
	overBudgetAt time.Time
}

type prizeRun struct {
	wins      int64
	paid      float64
	soldOutAt time.Time
}

// budgeted is a supply that remembers when each unit's budget first said no.
type budgeted struct {
	*odds.Supply
	now       time.Time
	refusedAt map[string]time.Time
}

func (b *budgeted) Affords(prize *strategy.Prize, most strategy.Amount) bool {
	affords := b.Supply.Affords(prize, most)
	if !affords && b.refusedAt[prize.Unit].IsZero() {
		b.refusedAt[prize.Unit] = b.now
	}
	return affords
}

func (s *simulator) play(ctx context.Context, number int) (run, error) {
	secret := sha256.Sum256(fmt.Appendf(nil, "simulation:%d:%d", s.Seed, number))
	plan := s.plan.WithSecret(secret[:])
	supply := &budgeted{Supply: odds.FullSupply(plan), refusedAt: map[string]time.Time{}}
	crowd := rand.New(rand.NewPCG(uint64(s.Seed), 0)) // the same in every run, so that only luck differs
	players := make([]strategy.Player, len(s.users))
	r := run{prizes: make([]prizeRun, len(plan.Prizes)), units: make([]unitRun, len(plan.Units))}
	start, gap := s.start.UnixMilli(), float64(s.span.Milliseconds())/float64(s.Draws)
	var outcome strategy.Outcome
	var drawn, who int64
	for point := range points {
		for until := (s.Draws*int64(point+1) + points - 1) / points; drawn < until; drawn++ {
			if (drawn+1)%reportEvery == 0 {
				if s.report(reportEvery); ctx.Err() != nil {
					return run{}, ctx.Err()
				}
			}
			if drawn%s.PerVisit == 0 {
				if who = drawn / s.PerVisit % s.Players; s.Arrival == AtRandom {
					who = crowd.Int64N(s.Players)
				}
			}
			turn := strategy.Turn{User: s.users[who], Player: &players[who], At: time.UnixMilli(start + int64(gap*float64(drawn))), Attributes: s.Attributes}
			if plan.Ended(turn.At) || plan.FreeDraws(turn.Player, turn.At) == 0 {
				r.refused++
				continue
			}
			supply.now = turn.At
			if err := plan.Play(turn, supply, &outcome); err != nil {
				return run{}, err
			}
			r.count(&outcome, supply, turn.At)
		}
		s.mark(&r, point)
	}
	for i, unit := range plan.Units {
		r.units[i].overBudgetAt = supply.refusedAt[unit]
	}
	s.report(s.Draws % reportEvery)
	return r, nil
}

func (s *simulator) report(draws int64) {
	if s.Played != nil {
		s.Played(draws)
	}
}

func (r *run) count(outcome *strategy.Outcome, supply *budgeted, at time.Time) {
	if outcome.Prize == nil {
		r.noWin++
		return
	}
	prize := &r.prizes[outcome.Prize.Position-1]
	prize.wins++
	prize.paid += float64(outcome.Amount + outcome.Prize.Costs)
	if supply.Pay(outcome) {
		prize.soldOutAt = at
	}
}

// mark adds a run's state to one point of the timeline.
func (s *simulator) mark(r *run, point int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for i, prize := range r.prizes {
		s.winsUpTo[point][i] += prize.wins
		if unit, paysInIt := slices.BinarySearch(s.plan.Units, s.plan.Prizes[i].Unit); paysInIt {
			r.units[unit].paidUpTo[point] += prize.paid
		}
	}
}

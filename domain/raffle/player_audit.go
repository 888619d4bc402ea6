package raffle

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/tombola-engine/tombola/domain/strategy"
)

// maxPlayerFindings bounds the answer; the count goes on.
const maxPlayerFindings = 100

// PlayerRecords reads a strategy's draws by player, in memory that does not grow with them.
type PlayerRecords interface {
	// StrategiesAfter gives the next assembled strategies by id.
	StrategiesAfter(ctx context.Context, strategy int64, limit int) ([]int64, error)
	// EachGap finds the players whose draws are not numbered from 1 without a gap.
	EachGap(ctx context.Context, strategy int64, found func(Gap)) error
	// EachWin gives an award's wins by player, and each player's in order.
	EachWin(ctx context.Context, strategy, award int64, found func(PlayerWin)) error
}

// Gap is a player with another count of draws than their numbers call for.
type Gap struct {
	User                   string
	Draws, Lowest, Highest int64
}

// PlayerWin is one win of an award.
type PlayerWin struct {
	User            string
	Number, Version int64
}

// PlayerAudit is what is wrong with players' histories.
type PlayerAudit struct {
	Differences int64           `json:"differences" doc:"How many were found in all."`
	Findings    []PlayerFinding `json:"findings" doc:"The first 100."`
}

// PlayerFinding is one difference in one player's draws.
type PlayerFinding struct {
	Strategy   int64  `json:"strategy_id"`
	User       string `json:"user_id"`
	Kind       string `json:"kind" enum:"gap,cap" doc:"gap: draws are missing from the player's numbers. cap: a win is past the max_per_user of its version."`
	Award      int64  `json:"award_id,omitempty" doc:"For a cap."`
	Difference string `json:"difference"`
}

func (a *PlayerAudit) add(finding PlayerFinding) {
	if a.Differences++; len(a.Findings) < maxPlayerFindings {
		a.Findings = append(a.Findings, finding)
	}
}

// AuditPlayers looks for gaps in players' draws and for wins past a cap, in one
// strategy or with an id of 0 in every one. Draws in flight are no difference.
func (e *Engine) AuditPlayers(ctx context.Context, id int64) (audit PlayerAudit, err error) {
	audit.Findings = []PlayerFinding{}
	strategies := []int64{id}
	if id == 0 {
		if strategies, err = e.Archive.StrategiesAfter(ctx, 0, math.MaxInt32); err != nil {
			return audit, err
		}
	}
	for _, id := range strategies {
		if err := e.findGaps(ctx, id, &audit); err != nil {
			return audit, err
		}
		if err := e.findBrokenCaps(ctx, id, &audit); err != nil {
			return audit, err
		}
	}
	return audit, nil
}

func (e *Engine) findGaps(ctx context.Context, id int64, audit *PlayerAudit) error {
	return e.Archive.EachGap(ctx, id, func(gap Gap) {
		audit.add(PlayerFinding{Strategy: id, User: gap.User, Kind: "gap", Difference: fmt.Sprintf(
			"the draws are numbered from %d to %d, and the records hold %d", gap.Lowest, gap.Highest, gap.Draws)})
	})
}

// findBrokenCaps counts as a draw does: every earlier win of the award, under any
// version and whatever became of it, against the cap of the draw's own version.
func (e *Engine) findBrokenCaps(ctx context.Context, id int64, audit *PlayerAudit) error {
	caps, err := e.capsOf(ctx, id)
	if err != nil {
		return err
	}
	for _, award := range slices.Sorted(maps.Keys(caps)) {
		var user string
		var wins int64
		err := e.Archive.EachWin(ctx, id, award, func(win PlayerWin) {
			if win.User != user {
				user, wins = win.User, 0
			}
			wins++
			if most, capped := caps[award][win.Version]; capped && wins > most {
				audit.add(PlayerFinding{Strategy: id, User: user, Kind: "cap", Award: award, Difference: fmt.Sprintf(
					"draw number %d is win %d of award %d, whose max_per_user was %d in version %d", win.Number, wins, award, most, win.Version)})
			}
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// capsOf gives each max_per_user by award and version. It compiles nothing, since versions may be many.
func (e *Engine) capsOf(ctx context.Context, id int64) (map[int64]map[int64]int64, error) {
	head, err := e.Draws.Head(id)
	if err != nil {
		return nil, err
	}
	caps := map[int64]map[int64]int64{}
	for number := int64(1); number <= head.Version; number++ {
		version, err := e.Catalog.Version(ctx, id, number)
		if err != nil {
			return nil, err
		}
		var rules strategy.Rules
		if err := json.Unmarshal(version.Rules, &rules); err != nil {
			return nil, fmt.Errorf("read the rules of version %d: %w", number, err)
		}
		for _, award := range rules.Strategy.Awards {
			if award.MaxPerUser == nil {
				continue
			}
			if caps[award.ID] == nil {
				caps[award.ID] = map[int64]int64{}
			}
			caps[award.ID][number] = *award.MaxPerUser
		}
	}
	return caps, nil
}

package strategy

import (
	"fmt"
	"slices"
	"strings"
)

// Lock opens once the player has completed some draws before this one: "3" for
// ever, "3:day" for today.
type Lock struct {
	Draws int64
	Daily bool
}

func newLock(_ *compiler, value string) (nodeRule, error) {
	count, period, daily := cutColon(narrow(value))
	draws, isCount := parseCount(count)
	if !isCount || daily && !strings.EqualFold(period, "day") {
		return nil, fmt.Errorf("%s is not a number of draws; expected N or N:day, with N 0 or more", quote(value))
	}
	return Lock{Draws: draws, Daily: daily}, nil
}

func (l Lock) done(player *Player) int64 {
	if l.Daily {
		return player.today
	}
	return player.Draws
}

func (l Lock) judge(d *draw) Step {
	done := l.done(&d.player)
	step := Step{Verdict: Allow, Reason: Unlocked, Input: float64(done), Needs: float64(l.Draws)}
	if done < l.Draws {
		step.Verdict, step.Reason = TakeOver, Locked
	}
	return step
}

// Locks lists the distinct locks in a prize's tree.
func (p *Prize) Locks() []Lock {
	var locks []Lock
	for _, n := range p.nodes() {
		if lock, ok := n.nodeRule.(Lock); ok && !slices.Contains(locks, lock) {
			locks = append(locks, lock)
		}
	}
	return locks
}

func (p *Prize) lockedDaily() bool {
	return slices.ContainsFunc(p.Locks(), func(lock Lock) bool { return lock.Daily && lock.Draws > 0 })
}

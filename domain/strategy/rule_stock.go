package strategy

import (
	"fmt"
	"strings"
)

// stockRule gives the picked award if a unit can be had. Its verdicts read
// backwards, as big-market stores them: TAKE_OVER is a win, ALLOW is sold out.
type stockRule struct{}

func newStock(_ *compiler, value string) (nodeRule, error) {
	if strings.TrimSpace(value) != "" {
		return nil, fmt.Errorf("it takes no value, but has %s; the quantity is the award's stock", quote(value))
	}
	return stockRule{}, nil
}

func (stockRule) judge(d *draw) Step {
	step := Step{Award: d.candidate.ID, Verdict: Allow, Reason: d.give(d.candidate, d.candidate.Pays)}
	if step.Reason == Given {
		step.Verdict = TakeOver
	}
	return step
}

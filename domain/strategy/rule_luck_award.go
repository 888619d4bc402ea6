package strategy

import "fmt"

// luckAward ends the draw with a consolation: "101", or "101:1,100" to pay it
// at another value than its own.
type luckAward struct {
	award *Prize
	value Value
}

func newLuckAward(c *compiler, text string) (nodeRule, error) {
	id, value, _ := cutColon(text)
	award, err := c.prize(id)
	if err != nil {
		return nil, fmt.Errorf("%w; expected awardId or awardId:value, such as 101:1,100", err)
	}
	award.consoles = true
	pays, err := c.valueOf(award, value)
	return luckAward{award: award, value: pays}, err
}

func (l luckAward) judge(d *draw) Step {
	step := Step{Award: l.award.ID, Verdict: TakeOver, Reason: Skipped}
	if !d.pitying || l.award == d.candidate {
		step.Reason = d.give(l.award, l.value)
	}
	return step
}

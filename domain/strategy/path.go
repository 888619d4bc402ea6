package strategy

import (
	"strconv"
	"strings"
)

// Verdict is a rule's answer. What it means differs by rule; Reason says it plainly.
type Verdict string

// The two verdicts, as rule_tree_node_line stores them.
const (
	Allow    Verdict = "ALLOW"
	TakeOver Verdict = "TAKE_OVER"
)

// Reason is why a step went as it did.
type Reason string

// The reasons that a path can hold.
const (
	Passed     Reason = "passed"    // a chain rule did not apply
	Listed     Reason = "listed"    // on the blacklist
	Reached    Reason = "reached"   // a weight tier
	Met        Reason = "met"       // a condition
	Unmet      Reason = "unmet"     // a condition
	Undecided  Reason = "undecided" // an attribute was missing or of the wrong type
	Excluded   Reason = "excluded"  // by the conditions in the award's own tree
	Due        Reason = "due"       // pity
	Skipped    Reason = "skipped"   // a consolation that pity does not settle for
	Picked     Reason = "picked"
	NoWin      Reason = "no_win"
	Unlocked   Reason = "unlocked"
	Locked     Reason = "locked"
	Given      Reason = "given"
	SoldOut    Reason = "sold_out" // or not yet released
	Capped     Reason = "capped"   // max_per_user
	OverBudget Reason = "over_budget"
)

// The steps that belong to no configured rule.
const (
	StepPity     = "pity"
	StepPick     = "pick"
	StepStock    = "stock"
	StepFallback = "fallback"
)

// Step is one rule that a draw passed through.
type Step struct {
	Tree    string // empty outside a tree
	Node    string // the node's key, or else the same as Rule
	Rule    string
	Award   int64   // the award that the step picked or tried to give
	Verdict Verdict // empty for pity, pick, stock and fallback
	Reason  Reason
	Input   float64 // the count that a lock, tier or pity looked at
	Needs   float64 // and the threshold that it was held against
}

// Path is the steps of one draw, in order.
type Path []Step

// String is the form in which a record keeps its path, such as
// "pick@102=picked rule_lock=locked rule_luck_award@101=given".
func (p Path) String() string {
	text := make([]byte, 0, 160)
	for i, step := range p {
		if i > 0 {
			text = append(text, ' ')
		}
		text = append(text, step.Node...)
		if step.Award != 0 {
			text = strconv.AppendInt(append(text, '@'), step.Award, 10)
		}
		text = append(append(text, '='), step.Reason...)
	}
	return string(text)
}

// ReasonAt reads the reason of one step from what Path.String wrote. It is
// empty past the last step.
func ReasonAt(path string, index int) Reason {
	for step := range strings.SplitSeq(path, " ") {
		if index--; index < 0 {
			_, reason, _ := strings.Cut(step, "=")
			return Reason(reason)
		}
	}
	return ""
}

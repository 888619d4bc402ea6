package proof

import (
	"fmt"

	"github.com/tombola-engine/tombola/domain/raffle"
)

// Verdict is what a bundle came to.
type Verdict string

// The verdicts, from best to worst.
const (
	Verified   Verdict = "verified"
	Doubtful   Verdict = "doubtful"   // every draw replays, but see Report.Doubts
	Incomplete Verdict = "incomplete" // some draws are of a version whose secret is still in use
	Failed     Verdict = "failed"
)

// Report is what Verify found. After a fault, its counts are of what came before.
type Report struct {
	Verdict     Verdict         `json:"verdict"`
	Fault       *Fault          `json:"fault,omitempty"`
	StrategyID  int64           `json:"strategy_id"`
	State       raffle.State    `json:"state"`
	Draws       int64           `json:"draws"`
	Players     int64           `json:"players"`
	Replayed    int64           `json:"replayed"`
	NotReplayed int64           `json:"not_replayed"`
	Versions    []VersionReport `json:"versions"`
	Awards      []AwardReport   `json:"awards"`
	// Doubts are what a crash can cause as well as a forger, the earliest first.
	Doubts []string `json:"doubts"`
	// Races are like doubts, but a rush for the last units explains them.
	Races  []string `json:"races"`
	Digest string   `json:"digest"`
}

// VersionReport is one version of a bundle.
type VersionReport struct {
	Version    int64  `json:"version"`
	RulesHash  string `json:"rules_hash"`
	SecretHash string `json:"secret_hash"`
	Revealed   bool   `json:"revealed"`
	Published  bool   `json:"published"` // both hashes are among those that the auditor gave
	Draws      int64  `json:"draws"`
}

// AwardReport is the wins of one award over all versions.
type AwardReport struct {
	AwardID  int64  `json:"award_id"`
	Title    string `json:"title"`
	Stock    *int64 `json:"stock"`
	Wins     int64  `json:"wins"`
	Returned int64  `json:"returned"` // on the operator's word
}

// FaultKind is what is wrong with a bundle.
type FaultKind string

// The kinds of fault.
const (
	Damaged  FaultKind = "damaged" // it cannot be read to its end
	Altered  FaultKind = "altered"
	Unpinned FaultKind = "unpinned" // drawn under a version whose hashes the auditor did not give
	Missing  FaultKind = "missing"
	Exceeded FaultKind = "exceeded" // a stock, a budget or an allowance
)

// Place is where in a bundle something is, or should be.
type Place struct {
	Line   int64  `json:"line"`
	UserID string `json:"user_id,omitempty"`
	Number int64  `json:"number,omitempty"`
	DrawID int64  `json:"draw_id,string,omitempty"`
}

func (p Place) String() string {
	text := fmt.Sprint("line ", p.Line)
	if p.UserID != "" {
		text += fmt.Sprintf(", draw %d of player %.130q", p.Number, p.UserID)
	}
	if p.DrawID != 0 {
		text += fmt.Sprintf(" (id %d)", p.DrawID)
	}
	return text
}

// Fault is the first thing that is wrong with a bundle.
type Fault struct {
	Kind FaultKind `json:"kind"`
	Place
	Detail string `json:"detail"`
}

func (f *Fault) Error() string { return fmt.Sprintf("%s: %s: %s", f.Kind, f.Place, f.Detail) }

func (p Place) fault(kind FaultKind, format string, args ...any) error {
	return &Fault{Kind: kind, Place: p, Detail: fmt.Sprintf(format, args...)}
}

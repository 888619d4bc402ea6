package strategy

import (
	"cmp"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"time"
)

// edition says how rules are read. A version keeps the one that it was assembled
// under, so that its draws replay for ever; a change to what rules give, or a
// stricter check, goes in a new edition.
type edition int

const (
	// guardedEdition keeps pity within the player's pool, and has a tier from 0 take everybody.
	guardedEdition edition = 1
	// unitsEdition counts money by unit, holds an award's conditions on every path, ends a tree on a condition
	// that cannot be decided, starts pity with its version, and carries its time zone. Its refusals are proved exactly.
	unitsEdition  edition = 2
	newestEdition         = unitsEdition
)

// Version is one assembly of a strategy. Nothing in it ever changes.
type Version struct {
	Number    int64
	Rules     []byte // the JSON of Rules, kept as bytes because its hash is published
	Secret    []byte
	CreatedAt time.Time
	// Webhook decides no draw, and may hold a token. So it is kept out of the rules, unless they are of edition 1.
	Webhook string
	// Zone stands in for this machine's zone files, where the rules are too old to carry their own.
	Zone Offsets
	// Patterns, if set, are shared with the other versions that are compiled with them.
	// A reader of somebody else's versions sets them, which also holds every edition to the limits on conditions.
	Patterns *Patterns
}

// Rules is all that decides a version's draws, apart from its secret.
type Rules struct {
	Strategy Strategy       `json:"strategy"`
	Edition  edition        `json:"edition,omitempty"`
	Paces    map[int64]Pace `json:"paces,omitempty"`
	// PitySince gives the version in which an award's count of pity starts, unless that is the first.
	PitySince map[int64]int64 `json:"pity_since,omitempty"`
	Zone      Offsets         `json:"zone,omitempty"`
	// Salt keeps the published hash from confirming a guess at the blacklist.
	Salt string `json:"salt"`

	patterns  *Patterns
	unbounded bool // see Plan.unbounded
}

// NewVersion freezes a plan under a fresh secret. It follows previous, which is
// nil for the first; won gives the units of each award that are gone.
func NewVersion(plan, previous *Plan, won map[int64]int64, now time.Time) (Version, error) {
	version := Version{Number: 1, Secret: make([]byte, sha256.Size), CreatedAt: now}
	rules := Rules{Strategy: plan.Strategy, Edition: plan.edition, Paces: plan.pacesAfter(previous, won, now), Zone: OffsetsOf(plan.Zone), Salt: rand.Text()}
	version.Webhook, rules.Strategy.Webhook = rules.Strategy.Webhook, ""
	if previous != nil {
		version.Number = previous.Version + 1
		rules.PitySince = plan.pityStarts(previous, version.Number)
	}
	_, _ = rand.Read(version.Secret) // documented never to fail
	var err error
	version.Rules, err = json.Marshal(rules)
	return version, err
}

// Plan compiles the version.
func (v Version) Plan() (*Plan, error) {
	var rules Rules
	if err := json.Unmarshal(v.Rules, &rules); err != nil {
		return nil, fmt.Errorf("read the rules of version %d: %w", v.Number, err)
	}
	if rules.Edition > newestEdition {
		return nil, fmt.Errorf("the rules of version %d are of edition %d, from a newer release; this one knows up to %d", v.Number, rules.Edition, newestEdition)
	}
	if rules.Edition < unitsEdition {
		rules.Zone = v.Zone
	}
	rules.patterns, rules.unbounded = v.Patterns.forRules(v.Rules), v.Patterns == nil && rules.Edition < unitsEdition
	rules.Strategy.Webhook = cmp.Or(rules.Strategy.Webhook, v.Webhook)
	plan, err := compile(rules)
	if err != nil {
		return nil, err
	}
	plan.Version = v.Number
	for _, prize := range plan.Prizes {
		if pace, ok := rules.Paces[prize.ID]; ok {
			prize.Pace = pace
		}
		prize.pitySince = rules.PitySince[prize.ID]
		plan.pitySince = max(plan.pitySince, prize.pitySince)
	}
	return plan.WithSecret(v.Secret), nil
}

// SelfContained reports whether the plan is of an edition that carries its zone, and whose refusals the records alone prove.
func (p *Plan) SelfContained() bool { return p.edition >= unitsEdition }

// Hash is the SHA-256 of data in hexadecimal: the form in which a version
// commits to its rules and its secret.
func Hash(data []byte) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:])
}

package raffle

import (
	"context"
	"encoding/json"
	"slices"
	"time"

	"github.com/tombola-engine/tombola/domain"
	"github.com/tombola-engine/tombola/domain/inventory"
	"github.com/tombola-engine/tombola/domain/stock"
	"github.com/tombola-engine/tombola/domain/strategy"
)

// Catalog keeps strategies: their rows, versions and heads.
type Catalog interface {
	// Edit runs change in one transaction, alone among the edits of a strategy.
	// It may run it more than once.
	Edit(ctx context.Context, id int64, change func(Edit) error) error
	Saved(ctx context.Context, id int64) (Saved, error)
	Version(ctx context.Context, id, number int64) (strategy.Version, error)
	Versions(ctx context.Context, id, before int64, limit int) ([]VersionInfo, error)
	Shelves(ctx context.Context, id int64) ([]stock.Shelf, error)
	Strategies(ctx context.Context, after int64, limit int) ([]Summary, error)
	AdminLog(ctx context.Context, id, before int64, limit int) ([]LogEntry, error)
}

// Edit is one strategy inside a transaction.
type Edit interface {
	// Saved has an empty State when the strategy does not exist.
	Saved() (Saved, error)
	Save(*strategy.Plan) error
	Version(number int64) (strategy.Version, error)
	// Settle holds back the strategy's draws until the edit ends, and gives its
	// shelves with every win counted.
	Settle() ([]stock.Shelf, error)
	// Publish makes a version and its shelves live. It follows Settle.
	Publish(version strategy.Version, shelves []stock.Shelf) error
	// SetSpent sets what counts as spent of each budget. It follows Settle.
	SetSpent(byUnit map[string]strategy.Amount) error
	SetState(State) error
	// Follow sets up the claims and the webhook of the draws from here on, which
	// are none for a nil plan. It follows Settle.
	Follow(*strategy.Plan) error
	// VersionsWon lists the versions under which an award was won. It follows Settle.
	VersionsWon(award int64) ([]int64, error)
	// LockSKUs gives those of some SKUs that exist. Nothing else is locked after them.
	LockSKUs(ids []string) (map[string]*inventory.SKU, error)
	MoveUnits([]inventory.Move) error
	Log(action string, changes []string) error
}

// Saved is a strategy's rows, which may be ahead of its live version.
type Saved struct {
	Head
	Strategy strategy.Strategy
	// Problems are rows that make no strategy, such as an edge from a node that
	// is not there. Only an edit in SQL leaves them.
	Problems []domain.Problem
}

// Tag changes whenever the rows do, whoever edits them.
func (s Saved) Tag() string {
	encoded, _ := json.Marshal(s.Strategy) // plain structs, which always encode
	return strategy.Hash(encoded)[:32]
}

// Summary is a strategy in a list.
type Summary struct {
	ID      int64  `json:"id"`
	Name    string `json:"name"`
	State   State  `json:"state" enum:"draft,open,paused,closed"`
	Version int64  `json:"version" doc:"The live version; 0 for a draft."`
}

// VersionInfo is a version in a list.
type VersionInfo struct {
	Version    int64     `json:"version"`
	CreatedAt  time.Time `json:"created_at"`
	CreatedBy  string    `json:"created_by"`
	RulesHash  string    `json:"rules_hash"`
	SecretHash string    `json:"secret_hash"`
}

// VersionNotFound is the error for a version that was never assembled.
func VersionNotFound(id, number int64) error {
	return domain.Errorf(domain.NotFound, "version_not_found", "strategy %d has no version %d", id, number)
}

// LogEntry is one thing that an admin did.
type LogEntry struct {
	ID       int64     `json:"id,string"`
	At       time.Time `json:"at"`
	Actor    string    `json:"actor" doc:"The key that was used, by its role and fingerprint."`
	Action   string    `json:"action"`
	Strategy int64     `json:"strategy_id,omitempty"`
	Changes  []string  `json:"changes"`
}

// Precondition guards an edit against one that its maker has not seen.
type Precondition struct {
	Tags  []string // the rows must have one of these tags; "*" is any. None asks nothing.
	IsNew bool     // the strategy must not exist
}

func (p Precondition) check(saved Saved) error {
	exists := saved.State != ""
	matches := len(p.Tags) == 0 || exists && (slices.Contains(p.Tags, "*") || slices.Contains(p.Tags, saved.Tag()))
	if !matches || p.IsNew && exists {
		return domain.Errorf(domain.Outdated, "edit_conflict", "somebody else has saved this strategy since you read it; read it again and redo your edit")
	}
	return nil
}

// Package proof accounts for draws: what could happen, what did and why, and
// the bundle from which anybody can check it. It replays the production rules.
package proof

import (
	"cmp"
	"context"
	"encoding/hex"
	"sync"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/tombola-engine/tombola/domain/delivery"
	"github.com/tombola-engine/tombola/domain/odds"
	"github.com/tombola-engine/tombola/domain/raffle"
	"github.com/tombola-engine/tombola/domain/stock"
	"github.com/tombola-engine/tombola/domain/strategy"
)

// Records is what a Prover reads beyond the engine's own ports.
type Records interface {
	// Seal gives an id up to which a strategy's draws are complete for ever.
	Seal(ctx context.Context, strategy int64) (int64, error)
	// Tallies counts every committed draw of a version.
	Tallies(ctx context.Context, strategy, version int64) ([]odds.Tally, error)
	// PlayerAfter gives a player as the request that ended with a draw left them.
	PlayerAfter(ctx context.Context, player raffle.PlayerKey, number int64) (strategy.Player, error)
	// DrawsByPlayer gives the draws up to an id that follow one of a player's, in
	// the order of user and number.
	DrawsByPlayer(ctx context.Context, after raffle.PlayerKey, number, upTo int64, limit int) ([]raffle.Record, error)
	// SupplyChanges lists the returns and changes of codes that bear on the draws up to an id.
	SupplyChanges(ctx context.Context, strategy, upTo int64) ([]stock.SupplyChange, error)
	// GrantedTo gives the sum of each player's grants.
	GrantedTo(ctx context.Context, players []raffle.PlayerKey) (map[string]int64, error)
}

// Prover answers for an engine's draws. It changes none of them.
type Prover struct {
	engine   *raffle.Engine
	desk     *delivery.Desk
	records  Records
	versions *lru.Cache[string, *version] // by the hash of the secret
}

// cachedVersions spares the compiler the versions that are being asked about.
const cachedVersions = 32

// NewProver makes a prover.
func NewProver(engine *raffle.Engine, desk *delivery.Desk, records Records) *Prover {
	versions, _ := lru.New[string, *version](cachedVersions) // fails only for a size of 0
	return &Prover{engine: engine, desk: desk, records: records, versions: versions}
}

type version struct {
	raffle.VersionInfo
	plan  *strategy.Plan
	table func() (odds.Table, error)
}

func (p *Prover) info(ctx context.Context, id, number int64) (raffle.VersionInfo, error) {
	found, err := p.engine.Catalog.Versions(ctx, id, number+1, 1)
	if err != nil {
		return raffle.VersionInfo{}, err
	}
	if len(found) == 0 || found[0].Version != number {
		return raffle.VersionInfo{}, raffle.VersionNotFound(id, number)
	}
	return found[0], nil
}

// version gives one version of a strategy; 0 is the live one.
func (p *Prover) version(ctx context.Context, id, number int64) (*version, error) {
	live, err := p.engine.Live(id)
	if err != nil {
		return nil, err
	}
	info, err := p.info(ctx, id, cmp.Or(number, live.Version))
	if err != nil {
		return nil, err
	}
	if known, found := p.versions.Get(info.SecretHash); found {
		return known, nil
	}
	plan := live.Plan
	if info.Version != live.Version {
		if plan, err = p.engine.Plan(ctx, id, number); err != nil {
			return nil, err
		}
	}
	v := &version{info, plan, sync.OnceValues(func() (odds.Table, error) { return odds.TableOf(plan) })}
	p.versions.Add(info.SecretHash, v)
	return v, nil
}

// Odds gives the chance of each outcome on a seated player's next draw.
func (p *Prover) Odds(ctx context.Context, seat raffle.Seat) ([]odds.Chance, error) {
	shelves, err := p.engine.Archive.LiveShelves(ctx, seat.Plan.Strategy.ID)
	if err != nil {
		return nil, err
	}
	spending, err := p.engine.Draws.Spending(ctx, seat.Plan.Strategy.ID)
	if err != nil {
		return nil, err
	}
	return odds.Next(seat.Plan, seat.Turn, odds.SupplyOf(seat.Plan, shelves, spending.Spent))
}

// Disclose gives what may be published of a version; 0 is the live one.
func (p *Prover) Disclose(ctx context.Context, id, number int64, lang odds.Lang) (odds.Disclosure, error) {
	v, err := p.version(ctx, id, number)
	if err != nil {
		return odds.Disclosure{}, err
	}
	table, err := v.table()
	return odds.Disclose(v.plan, table, v.RulesHash, v.SecretHash, lang), err
}

// Observe holds a version's draws against its odds.
func (p *Prover) Observe(ctx context.Context, id, number int64) (odds.Observed, error) {
	v, err := p.version(ctx, id, number)
	if err != nil {
		return odds.Observed{}, err
	}
	tallies, err := p.records.Tallies(ctx, id, number)
	return odds.Observe(v.plan, tallies), err
}

// Commitment is what a version bound itself to before its first draw.
type Commitment struct {
	Version    int64     `json:"version"`
	CreatedAt  time.Time `json:"created_at"`
	RulesHash  string    `json:"rules_hash" doc:"SHA-256 of the rules, in hexadecimal."`
	SecretHash string    `json:"secret_hash" doc:"SHA-256 of the secret's 32 bytes."`
	Revealed   bool      `json:"revealed" doc:"True once a later version is live or the strategy is closed."`
	Secret     string    `json:"secret,omitempty" doc:"In hexadecimal, once revealed."`
}

// Commitment gives a version's hashes, and its secret once that is safe.
func (p *Prover) Commitment(ctx context.Context, id, number int64) (Commitment, error) {
	live, err := p.engine.Live(id)
	if err != nil {
		return Commitment{}, err
	}
	commitment, _, err := p.commitment(ctx, id, number, live.Head)
	return commitment, err
}

// commitment is the one place where a secret leaves the engine. Every commit
// checks the head, so a version that the head has left can never draw again. A
// strategy that is paused or past its end still can: it may be resumed, and an
// instance's clock may be behind.
func (p *Prover) commitment(ctx context.Context, id, number int64, head raffle.Head) (_ Commitment, rules []byte, err error) {
	info, err := p.info(ctx, id, number)
	if err != nil {
		return Commitment{}, nil, err
	}
	stored, err := p.engine.Catalog.Version(ctx, id, number)
	if err != nil {
		return Commitment{}, nil, err
	}
	commitment := Commitment{Version: number, CreatedAt: info.CreatedAt, RulesHash: info.RulesHash, SecretHash: info.SecretHash}
	if number < head.Version || head.State == raffle.Closed {
		commitment.Revealed, commitment.Secret = true, hex.EncodeToString(stored.Secret)
	}
	return commitment, stored.Rules, nil
}

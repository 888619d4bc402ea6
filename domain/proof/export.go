package proof

import (
	"context"
	"io"

	"github.com/tombola-engine/tombola/domain"
	"github.com/tombola-engine/tombola/domain/raffle"
	"github.com/tombola-engine/tombola/domain/strategy"
)

// pageSize is how many draws an export holds at once. Between pages it holds no
// connection, lock or snapshot.
const pageSize = 2000

// sealed gives a strategy with an id up to which its draws are complete. The
// version and state held all the while, so the draws of a version that has
// ended are all within the seal, and none is of a later version.
func (p *Prover) sealed(ctx context.Context, id int64) (*raffle.Live, int64, error) {
	for range 5 {
		before, err := p.engine.Live(id)
		if err != nil {
			return nil, 0, err
		}
		upTo, err := p.records.Seal(ctx, id)
		if err != nil {
			return nil, 0, err
		}
		after, err := p.engine.Live(id)
		if err != nil || after.Version == before.Version && after.State == before.State {
			return after, upTo, err
		}
	}
	return nil, 0, domain.Errorf(domain.Unavailable, "contended", "the strategy keeps changing; try again")
}

// WriteBundle streams all that Verify needs. It writes nothing before it has
// read the first draws, and the trailer only after the last.
func (p *Prover) WriteBundle(ctx context.Context, out io.Writer, id int64) error {
	live, upTo, err := p.sealed(ctx, id)
	if err != nil {
		return err
	}
	page, err := p.records.DrawsByPlayer(ctx, raffle.PlayerKey{Strategy: id}, 0, upTo, pageSize)
	if err != nil {
		return err
	}
	w := newBundleWriter(out)
	if err := p.writeHead(ctx, w, live, upTo, page); err != nil {
		return err
	}
	var trailer Trailer
	for len(page) > 0 {
		last := &page[len(page)-1]
		following, err := p.records.DrawsByPlayer(ctx, last.PlayerKey, last.Number, upTo, pageSize)
		if err != nil {
			return err
		}
		players := firstTimers(page)
		granted, err := p.records.GrantedTo(ctx, players)
		if err != nil {
			return err
		}
		w.addDraws(page, granted, firstPlayer(following))
		if err := w.flush(); err != nil {
			return err
		}
		trailer.Draws, trailer.Players = trailer.Draws+int64(len(page)), trailer.Players+int64(len(players))
		page = following
	}
	return w.end(trailer)
}

func (p *Prover) writeHead(ctx context.Context, w *bundleWriter, live *raffle.Live, upTo int64, page []raffle.Record) error {
	id := live.Plan.Strategy.ID
	head := header{
		Format: bundleFormat, StrategyID: id, State: live.State, ExportedAt: p.engine.Now().UTC(), SealedID: upTo,
		Versions: live.Version, FirstPlayer: firstPlayer(page),
	}
	changes, err := p.records.SupplyChanges(ctx, id, upTo)
	if err != nil {
		return err
	}
	head.SupplyChanges = len(changes)
	w.add(head)
	for number := int64(1); number <= live.Version; number++ {
		commitment, rules, err := p.commitment(ctx, id, number, live.Head)
		if err != nil {
			return err
		}
		w.add(versionEntry{commitment, string(rules), strategy.ZoneToSupply(rules)})
		if err := w.flush(); err != nil {
			return err
		}
	}
	for _, change := range changes {
		w.add(supplyEntry{change.Award, change.AfterID, change.Returned, change.Codes})
	}
	return nil
}

// addDraws writes a page, after which comes a draw of the player then.
func (w *bundleWriter) addDraws(page []raffle.Record, granted map[string]int64, then string) {
	var entry drawEntry
	for i := range page {
		entry = entryOf(&page[i])
		if entry.Number == 1 {
			entry.Granted = granted[entry.User]
		}
		next := &then
		if i+1 < len(page) {
			next = &page[i+1].User
		}
		if *next != entry.User {
			entry.NextPlayer = next
		}
		w.add(&entry)
	}
}

func firstPlayer(page []raffle.Record) string {
	if len(page) == 0 {
		return ""
	}
	return page[0].User
}

func firstTimers(page []raffle.Record) (players []raffle.PlayerKey) {
	for i := range page {
		if page[i].Number == 1 {
			players = append(players, page[i].PlayerKey)
		}
	}
	return players
}

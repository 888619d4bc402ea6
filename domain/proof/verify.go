package proof

import (
	"cmp"
	"context"
	"encoding/hex"
	"encoding/json"
	"errors"
	"io"
	"slices"
	"strings"

	"github.com/tombola-engine/tombola/domain"
	"github.com/tombola-engine/tombola/domain/raffle"
	"github.com/tombola-engine/tombola/domain/strategy"
)

// Published is what an auditor has from elsewhere than the bundle, which can
// otherwise only agree with itself.
type Published struct {
	Hashes []Pin  // if there are any, every version with draws needs both of its own
	Digest string // of the bundle, as the export gave it
}

// Pin is a hash of rules or of a secret. A Version of 0 fits any.
type Pin struct {
	Version int64
	Hash    string
}

// verifier goes through a bundle once. It keeps one player, each version's
// rules, and the id of each win that took a slot or drew on a budget.
type verifier struct {
	*bundleReader
	published Published
	header    header
	report    Report
	ledger    ledger
	replay    replay
	entry     drawEntry
	record    raffle.Record
	secrets   map[string]bool // the hashes of the versions so far
	patterns  *strategy.Patterns
}

// Verify replays a bundle and stops at its first fault. The error is for a
// source that cannot be read; all else is in the report.
func Verify(ctx context.Context, source io.Reader, published Published) (Report, error) {
	v := &verifier{bundleReader: newBundleReader(source), published: published, secrets: map[string]bool{}, patterns: strategy.NewSharedPatterns()}
	v.report = Report{Versions: []VersionReport{}, Awards: []AwardReport{}, Doubts: []string{}, Races: []string{}}
	err := v.run(ctx)
	switch fault, failed := errors.AsType[*Fault](err); {
	case failed:
		v.report.Verdict, v.report.Fault = Failed, fault
	case err != nil:
		return Report{}, err
	case v.report.NotReplayed > 0:
		v.report.Verdict = Incomplete
	case len(v.report.Doubts) > 0:
		v.report.Verdict = Doubtful
	default:
		v.report.Verdict = Verified
	}
	return v.report, nil
}

func (v *verifier) run(ctx context.Context) error {
	if err := v.readHeader(); err != nil {
		return err
	}
	for number := int64(1); number <= v.header.Versions; number++ {
		if err := v.readVersion(number); err != nil {
			return err
		}
	}
	if err := v.readSupply(); err != nil {
		return err
	}
	for _, pin := range v.published.Hashes {
		if !slices.ContainsFunc(v.report.Versions, func(r VersionReport) bool {
			return pin.fits(r.Version, r.RulesHash) || pin.fits(r.Version, r.SecretHash)
		}) {
			return v.here().fault(Altered, "the published hash %s is not in the bundle, so these are not the rules and secrets that were committed to", pin.Hash)
		}
	}
	for user := v.header.FirstPlayer; user != ""; {
		next, err := v.readPlayer(ctx, user)
		if err != nil {
			return err
		}
		if next != "" && next <= user { // in order, nobody can stand twice
			return v.here().fault(Altered, "the player %.130q is out of order", next)
		}
		user = next
		v.report.Players++
	}
	if err := v.ledger.settle(&v.report); err != nil {
		return err
	}
	return v.readTrailer()
}

func (p Pin) fits(version int64, hash string) bool {
	return (p.Version == 0 || p.Version == version) && strings.EqualFold(p.Hash, hash)
}

func (v *verifier) readHeader() error {
	err := v.read(&v.header, Place{}, "the header")
	if _, unreadable := errors.AsType[*Fault](err); err != nil && !unreadable {
		return err
	}
	switch format := v.header.Format; {
	case format == bundleFormat || format == firstFormat:
		if err != nil {
			return err
		}
	case strings.HasPrefix(format, "tombola-proof/"):
		return v.here().fault(Damaged, "the bundle has the format %.40q, and this release reads up to %s", format, bundleFormat)
	default:
		return v.here().fault(Damaged, "this does not begin as a proof bundle does; expected the file that `tombola export ID --proof` writes")
	}
	v.report.StrategyID, v.report.State = v.header.StrategyID, v.header.State
	v.ledger = newLedger(v.header.Shelves)
	return v.intact(v.here())
}

func (v *verifier) readVersion(number int64) error {
	var entry versionEntry
	if err := v.read(&entry, Place{}, "a version"); err != nil {
		return err
	}
	secret, notHex := hex.DecodeString(entry.Secret)
	switch here := v.here(); {
	case entry.Version != number || entry.Rules == "":
		return here.fault(Missing, "version %d is not in the bundle", number)
	case strategy.Hash([]byte(entry.Rules)) != entry.RulesHash:
		return here.fault(Altered, "the rules of version %d do not match the hash that it committed to", number)
	case entry.Secret == "" && (number < v.header.Versions || v.header.State == raffle.Closed):
		return here.fault(Missing, "version %d has ended, but its secret is not in the bundle", number)
	case entry.Secret != "" && (notHex != nil || strategy.Hash(secret) != entry.SecretHash):
		return here.fault(Altered, "the secret of version %d does not match the hash that it committed to", number)
	case v.secrets[entry.SecretHash]: // or a copy would pass for a version that was published
		return here.fault(Altered, "version %d has the secret of an earlier version", number)
	}
	v.secrets[entry.SecretHash] = true
	plan, err := strategy.Version{Number: number, Rules: []byte(entry.Rules), Secret: secret, Zone: entry.Zone, Patterns: v.patterns}.Plan()
	if err != nil {
		return v.here().fault(Damaged, "the rules of version %d cannot be run: %v", number, err)
	}
	if plan.Strategy.ID != v.header.StrategyID {
		return v.here().fault(Altered, "version %d is of strategy %d, not %d", number, plan.Strategy.ID, v.header.StrategyID)
	}
	pinned := func(hash string) bool {
		return slices.ContainsFunc(v.published.Hashes, func(pin Pin) bool { return pin.fits(number, hash) })
	}
	v.report.Versions = append(v.report.Versions, VersionReport{
		Version: number, RulesHash: entry.RulesHash, SecretHash: entry.SecretHash,
		Revealed: entry.Secret != "", Published: pinned(entry.RulesHash) && pinned(entry.SecretHash),
	})
	v.ledger.open(plan)
	return v.intact(v.here())
}

// history is one player as far as their draws have been read.
type history struct {
	player     strategy.Player
	last       raffle.Record
	granted    int64
	attributes map[string]any  // of the current request
	paid       strategy.Amount // by it, so far
}

// readPlayer checks all of one player's draws, and gives the next player.
func (v *verifier) readPlayer(ctx context.Context, user string) (string, error) {
	var past history
	for number := int64(1); ctx.Err() == nil; number++ {
		at, err := v.readDraw(Place{UserID: user, Number: number})
		if err != nil {
			return "", err
		}
		// The replay goes first, since it can say what was changed.
		if err := cmp.Or(v.checkDraw(at, &past), v.intact(at)); err != nil {
			return "", err
		}
		past.last = v.record
		v.report.Draws++
		if next := v.entry.NextPlayer; next != nil {
			return *next, nil
		}
	}
	return "", ctx.Err()
}

// readDraw reads the draw that is due.
func (v *verifier) readDraw(due Place) (Place, error) {
	v.entry = drawEntry{}
	if err := v.read(&v.entry, due, "this draw"); err != nil {
		return due, err
	}
	entry := &v.entry
	due.Line = v.number
	found := Place{Line: v.number, UserID: entry.User, Number: entry.Number, DrawID: entry.ID}
	switch order := cmp.Or(strings.Compare(entry.User, due.UserID), cmp.Compare(entry.Number, due.Number)); {
	case order == 0:
		v.record = entry.record(v.header.StrategyID)
		return found, nil
	case !checksumHolds(v.line):
		return due, due.fault(Altered, "the line in its place was edited, and now stands for draw %d of player %.130q", entry.Number, entry.User)
	case order < 0 && entry.User != "":
		return due, found.fault(Altered, "the draw stands twice or out of order")
	}
	return due, due.fault(Missing, "the draw is not in the bundle")
}

func (v *verifier) checkDraw(at Place, past *history) error {
	record := &v.record
	if record.Version < 1 || record.Version > v.header.Versions {
		return at.fault(Altered, "its version %d is not in the bundle", record.Version)
	}
	if flaw := v.follow(past); flaw != "" {
		return at.fault(Altered, "%s", flaw)
	}
	account, version := v.ledger.accounts[record.Version-1], &v.report.Versions[record.Version-1]
	// With only the rules pinned the secret could be chosen afterwards, and the other way round.
	if len(v.published.Hashes) > 0 && !version.Published {
		return at.fault(Unpinned, "it is of version %d, whose rules hash and secret hash are not both among the published ones; give both, if they were published", record.Version)
	}
	if err := account.plan.CheckOpen(record.At); err != nil {
		return at.fault(Altered, "its time is outside the dates: %v", err)
	}
	version.Draws++
	if !version.Revealed {
		v.report.NotReplayed++
		return v.ledger.enter(account, at, record, findings{})
	}
	if account.plan.CheckAllowance(&past.player, record.At, 1, past.granted) != nil {
		return at.fault(Exceeded, "the player had no draw left, free or granted")
	}
	if difference := v.replay.play(account.plan, &past.player, record, past.attributes); difference != "" {
		return at.fault(Altered, "%s", difference)
	}
	v.report.Replayed++
	outcome := &v.replay.outcome
	found := findings{own: past.paid, denials: v.replay.denials}
	if outcome.Prize != nil {
		found.top, _ = outcome.Prize.Spends(outcome.Value)
		found.withheld = account.plan.Withheld(outcome.Prize, record.At)
	}
	past.paid = past.paid.Plus(outcome.Amount)
	return v.ledger.enter(account, at, record, found)
}

// follow holds the fields that no replay derives against the draw before.
func (v *verifier) follow(past *history) (flaw string) {
	record, last := &v.record, &past.last
	switch {
	case record.ID <= last.ID || record.ID > v.header.SealedID:
		return "its id is not between that of the player's draw before and the end of the export"
	case record.At.Before(last.At) || record.Version < last.Version:
		return "its time or version is earlier than that of the player's draw before"
	case record.Part == 0 && domain.CheckID("request_id", record.RequestID) != nil:
		return "its request id is not a valid one"
	case record.Part != 0 && (record.Part != last.Part+1 || record.Part >= raffle.MaxCount || record.ID != last.ID+1 ||
		record.RequestID != last.RequestID || !record.At.Equal(last.At) || record.Version != last.Version || record.Attributes != ""):
		return "it is part of one request with the draw before, but their ids, request ids, times or versions do not agree"
	}
	if record.Number == 1 {
		past.granted = v.entry.Granted
	}
	if record.Part == 0 {
		past.paid = 0
		if past.attributes = nil; record.Attributes != "" && json.Unmarshal([]byte(record.Attributes), &past.attributes) != nil {
			return "its attributes are not a JSON object"
		}
	}
	return ""
}

func (v *verifier) readTrailer() error {
	var trailer Trailer
	if err := v.read(&trailer, Place{}, "the trailer"); err != nil {
		return err
	}
	digest := v.sum()
	switch here := v.here(); {
	case !trailer.End:
		return here.fault(Altered, "the trailer is due after the last player, but this line was added before it")
	case trailer.Draws != v.report.Draws || trailer.Players != v.report.Players:
		return here.fault(Missing, "the export wrote %d draws of %d players, but the bundle holds %d of %d", trailer.Draws, trailer.Players, v.report.Draws, v.report.Players)
	case trailer.Digest != digest:
		return here.fault(Altered, "the lines do not match the digest in the trailer, so one was rewritten together with its checksum")
	case v.published.Digest != "" && !strings.EqualFold(v.published.Digest, digest):
		return here.fault(Altered, "the bundle's digest is %s, so it is not the export that was published", digest)
	}
	if err := v.intact(v.here()); err != nil {
		return err
	}
	if err := v.next(); !errors.Is(err, io.EOF) {
		return cmp.Or(err, v.here().fault(Damaged, "more follows the trailer; a file holds one bundle"))
	}
	v.report.Digest = digest
	return nil
}

package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/tombola-engine/tombola/domain/proof"
)

// Verify replays a proof bundle.
type Verify struct {
	File        string   `arg:"" help:"A bundle from export --proof; - is standard input."`
	Hash        []string `placeholder:"[VERSION:]HASH" help:"A rules hash or secret hash that was published before the draws. With any, each version that has draws needs both."`
	Digest      string   `placeholder:"HASH" help:"The digest that the export printed, if it reached you by another way than the bundle."`
	AllowLive   bool     `help:"Exit with 0 even if draws of a version that is still live could not be replayed."`
	AllowDoubts bool     `help:"Exit with 0 even if a player was told that an award was sold out while units were left."`
	Output
}

var pinForm = regexp.MustCompile(`^(?:([1-9]\d{0,17}):)?([[:xdigit:]]{64})$`)

func (c *Verify) published() (proof.Published, error) {
	published := proof.Published{Digest: strings.TrimSpace(c.Digest)}
	if parts := pinForm.FindStringSubmatch(published.Digest); c.Digest != "" && (parts == nil || parts[1] != "") {
		return published, fmt.Errorf("--digest is %q; expected 64 hexadecimal digits", c.Digest)
	}
	for _, text := range c.Hash {
		parts := pinForm.FindStringSubmatch(strings.TrimSpace(text))
		if parts == nil {
			return published, fmt.Errorf("--hash is %q; expected 64 hexadecimal digits, with a version and a colon before them or without", text)
		}
		version, _ := strconv.ParseInt(parts[1], 10, 64) // 0 when there is none
		published.Hashes = append(published.Hashes, proof.Pin{Version: version, Hash: parts[2]})
	}
	return published, nil
}

// Run fails unless every draw replays and none is in doubt.
func (c *Verify) Run(ctx context.Context, t *Terminal) error {
	published, err := c.published()
	if err != nil {
		return err
	}
	source, err := t.open(c.File)
	if err != nil {
		return err
	}
	defer source.Close()
	report, err := proof.Verify(ctx, source, published)
	if err != nil {
		return err
	}
	switch err := c.Show(t, report, func(w io.Writer) { c.write(w, report) }); {
	case err != nil:
		return err
	case report.Fault != nil:
		return errors.New(plain(report.Fault.Error()))
	case len(report.Doubts) > 0 && !c.AllowDoubts:
		return fmt.Errorf("doubtful: %s; once the operator has accounted for that, pass --allow-doubts", plain(report.Doubts[0]))
	case report.Verdict == proof.Incomplete && !c.AllowLive:
		return fmt.Errorf("%d draws could not be replayed; to accept that, pass --allow-live", report.NotReplayed)
	}
	return nil
}

func (c *Verify) write(w io.Writer, r proof.Report) {
	if r.Fault != nil {
		fmt.Fprintf(w, "FAILED at %s, after %d draws without a fault.\n", r.Fault.Place, r.Draws)
		return
	}
	fmt.Fprintf(w, "Strategy %d, %s when it was exported: %d draws of %d players.\n\n", r.StrategyID, plain(string(r.State)), r.Draws, r.Players)
	fmt.Fprintln(w, "VERSION\tDRAWS\tREPLAYED\tAS PUBLISHED\tHASHES")
	for _, v := range r.Versions {
		fmt.Fprintf(w, "%d\t%d\t%s\t%s\trules  %s\n\t\t\t\tsecret %s\n", v.Version, v.Draws,
			map[bool]string{true: "yes", false: "no"}[v.Revealed], map[bool]string{true: "yes", false: "not checked"}[v.Published], v.RulesHash, plain(v.SecretHash))
	}
	fmt.Fprintln(w, "\nAWARD\tWINS\tSTOCK\tRETURNED\tTITLE")
	for _, award := range r.Awards {
		fmt.Fprintf(w, "%d\t%d\t%s\t%d\t%s\n", award.AwardID, award.Wins, orDash(award.Stock), award.Returned, plain(award.Title))
	}
	fmt.Fprintln(w)
	switch r.Verdict {
	case proof.Incomplete:
		fmt.Fprintf(w, "INCOMPLETE: %d of %d draws could not be replayed, since version %d is still live and its secret is not in the bundle.\n"+
			"Only their numbering and slots were checked. Close the strategy or assemble a new version, and export again.\n", r.NotReplayed, r.Draws, len(r.Versions))
	case proof.Doubtful:
		fmt.Fprintf(w, "DOUBTFUL: all %d draws replay and nothing was exceeded, but the bundle does not bear out every \"sold out\".\n", r.Draws)
	default:
		fmt.Fprintf(w, "VERIFIED: all %d draws replay from the rules and secrets in the bundle, and no stock, budget or limit was exceeded.\n", r.Draws)
	}
	for _, doubt := range r.Doubts {
		fmt.Fprintf(w, "Doubt: %s.\n", doubt)
	}
	if len(r.Doubts) > 0 {
		fmt.Fprintln(w, "A doubt proves no forgery. Another draw may have held the unit and put it back, after a crash, a pause, an assembly or its own retry.\n"+
			"But a denied win looks the same, so ask the operator to account for it.")
	}
	for _, race := range r.Races {
		fmt.Fprintf(w, "Note: %s. That is usual in a rush for the last units, though the bundle cannot prove it.\n", race)
	}
	if slices.ContainsFunc(r.Versions, func(v proof.VersionReport) bool { return v.Draws > 0 && !v.Published }) {
		fmt.Fprintln(w, "The hashes above prove something only if they were published before the draws: compare them, or pass those with --hash.")
	}
	if c.Digest == "" {
		fmt.Fprintf(w, "Ids, times, grants, returns and the list of players rest on the operator's word. The digest is %s.\n", r.Digest)
	}
}

package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/tombola-engine/tombola/domain/proof"
)

// Export writes a strategy's draws. Three flags have variables of their own, so
// that one set for another command cannot narrow or redirect an export.
type Export struct {
	ID       int64    `arg:"" help:"The strategy."`
	Proof    bool     `help:"Write the bundle that verify reads, in place of CSV."`
	Out      string   `short:"o" env:"TOMBOLA_EXPORT_OUT" placeholder:"FILE" help:"The file, which appears only once it is whole. Default: standard output."`
	User     string   `aliases:"user-id" env:"TOMBOLA_EXPORT_USER" help:"Only this player's draws."`
	Award    int64    `aliases:"award-id" help:"Only the wins of this award."`
	WinsOnly bool     `help:"Only the wins that stand: none that was voided or has lapsed."`
	State    []string `env:"TOMBOLA_EXPORT_STATE" enum:"pending,claimed,delivered,voided,lapsed" help:"Only the wins in these states: pending (which includes claimed), claimed, delivered, voided, lapsed."`
	Client
}

// Run fails if the stream does not reach its end.
func (c *Export) Run(ctx context.Context, t *Terminal) error {
	query := url.Values{"proof": {strconv.FormatBool(c.Proof)}, "wins_only": {strconv.FormatBool(c.WinsOnly)}, "user_id": {c.User}}
	if c.Award != 0 {
		query.Set("award_id", strconv.FormatInt(c.Award, 10))
	}
	if len(c.State) > 0 {
		query.Set("state", strings.Join(c.State, ","))
	}
	response, err := c.open(ctx, request{method: http.MethodGet, path: strategyPath(c.ID) + "/export?" + query.Encode()})
	if err != nil {
		return err
	}
	defer response.Body.Close()
	var trailer proof.Trailer
	err = writeWhole(t, c.Out, func(out io.Writer) error {
		var end tail
		if _, err := io.Copy(io.MultiWriter(out, &end), response.Body); err != nil {
			return fmt.Errorf("the export was cut off and is incomplete: %w", err)
		}
		var found bool
		if trailer, found = proof.TrailerIn(end); c.Proof && !found {
			return errors.New("the export is incomplete: the bundle has no trailer")
		}
		return nil
	})
	if err == nil && c.Proof {
		fmt.Fprintf(t.Err, "%d draws of %d players; digest %s\nThe bundle holds players' ids and the full rules, blacklist and costs included. It is for an auditor, not for the public.\n",
			trailer.Draws, trailer.Players, trailer.Digest)
	}
	return err
}

// tail keeps the last of what is written to it.
type tail []byte

func (t *tail) Write(data []byte) (int, error) {
	const kept = 1024
	*t = append(*t, data[max(len(data)-kept, 0):]...)
	*t = (*t)[max(len(*t)-kept, 0):]
	return len(data), nil
}

// writeWhole lets write fill a file that only its owner can read, and which
// replaces path only if that succeeds. No path, or "-", is standard output.
func writeWhole(t *Terminal, path string, write func(io.Writer) error) error {
	if path == "" || path == "-" {
		return write(t.Out)
	}
	if existing, err := os.Lstat(path); err == nil && !existing.Mode().IsRegular() {
		// A device, a pipe or a link must be written through, not replaced.
		file, err := os.OpenFile(path, os.O_WRONLY|os.O_TRUNC|os.O_CREATE, 0o600)
		if err != nil {
			return err
		}
		return cmp.Or(write(file), file.Close())
	}
	file, err := os.CreateTemp(filepath.Dir(path), filepath.Base(path)+".*.partial")
	if err != nil {
		return err
	}
	defer os.Remove(file.Name())
	if err := cmp.Or(write(file), file.Close()); err != nil {
		return err
	}
	return os.Rename(file.Name(), path)
}

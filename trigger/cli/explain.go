package cli

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"net/http"
	"time"

	"github.com/tombola-engine/tombola/domain/proof"
)

// Explain says why a draw went as it did.
type Explain struct {
	ID     int64  `arg:"" help:"The strategy."`
	DrawID int64  `arg:"" help:"The draw."`
	Lang   string `default:"en" enum:"en,zh" help:"en or zh."`
	Client
	Output
}

// Run explains.
func (c *Explain) Run(ctx context.Context, t *Terminal) error {
	var e proof.Explanation
	path := fmt.Sprintf("%s/draws/%d/explanation?lang=%s", strategyPath(c.ID), c.DrawID, c.Lang)
	if _, err := c.call(ctx, request{method: http.MethodGet, path: path}, &e); err != nil {
		return err
	}
	return c.Show(t, e, func(w io.Writer) {
		fmt.Fprintf(w, "Draw %d by %s, at %s, under version %d\n%s\n\n", e.DrawID, plain(e.UserID), e.CreatedAt.Format(time.RFC3339), e.Version, plain(e.Summary))
		fmt.Fprintln(w, "TREE\tSTEP\tVERDICT\tWHAT HAPPENED")
		for _, step := range e.Steps {
			fmt.Fprintf(w, "%s\t%s\t%s\t%s\n", cmp.Or(step.Tree, "-"), step.Node, cmp.Or(step.Verdict, "-"), plain(step.Text))
		}
		if e.Mismatch != "" {
			fmt.Fprintf(w, "\nThe steps are those of the replay. In the record, %s.\n", plain(e.Mismatch))
		}
	})
}

package cli

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"

	"github.com/tombola-engine/tombola/trigger/httpapi"
)

// Draw makes draws for one player.
type Draw struct {
	ID         int64  `arg:"" help:"The strategy."`
	User       string `required:"" aliases:"user-id" help:"The player."`
	RequestID  string `help:"Repeat one to get its first answer again. Default: a new one."`
	Count      int64  `default:"1" help:"How many draws: all or none."`
	Attributes string `placeholder:"JSON" help:"What conditions may read, such as '{\"level\":3}'."`
	Client
	Output
}

// Run draws.
func (c *Draw) Run(ctx context.Context, t *Terminal) error {
	attributes, err := parseAttributes(c.Attributes)
	if err != nil {
		return err
	}
	body := httpapi.DrawRequest{UserID: c.User, RequestID: cmp.Or(c.RequestID, rand.Text()), Count: &c.Count, Attributes: attributes}
	var answer httpapi.Draws
	if _, err := c.call(ctx, request{http.MethodPost, strategyPath(c.ID) + "/draws", nil, body}, &answer); err != nil {
		neverArrived := errors.Is(err, errBadURL) || errors.Is(err, errRedirected)
		if problem, ok := errors.AsType[*httpapi.Problem](err); !ok && !neverArrived || ok && problem.Status >= http.StatusInternalServerError {
			return fmt.Errorf("%w\nthe draw may have been made; to find out, repeat it with --request-id %s", err, body.RequestID)
		}
		return err
	}
	return c.Show(t, answer, func(w io.Writer) {
		fmt.Fprintln(w, "DRAW\tNUMBER\tAWARD\tAMOUNT\tCODE\tTITLE")
		for _, draw := range answer.Draws {
			fmt.Fprintf(w, "%d\t%d\t%s\t%s\t%s\t%s\n", draw.ID, draw.Number, orDash(draw.AwardID), cmp.Or(strings.TrimSpace(draw.Amount+" "+draw.Unit), "-"),
				plain(cmp.Or(draw.Code, "-")), plain(cmp.Or(draw.AwardTitle, "no win")))
		}
	})
}

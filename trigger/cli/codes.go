package cli

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"

	"github.com/tombola-engine/tombola/domain/coupon"
)

// Codes manages coupon codes.
type Codes struct {
	Import ImportCodes `cmd:"" help:"Add coupon codes to an award, from text or CSV."`
	Count  CountCodes  `cmd:"" help:"Show how many of an award's coupon codes are left."`
}

// Pool is the arguments that name an award's codes.
type Pool struct {
	ID    int64 `arg:"" help:"The strategy."`
	Award int64 `arg:"" help:"An award with codes: true."`
}

func (p Pool) path() string { return fmt.Sprint(strategyPath(p.ID), "/awards/", p.Award, "/codes") }

// ImportCodes sends a file of codes.
type ImportCodes struct {
	Pool
	File     string `arg:"" help:"One code on each line, or CSV; - for standard input."`
	Column   string `placeholder:"NAME" help:"The heading of the codes, or their column's number from 1."`
	Verbatim bool   `help:"Take lines as codes even if they look like a heading or a note."`
	Client
	Output
}

// Run succeeds in spite of repeats, so that a file may be sent again.
func (c *ImportCodes) Run(ctx context.Context, t *Terminal) error {
	data, err := t.read(c.File, coupon.MaxFileBytes)
	if err != nil {
		return err
	}
	query := url.Values{"column": {c.Column}, "verbatim": {strconv.FormatBool(c.Verbatim)}}
	var result coupon.CodeImport
	if _, err := c.call(ctx, request{method: http.MethodPost, path: c.path() + "?" + query.Encode(), body: data}, &result); err != nil {
		return err
	}
	return c.Show(t, result, func(w io.Writer) {
		for _, r := range result.Repeats {
			if r.FirstLine > 0 {
				fmt.Fprintf(w, "%s:%d: repeats line %d\n", c.File, r.Line, r.FirstLine)
			} else {
				fmt.Fprintf(w, "%s:%d: already in award %d of strategy %d\n", c.File, r.Line, r.Award, r.Strategy)
			}
		}
		fmt.Fprintf(w, "Added %d, left out %d as repeats.\n", result.Added, result.Repeated)
		writeCount(w, result.PoolSize)
	})
}

// CountCodes shows how far a pool is used.
type CountCodes struct {
	Pool
	Client
	Output
}

// Run asks the server.
func (c *CountCodes) Run(ctx context.Context, t *Terminal) error {
	var count coupon.PoolSize
	if _, err := c.call(ctx, request{method: http.MethodGet, path: c.path()}, &count); err != nil {
		return err
	}
	return c.Show(t, count, func(w io.Writer) { writeCount(w, count) })
}

func writeCount(w io.Writer, count coupon.PoolSize) {
	fmt.Fprintf(w, "Codes: %d in all, %d used, %d left.\n", count.Total, count.Used, count.Left)
}

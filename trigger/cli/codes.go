package cli

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/tombola-engine/tombola/domain/coupon"
	"github.com/tombola-engine/tombola/trigger/httpapi"
)

// Codes manages coupon codes.
type Codes struct {
	Import   ImportCodes   `cmd:"" help:"Add coupon codes to an award, from text, CSV or .xlsx."`
	Withdraw WithdrawCodes `cmd:"" help:"Take codes that nobody has won out of an award's pool."`
	Count    CountCodes    `cmd:"" help:"Show how many of an award's coupon codes are left."`
}

// Pool is the arguments that name an award's codes.
type Pool struct {
	ID    int64 `arg:"" help:"The strategy."`
	Award int64 `arg:"" help:"An award with codes: true."`
}

func (p Pool) path() string { return fmt.Sprint(strategyPath(p.ID), "/awards/", p.Award, "/codes") }

// CodeFile is the flags that say how to read a file of codes.
type CodeFile struct {
	Column    string `placeholder:"NAME" help:"The heading of the codes, or their column's number from 1."`
	Skip      int    `placeholder:"N" help:"How many lines at the top hold no codes."`
	Separator string `placeholder:"NAME" help:"What parts the cells of text: comma, semicolon, tab, space or pipe."`
	Encoding  string `placeholder:"NAME" help:"The encoding of text that is not UTF-8, such as gbk or windows-1252."`
	Sheet     string `placeholder:"NAME" help:"The sheet of a workbook that has several."`
}

func (f CodeFile) query(dryRun bool) url.Values {
	return url.Values{
		"column": {f.Column}, "skip": {strconv.Itoa(f.Skip)}, "separator": {f.Separator}, "encoding": {f.Encoding}, "sheet": {f.Sheet},
		"dry_run": {strconv.FormatBool(dryRun)},
	}
}

// setting is how the server names a parameter that settles a doubt.
var setting = regexp.MustCompile(`\bset (column|skip|separator|encoding|sheet|verbatim)\b`)

// sendCodes posts a file. It words a refusal as file:line, with flags for the parameters.
func (c Client) sendCodes(ctx context.Context, t *Terminal, file, path string, result any) error {
	data, err := t.read(file, coupon.MaxFileBytes)
	if err != nil {
		return err
	}
	if len(data) == 0 {
		return fmt.Errorf("%s is empty; expected one code on each line", file)
	}
	_, err = c.call(ctx, request{method: http.MethodPost, path: path, body: data}, result)
	refused, ok := errors.AsType[*httpapi.Problem](err)
	if !ok || refused.Code != "invalid_codes" {
		return err
	}
	lines := []string{fmt.Sprintf("%d %s: %s", refused.Status, refused.Code, refused.Detail)}
	for _, problem := range refused.Problems {
		place := file
		if problem.Line > 0 {
			place = fmt.Sprint(file, ":", problem.Line)
		}
		lines = append(lines, place+": "+plain(setting.ReplaceAllString(problem.Message, "set --$1")))
	}
	return errors.New(strings.Join(lines, "\n"))
}

func writePreview(w io.Writer, file string, preview *coupon.CodePreview) {
	if preview == nil {
		return
	}
	fmt.Fprintf(w, "Codes in %s: %d\n", file, preview.Count)
	for i, code := range slices.Concat(preview.First, preview.Last) {
		if hidden := preview.Count - len(preview.First) - len(preview.Last); hidden > 0 && i == len(preview.First) {
			fmt.Fprintf(w, "  ...\t%d more\n", hidden)
		}
		fmt.Fprintf(w, "  line %d\t%s\n", code.Line, plain(code.Text))
	}
}

// ImportCodes sends a file of codes.
type ImportCodes struct {
	Pool
	File string `arg:"" help:"One code on each line, CSV or .xlsx; - for standard input."`
	CodeFile
	Verbatim bool `help:"Take lines as codes even if they are not plainly so."`
	DryRun   bool `help:"Show the count and the first and last codes, and store nothing."`
	Client
	Output
}

// Run succeeds in spite of repeats, so that a file may be sent again.
func (c *ImportCodes) Run(ctx context.Context, t *Terminal) error {
	query := c.query(c.DryRun)
	query.Set("verbatim", strconv.FormatBool(c.Verbatim))
	var result coupon.CodeImport
	if err := c.sendCodes(ctx, t, c.File, c.path()+"?"+query.Encode(), &result); err != nil {
		return err
	}
	return c.Show(t, result, func(w io.Writer) {
		writePreview(w, c.File, result.Preview)
		for _, r := range result.Repeats {
			if r.FirstLine > 0 {
				fmt.Fprintf(w, "%s:%d: repeats line %d\n", c.File, r.Line, r.FirstLine)
			} else {
				fmt.Fprintf(w, "%s:%d: already in award %d of strategy %d\n", c.File, r.Line, r.Award, r.Strategy)
			}
		}
		if c.DryRun {
			fmt.Fprintf(w, "Would add %d, and leave out %d as repeats. Nothing was stored.\n", result.Added, result.Repeated)
		} else {
			fmt.Fprintf(w, "Added %d, left out %d as repeats.\n", result.Added, result.Repeated)
		}
		writeCount(w, result.PoolSize)
	})
}

// WithdrawCodes undoes an import, as far as its codes have not been won.
type WithdrawCodes struct {
	Pool
	File string `arg:"" optional:"" help:"The codes to withdraw, in any form that import reads; - for standard input."`
	All  bool   `env:"-" help:"Withdraw every code that nobody has won, in place of those of a file."`
	CodeFile
	RequestID string `env:"-" help:"With --all. Repeating one spares the codes that were imported since. Default: a new one."`
	DryRun    bool   `help:"Say what would be withdrawn, and change nothing."`
	Client
	Output
}

// Run succeeds in spite of codes that are won or absent, so that it may be repeated.
func (c *WithdrawCodes) Run(ctx context.Context, t *Terminal) (err error) {
	var result coupon.CodeWithdrawal
	switch {
	case c.All == (c.File != ""):
		err = errors.New("expected either a file of the codes to withdraw, or --all")
	case c.All:
		body := httpapi.WithdrawAllRequest{RequestID: cmp.Or(c.RequestID, rand.Text())}
		_, err = c.call(ctx, request{method: http.MethodPost, path: fmt.Sprint(c.path(), "/withdraw-all?dry_run=", c.DryRun), body: body}, &result)
	case c.RequestID != "":
		err = errors.New("--request-id goes with --all; a file can be sent again without one")
	default:
		err = c.sendCodes(ctx, t, c.File, c.path()+"/withdraw?"+c.query(c.DryRun).Encode(), &result)
	}
	if err != nil {
		return err
	}
	return c.Show(t, result, func(w io.Writer) {
		writePreview(w, c.File, result.Preview)
		for _, skipped := range result.Skipped {
			if skipped.Reason == coupon.SkippedWon {
				fmt.Fprintf(w, "%s:%d: already won\n", c.File, skipped.Line)
			} else {
				fmt.Fprintf(w, "%s:%d: not in this pool\n", c.File, skipped.Line)
			}
		}
		if c.DryRun {
			fmt.Fprintf(w, "Would withdraw %d; %d already won, %d not in this pool. Nothing was changed.\n", result.Withdrawn, result.Won, result.Absent)
		} else {
			fmt.Fprintf(w, "Withdrew %d; %d already won, %d not in this pool.\n", result.Withdrawn, result.Won, result.Absent)
		}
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

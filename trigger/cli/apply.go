package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"

	"github.com/tombola-engine/tombola/domain/raffle"
	"github.com/tombola-engine/tombola/domain/strategy"
	"github.com/tombola-engine/tombola/trigger/httpapi"
)

// Apply saves a strategy file, then assembles it.
type Apply struct {
	File    string `arg:"" help:"A strategy file, YAML or JSON; - is standard input."`
	DryRun  bool   `help:"Show what would change, and change nothing."`
	IfMatch string `placeholder:"ETAG" help:"Refuse if the saved strategy is no longer the one with this ETag, which --dry-run shows."`
	Client
	Output
}

var errNoETag = errors.New("the answer has no ETag, which guards against another admin's edit; have the proxy before the server pass it on")

// Run applies the file. Each step names the rows that the one before saw, so an
// admin who saves in between is neither overwritten nor published by accident.
func (c *Apply) Run(ctx context.Context, t *Terminal) error {
	data, plan, err := c.readStrategy(t, c.File)
	if err != nil {
		return err
	}
	id := plan.Strategy.ID
	path := strategyPath(id)
	tag := c.IfMatch
	if tag == "" {
		header, err := c.call(ctx, request{method: http.MethodGet, path: path}, &struct{}{})
		if problem, ok := errors.AsType[*httpapi.Problem](err); err != nil && (!ok || problem.Code != "strategy_not_found") {
			return err
		}
		if tag = header.Get("ETag"); tag == "" && err == nil {
			return errNoETag
		}
	}
	if c.DryRun {
		return c.preview(ctx, t, id, data, tag)
	}

	guard := http.Header{"If-Match": {tag}}
	if tag == "" {
		guard = http.Header{"If-None-Match": {"*"}}
	}
	saved, err := c.call(ctx, request{http.MethodPut, path, guard, data}, &struct{}{})
	if err != nil {
		return err
	}
	if saved.Get("ETag") == "" {
		return fmt.Errorf("saved, but not assembled: %w", errNoETag)
	}
	result := struct {
		ID int64 `json:"id"`
		raffle.Assembly
	}{ID: id}
	if _, err := c.call(ctx, request{http.MethodPost, path + "/assemble", http.Header{"If-Match": {saved.Get("ETag")}}, nil}, &result.Assembly); err != nil {
		return fmt.Errorf("saved, but not assembled: %w", err)
	}
	return c.Show(t, result, func(w io.Writer) {
		fmt.Fprintf(w, "Strategy %d is at version %d.\n", id, result.Version)
		if result.Version > 1 {
			writeChanges(w, result.Changes)
		}
		writePays(w, result.Pays)
	})
}

func (c *Apply) preview(ctx context.Context, t *Terminal, id int64, data []byte, tag string) error {
	result := struct {
		ID   int64  `json:"id"`
		ETag string `json:"etag,omitempty"`
		httpapi.Preview
	}{ID: id, ETag: tag}
	if _, err := c.call(ctx, request{http.MethodPost, strategyPath(id) + "/preview", nil, data}, &result.Preview); err != nil {
		return err
	}
	return c.Show(t, result, func(w io.Writer) {
		fmt.Fprintf(w, "Dry run for strategy %d; nothing was saved.\n", id)
		writeChanges(w, result.Changes)
		writePays(w, result.Pays)
		if tag != "" {
			fmt.Fprintf(w, "To apply it only over what is saved now, add --if-match %s\n", tag)
		}
	})
}

func writeChanges(w io.Writer, changes []strategy.Change) {
	if len(changes) == 0 {
		fmt.Fprintln(w, "No odds, stock or rules differ.")
	}
	for _, change := range changes {
		fmt.Fprintf(w, "  %s\t%s\n", change.Topic, plain(change.String()))
	}
}

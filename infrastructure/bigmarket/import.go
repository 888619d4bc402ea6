package bigmarket

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/tombola-engine/tombola/domain"
	"github.com/tombola-engine/tombola/domain/strategyfile"
)

// Options says what to import, and where to.
type Options struct {
	From     string   `required:"" placeholder:"DSN" help:"big-market's configuration database: user:password@tcp(host:port)/big_market. It is only read."`
	Out      string   `required:"" placeholder:"DIR" help:"The folder for the files, one <strategy id>.yaml each."`
	UserDB   []string `name:"user-db" sep:"none" placeholder:"NAME|DSN" help:"A database of win records, to work out the stock left: a name on the same server, such as big_market_01, or a DSN. Give every one."`
	Timezone string   `default:"Asia/Shanghai" help:"The zone that big-market runs in. Its dates carry none, and its locks count that zone's days."`
	Force    bool     `help:"Overwrite files that exist."`
}

// Status is what became of one strategy.
type Status string

// The statuses.
const (
	Ready  Status = "ready"  // written, and passes check
	Marked Status = "marked" // written, and refused until its marks are mended
	Exists Status = "exists" // not written: the file was there
	Failed Status = "failed" // not written: see Error
)

// Report is all that an import did.
type Report struct {
	Source   string `json:"source"`
	Timezone string `json:"timezone"`
	// StockFrom is win_records, or surplus when no user database was given.
	StockFrom  string   `json:"stock_from"`
	Notes      []string `json:"notes"`
	Strategies []Result `json:"strategies"`
}

// Result is the report on one strategy.
type Result struct {
	ID      int64            `json:"id"`
	File    string           `json:"file"`
	Status  Status           `json:"status"`
	Error   string           `json:"error,omitempty"`
	Marks   []domain.Problem `json:"marks,omitempty"`
	Changes []Change         `json:"changes,omitempty"`
}

// Count is how many strategies have a status.
func (r *Report) Count(status Status) (count int) {
	for _, result := range r.Strategies {
		if result.Status == status {
			count++
		}
	}
	return count
}

// shippedWinTables is big-market's own sharding: four tables in each of two databases.
const shippedWinTables = 8

// Import reads big-market and writes a file for each strategy. An error means
// that it could not begin; what went wrong with one strategy is in the report.
func Import(ctx context.Context, options Options) (*Report, error) {
	zone, err := time.LoadLocation(options.Timezone)
	if err != nil || options.Timezone == "" || options.Timezone == "Local" {
		return nil, fmt.Errorf("--timezone %q is not an IANA name such as Asia/Shanghai", options.Timezone)
	}
	report := &Report{Timezone: zone.String(), Notes: []string{
		fmt.Sprintf("Dates and days are read in %s; big-market stores no zone. --timezone sets another.", zone),
		"Players' draw quotas and past draws are not carried: without limits in the file, anyone may draw without end.",
		"award_key is not carried: deliver by award id. A range such as 1,100 pays whole numbers; write 1.00,100 for hundredths.",
	}}
	source, err := read(ctx, options, report)
	if err != nil {
		return nil, err
	}
	if err := os.MkdirAll(options.Out, 0o777); err != nil {
		return nil, err
	}

	c, now := newCatalog(source), time.Now()
	ids := c.strategyIDs()
	report.Strategies = make([]Result, len(ids))
	var group errgroup.Group
	group.SetLimit(4 * runtime.GOMAXPROCS(0)) // most of a file's time is its sync
	for i, id := range ids {
		group.Go(func() error {
			if ctx.Err() == nil {
				report.Strategies[i] = c.translate(id, zone, now).save(options, report.Notes)
			}
			return ctx.Err()
		})
	}
	return report, group.Wait()
}

// read takes the win records after the configuration, so that a draw made in
// between lowers the stock.
func read(ctx context.Context, options Options, report *Report) (source Source, err error) {
	from, err := parseDSN("--from", options.From)
	if err != nil {
		return source, err
	}
	users, err := userDatabases(from, options.UserDB)
	if err != nil {
		return source, err
	}
	if source.Tables, err = from.readTables(ctx); err != nil {
		return source, err
	}
	report.Source = from.String()
	note := func(format string, args ...any) { report.Notes = append(report.Notes, fmt.Sprintf(format, args...)) }
	var missing []string
	for _, table := range tables {
		if _, found := source.Tables[table.name]; !found {
			missing = append(missing, table.name)
		}
	}
	if missing != nil {
		note("The source lacks these tables, taken as empty: %s.", strings.Join(missing, ", "))
	}
	if users == nil {
		report.StockFrom = "surplus"
		note("Stock is award_count_surplus, which lags and misses chain wins, so it may overstate what is left. Give --user-db to count the win records.")
		return source, nil
	}
	report.StockFrom, source.Wins = "win_records", map[Prize]int64{}
	winTables := 0
	for _, db := range users {
		counted, err := db.countWins(ctx, source.Wins)
		if err != nil {
			return source, err
		}
		winTables += len(counted)
	}
	note("Stock is award_count less the wins in %d tables of %s, or award_count_surplus where that is lower.", winTables, joined(users, " and "))
	if winTables < shippedWinTables {
		note("big-market ships with %d such tables in two databases; wins in any that were not given are not counted.", shippedWinTables)
	}
	return source, nil
}

// save writes the file, and reads it back so that the report names the very
// lines that check will.
func (t *translation) save(options Options, preface []string) Result {
	result := Result{ID: t.file.ID, File: filepath.Join(options.Out, fmt.Sprintf("%d.yaml", t.file.ID))}
	text, err := t.write(preface)
	if err == nil {
		err = writeWhole(result.File, text, options.Force)
	}
	switch {
	case errors.Is(err, fs.ErrExist) && !options.Force:
		result.Status, result.Error = Exists, "the file exists and was left as it is; --force overwrites it"
		return result
	case err != nil:
		result.Status, result.Error = Failed, err.Error()
		return result
	}
	result.Status, result.Changes = Ready, t.changes
	if _, err := strategyfile.Read(bytes.NewReader(text), 0); err != nil {
		result.Status, result.Marks = Marked, []domain.Problem{{Message: err.Error()}}
		if refused, ok := errors.AsType[*domain.Error](err); ok && refused.Problems != nil {
			result.Marks = refused.Problems
		}
	}
	return result
}

// writeWhole gives a file its name only once all of it is on disk.
func writeWhole(path string, text []byte, overwrite bool) error {
	draft := filepath.Join(filepath.Dir(path), "."+rand.Text()+".tmp")
	file, err := os.OpenFile(draft, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return err
	}
	defer os.Remove(draft)
	_, err = file.Write(text)
	if err := errors.Join(err, file.Sync(), file.Close()); err != nil {
		return err
	}
	if overwrite {
		return os.Rename(draft, path)
	}
	return os.Link(draft, path) // unlike a rename, it fails if the name is taken
}

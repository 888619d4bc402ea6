package proof

import (
	"bytes"
	"cmp"
	"context"
	"encoding/csv"
	"io"
	"slices"
	"strconv"
	"time"

	"github.com/tombola-engine/tombola/domain"
	"github.com/tombola-engine/tombola/domain/delivery"
	"github.com/tombola-engine/tombola/domain/raffle"
)

// Filter chooses the draws of a CSV export. Its zero value is all of them.
type Filter struct {
	User     string
	Award    int64
	WinsOnly bool             // only the wins that stand
	Stages   []delivery.Stage // only the wins at one of these; pending includes the claimed
}

// All reports whether the filter leaves out no draw.
func (f Filter) All() bool { return f.User == "" && f.Award == 0 && !f.WinsOnly && len(f.Stages) == 0 }

func (f Filter) check() error {
	if f.WinsOnly && slices.ContainsFunc(f.Stages, func(s delivery.Stage) bool { return delivery.State(s).Returned() }) {
		return domain.Invalidf("wins_only leaves out the wins that were voided or lapsed, so it cannot go with those states")
	}
	return nil
}

// takes is given nil for a draw that won nothing.
func (f Filter) takes(win *delivery.WinView) bool {
	if win == nil {
		return !f.WinsOnly && len(f.Stages) == 0
	}
	if len(f.Stages) > 0 {
		return slices.Contains(f.Stages, stageOf(win)) || slices.Contains(f.Stages, delivery.Stage(win.State))
	}
	return !f.WinsOnly || !win.State.Returned()
}

func stageOf(win *delivery.WinView) delivery.Stage {
	return (&delivery.Win{State: win.State, ClaimedAt: win.ClaimedAt}).Stage()
}

var csvColumns = []string{
	"id", "created_at", "user_id", "number", "request_id", "version", "award_id", "award_title", "award_value", "amount", "slot", "path", "attributes",
	"state", "unit", "sku", "code", "details",
}

// WriteCSV streams the draws that were committed when it began, for a
// spreadsheet. It writes nothing before it has read the first of them.
func (p *Prover) WriteCSV(ctx context.Context, out io.Writer, id int64, filter Filter) error {
	if err := filter.check(); err != nil {
		return err
	}
	live, upTo, err := p.sealed(ctx, id)
	if err != nil {
		return err
	}
	units, err := p.unitsOf(ctx, id)
	if err != nil {
		return err
	}
	pending := bytes.NewBufferString(domain.ByteOrderMark)
	rows := csv.NewWriter(pending)
	rows.UseCRLF = true
	_ = rows.Write(csvColumns) // into memory, which cannot fail
	query := raffle.DrawQuery{Strategy: id, User: filter.User, Award: filter.Award, Limit: pageSize}
	// Only an award's wins, which come by slot, can hold an old draw after a new one.
	inOrder := filter.Award == 0 || filter.User != ""
	for {
		page, next, err := p.engine.Archive.ListDraws(ctx, query)
		if err != nil {
			return err
		}
		wins, err := p.winsAmong(ctx, page)
		if err != nil {
			return err
		}
		for i := range page {
			if record, win := &page[i], wins[page[i].ID]; record.ID <= upTo && filter.takes(win) {
				_ = rows.Write(append(drawCells(record, live.Plan.Zone), winCells(win, cmp.Or(record.Unit, units[record.Award]))...))
			}
		}
		rows.Flush()
		if _, err := out.Write(pending.Bytes()); err != nil || next == "" || inOrder && page[len(page)-1].ID >= upTo {
			return err
		}
		pending.Reset()
		query.Cursor = next
	}
}

// unitsOf gives the unit that each award's wins count under, those from before it had one too.
func (p *Prover) unitsOf(ctx context.Context, id int64) (map[int64]string, error) {
	shelves, err := p.engine.Archive.LiveShelves(ctx, id)
	units := map[int64]string{}
	for _, shelf := range shelves {
		units[shelf.Award] = shelf.Unit
	}
	return units, err
}

// winsAmong gives the wins of a page as they stand now, by id.
func (p *Prover) winsAmong(ctx context.Context, page []raffle.Record) (map[int64]*delivery.WinView, error) {
	wins, err := p.desk.Wins(ctx, page)
	if err != nil {
		return nil, err
	}
	views, err := p.desk.Views(wins...)
	byID := make(map[int64]*delivery.WinView, len(views))
	for i := range views {
		byID[views[i].ID] = &views[i]
	}
	return byID, err
}

func drawCells(r *raffle.Record, zone *time.Location) []string {
	text := domain.TextCell
	return []string{
		text(strconv.FormatInt(r.ID, 10)), r.At.In(zone).Format("2006-01-02T15:04:05.000Z07:00"), text(r.User), domain.NumberCell(r.Number),
		text(r.RequestID), domain.NumberCell(r.Version), domain.NumberCell(r.Award), text(r.Title), text(r.Value), amountIn(r).String(), domain.NumberCell(r.Slot),
		text(r.Path), text(r.Attributes),
	}
}

func winCells(win *delivery.WinView, unit string) []string {
	if win == nil {
		return []string{"", "", "", "", ""}
	}
	text := domain.TextCell
	return []string{string(stageOf(win)), text(unit), text(win.SKU), text(win.Code), text(string(win.Details))}
}

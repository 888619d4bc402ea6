package inventory

import (
	"context"
	"fmt"
	"maps"
	"slices"
)

// maxFindings keeps the report of a ruined database readable.
const maxFindings = 1000

// LedgerAudit is the audit of the whole inventory.
type LedgerAudit struct {
	SKUs     int64        `json:"skus"`
	Lines    int64        `json:"ledger_lines"`
	Faulty   int64        `json:"skus_with_differences"`
	Findings []SKUFinding `json:"findings" doc:"The first 1,000 SKUs with differences."`
}

// SKUFinding is a SKU whose figures disagree.
type SKUFinding struct {
	SKU         string   `json:"sku"`
	Differences []string `json:"differences"`
}

// Auditor replays each SKU's ledger from nothing, and holds the result against
// its balance and against what reservations and awards say they have. A store
// first tells it every holder, and then for each page of SKUs their lines.
type Auditor struct {
	report  LedgerAudit
	held    map[string]Balance
	replays map[string]*replay
}

type replay struct {
	SKU
	fault string // the first line that could not be followed
}

// Audit changes nothing, and moves in flight are no difference.
func (i *Inventory) Audit(ctx context.Context) (LedgerAudit, error) {
	a := &Auditor{report: LedgerAudit{Findings: []SKUFinding{}}, held: map[string]Balance{}, replays: map[string]*replay{}}
	if err := i.Store.Recount(ctx, a); err != nil {
		return LedgerAudit{}, err
	}
	for _, sku := range slices.Sorted(maps.Keys(a.held)) {
		a.find(sku, "reservations or awards hold it, but it has no balance")
	}
	return a.report, nil
}

// Hold counts some frozen and deducted units of an award.
func (a *Auditor) Hold(sku string, units Balance) {
	sum := a.held[sku]
	a.held[sku] = Balance{Frozen: sum.Frozen + units.Frozen, Deducted: sum.Deducted + units.Deducted}
}

// Reservation counts the units of an order.
func (a *Auditor) Reservation(r Reservation) {
	for _, line := range r.Lines {
		switch r.State {
		case Frozen:
			a.Hold(line.SKU, Balance{Frozen: line.Quantity})
		case Deducted:
			a.Hold(line.SKU, Balance{Deducted: line.Quantity})
		}
	}
}

// Line replays one ledger line. Those of one SKU must come in order.
func (a *Auditor) Line(number int64, m Move) {
	a.report.Lines++
	r := a.replays[m.SKU]
	if r == nil {
		r = &replay{}
		a.replays[m.SKU] = r
	}
	balance, err := r.After(m)
	switch {
	case r.fault != "":
	case number != r.Moves+1:
		r.fault = fmt.Sprintf("ledger line %d is missing", r.Moves+1)
	case err != nil:
		r.fault = fmt.Sprintf("ledger line %d is impossible: %v", number, err)
	default:
		r.Balance, r.Moves = balance, number
	}
}

// Compare closes a page: the SKUs whose lines were replayed since the last.
func (a *Auditor) Compare(page []SKU) {
	for _, sku := range page {
		a.report.SKUs++
		r, held := a.replays[sku.ID], a.held[sku.ID]
		if r == nil {
			r = &replay{}
		}
		var differences []string
		differ := func(name string, stored, expected int64, witness string) {
			if stored != expected {
				differences = append(differences, fmt.Sprintf("%s is %d, but %s %d", name, stored, witness, expected))
			}
		}
		if r.fault != "" {
			differences = append(differences, r.fault)
		} else {
			differ("available", sku.Available, r.Available, "the ledger gives")
			differ("frozen", sku.Frozen, r.Frozen, "the ledger gives")
			differ("deducted", sku.Deducted, r.Deducted, "the ledger gives")
			differ("damaged", sku.Damaged, r.Damaged, "the ledger gives")
			differ("moves", sku.Moves, r.Moves, "the ledger ends at")
		}
		differ("frozen", sku.Frozen, held.Frozen, "reservations and awards hold")
		differ("deducted", sku.Deducted, held.Deducted, "reservations and awards took")
		a.find(sku.ID, differences...)
	}
	for _, sku := range slices.Sorted(maps.Keys(a.replays)) {
		a.find(sku, "it has ledger lines, but no balance")
	}
}

// find is the last word on a SKU.
func (a *Auditor) find(sku string, differences ...string) {
	delete(a.replays, sku)
	delete(a.held, sku)
	if len(differences) == 0 {
		return
	}
	if a.report.Faulty++; a.report.Faulty <= maxFindings {
		a.report.Findings = append(a.report.Findings, SKUFinding{sku, differences})
	}
}

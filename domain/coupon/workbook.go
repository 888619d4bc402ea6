package coupon

import (
	"bytes"
	"slices"
	"strings"

	"github.com/xuri/excelize/v2"
)

// workbookTable reads one sheet of an .xlsx, each cell as the sheet shows it.
func workbookTable(data []byte, sheet string) (table, error) {
	checked, err := checkWorkbook(data)
	if err != nil {
		return table{}, err
	}
	// With both limits equal excelize writes no temporary file, so there is nothing to close.
	file, err := excelize.OpenReader(bytes.NewReader(checked.archive), excelize.Options{UnzipSizeLimit: maxUnpackedBytes, UnzipXMLSizeLimit: maxUnpackedBytes})
	if err != nil {
		return table{}, errNoWorkbook
	}
	dropGeneralFormat(file)
	book := &workbook{file: file, budget: maxUnpackedBytes}
	if sheet, err = book.choose(sheet); err != nil {
		return table{}, err
	}
	return table{rows: func(yield func(row, error) bool) { book.rows(sheet, yield) }, longNumbers: checked.longNumbers}, nil
}

// dropGeneralFormat has cells without a format of their own read in full. Shown as
// General, a number of 12 digits would be 1.23457E+11, though none of them is lost.
func dropGeneralFormat(file *excelize.File) {
	if file.Styles == nil || file.Styles.CellXfs == nil {
		return
	}
	general := map[int]bool{0: true}
	if file.Styles.NumFmts != nil {
		for _, format := range file.Styles.NumFmts.NumFmt {
			general[format.NumFmtID] = strings.EqualFold(format.FormatCode, "General")
		}
	}
	const noFormat = -1
	for i, style := range file.Styles.CellXfs.Xf {
		if style.NumFmtID == nil || general[*style.NumFmtID] {
			file.Styles.CellXfs.Xf[i].NumFmtID = new(noFormat)
		}
	}
}

var errNoWorkbook = refuseLine(0, "the file is damaged, or is an archive but no .xlsx workbook; save it as .xlsx or CSV")

// cellCost is what a cell counts as, in bytes, though it be empty.
const cellCost = 8

type workbook struct {
	file *excelize.File
	// budget is the bytes that may still be read. A small file can
	// stand for many, through gaps and through strings that cells share.
	budget int
}

// choose gives the sheet that was named, or else the only visible one with anything in it.
func (w *workbook) choose(named string) (string, error) {
	names := w.file.GetSheetList()
	switch {
	case len(names) == 0:
		return "", errNoWorkbook
	case len(names) > maxSheets:
		return "", tooLarge("a workbook may have at most %d sheets; copy the codes to a new one", maxSheets)
	case named != "":
		if !slices.ContainsFunc(names, func(name string) bool { return strings.EqualFold(name, named) }) {
			return "", refuseLine(0, "no sheet is named %q; set sheet to one of %.31q", named, names)
		}
		return named, nil
	}
	var filled []string
	for _, name := range names {
		if visible, err := w.file.GetSheetVisible(name); visible || err != nil {
			// A sheet that cannot be read counts, so that its fault is reported.
			w.rows(name, func(row, error) bool {
				filled = append(filled, name)
				return false
			})
		}
	}
	switch len(filled) {
	case 0:
		return "", refuseLine(0, noCodes)
	case 1:
		return filled[0], nil
	}
	return "", refuseLine(0, "several sheets may hold the codes; set sheet to one of %.31q", filled)
}

func (w *workbook) rows(sheet string, yield func(row, error) bool) {
	rows, err := w.file.Rows(sheet)
	for line := 1; err == nil && rows.Next(); line++ {
		var cells []string
		if cells, err = rows.Columns(); err != nil {
			break
		}
		w.budget -= 1 + cellCost*len(cells)
		for _, cell := range cells {
			w.budget -= len(cell)
		}
		if w.budget < 0 {
			yield(row{}, errUnpacksTooLarge)
			return
		}
		row, filled := newRow(line, cells)
		if row.hidden = rows.GetRowOpts().Hidden; filled && !yield(row, nil) {
			return
		}
	}
	if err != nil || rows.Error() != nil {
		yield(row{}, errNoWorkbook)
	}
}

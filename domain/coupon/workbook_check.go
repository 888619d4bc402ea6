package coupon

import (
	"archive/zip"
	"bytes"
	"encoding/xml"
	"errors"
	"io"
	"math"
	"path"
	"strconv"
	"strings"
)

// The limits of a workbook.
const (
	maxUnpackedBytes = 64 << 20
	maxSheets        = 100
	maxParts         = 2000
	maxRowValues     = 1000
	maxItemBytes     = 128 << 10 // of XML, for a cell, a shared string or a tag
	maxFormatBytes   = 1024
	maxDepth         = 100
	maxElements      = 5_000_000
	// maxLoaded bounds the elements outside rows, which excelize holds all at once, in shared strings.
	maxLoaded = 1_000_000

	// keptDigits is the precision of a spreadsheet's numbers.
	keptDigits = 15
)

var (
	errUnpacksTooLarge = tooLarge("a workbook may unpack to at most %d MiB; save the codes as CSV", maxUnpackedBytes>>20)
	errTooIntricate    = tooLarge("the workbook holds too much besides a list of codes; save the codes as CSV")
)

// checkedWorkbook is the XML of a workbook, found to be whole and within the limits.
// excelize bounds only the unpacked size, takes broken XML for the end of a sheet,
// and does not say which cells of a row are numbers.
type checkedWorkbook struct {
	archive          []byte
	longNumbers      map[float64]bool
	elements, loaded int
}

func checkWorkbook(data []byte) (*checkedWorkbook, error) {
	archive, err := zip.NewReader(bytes.NewReader(data), int64(len(data)))
	if err != nil {
		return nil, errNoWorkbook
	}
	if len(archive.File) > maxParts {
		return nil, errTooIntricate
	}
	var parts []*zip.File
	var packed, unpacked uint64
	for _, part := range archive.File {
		if kind := strings.ToLower(path.Ext(part.Name)); kind != ".xml" && kind != ".rels" || strings.HasPrefix(part.Name, "customXml/") {
			continue // pictures, and the notes of other programs
		}
		// archive/zip fails a part that unpacks to more than it states.
		if part.UncompressedSize64 > maxUnpackedBytes-unpacked {
			return nil, errUnpacksTooLarge
		}
		if part.CompressedSize64 > uint64(len(data))-packed { // parts that overlap
			return nil, errNoWorkbook
		}
		parts, packed, unpacked = append(parts, part), packed+part.CompressedSize64, unpacked+part.UncompressedSize64
	}
	w := &checkedWorkbook{longNumbers: map[float64]bool{}}
	var kept bytes.Buffer
	out := zip.NewWriter(&kept)
	for _, part := range parts {
		if err := w.check(part); err != nil {
			return nil, err
		}
		if out.Copy(part) != nil {
			return nil, errNoWorkbook
		}
	}
	err = out.Close()
	w.archive = kept.Bytes()
	return w, err
}

func (w *checkedWorkbook) check(part *zip.File) error {
	content, err := part.Open()
	if err != nil {
		return errNoWorkbook
	}
	defer content.Close()
	input := &io.LimitedReader{R: content}
	tokens := xml.NewDecoder(input)
	var at partPosition
	for {
		if at.item == 0 {
			input.N = maxItemBytes
		}
		token, err := tokens.Token()
		switch {
		case input.N == 0:
			return errTooIntricate
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return errNoWorkbook
		}
		switch token := token.(type) {
		case xml.StartElement:
			if err := at.enter(token); err != nil {
				return err
			}
			if at.row == 0 {
				w.loaded += sizeInStrings(token.Name.Local)
			}
			if w.elements++; w.elements > maxElements || w.loaded > maxLoaded {
				return errTooIntricate
			}
		case xml.EndElement:
			at.leave()
		case xml.CharData:
			if at.inNumber {
				if number, _ := strconv.ParseFloat(string(token), 64); number >= math.Pow10(keptDigits) {
					w.longNumbers[number] = true
				}
			}
		}
	}
}

// sizeInStrings is roughly what excelize keeps for an element, if a shared string is 1.
func sizeInStrings(element string) int {
	switch element {
	case "t", "phoneticPr": // parts of one
		return 0
	case "si", "c":
		return 1
	}
	return 5
}

// partPosition is where a walk through one part's XML stands.
type partPosition struct {
	depth               int
	row, item           int // the depths of the row and of the cell or shared string that it is in, or 0
	inData              bool
	line, cells, values int // of the latest row
	numeric, inNumber   bool
}

func (p *partPosition) enter(element xml.StartElement) error {
	p.depth++
	switch name := element.Name.Local; {
	case name == "sheetData":
		p.inData = true
	case name == "row" && p.inData:
		line, _ := strconv.Atoi(attribute(element, "r"))
		if line == 0 {
			line = p.line + 1
		}
		if line <= p.line { // excelize would join the two rows
			return errNoWorkbook
		}
		p.row, p.line, p.cells, p.values = p.depth, line, 0, 0
	case (name == "c" || name == "si") && p.item == 0:
		kind := attribute(element, "t")
		p.cells, p.item, p.numeric = p.cells+1, p.depth, kind == "" || kind == "n"
	case name == "v" || name == "is":
		p.values, p.inNumber = p.values+1, p.numeric && p.inData
	case name == "numFmt" && len(attribute(element, "formatCode")) > maxFormatBytes:
		return errTooIntricate
	}
	if p.depth > maxDepth || p.inData && (p.cells > maxCells || p.values > maxRowValues) {
		return errTooIntricate
	}
	return nil
}

func (p *partPosition) leave() {
	switch p.depth {
	case p.item:
		p.item = 0
	case p.row:
		p.row = 0
	}
	p.depth, p.inNumber = p.depth-1, false
}

func attribute(element xml.StartElement, name string) string {
	for _, attr := range element.Attr {
		if attr.Name.Local == name {
			return attr.Value
		}
	}
	return ""
}

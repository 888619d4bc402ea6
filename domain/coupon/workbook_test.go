package coupon_test

import (
	"archive/zip"
	"bytes"
	"io"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/xuri/excelize/v2"

	"github.com/tombola-engine/tombola/domain"
	"github.com/tombola-engine/tombola/domain/coupon"
)

const firstSheet = "Sheet1"

// formatted is a cell with a number format.
type formatted struct {
	value  any
	format string
}

// workbookOf puts rows on the first sheet, from A1.
func workbookOf(t testing.TB, rows [][]any, changes ...func(*excelize.File) error) string {
	t.Helper()
	file := excelize.NewFile()
	for y, row := range rows {
		for x, value := range row {
			cell, err := excelize.CoordinatesToCellName(x+1, y+1)
			require.NoError(t, err)
			if f, ok := value.(formatted); ok {
				style, err := file.NewStyle(&excelize.Style{CustomNumFmt: &f.format})
				require.NoError(t, err)
				require.NoError(t, file.SetCellStyle(firstSheet, cell, cell, style))
				value = f.value
			}
			require.NoError(t, file.SetCellValue(firstSheet, cell, value))
		}
	}
	for _, change := range changes {
		require.NoError(t, change(file))
	}
	data, err := file.WriteToBuffer()
	require.NoError(t, err)
	return data.String()
}

func withSheet(name string, cell any) func(*excelize.File) error {
	return func(file *excelize.File) error {
		if _, err := file.NewSheet(name); err != nil {
			return err
		}
		return file.SetCellValue(name, "A1", cell)
	}
}

// withPart gives a workbook in which one part is replaced.
func withPart(t testing.TB, workbook, name, content string) string {
	t.Helper()
	in, err := zip.NewReader(strings.NewReader(workbook), int64(len(workbook)))
	require.NoError(t, err)
	var data bytes.Buffer
	out := zip.NewWriter(&data)
	for _, part := range in.File {
		if part.Name != name {
			require.NoError(t, out.Copy(part))
		}
	}
	part, err := out.Create(name)
	require.NoError(t, err)
	_, err = io.WriteString(part, content)
	require.NoError(t, err)
	require.NoError(t, out.Close())
	return data.String()
}

const namespace = ` xmlns="http://schemas.openxmlformats.org/spreadsheetml/2006/main"`

const sheetPart, stringsPart = "xl/worksheets/sheet1.xml", "xl/sharedStrings.xml"

func withRows(t testing.TB, workbook, rows string) string {
	return withPart(t, workbook, sheetPart, "<worksheet><sheetData>"+rows+"</sheetData></worksheet>")
}

func TestAWorkbookIsReadAsItsSheetShowsIt(t *testing.T) {
	file := workbookOf(t, [][]any{
		{"Spring vouchers"}, {}, {"id", "Code"},
		{1, "A1", "a note"}, {2, "007"}, {3, formatted{8, "000"}}, {4, 123456789012345}, {5, formatted{123456789012, "General"}}, {6, "4000123412341230"}, {7, formatted{123456789013, "@"}},
	})
	codes, err := coupon.Read([]byte(file), coupon.Layout{})
	require.NoError(t, err)
	assert.Equal(t, []coupon.Code{
		{Text: "A1", Line: 4}, {Text: "007", Line: 5}, {Text: "008", Line: 6}, {Text: "123456789012345", Line: 7},
		{Text: "123456789012", Line: 8}, {Text: "4000123412341230", Line: 9}, {Text: "123456789013", Line: 10},
	}, codes)
}

func TestAWorkbooksSheetIsChosenOnlyWhenThereIsOne(t *testing.T) {
	rows := [][]any{{"A1"}}
	hide := func(file *excelize.File) error { return file.SetSheetVisible("Old", false) }
	assert.Equal(t, []string{"A1"}, read(t, workbookOf(t, rows, withSheet("Empty", ""), withSheet("Old", "B2"), hide), coupon.Layout{}))
	assert.Equal(t, []string{"B2"}, read(t, workbookOf(t, nil, withSheet("Codes", "B2")), coupon.Layout{}))

	two := workbookOf(t, rows, withSheet("Autumn", "B2"))
	assert.Equal(t, []string{"B2"}, read(t, two, coupon.Layout{Sheet: "autumn"}))
	for _, sheet := range []string{"", "Winter"} {
		_, err := coupon.Read([]byte(two), coupon.Layout{Sheet: sheet})
		assert.ErrorContains(t, err, `set sheet to one of ["Sheet1" "Autumn"]`)
	}
}

func TestWhatAWorkbookHasSpoiltIsRefused(t *testing.T) {
	list := func(second any) string { return workbookOf(t, [][]any{{"A1"}, {second}, {"C3"}}) }
	const first, rounded = `<row r="1"><c t="inlineStr"><is><t>A1</t></is></c></row>`, "line 2: a spreadsheet has rounded"
	hide := func(file *excelize.File) error { return file.SetRowVisible(firstSheet, 2, false) }
	for _, c := range []struct{ file, fault string }{
		{list(4000123412341230), rounded},
		{list(4000123412341231), rounded},
		{list(formatted{4000123412341230, "0"}), rounded},
		{list(formatted{4000123412341230, "0000-0000-0000-0000"}), rounded},
		{list(formatted{123456789012, "0.00E+00"}), rounded},
		{withRows(t, list(""), first+`<row r="2"><c><v>4.00012341234123E+18</v></c></row>`), rounded},
		{list(formatted{1234, "0.00"}), "line 2: this looks like a number"},
		{list(formatted{46392, "d-mmm"}), "line 2: this looks like a date"},
		{list(formatted{46392, "mm-dd-yy"}), "line 2: this looks like a date"},
		{list(true), "line 2: this looks like a heading, a total or a missing value"},
		{withRows(t, list(""), first+`<row r="2"><c t="e"><f>NA()</f><v>#N/A</v></c></row>`), "line 2: this is a spreadsheet's error value"},
		{workbookOf(t, [][]any{{"A1"}, {"B2"}}, hide), "line 2: the row is hidden"},
		{workbookOf(t, nil), "holds no codes"},
		{withPart(t, list(""), sheetPart, "<worksheet><sheetData>"+first+"<row"), "damaged"},
		{withRows(t, list(""), first+first), "damaged"},
		{list("B2")[:2000], "damaged"},
	} {
		_, err := coupon.Read([]byte(c.file), coupon.Layout{})
		assert.ErrorContains(t, err, c.fault)
		assert.Equal(t, domain.Invalid, domain.KindOf(err))
	}
}

func TestASmallWorkbookCannotStandForAHugeOne(t *testing.T) {
	small := workbookOf(t, [][]any{{"A1"}})
	shared := func(items string) string { return withPart(t, small, stringsPart, "<sst"+namespace+">"+items+"</sst>") }
	const firstString = `<c t="s"><v>0</v></c>`
	for name, file := range map[string]string{
		"unpacked":        withRows(t, small, strings.Repeat(" ", 64<<20)),
		"nested":          withRows(t, small, strings.Repeat("<a>", 1000)),
		"attributes":      withRows(t, small, "<row"+strings.Repeat(` a=""`, 100_000)+"/>"),
		"one row":         withRows(t, small, "<row>"+strings.Repeat(firstString, 2000)+"</row>"),
		"empty cells":     withRows(t, small, "<row>"+strings.Repeat("<c/>", 20_000)+"</row>"),
		"styles":          withPart(t, small, "xl/styles.xml", "<styleSheet"+namespace+"><cellXfs>"+strings.Repeat("<xf/>", 200_001)+"</cellXfs></styleSheet>"),
		"gaps":            withRows(t, small, strings.Repeat(`<row><c r="XFD1"><f>A1</f></c></row>`, 5000)),
		"strings":         shared(strings.Repeat("<si/>", 1_000_001)),
		"one string":      shared("<si>" + strings.Repeat("<r><t>x</t></r>", 100_000) + "</si>"),
		"a shared string": withRows(t, shared("<si><t>"+strings.Repeat("x", 100_000)+"</t></si>"), strings.Repeat("<row>"+firstString+"</row>", 1000)),
		"a format":        withPart(t, small, "xl/styles.xml", `<styleSheet><numFmts><numFmt formatCode="`+strings.Repeat("0", 5000)+`"/></numFmts></styleSheet>`),
	} {
		t.Run(name, func(t *testing.T) {
			require.Less(t, len(file), 1<<20)
			_, err := coupon.Read([]byte(file), coupon.Layout{})
			assert.Equal(t, domain.TooLarge, domain.KindOf(err), "%v", err)
		})
	}
}

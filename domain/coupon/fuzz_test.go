package coupon_test

import (
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"github.com/stretchr/testify/require"

	"github.com/tombola-engine/tombola/domain"
	"github.com/tombola-engine/tombola/domain/coupon"
)

// checkRead holds any file to what a caller rests on: a refusal that says why, or
// codes fit to store, which a withdrawal of the same file finds again.
func checkRead(t *testing.T, file []byte, layout coupon.Layout) {
	codes, err := coupon.Read(file, layout)
	if err != nil {
		require.Contains(t, []domain.Kind{domain.Invalid, domain.TooLarge}, domain.KindOf(err), "%v", err)
		return
	}
	require.NotEmpty(t, codes)
	line := layout.Skip
	for _, code := range codes {
		require.Greater(t, code.Line, line)
		line = code.Line
		require.NotEmpty(t, code.Text)
		require.LessOrEqual(t, len(code.Text), coupon.MaxCodeBytes)
		require.True(t, utf8.ValidString(code.Text) && !strings.ContainsFunc(code.Text, unicode.IsControl), "%q", code.Text)
		require.Equal(t, strings.TrimSpace(code.Text), code.Text)
		require.True(t, layout.Verbatim || !strings.ContainsAny(code.Text, `"<>|`), "%q", code.Text)
	}
	again, err := coupon.ReadUnjudged(file, layout)
	require.NoError(t, err)
	require.Equal(t, codes, again)
}

func FuzzRead(f *testing.F) {
	for _, file := range []string{
		"A1\n007\nB2", "sep=;\nid;code\n1;=\"007\"\n2;'008", "\xff\xfec\x00o\x00d\x00e\x00\n\x00A\x001\x00", "Column1\n" + sameLength(25) + "25",
		"AB12 CD34\nEF56 GH78", "https://shop.example/r\tA1\n\"a\nb\"\t1.5E+15", "4000123412341230\n400012341234123\n5-Jan", "\xb6\xd2\xbb\xbb\xc2\xeb\nA1",
	} {
		f.Add([]byte(file), "", "", "", uint8(0), false)
		f.Add([]byte(file), "2", "space", "gbk", uint8(1), true)
	}
	f.Fuzz(func(t *testing.T, file []byte, column, separator, encoding string, skip uint8, verbatim bool) {
		checkRead(t, file, coupon.Layout{Column: column, Separator: separator, Encoding: encoding, Skip: int(skip), Verbatim: verbatim})
	})
}

// FuzzWorkbook changes the XML, since a changed archive would only fail its checksum.
func FuzzWorkbook(f *testing.F) {
	workbook := workbookOf(f, [][]any{{"code"}, {formatted{7, "000"}}})
	f.Add(`<row r="1"><c r="A1" t="s"><v>0</v></c></row><row r="2"><c r="A2" s="1"><v>7</v></c></row>`, "000")
	f.Add(`<row hidden="1"><c s="1" t="inlineStr"><is><t>A1</t></is></c></row><row><c s="1"><f>A1</f><v>-1.5E+20</v></c></row>`, `[Red]#,##0.00E+0;d-mmm h:mm;# ?/?;@"x"`)
	f.Fuzz(func(t *testing.T, rows, format string) {
		styles := `<styleSheet` + namespace + `><numFmts><numFmt numFmtId="164" formatCode='` + format + `'/></numFmts><cellXfs><xf/><xf numFmtId="164"/></cellXfs></styleSheet>`
		checkRead(t, []byte(withPart(t, withRows(t, workbook, rows), "xl/styles.xml", styles)), coupon.Layout{})
	})
}

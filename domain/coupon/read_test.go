package coupon_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"github.com/tombola-engine/tombola/domain"
	"github.com/tombola-engine/tombola/domain/coupon"
)

func read(t *testing.T, file string, layout coupon.Layout) (texts []string) {
	t.Helper()
	codes, err := coupon.Read([]byte(file), layout)
	require.NoError(t, err, "%q", file)
	for _, code := range codes {
		texts = append(texts, code.Text)
	}
	return texts
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String("note\tcode\r\n\tA1\r\né\t007\r\n\tB2")
	require.NoError(t, err)
	for _, file := range []string{
		"A1\n007\nB2",
		"\ufeffA1\r\n\r\n007\r\n B2 \r\n",
		"A1\r007\rB2\r",
		"\tA1\n007\u00a0\n\u200bB2\t\n",
		"A1,,\n,,\n007,,\nB2,,",
		`"A1"` + "\n" + `"=""007"""` + "\n" + `"B2"`,
		"Code\nA1\n007\n\ufeffCode\nB2",
		"Spring vouchers 2027\n\nCoupon Code\nA1\n007\nB2",
		"兑换码,面额\nA1,5\n007,5\nB2,5",
		"sep=;\nvalue;promo_code\n5,00;A1\n5,00;007\n7,50;B2",
		"id, code, note\n1, A1, \"one; two\nthree\"\n2, 007, caf\xe9\n3, B2",
		utf16,
	} {
		assert.Equal(t, []string{"A1", "007", "B2"}, read(t, file, coupon.Layout{}), "%q", file)
	}
}

func TestALayoutSettlesDoubt(t *testing.T) {
	assert.Equal(t, []string{"A1"}, read(t, "Wert;Gutschein\n5;A1", coupon.Layout{Column: "gutschein"}))
	assert.Equal(t, []string{"A1", "B2"}, read(t, "5,A1\n5,B2", coupon.Layout{Column: "2"}))
	assert.Equal(t, []string{"A1"}, read(t, "coupon,code\nSpring,A1", coupon.Layout{Column: "2"}))
	assert.Equal(t, []string{"welcome", "A1"}, read(t, "welcome\nA1", coupon.Layout{Verbatim: true}))
}

func TestCodesOfOneKindRaiseNoDoubt(t *testing.T) {
	for _, file := range []string{"SPRING\nA1", "alpha\nbeta", "AB12 CD34\nEF56 GH78", "qwzx\na1b2\nplmk\nc3d4", "https://shop.example/c?id=1&x=2"} {
		assert.Equal(t, strings.Split(file, "\n"), read(t, file, coupon.Layout{}))
	}
}

func TestDoubtfulFilesAreRefusedByLine(t *testing.T) {
	for file, fault := range map[string]string{
		"\n \n":                     "holds no codes",
		"code\n":                    "holds no codes",
		"A1,B2,C3":                  "line 1: the line has several cells",
		"Gutschein\nA1\nB2":         "line 1: this looks like a heading",
		"CDKEY\n7H2K9Q4M\n8J3L0R5N": "line 1: this looks like a heading",
		"A1B2\nC3D4\nTOTAL":         "line 3: this looks like a heading",
		"Gutschein\naB3dE9xQ\nkLmNpQrS\nx7YzAb12\nTotal": "line 5: this looks like a heading",
		"code\nA1\nB2\nTotal: 2":                         "line 4: this looks like a heading",
		"A1\nB2 C3\nD4":                                  "line 2: this looks like a heading",
		"code\n----\nA1":                                 "line 2: this looks like a heading",
		"A1\ncode\nB2":                                   "line 1: this looks like a code",
		"coupon,code\nSpring,A1":                         "line 1: columns 1 and 2",
		"code\nA1\nB2,C3":                                "line 3: the line has 2 cells",
		"id,code\n1,A1\n2,":                              "line 3: column 2 holds no code",
		"1234\n1.23457E+15":                              "line 2: a spreadsheet has rounded",
		"A1\n\"B2\nC3":                                   "line 2: extraneous or missing",
		"A1\nB\xe92":                                     "line 2: the code holds a hidden character",
		"A\x001\x00":                                     "line 1: the code holds a hidden character",
		"1" + strings.Repeat("0", 255):                   "line 1: the code is 256 bytes long",
	} {
		_, err := coupon.Read([]byte(file), coupon.Layout{})
		assert.ErrorContains(t, err, fault, "%q", file)
		assert.Equal(t, domain.Invalid, domain.KindOf(err))
	}
}

func TestLimits(t *testing.T) {
	assert.Len(t, read(t, strings.Repeat("1\n", coupon.MaxCodes), coupon.Layout{}), coupon.MaxCodes)
	for _, file := range []string{strings.Repeat("1\n", coupon.MaxCodes+1), strings.Repeat("\n", coupon.MaxFileBytes+1)} {
		_, err := coupon.Read([]byte(file), coupon.Layout{})
		assert.Equal(t, domain.TooLarge, domain.KindOf(err))
	}
}

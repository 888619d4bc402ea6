package coupon_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/htmlindex"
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
		"A1\n=\"007\"\nB2",
		"note,code\n\"a,=\",=\"A1\"\nb, =\"007\"\n=\"c\",B2",
		"'A1\n'007\n'B2",
		"Coupons\nid,code\n1,A1\n2,007\n3,B2",
		"code,\nA1,used in the test shop\n007,\nB2,",
		"sep=|\nid|code\n1|A1\n2|007\n3|B2",
		"A1\r\n007\r\nB2\r\n\x1a",
	} {
		assert.Equal(t, []string{"A1", "007", "B2"}, read(t, file, coupon.Layout{}), "%q", file)
	}
}

func TestALayoutSettlesDoubt(t *testing.T) {
	assert.Equal(t, []string{"A1"}, read(t, "Wert;Gutschein\n5;A1", coupon.Layout{Column: "gutschein"}))
	assert.Equal(t, []string{"A1", "B2"}, read(t, "5,A1\n5,B2", coupon.Layout{Column: "2"}))
	assert.Equal(t, []string{"A1"}, read(t, "coupon,code\nSpring,A1", coupon.Layout{Column: "2"}))
	assert.Equal(t, []string{"welcome", "A1"}, read(t, "welcome\nA1", coupon.Layout{Verbatim: true}))
	for file, layout := range map[string]coupon.Layout{
		"Column1\nA1\nB2":                                       {Skip: 1},
		"A \"title; with, all sorts\n\nA1\nB2":                  {Skip: 1},
		"post_title,ID\nA1,7\nB2,8":                             {Column: "post_title"},
		"post_title,ID\r\nA1,7\r\nB2,8":                         {Column: "1", Skip: 1},
		"https://shop.example/r  A1\nhttps://shop.example/r B2": {Separator: "space", Column: "2"},
		"1. A1\n2. B2":                                          {Separator: "space", Column: "2"},
		"A1|5,00\nB2|7,50":                                      {Separator: "pipe", Column: "1"},
	} {
		assert.Equal(t, []string{"A1", "B2"}, read(t, file, layout), "%q", file)
	}
}

func TestLinesAreThoseOfTheFile(t *testing.T) {
	codes, err := coupon.Read([]byte("sep=;\nSpring\n\nnote;code\n\"a\nb\";A1\n;B2"), coupon.Layout{Skip: 2})
	require.NoError(t, err)
	assert.Equal(t, []coupon.Code{{Text: "A1", Line: 5}, {Text: "B2", Line: 7}}, codes)
}

func TestAFileInAnotherEncodingNeedsItsName(t *testing.T) {
	for name, text := range map[string]string{
		"gbk": "序号,兑换码\n1,A1\n2,B2", "GB18030": "兑换码\nA1\nB2", "utf-16le": "code\nA1\nB2", "windows-1252": "\u00a0A1\nB2",
	} {
		encoding, err := htmlindex.Get(name)
		require.NoError(t, err)
		file, err := encoding.NewEncoder().String(text)
		require.NoError(t, err)
		_, err = coupon.Read([]byte(file), coupon.Layout{})
		assert.ErrorContains(t, err, "line 1: the line is not text in the encoding that was read, by default UTF-8; set encoding", name)
		assert.Equal(t, []string{"A1", "B2"}, read(t, file, coupon.Layout{Encoding: name}))
	}
	assert.Equal(t, []string{"A1"}, read(t, "\ufeff兑换码\nA1", coupon.Layout{Encoding: "gbk"}), "a byte-order mark is believed")
}

func TestABadLayoutIsNamed(t *testing.T) {
	for fault, layout := range map[string]coupon.Layout{
		`"klingon" is not an encoding`: {Encoding: "klingon"}, "separator must be": {Separator: "dot"}, "skip must be": {Skip: -1},
		"column must be": {Column: "0"}, `no column is headed "pin"`: {Column: "pin"},
	} {
		_, err := coupon.Read([]byte("A1"), layout)
		assert.ErrorContains(t, err, fault)
	}
}

func TestCodesOfOneKindRaiseNoDoubt(t *testing.T) {
	for _, file := range []string{
		"SPRING\nA1", "alpha\nbeta", "AB12 CD34\nEF56 GH78", "qwzx\na1b2\nplmk\nc3d4", "https://shop.example/c?id=1&x=2",
		"coupon1005\nfreeship\ncoupon1006", "C-9\nC-10\nC-11\nC-12", "CODE1\nCODE2", "SAVE10%\n$5OFF\nGRÜN10", "001\n002\n003", "A1\nB2\nC3\n007", "12E345\n7A01FF",
		"4000123412341230\n4000123412341231",
	} {
		assert.Equal(t, strings.Split(file, "\n"), read(t, file, coupon.Layout{}))
	}
}

func TestAHeadingVouchesForTheCodesBelowIt(t *testing.T) {
	for _, codes := range []string{"coupon1005\ncoupon1006\nfreeship", "FreeShip\nSAVE10\nSAVE20", sameLength(30) + "WELCOME"} {
		assert.Equal(t, strings.Fields(codes), read(t, "coupon_code\n"+codes, coupon.Layout{}))
	}
}

// sameLength gives lines of eight characters.
func sameLength(count int) string {
	var lines strings.Builder
	for i := range count {
		fmt.Fprintf(&lines, "K%03dQX7Z\n", i)
	}
	return lines.String()
}

func TestRandomCodesArePlainlyCodesUnderAHeadingAndNearlyAlwaysWithout(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, alphabet := range []string{"0123456789", "0123456789ABCDEF", "ABCDEFGHJKLMNPQRSTUVWXYZ23456789", "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_"} {
		refused := 0
		for range 100 {
			codes, length := make([]string, 200), 8+random.IntN(12)
			for i := range codes {
				for range length {
					codes[i] += string(alphabet[random.IntN(len(alphabet))])
				}
			}
			file := strings.Join(codes, "\n")
			require.Equal(t, codes, read(t, "code\n"+file, coupon.Layout{}))
			if _, err := coupon.Read([]byte(file), coupon.Layout{}); err != nil {
				refused++
			}
		}
		assert.LessOrEqual(t, refused, 2, alphabet)
	}
}

func TestNoHeadingGoesToAWinner(t *testing.T) {
	lists := []string{sameLength(3), sameLength(50), "coupon1005\nfreeship\ncoupon1006", "48213907\n90317755\n10558213", "aB3dE9xQ\nkLmNpQrS\nx7YzAb12\nQ2w3E4r5"}
	for _, heading := range []string{"Column1", "COLUMN1", "Spalte1", "Unnamed: 0", "field_1", "post_title", "Gutschein", "CDKEY", "PIN", "Serial", "Batch2027", "序号", "Коды", "Our codes", "# codes"} {
		for _, list := range lists {
			_, err := coupon.Read([]byte(heading+"\n"+list), coupon.Layout{})
			assert.ErrorContains(t, err, "line 1: this looks like a heading or a note; set skip to 1", "%s above %.20q", heading, list)
			assert.Equal(t, strings.Fields(list), read(t, heading+"\n"+list, coupon.Layout{Skip: 1}))
		}
	}
	for _, file := range []string{"post_title,ID\ncoupon1005,1\nfreeship,2\ncoupon1006,3", "offer,uses\nspring,1\nfreeship,20", "offer,status\nspring,new\nfall,old"} {
		_, err := coupon.Read([]byte(file), coupon.Layout{Column: "1"})
		assert.ErrorContains(t, err, "line 1: this looks like a heading", "%q", file)
	}
}

func TestASecondHeaderGoesToNoWinner(t *testing.T) {
	for _, file := range []string{
		"兑换码\nredeem_key\n" + sameLength(2), "code\nCodeValue\n" + sameLength(50), "code\nvarchar\n" + sameLength(3),
		"序号,兑换码\nindex,secret\n1,K7H2M9QX\n2,P3R8T5WZ",
	} {
		_, err := coupon.Read([]byte(file), coupon.Layout{})
		assert.ErrorContains(t, err, "set skip to 2", file)
	}
	assert.Equal(t, []string{"freeship", "SAVE10", "SAVE20"}, read(t, "code,amount\nfreeship,0\nSAVE10,10\nSAVE20,20", coupon.Layout{}))
}

func TestNothingButACodeGoesToAWinner(t *testing.T) {
	const damaged = "no flag settles it"
	for line, verbatim := range map[string]string{
		"#N/A": damaged, "#REF!": damaged, "#DIV/0!": damaged, "#NAME?": damaged, "Err:502": damaged, "########": damaged, "1.23457E+15": damaged, "1e+15": damaged,
		"NULL": "", "null": "", "N/A": "", "NaN": "", "None": "", `\N`: "", "(blank)": "", "undefined": "", "TRUE": "", "-": "", "Total": "", "0": "", "USED": "", "Column1": "",
		"12345678.0": "", "1.2E15": "", "2027-01-05": "", "5-Jan": "", "3. K777QX7Z": "", "3.K777QX7Z": "", "3、K777QX7Z": "", "- K777QX7Z": "", "'K777QX7Z'": "",
		"https://shop.example/r K777QX7Z": "", "https://shop.example/r": "", "K777QX7Z K778QX7Z": "", "K777QX7Z|K778QX7Z": "", "K777QX7Z，K778QX7Z": "",
		"code:K777QX7Z": "", "<td>K777QX7Z</td>": "", "ann@shop.example": "", "第2批": "", "Ｋ７７７": "", "K777QX7ZK778QX7Z": "",
	} {
		for _, heading := range []string{"\n", "code\n"} {
			file := []byte(heading + sameLength(20) + line + "\nK999QX7Z")
			_, err := coupon.Read(file, coupon.Layout{})
			assert.ErrorContains(t, err, "line 22: ", line)
			codes, err := coupon.Read(file, coupon.Layout{Verbatim: true})
			if verbatim == damaged {
				assert.ErrorContains(t, err, "line 22: ", line)
			} else if assert.NoError(t, err, line) {
				assert.Equal(t, line, codes[20].Text)
			}
			codes, err = coupon.ReadUnjudged(file, coupon.Layout{})
			require.NoError(t, err)
			assert.Equal(t, line, codes[20].Text)
		}
	}
}

func TestACommonFaultHidesNoRareOne(t *testing.T) {
	_, err := coupon.Read([]byte("code\n"+strings.Repeat("A.1\n", 100)+"NULL"), coupon.Layout{})
	assert.ErrorContains(t, err, "line 102: ")
	assert.ErrorContains(t, err, "more lines have the same faults: 97")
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
		"A1\nB2 C3\nD4":                                  "line 2: the line has a space",
		"code\n----\nA1":                                 "line 2: the line has signs",
		"A1\ncode\nB2":                                   "line 1: this looks like a code",
		"coupon,code\nSpring,A1":                         "line 1: columns 1 and 2",
		"code\nA1\nB2,C3":                                "line 3: the line has 2 cells",
		"id,code\n1,A1\n2,":                              "line 3: column 2 holds no code",
		"1234\n1.23457E+15":                              "line 2: a spreadsheet has rounded",
		"A1\n\"B2\nC3":                                   "line 2: a quote is out of place",
		"A1\nB\xe92":                                     "line 2: the line is not text",
		"A\x001\x00":                                     "line 1: the line is not text",
		"A1\nB\u200b2":                                   "line 2: the code holds a hidden character",
		"A1 B2 C3":                                       "line 1: the line has a space",
		"AB12 CD34 EF56":                                 "line 1: the line has a space",
		"7H2K----1234\n9Q4M----5678":                     "line 1: the line has signs",
		"OFFERS\nSPRING\nSUMMER10":                       "line 1: this looks like a heading",
		"LOT27\n7H2K9Q4M\n8J3L0R5N\nK4P8W2ZD":            "line 1: this looks like a heading",
		"A1|B2|C3":                                       "line 1: the line has signs",
		strings.Repeat("7H2K9Q4M-", 10):                  "line 1: the file is one long line",
		"https://a.example A1\nhttps://a.example B2":     "line 2: the line has a space",
		"1\n2\n3":                                        "line 1: the lines are numbered",
		"1-7H2K\n2-9Q4M":                                 "line 1: the lines are numbered",
		"1001 7H2K\n1002 9Q4M":                           "line 1: the lines are numbered",
		"48213907.0\n90317755.0":                         "line 1: this looks like a number that a spreadsheet has formatted",
		"48213907\n317755\n10558213":                     "line 2: this number is shorter than the rest",
		"4000123412341230\n4000567856785670":             "line 1: every long number has only zeros",
		"code\nA1\nB2\n2":                                "line 4: this is unlike the other codes",
		"0\n48213907\n90317755\n10558213":                "line 1: this looks like a heading",
		"A1,\n,used\nB2,":                                "line 2: this is in another column",
		"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1":               "an .xls workbook",
		"PK\x03\x04":                                     "no .xlsx workbook",
		"1" + strings.Repeat("0", 255):                   "line 1: the code is 256 bytes long",
	} {
		_, err := coupon.Read([]byte(file), coupon.Layout{})
		assert.ErrorContains(t, err, fault, "%q", file)
		assert.Equal(t, domain.Invalid, domain.KindOf(err))
	}
}

func TestLimits(t *testing.T) {
	assert.Len(t, read(t, strings.Repeat("1\n", coupon.MaxCodes), coupon.Layout{}), coupon.MaxCodes)
	for _, file := range []string{strings.Repeat("1\n", coupon.MaxCodes+1), strings.Repeat("\n", coupon.MaxFileBytes+1), strings.Repeat(",", coupon.MaxFileBytes)} {
		_, err := coupon.Read([]byte(file), coupon.Layout{})
		assert.Equal(t, domain.TooLarge, domain.KindOf(err))
	}
}

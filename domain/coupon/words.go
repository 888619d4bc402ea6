package coupon

import (
	"regexp"
	"strings"
)

var (
	// codeHeading names a column of codes, once folded.
	codeHeading = regexp.MustCompile(`^((coupon|voucher|promo|promotion|discount|gift|giftcard|redemption|redeem)?codes?|coupons?|vouchers?|(优惠|兑换|优惠券|券|激活|礼品)码|卡密)$`)
	// madeUpHeading is what is written for a column or a part that has no name, once folded.
	madeUpHeading = regexp.MustCompile(`^(column|col|field|sheet|table|unnamed|var|batch|total|spalte|colonne|columna|coluna)\d{0,2}$`)
	// fieldName is what a program may call a column of codes, once folded.
	fieldName = regexp.MustCompile(`code|(key|serial|number)s?$|^(varchar|str)$`)

	// reservedWords are what programs and people write in place of a code, above a list and below it.
	reservedWords = setOf(`null nil none nan nat na undefined missing empty blank unknown error true false tbd todo used redeemed expired 0
		id no name title posttitle value values key keys cdkey cdk pin pins serial serials serialnumber number token sku link url data list slug status type string text
		gutschein gutscheine gutscheincode kod kode codigo código codice cupon cupón cupom
		total totals subtotal grandtotal sum count end eof summe gesamt totale totaal`)

	wordBreaks = strings.NewReplacer(" ", "", "_", "", "-", "", ":", "")
)

func setOf(words string) map[string]bool {
	set := map[string]bool{}
	for word := range strings.FieldsSeq(words) {
		set[word] = true
	}
	return set
}

func folded(heading string) string { return wordBreaks.Replace(strings.ToLower(heading)) }

func isReserved(text string) bool {
	word := folded(text)
	// These words have digits only at their end, which spares most codes the patterns.
	stem := strings.TrimRight(word, digits)
	return !hasDigit(stem) && (reservedWords[word] || codeHeading.MatchString(word) || madeUpHeading.MatchString(word))
}

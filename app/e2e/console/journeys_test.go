package console_test

import (
	"fmt"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tombola-engine/tombola/app/chromium"
	"github.com/tombola-engine/tombola/app/servertest"
	"github.com/tombola-engine/tombola/domain/strategy"
	"github.com/tombola-engine/tombola/infrastructure/throwaway"
	"github.com/tombola-engine/tombola/trigger/httpapi"
)

func at(path string) string { return `[data-path="` + path + `"] > :is(input, textarea)` }

func saved(i *servertest.Instance) httpapi.SavedStrategy {
	return servertest.As[httpapi.SavedStrategy](i.Admin(http.MethodGet, servertest.Path(1, ""), nil))
}

func TestAnOperatorSignsInAndPublishesFromATemplate(t *testing.T) {
	t.Parallel()
	i, b := servertest.Start(t), newTab(t)
	b.do(chromedp.Navigate(i.URL))
	b.fill("[name=key]", "wrong"+kb.Enter)
	b.sees("[role=alert]", "not an admin key")
	b.fill("[name=key]", throwaway.AdminKey+kb.Enter)
	b.sees(".empty", "No strategies yet")
	assert.NotContains(t, eval[string](b, "JSON.stringify([document.cookie, localStorage, sessionStorage])"), "key")

	for _, template := range []string{"grid", "gacha", "wheel"} {
		b.visit("new/" + template)
		assert.Empty(t, b.texts(".faults li"), template)
	}
	b.fill(at("awards[1].weight"), "-1")
	b.sees(`[data-path="awards[1].weight"] .problem`, "is negative")
	b.fill(at("awards[1].weight"), "125")
	b.sees(".odds tr:nth-child(2)", "62.5%")
	assert.Empty(t, b.texts(".faults li"))

	// More digits than a float holds survive the form, YAML and the way back.
	const exact = "125.000000000000001"
	b.fill(at("awards[1].weight"), exact)
	b.click("[data-choice=yaml]")
	b.await(one(".source textarea") + ".value.includes('weight: " + exact + "')")
	b.fill(".source textarea", kb.End+"oops: 1")
	b.sees(".faults", "unknown field")
	b.do(chromedp.KeyEvent(strings.Repeat(kb.Backspace, len("oops: 1"))))
	b.click("[data-choice=form]")

	b.await(one(".award"))
	b.click("#publish")
	b.sees("dialog ins", "62.5%")
	b.click("[data-choice=simulation]")
	b.await(one("dialog .columns rect.part"))
	b.confirm()
	b.sees("h2", "Observed against expected")
	assert.Equal(t, strategy.Decimal(exact), saved(i).Awards[1].Weight)
	assert.EqualValues(t, 1, i.Draw(1, "ada").Version)

	b.click("#sign-out")
	b.await(one("[name=key]"))
	assert.Equal(t, http.StatusUnauthorized, eval[int](b, "fetch('v1/overview').then((r) => r.status)"))
}

func TestAnOperatorRestocksPausesRollsBackAndCloses(t *testing.T) {
	t.Parallel()
	i := servertest.Start(t)
	i.Apply(1, `{awards: [{id: 1, title: Phone, weight: 1, stock: 2}]}`)
	var toLose atomic.Bool
	b := signedIn(t, lossyProxy(t, i, func(r *http.Request) bool { return r.Method == http.MethodPut && toLose.Swap(false) }))
	b.visit("strategies/1")
	servertest.Crowd(1, 3, i)
	b.sees(".notice", "sold out: Phone") // without a reload
	b.await(one(".columns rect.whole"))

	b.click(".restock")
	b.fill("[name=units]", "5"+kb.Enter)
	b.sees("dialog ins", "7")
	toLose.Store(true) // the second press must neither add the units again nor take its own save for somebody else's
	b.click("dialog footer .primary")
	b.sees("dialog [role=alert]", "cannot be reached")
	b.confirm()
	b.sees(".stock", "5 / 7")

	b.click("#pause")
	b.confirm()
	i.TryDraw(1, httpapi.DrawRequest{UserID: "ada"}).Refused(http.StatusConflict, "paused")
	b.click("#resume")
	b.confirm()

	i.Apply(1, `{awards: [{id: 1, title: Mistake, weight: 1, stock: 7}]}`)
	b.visit("strategies/1/versions")
	i.Apply(1, `{awards: [{id: 1, title: Unseen, weight: 1, stock: 7}]}`) // since the page was shown
	b.click(".roll-back")
	b.sees("dialog del", "Unseen")
	b.confirm()
	assert.Equal(t, "Phone", i.Draw(1, "ada").AwardTitle)

	b.sees("td", "Version 5")
	b.click("#close")
	b.fill("dialog [name=id]", "2"+kb.Enter)
	assert.EqualValues(t, "open", saved(i).State)
	b.fill("dialog [name=id]", "1"+kb.Enter)
	b.sees(".title .badge", "Closed")
	assert.EqualValues(t, "closed", saved(i).State)
	b.visit("log")
	b.sees("td .badge", "Rolled back to version 2")
}

func TestADrawsPathLightsUp(t *testing.T) {
	t.Parallel()
	i := servertest.Start(t)
	i.Apply(1, `
chain: [{rule: rule_blacklist, value: "2:eve"}, {rule: rule_blacklist, value: "2:mallory"}]
awards: [{id: 1, title: Phone, weight: 1, stock: 1, tree: t}, {id: 2, title: Points, weight: 0}]
trees:
  - id: t
    root: rule_lock
    nodes:
      - {key: rule_lock, value: "1", allow: rule_stock, take_over: rule_luck_award}
      - {key: rule_stock, allow: rule_luck_award}
      - {key: rule_luck_award, value: "2"}`)
	locked, won, soldOut, listed := i.Draw(1, "ada"), i.Draw(1, "ada"), i.Draw(1, "ada"), i.Draw(1, "mallory")
	i.Apply(1, `{awards: [{id: 2, title: Points, weight: 1}]}`) // a draw is shown on the rules that decided it
	b := signedIn(t, i.URL)
	const chain = "Not listed, Not listed, An award, Given, "
	for query, lit := range map[string]string{
		"draw=" + id(locked):  chain + "Locked",
		"draw=" + id(won):     chain + "Unlocked, In stock",
		"draw=" + id(soldOut): chain + "Unlocked, Sold out",
		"user=mallory":        "Not listed, Listed",
	} {
		b.visit("strategies/1/flow?" + query)
		assert.ElementsMatch(t, strings.Split(lit, ", "), b.texts(".edge.lit text"), query)
	}
	b.fill("[name=draw]", fmt.Sprint(listed.ID+1000)+kb.Enter)
	b.sees(".notice", "There is no such draw")
}

func TestAnOperatorImportsCodesHandlesWinsAndKeepsInventory(t *testing.T) {
	t.Parallel()
	i := servertest.Start(t)
	i.Apply(1, `{awards: [{id: 1, title: Coupon, weight: 1, codes: true}]}`)
	b := signedIn(t, i.URL)

	file := filepath.Join(t.TempDir(), "codes.csv")
	require.NoError(t, os.WriteFile(file, []byte("\xb6\xd2\xbb\xbb\xc2\xeb\r\n007\r\nB2\r\n007\r\nC3\r\n"), 0o600))
	b.visit("strategies/1/codes")
	b.click(".import")
	b.do(chromedp.SetUploadFiles("dialog [name=file]", []string{file}))
	b.click("dialog .primary")
	b.sees("dialog .notice", "Line 1: the line is not text")
	b.fill("dialog [name=encoding]", "gbk")
	b.click("dialog .primary")
	b.sees("dialog .preview", "007")
	assert.Zero(t, i.Number("SELECT COUNT(*) FROM coupon_code"))
	b.click("dialog .primary")
	b.sees("dialog", "Added")
	b.sees("dialog", "Repeats line 2")
	b.confirm()
	b.sees(".stock", "3 / 3")
	b.click(".withdraw")
	b.fill("dialog [name=pasted]", "C3")
	b.click("dialog .primary")
	b.sees("dialog", "To be withdrawn")
	b.click("dialog .danger")
	b.sees("dialog", "Withdrawn")
	b.confirm()
	b.sees(".stock", "2 / 2")

	ada, bob := i.Draw(1, "ada"), i.Draw(1, "bob")
	b.visit("strategies/1/winners")
	b.click(".deliver")
	b.confirm()
	b.sees("tbody .badge", "Delivered")
	b.fill("[name=user]", "ada"+kb.Enter)
	b.await(root + ".querySelectorAll('tbody tr').length === 1")
	b.click(".void")
	b.confirm()
	for draw, state := range map[string]string{id(ada): "voided", id(bob): "delivered"} {
		assert.Equal(t, state, servertest.As[struct{ State string }](i.Admin(http.MethodGet, servertest.Path(1, "/wins/"+draw), nil)).State)
	}
	exported := eval[string](b, "fetch("+one("#export")+".href).then((r) => r.text())")
	assert.Contains(t, exported, "ada")
	assert.NotContains(t, exported, "bob")

	b.visit("inventory")
	b.click(".receive")
	b.fill("dialog [name=sku]", "A+B/rice")
	b.fill("dialog [name=quantity]", "9007199254740993"+kb.Enter)
	b.sees("td", "9,007,199,254,740,993")
	b.click("td a")
	b.sees("td .badge", "Received")
	assert.EqualValues(t, 9007199254740993, servertest.As[struct{ Available int64 }](i.Admin(http.MethodGet, "/v1/skus/A+B%2Frice", nil)).Available)

	i.Exec("INSERT INTO dead_letter (id, kind, work_key, attempts, last_error, created_at) VALUES (1, 'webhook', ?, 9, 'refused', 1)", fmt.Sprintf("%d/%d", 1, bob.ID))
	b.visit("")
	b.click(".notice a")
	b.click(".replay")
	b.sees(".empty", "No dead letters")

	b.visit("audit")
	b.click("main form button")
	b.sees(".notice", "Everything adds up")
	i.Exec("UPDATE sku SET available = available - 1")
	b.click("main form button")
	b.sees(".notice", "found differences")
	i.Exec("UPDATE draw SET number = number + 100 WHERE user_id = 'ada'")
	b.click("main form button")
	b.sees("main", "Some of their draws are missing.")
}

func TestEveryPageKeepsTextAsTextOnAPhoneInBothLanguages(t *testing.T) {
	t.Parallel()
	i := servertest.Start(t)
	sku := url.PathEscape(hostile)
	i.Admin(http.MethodPost, "/v1/skus/"+sku+"/receipts", map[string]any{"request_id": hostile, "quantity": 9}).OK()
	i.Admin(http.MethodPost, "/v1/reservations", map[string]any{"order_id": hostile, "lines": []any{map[string]any{"sku": hostile, "quantity": 1}}}).OK()
	i.Apply(1, fmt.Sprintf(`{name: %[1]q, chain: [{rule: rule_expr, value: %[2]q}], awards: [{id: 1, title: %[1]q, weight: 1, stock: 1},
  {id: 2, title: %[1]q, weight: 0, codes: true}, {id: 3, title: %[3]q, weight: 0}]}`, hostile, "user_id != "+literal("<b>"), strings.Repeat("W", 255)))
	i.Draw(1, hostile)
	i.Exec("INSERT INTO dead_letter (id, kind, work_key, attempts, last_error, created_at) VALUES (1, 'webhook', ?, 9, ?, 1)", hostile, hostile)
	b := signedIn(t, i.URL)
	b.do(chromedp.EmulateViewport(390, 800))
	for _, strategies := range []string{"Strategies", "抽奖策略"} {
		b.sees(".side nav", strategies)
		b.await(chromium.PageShown)
		for _, route := range []string{
			"inventory", "inventory/" + sku, "reservations?order=" + url.QueryEscape(hostile), "dead-letters", "", "strategies/1", "strategies/1/edit",
			"strategies/1/flow?user=" + url.QueryEscape(hostile), "strategies/1/winners", "strategies/1/codes", "strategies/1/versions", "new", "audit", "log",
		} {
			b.visit(route)
			if !slices.Contains([]string{"new", "audit", "log"}, route) {
				b.sees("main", hostile)
			}
			assert.Empty(t, b.texts("main [role=alert]"), route)
			assert.Empty(t, eval[[]string](b, unnamedControls), route)
			b.fitsAndRanNothing(route)
		}
		b.click("#language")
	}
}

// unnamedControls lists what a screen reader would have no name for.
const unnamedControls = `[...document.querySelectorAll('a, button, input, select, textarea')]
	.filter((e) => !e.ariaLabel && !e.labels?.length && !(e.matches('a, button') && e.textContent.trim())).map((e) => e.outerHTML)`

func TestTheFormsProblemsAreInChinese(t *testing.T) {
	t.Parallel()
	i := servertest.Start(t)
	b := signedIn(t, i.URL)
	b.click("#language")
	b.sees("h1", "抽奖策略")
	// These are the server's own words, so a change to them that loses the Chinese shows here.
	for _, file := range []string{
		`{awards: []}`,
		`{timezone: Mars, starts_at: soon, webhook: ftp, budget: lots, fallback_award: 9, limits: {day: -1}, oops: 1,
  awards: [{id: 1, weight: -1, stock: x, tree: none}, {id: 1, title: A, value: "9,1", claim_within: 3 weeks, sku: S, release: even}]}`,
		`{starts_at: 2027-02-02 00:00, ends_at: 2027-02-01 00:00, awards: [{id: 1, title: A, chance: "60%"}, {id: 2, title: B, chance: "50%"}],
  chain: [{rule: rule_blacklist, value: ada}, {rule: rule_weight, value: "5:9"}, {rule: rule_weight, value: x}, {rule: rule_expr, value: "1 +"}]}`,
		`{awards: [{id: 1, title: A, weight: 1, tree: a}], trees: [{id: a, root: rule_lock, nodes: [{key: rule_lock, value: x, allow: gone}]},
  {id: b, root: rule_lock, nodes: [{key: rule_lock, value: "1", allow: rule_lock}, {key: rule_luck_award, value: "7"}]}]}`,
	} {
		problems := i.Admin(http.MethodPost, servertest.Path(1, "/check"), file)
		require.Equal(t, http.StatusUnprocessableEntity, problems.Status)
		texts := eval[[]string](b, fmt.Sprintf("import('./assets/console/text.js').then((m) => (%s).problems.map(m.problemText))", problems.Body))
		require.NotEmpty(t, texts)
		for _, text := range texts {
			assert.Regexp(t, `\p{Han}`, text)
			assert.NotContains(t, text, "; expected")
		}
	}
}

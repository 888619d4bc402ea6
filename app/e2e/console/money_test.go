package console_test

import (
	"fmt"
	"net/http"
	"sync/atomic"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tombola-engine/tombola/app/servertest"
	"github.com/tombola-engine/tombola/domain/strategy"
)

const inUnits = `
budget: {CNY: 999999999999.999999, points: unlimited}
awards:
  - {id: 1, title: Cash, weight: 1, amount: 50, unit: CNY}
  - {id: 2, title: Points, weight: 0, amount: {min: 1.00, max: 100}, unit: points}
  - {id: 3, title: Phone, weight: 0, stock: 3, cost: 4999.5, unit: CNY}
`

func TestTheEditorKeepsAndChangesMoney(t *testing.T) {
	t.Parallel()
	i := servertest.Start(t)
	i.Apply(1, inUnits)
	before := saved(i).Strategy
	b := signedIn(t, i.URL)
	b.visit("strategies/1/edit")
	b.click("[data-choice=yaml]")
	b.await(one(".source"))
	b.click("[data-choice=form]")
	b.fill(at("name"), "Renamed")
	b.click("#save")
	b.sees(".toasts", "Saved")
	before.Name = "Renamed"
	assert.Equal(t, before, saved(i).Strategy)

	b.click(`[data-path="awards[0]"] summary`)
	b.fill(at("awards[0].amount.max"), "5")
	b.sees(`[data-path="awards[0].amount"] .problem`, "runs backwards")
	b.fill(at("awards[0].amount.max"), "60")
	b.fill(at("awards[0].cost"), "0.5")
	b.fill(at("awards[0].unit"), "USD")
	b.sees(`[data-path="budget"] > .problem`, `pays in "USD"`)
	b.fill(at("budget.USD"), "700")
	b.click("#publish")
	b.sees("dialog .pays", "50 – 60 USD")
	b.sees("dialog .pays", "4,999.5 CNY")
	b.sees("dialog td", "Budget · USD")
	b.click("[data-choice=simulation]")
	b.sees("dialog .stats", "Amounts paid · USD")
	b.confirm()
	b.sees("h2", "Observed against expected")
	after := saved(i)
	assert.Equal(t, strategy.Budget{"CNY": "999999999999.999999", "USD": "700", "points": "unlimited"}, after.Budget)
	assert.Equal(t, []any{strategy.Payment{Min: "50", Max: "60"}, strategy.Digits("0.5")}, []any{*after.Awards[0].Amount, after.Awards[0].Cost})

	// With every figure cleared there is no budget.
	b.visit("strategies/1/edit")
	for _, unit := range []string{"CNY", "USD", "points"} {
		b.fill(at("budget."+unit), kb.Backspace)
	}
	b.click("#save")
	b.sees(".commands", "Saved, not published")
	assert.Nil(t, saved(i).Budget)
}

func TestTheConsoleShowsMoneyByUnitAndAuditsIt(t *testing.T) {
	t.Parallel()
	i := servertest.Start(t, servertest.NoWorker)
	i.Apply(1, inUnits)
	i.Draw(1, "ada")
	i.Admin(http.MethodPost, servertest.Path(1, "/wins/"+id(i.Draw(1, "bob"))+"/void"), nil).OK()
	b := signedIn(t, i.URL)
	b.visit("strategies/1")
	b.sees(".stats", "Amounts paid · CNY50Budget used: 100 of 999,999,999,999.999999")
	b.sees(".stats", "Amounts paid · points0")

	b.visit("strategies/1/winners")
	b.sees("td", "Cash · 50 CNY")
	const exported = "fetch(document.querySelector('#export').href).then((answer) => answer.text())"
	assert.Regexp(t, `(?s),pending,CNY,.*,voided,CNY,`, eval[string](b, exported))
	b.do(chromedp.SendKeys("[name=state]", "V"))
	b.await(one("#export") + ".href.endsWith('state=voided')")
	assert.NotContains(t, eval[string](b, exported), "ada")

	i.Exec("UPDATE strategy_budget SET spent = 0")
	b.visit("audit")
	b.click("form.toolbar button")
	b.sees("li.problem", "strategy_budget.spent is 0 CNY")
}

func TestProblemsAndChangesOfMoneyAreInChinese(t *testing.T) {
	t.Parallel()
	i := servertest.Start(t)
	b := signedIn(t, i.URL)
	b.click("#language")
	b.sees("h1", "抽奖策略")
	const award = "{id: %d, title: A, weight: 1, %s}"
	for _, c := range [][3]string{
		{"{}", "amount: 1", "amount: {min: 9, max: 1}"},
		{"{CNY: 5}", "amount: 1", "amount: 1, unit: USD"},
		{"{CNY: 5, USD: 5}", "amount: 1, unit: CNY", "cost: 0"},
		{"{CNY: 5, CNY: 6}", `amount: "2,500"`, "amount: {min: 1}"},
		{"5", `value: "50"`, `amount: 1, value: "1,5"`},
		{"{CNY: 5, cny: 5}", "amount: 1, unit: CNY", "amount: 1, unit: cny"},
	} {
		problems := i.Admin(http.MethodPost, servertest.Path(1, "/check"), fmt.Sprintf("{budget: %s, awards: ["+award+", "+award+"]}", c[0], 1, c[1], 2, c[2]))
		require.Equal(t, http.StatusUnprocessableEntity, problems.Status, c)
		for _, text := range eval[[]string](b, fmt.Sprintf("import('./assets/console/text.js').then((m) => (%s).problems.map(m.problemText))", problems.Body)) {
			assert.Regexp(t, `\p{Han}`, text)
		}
	}
	b.visit("new/wheel")
	b.click("#publish")
	b.sees("dialog ins", "1 至 100 points，步长 1")
	b.sees("dialog .pays", "各奖品的发放内容")
}

func TestAPathShowsAnAwardThatItsConditionsKeptOut(t *testing.T) {
	t.Parallel()
	i := servertest.Start(t, servertest.NoWorker)
	i.Apply(1, `
fallback_award: 2
chain: [{rule: rule_weight, value: "0:1"}]
awards: [{id: 1, title: Whisky, weight: 1, tree: adults}, {id: 2, title: Points, weight: 0, amount: 5, unit: points}]
trees: [{id: adults, root: age, nodes: [{key: age, rule: rule_expr, value: "attributes.age >= 18"}]}]`)
	draw := i.Draw(1, "ada")
	b := signedIn(t, i.URL)
	b.visit("strategies/1/flow?draw=" + id(draw))
	b.sees("svg", "Kept out by its conditions")
	b.sees(".history", "Points · 5 points")
}

func TestWithdrawingAllAgainAfterALostAnswerSparesNewCodes(t *testing.T) {
	t.Parallel()
	i := servertest.Start(t, servertest.NoWorker)
	i.Apply(1, "awards: [{id: 1, title: Coupon, weight: 1, codes: true}]")
	pool := servertest.Path(1, "/awards/1/codes")
	i.Admin(http.MethodPost, pool, "A1\nA2").OK()
	var lost atomic.Bool
	b := signedIn(t, lossyProxy(t, i, func(r *http.Request) bool { return r.URL.Query().Get("dry_run") == "false" && !lost.Swap(true) }))
	b.visit("strategies/1/codes")
	b.click(".withdraw")
	b.do(chromedp.SendKeys("dialog [name=which]", "A"))
	b.click("dialog .primary")
	b.click("dialog .danger")
	b.sees("dialog .notice", "cannot be reached")
	i.Admin(http.MethodPost, pool, "B1\nB2\nB3").OK()
	b.click("dialog .danger")
	b.sees("dialog", "Withdrawn2")
	assert.EqualValues(t, 3, i.Number("SELECT COUNT(*) FROM coupon_code"))
}

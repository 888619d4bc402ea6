package console_test

import (
	"testing"

	"github.com/tombola-engine/tombola/app/servertest"
)

func TestTheConsoleNamesAStrategyThatAChangedRuleAffects(t *testing.T) {
	i := servertest.Start(t)
	i.ApplyEdition1(1, `
chain: [{rule: rule_weight, value: "5:1"}]
awards: [{id: 1, title: Whisky, weight: 1, tree: adults}]
trees: [{id: adults, root: rule_expr, nodes: [{key: rule_expr, value: attributes.age >= 18}]}]`)
	b := signedIn(t, i.URL)
	b.sees("main", "Publish again")
	b.visit("strategies/1")
	b.sees("main", "rules that have since been corrected")
	b.visit("audit")
	b.click("main form button")
	b.sees("main", "Award 1 can go to a player whom its condition excludes.")
}

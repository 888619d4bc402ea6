package proof_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tombola-engine/tombola/app/servertest"
	"github.com/tombola-engine/tombola/domain/proof"
)

// swapped has two players' draws go each the way of the other.
func swapped(l lines, a, b string) lines {
	both := as(l, a, b)
	both[l.find(b, 1)] = as(l, b, a)[l.find(b, 1)]
	return both
}

func TestVerifyHoldsASellOutToTheWinsBeforeIt(t *testing.T) {
	t.Parallel()
	s := servertest.Start(t)
	s.SetClock("2027-02-01T00:00:00Z") // only the ids tell the order
	s.Apply(1, `awards: [{id: 1, title: A, weight: 1, stock: 2}]`)
	won := s.Draw(1, "a")
	drawEach(s, "b c")
	post(s, fmt.Sprint("/wins/", won.ID, "/void"), `{"reason":"fraud"}`).OK()
	drawEach(s, "d e")
	l := closed(s)
	replays(t, l.bytes(), 5)

	fails(t, soldOut(l, "b").forged(), proof.Altered, "only 1 of the 2 units on offer had been won before it")
	fails(t, swapped(l, "b", "c").forged(), proof.Altered, `player "b"`)
	fails(t, swapped(l, "d", "e").forged(), proof.Altered, "only 2 of the 3 units")
	fails(t, swapped(l, "c", "d").forged(), proof.Exceeded, "of which 2 had been put on offer")
}

func TestVerifyHoldsASellOutToTheCodesOfItsTime(t *testing.T) {
	t.Parallel()
	s := servertest.Start(t)
	s.Apply(1, `awards: [{id: 1, title: A, weight: 1, codes: true}]`)
	drawEach(s, "a")
	post(s, "/awards/1/codes", "X1\n").OK()
	drawEach(s, "b c")
	post(s, "/awards/1/codes", "X2\nX3\n").OK()
	drawEach(s, "d")
	l := closed(s)
	replays(t, l.bytes(), 4)
	fails(t, soldOut(l, "d").forged(), proof.Altered, "only 1 of the 3 units")
}

func TestVerifyHoldsEachUnitToItsBudget(t *testing.T) {
	t.Parallel()
	s := servertest.Start(t)
	s.SetClock("2027-02-01T00:00:00Z")
	s.Apply(1, `awards: [{id: 1, title: A, weight: 1, value: "5,5"}]`)
	drawEach(s, "a")
	s.Apply(1, `{budget: {CNY: 17}, awards: [{id: 1, title: A, weight: 1, amount: 5, cost: 1, unit: CNY}]}`)
	drawEach(s, "b c d")
	l := closed(s)
	replays(t, l.bytes(), 4)
	require.Contains(t, l[l.find("d", 1)], "over_budget")

	fails(t, as(l, "d", "c").forged(), proof.Exceeded, "add up to 23, and the budget is 17 CNY")
	fails(t, swapped(l, "c", "d").forged(), proof.Altered, "only 11 of 17 CNY had been paid before it")
	fails(t, l.edit(l.find("b", 1), `"cost_millionths":1000000,`, "").forged(), proof.Altered, "its cost")
}

func TestABundleHoldsNoWebhook(t *testing.T) {
	t.Parallel()
	s := servertest.Start(t, servertest.NoWorker)
	s.Apply(1, "webhook: https://shop.example/hook?token=hush\nawards: [{id: 1, title: A, weight: 1}]")
	s.Apply(1, "awards: [{id: 1, title: A, weight: 1}]")
	post(s, "/rollback", `{"version":1}`).OK()
	require.Contains(t, string(get(s, "").OK().Body), "token=hush")
	require.NotContains(t, string(closed(s).bytes()), "hush")
}

package console_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"github.com/stretchr/testify/assert"

	"github.com/tombola-engine/tombola/app/servertest"
	"github.com/tombola-engine/tombola/infrastructure/throwaway"
)

func TestNoEditIsLostToAConflictAnEndedSessionOrALink(t *testing.T) {
	t.Parallel()
	i := servertest.Start(t)
	i.Apply(1, plain)
	b := signedIn(t, i.URL)
	b.visit("strategies/1/edit")
	b.fill(at("name"), "Mine")
	b.click(`.side a[href="#/audit"]`)
	b.sees("dialog", "Leave without saving?")
	b.do(chromedp.KeyEvent(kb.Escape))

	i.Admin(http.MethodPut, servertest.Path(1, ""), strings.Replace(plain, "Plain", "Theirs", 1)).OK()
	i.Advance(13 * time.Hour)
	b.await("!" + one("dialog:not([aria-label])"))
	b.fill("dialog [name=key]", throwaway.AdminKey+kb.Enter)
	b.click("#save")
	b.sees("dialog", "Plain -> Theirs")
	assert.Equal(t, "Theirs", saved(i).Name)
	b.confirm()
	b.sees(".commands", "Saved, not published")
	assert.Equal(t, "Mine", saved(i).Name)
}

func TestAProblemIsFoundAmongAThousandAwards(t *testing.T) {
	t.Parallel()
	i := servertest.Start(t)
	var file strings.Builder
	file.WriteString("awards:\n")
	for n := 1; n <= 1000; n++ {
		fmt.Fprintf(&file, "  - {id: %d, title: Hero %d, weight: 1}\n", n, n)
	}
	i.Admin(http.MethodPut, servertest.Path(1, ""), file.String()).OK()
	b := signedIn(t, i.URL)
	b.visit("strategies/1/edit")
	assert.Len(t, b.texts(".award"), 20)
	b.fill("[name=search]", "hero 777")
	b.fill(at("awards[776].stock"), "many")
	b.fill("[name=search]", "hero 2")
	b.await("!" + one(at("awards[776].stock")))
	b.click(".faults button")
	b.await("document.activeElement === " + one(at("awards[776].stock")+"[aria-invalid]"))
	b.fill(at("awards[776].stock"), "12")
	b.click(`[data-path=fallback_award] label`)
	assert.Len(t, b.texts(`[data-path=fallback_award] option`), 1001)
	b.click("#save")
	b.sees(".toasts", "Saved")
	assert.EqualValues(t, 12, *saved(i).Awards[776].Stock)
}

func TestTheEditorKnowsWhetherItsRowsAreLiveWithoutAPreview(t *testing.T) {
	t.Parallel()
	i := servertest.Start(t, demo)
	b := signedIn(t, i.URL)
	status := func() []string {
		b.visit("audit")
		b.visit("strategies/1/edit")
		return b.texts(".commands .badge")
	}
	assert.Empty(t, status())
	i.Exec("UPDATE strategy_award SET award_title = 'Tea' WHERE award_id = 104")
	assert.Equal(t, []string{"Saved, not published"}, status())
	i.Admin(http.MethodPost, servertest.Path(1, "/rollback"), `{"version": 1}`).OK()
	assert.Empty(t, status())
	assert.False(t, eval[bool](b, "performance.getEntriesByType('resource').some(({name}) => name.includes('/preview'))"))

	// A problem unfolds the settings that hold it.
	b.click(`[data-path="awards[0]"] summary`)
	b.fill(at("awards[0].pity"), "often")
	b.click(`[data-path="awards[0]"] summary`)
	b.click(`[data-path="awards[0]"] [aria-label$=down]`)
	b.sees(`details[open] [data-path="awards[1].pity"] .problem`, "often")
}

func TestTheFormChangesNoOddsUnaskedAndReusesNoAwardsID(t *testing.T) {
	t.Parallel()
	i := servertest.Start(t)
	const kept = "{id: 101, title: Points, weight: 30}, {id: 102, title: Coffee, weight: 10}"
	i.Apply(1, "{awards: ["+kept+", {id: 103, title: Phone, weight: 1}]}")
	i.Admin(http.MethodPut, servertest.Path(1, ""), "{awards: ["+kept+"]}").OK()
	b := signedIn(t, i.URL)
	b.visit("strategies/1/edit")

	b.click("[data-choice=chance]")
	b.sees("dialog", "This can change the odds")
	b.do(chromedp.KeyEvent(kb.Escape))
	b.await("!" + one("dialog"))
	b.await(one("[data-choice=weight][aria-pressed=true]") + " && " + one(at("awards[0].weight")))
	b.click("[data-choice=chance]")
	b.confirm()
	b.sees(".odds tr:last-child", "No win60%")

	// 102 was in the draft that was opened, and 103 is live.
	b.click(`[aria-label="Remove Coffee"]`)
	b.click("[data-choice=yaml]")
	b.await(one(".source"))
	b.click("[data-choice=form]")
	b.click("#add-award")
	b.do(chromedp.KeyEvent("Tea"))
	b.click("#save")
	b.sees(".toasts", "Saved")
	added := saved(i).Awards[1]
	assert.Equal(t, []any{int64(104), "Tea"}, []any{added.ID, added.Title})
}

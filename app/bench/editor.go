package main

import (
	"context"
	"fmt"
	"os"
	"slices"
	"text/tabwriter"
	"time"

	"github.com/chromedp/chromedp"
)

func init() { cases["editor"] = benchCase{run: benchEditor, long: true} }

// editorSteps follow each other, and end as they began. Each is an act and the sign that it is done.
var editorSteps = []struct{ name, act, done string }{
	{"a key in the form", `type('[data-path="awards[1].weight"] input', '1')`, `true`},
	{"then the odds, with the pause for typing", `0`, `!$('.outdated')`},
	{"save", `($('.toasts').replaceChildren(), $('#save').click())`, `$('.toasts .good')`},
	{"the difference", `$('#publish').click()`, `$('dialog[open] ins')`},
	{"publish", `$('dialog footer .primary').click()`, `$('.shelves')`},
	{"back to the editor", `$('.tabs [href$=edit]').click()`, `$('.odds')`},
	{"add an award", `$('#add-award').click()`, `true`},
	{"remove it", `$('.item:last-of-type .award .tools button:last-child').click()`, `true`},
	{"to YAML", `$('[data-choice=yaml]').click()`, `$('[data-choice=yaml][aria-pressed=true]')`},
	{"a key in YAML", `type('.source textarea', ' ')`, `true`},
	{"to the form", `$('[data-choice=form]').click()`, `$('[data-choice=form][aria-pressed=true]')`},
}

const editorStep = `{
	const $ = (selector) => document.querySelector(selector);
	const type = (selector, key) => {
		$(selector).focus();
		$(selector).setSelectionRange(1e9, 1e9);
		document.execCommand('insertText', false, key);
	};
	window.shown = 0, window.started = performance.now(), %s, %s, true
}`

// benchEditor times the pages of a strategy of 1,000 awards, and then work in its editor.
func benchEditor(b *bench) error {
	s, err := b.serve("--token-secret", "a-token-secret-for-benchmarks-only")
	if err != nil {
		return err
	}
	if err := s.apply(1, wideStrategy(999)); err != nil {
		return err
	}
	if err := prime(drawing(s.Addr, 1, newPlayer, ""), 2000); err != nil {
		return err
	}
	if err := s.timePages(1, b.rounds); err != nil {
		return err
	}
	return s.inConsole(func(tab context.Context) error { return timeEditing(tab, s.URL()+"/#/strategies/1/edit", b.rounds) })
}

func timeEditing(tab context.Context, address string, rounds int) error {
	if _, err := timeLoad(tab, address); err != nil {
		return err
	}
	times := make([][]time.Duration, len(editorSteps))
	for range rounds {
		for i, step := range editorSteps {
			if _, err := chromedp.Run(tab, chromedp.Evaluate[bool](fmt.Sprintf(editorStep, step.act, fmt.Sprintf(stopwatch, step.done)))); err != nil {
				return fmt.Errorf("%s: %w", step.name, err)
			}
			elapsed, err := readStopwatch(tab)
			if err != nil {
				return fmt.Errorf("%s: %w", step.name, err)
			}
			times[i] = append(times[i], elapsed)
		}
	}
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintf(table, "in the editor, %d times\tmedian\tslowest\n", rounds)
	for i, step := range editorSteps {
		fmt.Fprintf(table, "  %s\t%s\n", step.name, medianAndSlowest(times[i]))
	}
	return table.Flush()
}

func medianAndSlowest(times []time.Duration) string {
	slices.Sort(times)
	return fmt.Sprintf("%s\t%s", times[len(times)/2], times[len(times)-1])
}

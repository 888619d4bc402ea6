// Package chromium starts a headless browser for tests and benchmarks.
package chromium

import (
	"context"
	"os"
	"os/exec"
	"time"

	"github.com/chromedp/chromedp"
)

// Start runs the chromium on PATH, with an empty profile and no traffic of its
// own, until stop is called. Without one, the error is exec.ErrNotFound.
func Start(parent context.Context) (browser context.Context, stop func(), err error) {
	program, err := exec.LookPath("chromium")
	if err != nil {
		return nil, nil, err
	}
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(program), chromedp.DisableGPU,
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true), chromedp.Flag("accept-lang", "en"),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"),
		chromedp.Flag("no-sandbox", os.Geteuid() == 0), // it refuses to run as root otherwise
		chromedp.WSURLReadTimeout(2*time.Minute))
	allocator, release := chromedp.NewExecAllocator(parent, options...)
	browser, _ = chromedp.NewContext(allocator)
	stop = func() {
		_ = chromedp.Cancel(browser)
		release()
	}
	if err := chromedp.Do(browser); err != nil {
		stop()
		return nil, nil, err
	}
	return browser, stop, nil
}

// Await waits until a JavaScript expression is true, across navigations. One
// that throws is not true yet.
func Await(tab context.Context, expression string) error {
	for {
		holds, err := chromedp.Run(tab, chromedp.Evaluate[bool]("Boolean("+expression+")"))
		if err == nil && holds {
			return nil
		}
		select {
		case <-tab.Done():
			return tab.Err()
		case <-time.After(20 * time.Millisecond):
		}
	}
}

// PageShown is true once a page of the console has all of its content.
const PageShown = `document.querySelector('main[aria-busy=false]') && !document.querySelector('.skeleton')`

// WheelShown is true once the player's page has its board and the player's wins.
const WheelShown = `document.querySelector('tombola-wheel')?.shadowRoot.querySelector('div:not([hidden]) > .game .wins .panel > *')`

package console_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tombola-engine/tombola/app/chromium"
	"github.com/tombola-engine/tombola/app/servertest"
	"github.com/tombola-engine/tombola/infrastructure/throwaway"
	"github.com/tombola-engine/tombola/trigger/httpapi"
)

// hostile would set window.ran if a page took it for HTML.
const hostile = `<img src=x onerror=window.ran=1>"'&amp;{id}$1`

// patience is far above what a step needs, since speed belongs to the benchmarks.
const patience = 90 * time.Second

var stopBrowser = func() {}

var browser = sync.OnceValues(func() (context.Context, error) {
	ctx, stop, err := chromium.Start(context.Background())
	if err == nil {
		stopBrowser = stop
	}
	return ctx, err
})

func TestMain(m *testing.M) {
	defer func() { stopBrowser() }()
	m.Run()
}

func id(draw httpapi.Draw) string { return strconv.FormatInt(draw.ID, 10) }

// tab is a browser window with cookies and storage of its own. Any exception,
// console error or breach of the content security policy in it fails the test.
type tab struct {
	t   *testing.T
	ctx context.Context
}

func newTab(t *testing.T) *tab {
	parent, err := browser()
	if errors.Is(err, exec.ErrNotFound) && os.Getenv("CI") != "true" {
		t.Skip("chromium is not installed")
	}
	require.NoError(t, err)
	ctx, cancel := chromedp.NewContext(parent, chromedp.WithNewBrowserContext())
	messages := chromedp.Console(ctx)
	var listening sync.WaitGroup
	listening.Go(func() {
		for message, err := range messages {
			// Chromium logs each refusal by the API, and the journeys cause those on purpose.
			refusal := message.Source == "network" && (strings.Contains(message.URL, "/v1/") || strings.HasSuffix(message.URL, "/session"))
			if err == nil && !refusal && (message.IsException() || message.Type == chromedp.ConsoleError) {
				t.Errorf("in the browser: %s (%s:%d)", message, message.URL, message.Line+1)
			}
		}
	})
	t.Cleanup(func() {
		cancel()
		listening.Wait()
	})
	b := &tab{t, ctx}
	b.do(chromedp.EmulateViewport(1280, 900))
	b.motion("reduce")
	return b
}

// lossyProxy gives the address of a way to an instance on which some requests
// are carried out and their answers lost.
func lossyProxy(t *testing.T, i *servertest.Instance, loses func(*http.Request) bool) string {
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !loses(r) {
			i.Handler().ServeHTTP(w, r)
			return
		}
		i.Handler().ServeHTTP(httptest.NewRecorder(), r)
		// The answer is begun, since the browser would itself resend a request that got none.
		_, _ = io.WriteString(w, "{")
		_ = http.NewResponseController(w).Flush()
		panic(http.ErrAbortHandler)
	}))
	t.Cleanup(proxy.Close)
	return proxy.URL
}

// signedIn is a tab in the console at an address.
func signedIn(t *testing.T, address string) *tab {
	b := newTab(t)
	b.do(chromedp.Navigate(address))
	b.fill("[name=key]", throwaway.AdminKey+kb.Enter)
	b.await(chromium.PageShown)
	return b
}

func (b *tab) do(steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	ctx, cancel := context.WithTimeout(b.ctx, patience)
	defer cancel()
	require.NoError(b.t, chromedp.Do(ctx, steps...))
}

func (b *tab) motion(preference string) {
	_, err := chromedp.Call(b.ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{
		Features: []*emulation.MediaFeature{{Name: "prefers-reduced-motion", Value: preference}},
	})
	require.NoError(b.t, err)
}

func literal(text string) string {
	encoded, _ := json.Marshal(text)
	return string(encoded)
}

// root is the wheel's shadow root where there is one, and otherwise the document.
const root = `(document.querySelector('tombola-wheel')?.shadowRoot ?? document)`

func one(selector string) string { return root + ".querySelector(" + literal(selector) + ")" }

func eval[T any](b *tab, expression string) T {
	b.t.Helper()
	value, err := chromedp.Run(b.ctx, chromedp.Evaluate[T](expression, chromedp.EvalAwaitPromise))
	require.NoError(b.t, err, expression)
	return value
}

func (b *tab) await(expression string) {
	b.t.Helper()
	ctx, cancel := context.WithTimeout(b.ctx, patience)
	defer cancel()
	if chromium.Await(ctx, expression) != nil {
		require.FailNow(b.t, "never true: "+expression, "the page says: %.3000s", eval[string](b, "("+one(".game")+" ?? document.body).innerText"))
	}
}

// sees waits until some element that a selector matches holds a text.
func (b *tab) sees(selector, text string) {
	b.t.Helper()
	b.await(fmt.Sprintf("[...%s.querySelectorAll(%s)].some((e) => e.textContent.includes(%s))", root, literal(selector), literal(text)))
}

func (b *tab) texts(selector string) []string {
	b.t.Helper()
	return eval[[]string](b, fmt.Sprintf("[...%s.querySelectorAll(%s)].map((e) => e.textContent.trim())", root, literal(selector)))
}

// click uses the mouse, once the element is free and nothing covers it.
func (b *tab) click(selector string) {
	b.t.Helper()
	b.await(fmt.Sprintf(`((e) => {
		e.scrollIntoView({block: 'center'});
		const box = e.getBoundingClientRect();
		window.spot = [box.x + box.width / 2, box.y + box.height / 2];
		return e.ariaBusy !== 'true' && e.ariaDisabled !== 'true' && e.contains(%s.elementFromPoint(...spot));
	})(%s)`, root, one(selector)))
	spot := eval[[2]float64](b, "spot")
	b.do(chromedp.MouseClickXY(spot[0], spot[1]))
}

// fill types over what a field holds.
func (b *tab) fill(selector, keys string) {
	b.t.Helper()
	b.await(fmt.Sprintf("((e) => (e.focus(), e.select(), %s.activeElement === e))(%s)", root, one(selector)))
	b.do(chromedp.KeyEvent(keys))
}

// confirm sends the open dialog, and waits for it to go.
func (b *tab) confirm() {
	b.t.Helper()
	b.await("window.asked = " + one("dialog[open]"))
	b.click("dialog[open] footer button:last-child")
	b.await("!asked.isConnected")
}

// visit goes to a page of the console, and waits for it.
func (b *tab) visit(route string) {
	b.t.Helper()
	eval[bool](b, fmt.Sprintf("(window.before = document.querySelector('h1'), location.hash = %s, true)", literal("#/"+route)))
	b.await("!before.isConnected && " + chromium.PageShown)
}

func (b *tab) fitsAndRanNothing(page string) {
	b.t.Helper()
	assert.False(b.t, eval[bool](b, "Boolean(window.ran || "+one("img[src=x]")+")"), "%s took text for HTML", page)
	assert.True(b.t, eval[bool](b, "document.documentElement.scrollWidth <= innerWidth"), "%s is wider than the screen", page)
}

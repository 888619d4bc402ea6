package console_test

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"github.com/golang-jwt/jwt/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tombola-engine/tombola/app/chromium"
	"github.com/tombola-engine/tombola/app/server"
	"github.com/tombola-engine/tombola/app/servertest"
	"github.com/tombola-engine/tombola/trigger/httpapi"
)

func (b *tab) openWheel(address string) {
	b.t.Helper()
	b.do(chromedp.Navigate("about:blank"), chromedp.Navigate(address))
	b.await(chromium.WheelShown)
}

func (b *tab) spin() {
	b.t.Helper()
	b.click(".go")
	b.await(one(".game:not(.busy) .ticket"))
}

// stoppedOn is the award that a player sees under the pointer, or lit in the grid.
func (b *tab) stoppedOn() string {
	b.t.Helper()
	return eval[string](b, `((root) => {
		const pointer = root.querySelector('.pointer')?.getBoundingClientRect();
		const place = pointer ? root.elementFromPoint(pointer.x + pointer.width / 2, pointer.bottom + 20).closest('.place') : root.querySelector('.place.lit');
		return place.dataset.award;
	})(`+root+`)`)
}

func lastDraw(i *servertest.Instance, user string) httpapi.Draw {
	return servertest.As[httpapi.DrawList](i.Admin(http.MethodGet, servertest.Path(1, "/draws?order=desc&limit=1&user_id="+user), nil)).Draws[0]
}

func TestANewcomerSpinsFromTheDemosLinks(t *testing.T) {
	t.Parallel()
	i, b := servertest.Start(t, demo), newTab(t)
	wheel, console := demoLinks(t, i)
	b.motion("no-preference")
	b.openWheel(wheel)
	assert.Equal(t, i.URL+"/wheel", eval[string](b, "location.href"), "the token has left the address")
	b.sees(".awards", "Draws to unlock: 3")

	b.do(chromedp.KeyEvent(kb.Tab + kb.Enter))
	b.await(one(".game:not(.busy) .ticket"))
	won := lastDraw(i, "guest")
	assert.Equal(t, fmt.Sprint(servertest.Won(won)), b.stoppedOn())
	b.sees(".wins", won.AwardTitle)
	b.sees(".left", "99")
	b.sees(".awards", "Draws to unlock: 2")
	b.click(".terms summary")
	b.sees(".terms", "Free shipping 25%")

	b.do(chromedp.Click("#layout"))
	b.await(one(".grid"))
	b.spin()
	assert.Equal(t, fmt.Sprint(servertest.Won(lastDraw(i, "guest"))), b.stoppedOn())

	b.do(chromedp.Navigate(console))
	b.sees("td", "Spring wheel")
}

// certain is a strategy of some awards whose gate sends everybody to one of them. With 0 it is no win.
func certain(awards, winner int) string {
	file := fmt.Sprintf("name: %q\nlimits: {day: 100}\nchain: [{rule: rule_expr, value: player.draws < 0}]\nawards:\n", hostile)
	for n := 1; n <= awards; n++ {
		file += fmt.Sprintf("  - {id: %d, title: %q, weight: 1}\n", n, fmt.Sprint(hostile, " 一等奖 ", n))
	}
	if winner > 0 {
		file += fmt.Sprintln("fallback_award:", winner)
	}
	return file
}

func TestAWheelShowsOnlyWhatTheDisclosureLists(t *testing.T) {
	t.Parallel()
	i, b := servertest.Start(t, forBrowsers), newTab(t)
	i.Apply(1, `{limits: {day: 5}, fallback_award: 4, chain: [{rule: rule_blacklist, value: "1:mallory"}], awards: [
  {id: 1, title: Crumbs, weight: 0}, {id: 2, title: Phone, weight: 1, stock: 1}, {id: 3, title: Bait, weight: 0}, {id: 4, title: Points, weight: 0}]}`)
	var hidden []bool
	for _, award := range servertest.As[httpapi.Wheel](i.Admin(http.MethodGet, servertest.Path(1, "/awards"), nil)).Awards {
		hidden = append(hidden, award.Hidden)
	}
	assert.Equal(t, []bool{true, false, true, false}, hidden, "a key is given every award")

	for _, player := range []string{"ada", "mallory"} {
		b.openWheel(i.URL + "/wheel#token=" + sign(t, i, jwt.MapClaims{"sub": player}))
		assert.Equal(t, []string{"Phone", "Points"}, b.texts(".awards li"), player)
		assert.NotContains(t, b.texts(".place"), "Crumbs", player)
	}
	b.spin()
	assert.Equal(t, "1", b.stoppedOn())
}

func TestBothBoardsStopOnTheServersAwardThoughTheVersionChanged(t *testing.T) {
	t.Parallel()
	i, b := servertest.Start(t, forBrowsers), newTab(t)
	b.do(chromedp.EmulateViewport(390, 800))
	var strategy int64
	for _, layout := range []string{"wheel", "grid"} {
		strategy++
		i.Apply(strategy, certain(3, 1))
		b.openWheel(i.URL + "/wheel#layout=" + layout + "&token=" + sign(t, i, jwt.MapClaims{"strategy_id": strategy}))
		for _, c := range []struct{ awards, winner int }{{1, 1}, {7, 5}, {8, 8}, {11, 10}, {40, 33}, {8, 0}} {
			i.Apply(strategy, certain(c.awards, c.winner))
			b.spin()
			if c.winner == 0 {
				assert.Equal(t, "none", b.stoppedOn(), layout)
				b.sees(".ticket", "No luck")
			} else {
				assert.Equal(t, fmt.Sprint(c.winner), b.stoppedOn(), "%s %v", layout, c)
				b.sees(".ticket", fmt.Sprint(hostile, " 一等奖 ", c.winner))
			}
			assert.Zero(t, eval[int](b, root+".getAnimations().length"), "reduced motion")
			b.fitsAndRanNothing(layout)
		}
	}
}

func TestALostAnswerIsAskedForAgainAcrossAReload(t *testing.T) {
	t.Parallel()
	i := servertest.Start(t, forBrowsers)
	i.Apply(1, plain)
	var toDrop atomic.Int64
	var mu sync.Mutex
	requests := map[string]int{}
	lossy := lossyProxy(t, i, func(r *http.Request) bool {
		if r.Method != http.MethodPost {
			return false
		}
		body, _ := io.ReadAll(r.Body)
		r.Body = io.NopCloser(bytes.NewReader(body))
		mu.Lock()
		defer mu.Unlock()
		requests[string(body)]++
		return toDrop.Add(-1) >= 0
	})
	b := newTab(t)
	b.openWheel(lossy + "/wheel#token=" + sign(t, i, nil))

	toDrop.Store(2)
	b.spin()
	assert.EqualValues(t, 1, i.Number("SELECT COUNT(*) FROM draw"))

	toDrop.Store(1000)
	b.click(".go")
	b.sees(".note", "Still trying")
	b.do(chromedp.Navigate("about:blank"))
	toDrop.Store(0)
	b.do(chromedp.Navigate(lossy + "/wheel"))
	b.await(one(".game:not(.busy) .ticket"))
	b.sees(".left", "3")
	assert.EqualValues(t, 2, i.Number("SELECT COUNT(*) FROM draw"))

	mu.Lock()
	defer mu.Unlock()
	assert.Len(t, requests, 2)
	for request, times := range requests {
		assert.GreaterOrEqual(t, times, 2, request)
	}
}

func TestAShopEmbedsTheElementOnItsOwnOrigin(t *testing.T) {
	t.Parallel()
	var page atomic.Value
	store := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, page.Load().(string)) }))
	t.Cleanup(store.Close)
	i := servertest.Start(t, forBrowsers, func(config *server.Config) { config.AllowOrigin = []string{store.URL} })
	i.Apply(1, `{limits: {day: 11}, awards: [{id: 1, title: Phone, weight: 1, stock: 20, claim_within: 24h}]}`)
	page.Store(fmt.Sprintf(`<!doctype html><html lang="zh-CN"><script type="module" src="%s/assets/wheel/element.js"></script>
<script>window.heard = []; for (const name of ['draw', 'expired']) addEventListener('tombola-' + name, (e) => heard.push(name + (e.detail?.draws.length ?? '')))</script>
<tombola-wheel layout="grid" pulls="10" token="%s"></tombola-wheel>`, i.URL, sign(t, i, nil)))
	b := newTab(t)
	b.openWheel(store.URL)

	b.click(".many")
	b.sees(".left", "剩余 1 次")
	assert.Len(t, b.texts(".ticket li"), 10)
	b.click(".claim")
	b.fill("[name=name]", " "+kb.Enter) // a claim is final, so an empty one is not sent at once
	b.sees(".wins [role=alert]", "未填写地址")
	b.fill("[name=address]", "1 Main Street"+kb.Enter)
	b.sees(".wins", "已领取")
	assert.Contains(t, string(i.Admin(http.MethodGet, servertest.Path(1, "/wins/"+id(lastDraw(i, "ada"))), nil).Body), `{"address":"1 Main Street"}`)
	b.click(".claim")
	b.fill("[name=name]", kb.Enter+kb.Enter)
	b.await(root + ".querySelectorAll('.wins .tag').length === 2")

	// A draw that meets an expired token goes through once the shop gives a new one.
	i.Advance(31 * time.Minute)
	i.Apply(1, `{limits: {total: 11}, awards: [{id: 1, title: Phone, weight: 1, stock: 20}]}`)
	b.click(".go")
	b.sees(".note", "页面已过期")
	eval[bool](b, "(document.querySelector('tombola-wheel').setAttribute('token', "+literal(sign(t, i, nil))+"), true)")
	b.sees(".note", "抽奖次数已用完")
	require.Equal(t, "draw10 expired draw1", strings.Join(eval[[]string](b, "heard"), " "))
	assert.Equal(t, "true", eval[string](b, one(".go")+".ariaDisabled"))
}

package servertest

import (
	"bytes"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tombola-engine/tombola/infrastructure/throwaway"
	"github.com/tombola-engine/tombola/trigger/httpapi"
)

// Client calls the API as a user's program would. Call, Admin, TryDraw and Draw
// may be used from any goroutine.
type Client struct {
	tb   *testing.T
	base string
	http *http.Client
}

// NewClient makes a client of the server at a URL.
func NewClient(t *testing.T, url string) *Client {
	return &Client{tb: t, base: url, http: &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: 256}}}
}

// Response is a whole answer.
type Response struct {
	Status int
	Header http.Header
	Body   []byte
	t      *testing.T
}

// Call sends a string or bytes as they are, and any other body as JSON. header
// is names and values in turn. An answer that does not fit /openapi.json fails the test.
func (c *Client) Call(key, method, path string, body any, header ...string) Response {
	c.tb.Helper()
	response, err := c.send(key, method, path, body, header)
	if assert.NoError(c.tb, err) {
		assert.NoError(c.tb, CheckAnswer(method, path, response))
	}
	response.t = c.tb
	return response
}

func (c *Client) send(key, method, path string, body any, header []string) (_ Response, err error) {
	data, isRaw := body.([]byte)
	if text, isText := body.(string); isText {
		data = []byte(text)
	} else if !isRaw && body != nil {
		if data, err = json.Marshal(body); err != nil {
			return Response{}, err
		}
	}
	request, err := http.NewRequestWithContext(c.tb.Context(), method, c.base+path, bytes.NewReader(data))
	if err != nil {
		return Response{}, err
	}
	if key != "" {
		request.Header.Set("Authorization", "Bearer "+key)
	}
	for i := 0; i < len(header); i += 2 {
		request.Header.Set(header[i], header[i+1])
	}
	response, err := c.http.Do(request)
	if err != nil {
		return Response{}, err
	}
	defer response.Body.Close()
	data, err = io.ReadAll(response.Body)
	return Response{Status: response.StatusCode, Header: response.Header, Body: data}, err
}

// Admin is Call with the admin key.
func (c *Client) Admin(method, path string, body any, header ...string) Response {
	c.tb.Helper()
	return c.Call(throwaway.AdminKey, method, path, body, header...)
}

// As decodes an answer that must be a success.
func As[Body any](r Response) (body Body) {
	r.t.Helper()
	if assert.Equal(r.t, 2, r.Status/100, "status %d: %s", r.Status, r.Body) {
		assert.NoError(r.t, json.Unmarshal(r.Body, &body))
	}
	return body
}

// OK ends the test unless the answer is a success.
func (r Response) OK() Response {
	r.t.Helper()
	require.Equal(r.t, 2, r.Status/100, "status %d: %s", r.Status, r.Body)
	return r
}

// Refused decodes an answer that must be a problem with this status and code.
func (r Response) Refused(status int, code string) (problem httpapi.Problem) {
	r.t.Helper()
	assert.Equal(r.t, status, r.Status, "%s", r.Body)
	assert.Equal(r.t, "application/problem+json", r.Header.Get("Content-Type"))
	assert.NoError(r.t, json.Unmarshal(r.Body, &problem))
	assert.Equal(r.t, code, problem.Code, "%s", r.Body)
	return problem
}

// Path is a route of one strategy, such as Path(1, "/draws").
func Path(id int64, rest string) string { return fmt.Sprint("/v1/strategies/", id, rest) }

// Apply saves a strategy file under an id and assembles it.
func (c *Client) Apply(id int64, file string) {
	c.tb.Helper()
	c.Admin(http.MethodPut, Path(id, ""), file).OK()
	c.Admin(http.MethodPost, Path(id, "/assemble"), nil).OK()
}

// TryDraw sends a request with the draw key, under a new request id if it has
// none. Like any sound client, it sends it again after a 503.
func (c *Client) TryDraw(id int64, request httpapi.DrawRequest) (response Response) {
	c.tb.Helper()
	if request.RequestID == "" {
		request.RequestID = rand.Text()
	}
	for range 20 {
		if response = c.Call(throwaway.DrawKey, http.MethodPost, Path(id, "/draws"), request); response.Status != http.StatusServiceUnavailable {
			break
		}
		time.Sleep(100 * time.Millisecond)
	}
	return response
}

// Draws makes draws that must succeed.
func (c *Client) Draws(id int64, request httpapi.DrawRequest) []httpapi.Draw {
	c.tb.Helper()
	return As[httpapi.Draws](c.TryDraw(id, request)).Draws
}

// Draw makes one draw that must succeed.
func (c *Client) Draw(id int64, user string) (draw httpapi.Draw) {
	c.tb.Helper()
	if draws := c.Draws(id, httpapi.DrawRequest{UserID: user}); assert.Len(c.tb, draws, 1) {
		draw = draws[0]
	}
	return draw
}

// Won is a draw's award, or 0.
func Won(draw httpapi.Draw) int64 {
	if draw.AwardID == nil {
		return 0
	}
	return *draw.AwardID
}

// AuditIsClean ends the test unless the audit of everything finds no difference.
func (c *Client) AuditIsClean() {
	c.tb.Helper()
	response := c.Admin(http.MethodGet, "/v1/audit", nil).OK()
	require.True(c.tb, As[httpapi.Audit](response).Clean, "%s", response.Body)
}

// Together runs work for 0 to count-1 on up to 64 goroutines that start at once.
func Together(count int, work func(i int)) {
	var next atomic.Int64
	var running sync.WaitGroup
	start := make(chan struct{})
	for range min(count, 64) {
		running.Go(func() {
			<-start
			for i := int(next.Add(1)) - 1; i < count; i = int(next.Add(1)) - 1 {
				work(i)
			}
		})
	}
	close(start)
	running.Wait()
}

// Crowd has count new players draw once each, spread over the instances, and
// counts the wins of each award. No win is award 0.
func Crowd(id int64, count int, instances ...*Instance) map[int64]int {
	wins, crowd := map[int64]int{}, rand.Text()[:6]
	var mu sync.Mutex
	Together(count, func(i int) {
		award := Won(instances[i%len(instances)].Draw(id, fmt.Sprint(crowd, i)))
		mu.Lock()
		defer mu.Unlock()
		wins[award]++
	})
	return wins
}

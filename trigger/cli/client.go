package cli

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"strings"

	"github.com/tombola-engine/tombola/trigger/httpapi"
)

// Client is the flags that name a server.
type Client struct {
	URL string `default:"http://127.0.0.1:8080" help:"The server."`
	Key string `required:"" help:"The admin key, or for draw the draw key."`
}

// errBadURL leaves the URL out, since it may hold a password.
var errBadURL = errors.New("--url is not of the form http://127.0.0.1:8080")

// errRedirected is never followed: after a 301 a POST would go on as a GET, and
// the key would go to an address that nobody chose.
var errRedirected = errors.New("a command follows no redirect")

var httpClient = &http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}

// request is one call. A body of bytes goes as it is, any other as JSON.
type request struct {
	method, path string
	header       http.Header
	body         any
}

// open gives a successful response, or the server's problem as the error.
func (c Client) open(ctx context.Context, r request) (*http.Response, error) {
	body, isRaw := r.body.([]byte)
	if !isRaw && r.body != nil {
		var err error
		if body, err = json.Marshal(r.body); err != nil {
			return nil, err
		}
	}
	call, err := http.NewRequestWithContext(ctx, r.method, strings.TrimSuffix(c.URL, "/")+r.path, bytes.NewReader(body))
	if err != nil || call.URL.Host == "" {
		return nil, errBadURL
	}
	maps.Copy(call.Header, r.header)
	call.Header.Set("Authorization", "Bearer "+strings.TrimSpace(c.Key))
	response, err := httpClient.Do(call)
	if err != nil || response.StatusCode < http.StatusMultipleChoices {
		return response, err
	}
	defer response.Body.Close()
	if target, err := response.Location(); err == nil && response.StatusCode < http.StatusBadRequest {
		return nil, redirected(response, target, r.path)
	}
	problem := &httpapi.Problem{}
	if json.NewDecoder(io.LimitReader(response.Body, 1<<20)).Decode(problem) != nil || problem.Code == "" {
		return nil, fmt.Errorf("%s answered %s, and not as Tombola would", call.URL.Host, response.Status)
	}
	return nil, fmt.Errorf("%d %s: %w", problem.Status, problem.Code, problem)
}

// redirected names the server's new address, if the redirect keeps the route.
func redirected(response *http.Response, target *url.URL, path string) error {
	target.User, target.RawQuery, target.Fragment = nil, "", ""
	route, _, _ := strings.Cut(path, "?")
	advice := "it leads to " + target.String()
	if base, found := strings.CutSuffix(target.String(), route); found {
		advice = "if the server has moved, pass --url " + base
	}
	return fmt.Errorf("%s answered %s, and %w; %s", response.Request.URL.Host, response.Status, errRedirected, advice)
}

// call decodes the answer into result, and gives its headers.
func (c Client) call(ctx context.Context, r request, result any) (http.Header, error) {
	response, err := c.open(ctx, r)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	if err := json.NewDecoder(response.Body).Decode(result); err != nil {
		return nil, fmt.Errorf("read the answer of %s: %w", r.path, err)
	}
	return response.Header, nil
}

func strategyPath(id int64) string { return fmt.Sprint("/v1/strategies/", id) }

package main

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"slices"
	"time"

	"github.com/tombola-engine/tombola/infrastructure/throwaway"
	"github.com/tombola-engine/tombola/trigger/httpapi"
)

var web = &http.Client{Timeout: time.Minute, Transport: &http.Transport{MaxIdleConnsPerHost: 256}}

// call is one request. A body that is not a string goes as JSON.
type call struct {
	server       int
	method, path string
	body         any
	into         any      // takes a success, if set
	refusals     []string // the codes, other than success, that are a proper answer
}

// send gives the code of a refusal, or "" for a success. Like a sound client, it
// sends the same request to the other server until it has a definite answer.
func (t *trial) send(ctx context.Context, c call) (code string, err error) {
	for deadline := time.Now().Add(2 * time.Minute); ; c.server++ {
		answer, err := t.sendOnce(ctx, c)
		if err == nil && answer.status < http.StatusMultipleChoices {
			if c.into != nil {
				err = json.Unmarshal(answer.body, c.into)
			}
			return "", err
		}
		if err == nil {
			var problem httpapi.Problem
			_ = json.Unmarshal(answer.body, &problem) // anything else has no code, and fails below
			if slices.Contains(c.refusals, problem.Code) {
				return problem.Code, nil
			}
			err = fmt.Errorf("%s %s %+v: %d %s", c.method, c.path, c.body, answer.status, answer.body)
			outOfDate := problem.Code == "not_started" || problem.Code == "ended"
			t.expect(!outOfDate, "a campaign is open between its dates", "%v", err)
			if !answer.retry && !outOfDate && problem.Code != "paused" {
				return "", err
			}
		}
		if ctx.Err() != nil || time.Now().After(deadline) {
			return "", fmt.Errorf("never answered: %w", err)
		}
		t.resent.Add(1)
		time.Sleep(40 * time.Millisecond)
	}
}

// admin is send for a call that must succeed.
func (t *trial) admin(ctx context.Context, method, path string, body, into any) error {
	_, err := t.send(ctx, call{method: method, path: path, body: body, into: into})
	return err
}

type reply struct {
	status int
	retry  bool // it has Retry-After
	body   []byte
}

func (t *trial) sendOnce(ctx context.Context, c call) (_ reply, err error) {
	var data []byte
	if text, isText := c.body.(string); isText {
		data = []byte(text)
	} else if c.body != nil {
		if data, err = json.Marshal(c.body); err != nil {
			return reply{}, err
		}
	}
	request, err := http.NewRequestWithContext(ctx, c.method, "http://"+t.doors[c.server%len(t.doors)].Listen+c.path, bytes.NewReader(data))
	if err != nil {
		return reply{}, err
	}
	request.Header.Set("Authorization", "Bearer "+throwaway.AdminKey)
	t.requesting.RLock()
	defer t.requesting.RUnlock()
	response, err := web.Do(request)
	if err != nil {
		return reply{}, err
	}
	defer response.Body.Close()
	data, err = io.ReadAll(response.Body)
	return reply{response.StatusCode, response.Header.Get("Retry-After") != "", data}, err
}

// succeeds makes one attempt, on one server, and gives the body of a success.
func (t *trial) succeeds(ctx context.Context, c call) ([]byte, error) {
	answer, err := t.sendOnce(ctx, c)
	if err == nil && answer.status != http.StatusOK {
		err = fmt.Errorf("%s on server %d: %d %s", c.path, c.server, answer.status, answer.body)
	}
	return answer.body, err
}

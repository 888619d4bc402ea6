// Package webhook signs and sends messages in the Standard Webhooks format.
package webhook

import (
	"bytes"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	standard "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"github.com/tombola-engine/tombola/domain/delivery"
)

// maxAnswerBytes bounds the header and the body that are read of an answer.
const maxAnswerBytes = 64 << 10

// Sender calls receivers.
type Sender struct {
	client *http.Client
}

// NewSender makes a sender that gives each attempt this long in all.
func NewSender(timeout time.Duration, allowPrivate bool) *Sender {
	dialer := &net.Dialer{Timeout: timeout}
	if !allowPrivate {
		dialer.Control = refusePrivate
	}
	return &Sender{&http.Client{
		Timeout:       timeout,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
		// There is no Proxy: one would do the dialling, out of the check's sight.
		Transport: &http.Transport{
			DialContext: dialer.DialContext, TLSHandshakeTimeout: timeout, DisableCompression: true, MaxResponseHeaderBytes: maxAnswerBytes,
			MaxIdleConns: 1024, MaxIdleConnsPerHost: 4 * delivery.AtOnce, IdleConnTimeout: 30 * time.Second,
		},
	}}
}

// Close hangs up the idle connections.
func (s *Sender) Close() { s.client.CloseIdleConnections() }

// CheckSecret refuses a secret that is malformed or short enough to guess.
func CheckSecret(secret string) error {
	key, err := base64.StdEncoding.DecodeString(strings.TrimPrefix(secret, "whsec_"))
	if err != nil || len(key) < 24 || len(key) > 64 {
		return errors.New(`a webhook secret is whsec_ and then 24 to 64 bytes in base64; make one with: echo "whsec_$(openssl rand -base64 32)"`)
	}
	return nil
}

// Send makes one attempt. Only a status of 2xx is a success.
func (s *Sender) Send(ctx context.Context, message delivery.Message) (retryAfter time.Duration, err error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, message.URL, bytes.NewReader(message.Body))
	if err != nil {
		return 0, s.withoutURL(err)
	}
	if request.Header, err = signed(message, message.SentAt); err != nil {
		return 0, err
	}
	response, err := s.client.Do(request)
	if err != nil {
		return 0, s.withoutURL(err)
	}
	defer response.Body.Close()
	_, _ = io.CopyN(io.Discard, response.Body, maxAnswerBytes) // so that the connection serves again
	switch response.StatusCode / 100 {
	case 2:
		return 0, nil
	case 3:
		return 0, fmt.Errorf("the receiver answered %d, and redirects are not followed", response.StatusCode)
	}
	seconds, _ := strconv.ParseUint(response.Header.Get("Retry-After"), 10, 32)
	return time.Duration(seconds) * time.Second, fmt.Errorf("the receiver answered %d", response.StatusCode)
}

func signed(message delivery.Message, now time.Time) (http.Header, error) {
	signatures := make([]string, len(message.Secrets))
	for i, secret := range message.Secrets {
		signer, err := standard.NewWebhook(secret)
		if err != nil {
			return nil, err
		}
		if signatures[i], err = signer.Sign(message.ID, now, message.Body); err != nil {
			return nil, err
		}
	}
	header := http.Header{"Content-Type": {"application/json"}, "User-Agent": {"Tombola"}}
	header.Set(standard.HeaderWebhookID, message.ID)
	header.Set(standard.HeaderWebhookTimestamp, strconv.FormatInt(now.Unix(), 10))
	header.Set(standard.HeaderWebhookSignature, strings.Join(signatures, " "))
	return header, nil
}

func (s *Sender) withoutURL(err error) error {
	failure, quotesURL := errors.AsType[*url.Error](err)
	switch {
	case !quotesURL:
		return err
	case failure.Timeout():
		return fmt.Errorf("the receiver did not answer within %s", s.client.Timeout)
	}
	return failure.Err
}

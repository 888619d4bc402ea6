// Package webhook signs and sends messages in the Standard Webhooks format.
package webhook

import (
	"bytes"
	"cmp"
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
	"golang.org/x/sync/semaphore"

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
			DialContext:         limitedDialer{dialer, semaphore.NewWeighted(maxConnections)}.DialContext,
			TLSHandshakeTimeout: timeout, DisableCompression: true, MaxResponseHeaderBytes: maxAnswerBytes,
			MaxIdleConns: maxIdleConnections, MaxIdleConnsPerHost: maxIdleConnections, IdleConnTimeout: 30 * time.Second,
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
func (s *Sender) Send(ctx context.Context, message delivery.Message) delivery.Failure {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, message.URL, bytes.NewReader(message.Body))
	if err != nil {
		return s.failure(err)
	}
	if request.Header, err = signed(message, message.SentAt); err != nil {
		return s.failure(err)
	}
	response, err := s.client.Do(request)
	if err != nil {
		return s.failure(err)
	}
	defer response.Body.Close()
	_, _ = io.CopyN(io.Discard, response.Body, maxAnswerBytes) // so that the connection serves again
	answered := fmt.Sprintf("the receiver answered %d", response.StatusCode)
	switch response.StatusCode / 100 {
	case 2:
		return delivery.Failure{}
	case 3:
		return delivery.Failure{Reason: answered + ", and redirects are not followed"}
	}
	return delivery.Failure{Reason: answered, Gone: response.StatusCode == http.StatusGone, RetryAfter: retryAfter(response.Header, message.SentAt)}
}

// retryAfter reads seconds or a date. A date is by the receiver's clock, so it
// is measured from the answer's own Date where there is one.
func retryAfter(header http.Header, sentAt time.Time) time.Duration {
	value := header.Get("Retry-After")
	until, err := http.ParseTime(value)
	if err != nil {
		seconds, _ := strconv.ParseUint(value, 10, 32) // 0 if it is no number, and the largest if it is too large
		return time.Duration(seconds) * time.Second
	}
	now, err := http.ParseTime(header.Get("Date"))
	if err != nil {
		now = sentAt
	}
	return max(until.Sub(now), 0)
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

// failure leaves the URL out of an error.
func (s *Sender) failure(err error) delivery.Failure {
	if withURL, ok := errors.AsType[*url.Error](err); ok {
		if withURL.Timeout() {
			return delivery.Failure{Reason: fmt.Sprintf("the receiver did not answer within %s", s.client.Timeout), TimedOut: true}
		}
		err = withURL.Err
	}
	return delivery.Failure{Reason: cmp.Or(err.Error(), "the request failed")} // an empty reason would count as delivered
}

package delivery

import (
	"context"
	"crypto/rand"
	"encoding/base64"
	"time"

	"github.com/tombola-engine/tombola/domain"
)

// overlap is how long a secret still signs after it is replaced.
const overlap = 24 * time.Hour

// NewSecret makes a signing secret in the form of Standard Webhooks.
func NewSecret() string {
	key := make([]byte, 32)
	_, _ = rand.Read(key) // documented never to fail
	return "whsec_" + base64.StdEncoding.EncodeToString(key)
}

// WebhookSecret is what a receiver checks signatures with.
type WebhookSecret struct {
	Secret        string    `json:"secret"`
	PreviousUntil time.Time `json:"previous_until,omitzero" required:"false" doc:"Until then, events are signed with the secret before it as well."`
}

// Secret gives a strategy's signing secret, after replacing it if rotate is set.
func (c *Courier) Secret(ctx context.Context, id int64, rotate bool) (WebhookSecret, error) {
	if len(c.Secrets) > 0 {
		return WebhookSecret{}, domain.Errorf(domain.Refused, "secret_is_given", "this server signs with --webhook-secret; read or change the secret there")
	}
	now, action, change := c.Desk.now(), "", func(*Receiver) {}
	if rotate {
		action, change = "rotate webhook secret", func(r *Receiver) { r.Secret, r.OldSecret, r.OldSecretUntil = NewSecret(), r.Secret, now.Add(overlap) }
	}
	receiver, err := c.changeReceiver(ctx, id, action, change)
	secret := WebhookSecret{Secret: receiver.Secret}
	if now.Before(receiver.OldSecretUntil) {
		secret.PreviousUntil = receiver.OldSecretUntil.UTC()
	}
	return secret, err
}

func (c *Courier) secretsOf(r Receiver) []string {
	switch {
	case len(c.Secrets) > 0:
		return c.Secrets
	case c.Desk.now().Before(r.OldSecretUntil):
		return []string{r.Secret, r.OldSecret}
	}
	return []string{r.Secret}
}

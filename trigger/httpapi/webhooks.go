package httpapi

import (
	"context"
	"net/http"

	"github.com/tombola-engine/tombola/domain/delivery"
)

type secretReply struct {
	CacheControl string `header:"Cache-Control"`
	Body         delivery.WebhookSecret
}

// Redirection is where a closed strategy's events are to go.
type Redirection struct {
	URL string `json:"url"`
}

type redirectInput struct {
	StrategyPath
	Body Redirection
}

// ServeWebhooks adds the health and the signing secret of each strategy's webhook.
func (a *API) ServeWebhooks(courier *delivery.Courier) {
	handle(a, route{admin, http.MethodGet, "/v1/strategies/{id}/webhook", "getWebhook", "See how the receiver has been answering"},
		func(ctx context.Context, in *StrategyPath) (*reply[delivery.WebhookStatus], error) {
			return replyWith(courier.Status(ctx, in.ID))
		})
	handle(a, route{admin, http.MethodPost, "/v1/strategies/{id}/webhook/retry", "retryWebhook", "Try the waiting events now"},
		func(ctx context.Context, in *StrategyPath) (*reply[delivery.WebhookStatus], error) {
			return replyWith(courier.Retry(ctx, in.ID))
		})
	handle(a, route{admin, http.MethodPut, "/v1/strategies/{id}/webhook", "redirectWebhook", "Send what a closed strategy still owes to another URL"},
		func(ctx context.Context, in *redirectInput) (*reply[delivery.WebhookStatus], error) {
			return replyWith(courier.Redirect(ctx, in.ID, in.Body.URL))
		})

	secret := func(rotate bool) func(context.Context, *StrategyPath) (*secretReply, error) {
		return func(ctx context.Context, in *StrategyPath) (*secretReply, error) {
			secret, err := courier.Secret(ctx, in.ID, rotate)
			return &secretReply{"no-store", secret}, err
		}
	}
	handle(a, route{admin, http.MethodGet, "/v1/strategies/{id}/webhook/secret", "getWebhookSecret", "Read the signing secret"}, secret(false))
	handle(a, route{admin, http.MethodPost, "/v1/strategies/{id}/webhook/secret/rotate", "rotateWebhookSecret", "Replace the signing secret"}, secret(true))
}

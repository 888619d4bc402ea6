package server

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/tombola-engine/tombola/domain"
	"github.com/tombola-engine/tombola/domain/coupon"
	"github.com/tombola-engine/tombola/domain/delivery"
	"github.com/tombola-engine/tombola/domain/raffle"
	"github.com/tombola-engine/tombola/domain/stock"
	"github.com/tombola-engine/tombola/domain/strategy"
	"github.com/tombola-engine/tombola/infrastructure/sqlstore"
	"github.com/tombola-engine/tombola/infrastructure/webhook"
	"github.com/tombola-engine/tombola/trigger/worker"
)

// Webhooks is how wins are announced. Every server and worker needs the same.
type Webhooks struct {
	AllowPrivateWebhooks bool          `help:"Let webhooks go to private and loopback addresses."`
	WebhookSecret        []string      `placeholder:"SECRET" help:"Sign every webhook with this whsec_ secret, or with each of several. Default: one is made for each strategy."`
	WebhookTimeout       time.Duration `placeholder:"TIME" help:"How long a receiver has to answer. Default: 10s."`
	WebhookAttempts      int           `placeholder:"N" help:"Attempts at an event before it becomes a dead letter. Default: 160, which take about three days."`
	WebhookBackoff       time.Duration `placeholder:"TIME" help:"The wait after the first failure; it doubles with each. Default: 1s."`
	WebhookMaxBackoff    time.Duration `placeholder:"TIME" help:"The longest wait between attempts. Default: 30m."`
}

// Validate refuses settings under which no webhook could arrive.
func (w Webhooks) Validate() error {
	for _, wait := range []time.Duration{w.WebhookTimeout, w.WebhookBackoff, w.WebhookMaxBackoff} {
		if wait < 0 || wait > 24*time.Hour {
			return errors.New("--webhook-timeout, --webhook-backoff and --webhook-max-backoff must be above 0 and at most 24h")
		}
	}
	if w.WebhookAttempts < 0 || w.WebhookAttempts > 1_000_000 {
		return errors.New("--webhook-attempts must be from 1 to 1000000")
	}
	for _, secret := range w.WebhookSecret {
		if err := webhook.CheckSecret(secret); err != nil {
			return fmt.Errorf("--webhook-secret: %w", err)
		}
	}
	return nil
}

func (w Webhooks) schedule() delivery.Schedule {
	backoff := cmp.Or(w.WebhookBackoff, time.Second)
	return delivery.Schedule{Attempts: cmp.Or(w.WebhookAttempts, 160), Backoff: backoff, MaxBackoff: cmp.Or(w.WebhookMaxBackoff, max(backoff, 30*time.Minute))}
}

func (w Webhooks) vetURL(target string) error {
	if !w.AllowPrivateWebhooks && target != "" && webhook.PlainlyPrivate(target) {
		return webhook.ErrPrivate
	}
	return nil
}

func (w Webhooks) vetPlan(plan *strategy.Plan) error {
	if err := w.vetURL(plan.Strategy.Webhook); err != nil {
		return strategy.Refuse([]domain.Problem{{Path: "webhook", Message: err.Error()}})
	}
	return nil
}

func (s *Server) wireDelivery() *delivery.Desk {
	codes := sqlstore.NewCodes(s.sql)
	s.onStop(codes.Close)
	pools := &coupon.Pools{Store: codes, Engine: s.Engine}
	desk := delivery.NewDesk(delivery.Ports{Store: s.sql, Engine: s.Engine, Codes: pools.Of})

	config := s.config.Webhooks
	s.Engine.Catalog = raffle.Vetted(s.Engine.Catalog, config.vetPlan)
	sender := webhook.NewSender(cmp.Or(config.WebhookTimeout, 10*time.Second), config.AllowPrivateWebhooks)
	s.onStop(sender.Close)
	courier := delivery.NewCourier(delivery.Post{
		Desk: desk, Outbox: s.sql, Lookout: stock.NewLookout(s.Engine.Stock), Sender: sender, Schedule: config.schedule(), Secrets: config.WebhookSecret,
		Now: s.sql.Now, Origin: s.sql.Name(), Vet: config.vetURL, Attempted: s.metrics.WatchWebhooks(s.sql.Unsent, s.sql.Now),
	})
	s.onStop(courier.Close)
	claims := stock.NewLookout(s.Engine.Stock)
	s.jobs = append(s.jobs,
		worker.Job{Name: "webhooks", Every: delivery.DispatchEvery, Run: courier.Dispatch},
		worker.Job{Name: "claims", Every: delivery.LapseEvery, Run: func(ctx context.Context) error { return desk.FollowClaims(ctx, claims) }},
		worker.Job{Name: "lapses", Every: delivery.LapseEvery, Run: desk.LapseOverdue})
	if !s.config.WorkerOnly {
		s.api.ServeCodes(pools, desk)
		s.api.ServeWins(desk)
		s.api.ServeWebhooks(courier)
	}
	return desk
}

package server

import (
	"context"

	"github.com/tombola-engine/tombola/domain/deadletter"
	"github.com/tombola-engine/tombola/domain/delivery"
	"github.com/tombola-engine/tombola/domain/inventory"
	"github.com/tombola-engine/tombola/infrastructure/metrics"
)

func (s *Server) wireDeadLetters(goods *inventory.Inventory, desk *delivery.Desk) {
	office := &deadletter.Office{Store: s.sql, Handlers: map[string]deadletter.Handler{
		inventory.DeadLetterKind: goods.Replay,
		delivery.WebhookLetter:   desk.ReplayWebhook,
		delivery.UnitLetter:      desk.ReplayUnit,
	}}
	s.metrics.Gauge("tombola_dead_letters", "Work that was given up on and waits for an admin, by kind. The count stops at 100,000.", []string{"kind"},
		func(ctx context.Context, report metrics.Reading) error {
			for _, kind := range office.Kinds() {
				count, err := s.sql.CountDeadLetters(ctx, kind)
				if err != nil {
					return err
				}
				report(float64(count), kind)
			}
			return nil
		})
	if !s.config.WorkerOnly {
		s.api.ServeDeadLetters(office)
	}
}

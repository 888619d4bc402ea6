package server

import (
	"context"

	"github.com/tombola-engine/tombola/domain/deadletter"
	"github.com/tombola-engine/tombola/infrastructure/metrics"
)

// replayers gives the handler of each kind of dead letter. A feature that buries
// work adds its own from its file's init.
var replayers = map[string]func(*Server) deadletter.Handler{}

func (s *Server) wireDeadLetters() {
	office := &deadletter.Office{Store: s.sql, Handlers: map[string]deadletter.Handler{}}
	for kind, handlerOf := range replayers {
		office.Handlers[kind] = handlerOf(s)
	}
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

package server

import (
	"context"
	"log/slog"
	"sync"
)

// logNotices runs beside the start, which thousands of old strategies would otherwise hold up.
func (s *Server) logNotices() error {
	ctx, cancel := context.WithCancel(context.Background())
	var logging sync.WaitGroup
	logging.Go(func() {
		notices, err := s.Engine.Notices(ctx, 0)
		if err != nil && ctx.Err() == nil {
			slog.Warn("the live versions were not checked for changed rules; run the audit", "error", err)
		}
		for _, notice := range notices {
			slog.Warn("a changed rule affects this strategy; publish it again", "strategy", notice.Strategy, "notice", notice.Message)
		}
	})
	s.onStop(func() {
		cancel()
		logging.Wait()
	})
	return nil
}

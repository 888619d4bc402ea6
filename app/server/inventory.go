package server

import (
	"github.com/tombola-engine/tombola/domain/coupon"
	"github.com/tombola-engine/tombola/domain/deadletter"
	"github.com/tombola-engine/tombola/domain/inventory"
	"github.com/tombola-engine/tombola/infrastructure/sqlstore"
	"github.com/tombola-engine/tombola/trigger/worker"
)

func init() {
	replayers[inventory.DeadLetterKind] = func(s *Server) deadletter.Handler { return s.newInventory().Replay }
}

func (s *Server) newInventory() *inventory.Inventory {
	store := sqlstore.NewInventory(s.sql)
	s.onStop(store.Close)
	return &inventory.Inventory{Store: store, Now: s.config.Now}
}

func (s *Server) wireInventory() {
	goods := s.newInventory()
	s.jobs = append(s.jobs, worker.Job{Name: "reservations", Every: inventory.SettleEvery, Run: goods.SettleDue})
	if !s.config.WorkerOnly {
		s.api.ServeInventory(goods)
	}
}

// newCodes is also for whoever announces wins: Of gives their codes.
func (s *Server) newCodes() *coupon.Pools {
	store := sqlstore.NewCodes(s.sql)
	s.onStop(store.Close)
	return &coupon.Pools{Store: store, Engine: s.Engine}
}

func (s *Server) wireCodes() {
	if !s.config.WorkerOnly {
		s.api.ServeCodes(s.newCodes(), s.newDesk())
	}
}

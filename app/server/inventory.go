package server

import (
	"github.com/tombola-engine/tombola/domain/inventory"
	"github.com/tombola-engine/tombola/infrastructure/sqlstore"
	"github.com/tombola-engine/tombola/trigger/worker"
)

func (s *Server) wireInventory() *inventory.Inventory {
	store := sqlstore.NewInventory(s.sql)
	s.onStop(store.Close)
	goods := &inventory.Inventory{Store: store, Now: s.config.Now}
	s.jobs = append(s.jobs, worker.Job{Name: "reservations", Every: inventory.SettleEvery, Run: goods.SettleDue})
	if !s.config.WorkerOnly {
		s.api.ServeInventory(goods)
	}
	return goods
}

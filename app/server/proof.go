package server

import (
	"github.com/tombola-engine/tombola/domain/delivery"
	"github.com/tombola-engine/tombola/domain/proof"
	"github.com/tombola-engine/tombola/domain/report"
)

func (s *Server) wireProof(desk *delivery.Desk) {
	if !s.config.WorkerOnly {
		s.api.ServeProof(proof.NewProver(s.Engine, desk, s.sql))
		s.api.ServeReports(&report.Service{Store: s.sql, Engine: s.Engine, Desk: desk})
	}
}

package server

import "github.com/tombola-engine/tombola/domain/proof"

func (s *Server) wireProof() {
	if !s.config.WorkerOnly {
		s.api.ServeProof(proof.NewProver(s.Engine, s.sql))
	}
}

package server

func (s *Server) wireProof() {}

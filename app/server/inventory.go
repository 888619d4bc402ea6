package server

func (s *Server) wireInventory() {}

func (s *Server) wireCodes() {}

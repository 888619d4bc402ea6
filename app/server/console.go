package server

// Browsers is what pages may do.
type Browsers struct{}

func (s *Server) wireConsole() error { return nil }

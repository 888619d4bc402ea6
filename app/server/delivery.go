package server

// Webhooks is how wins are announced.
type Webhooks struct{}

func (s *Server) wireDelivery() { s.wireDeadLetters() }

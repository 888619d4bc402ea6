package coupon

import "time"

const (
	// codesPerStep bounds a transaction, for which draws may have to wait.
	codesPerStep = 5000
	maxPause     = 500 * time.Millisecond
)

// steps spaces the transactions of a long change. Each voids the draws that waited
// for it, so with no pause those would be voided again and again until the last.
type steps struct{ began time.Time }

// begin waits half as long as the step before took.
func (s *steps) begin() {
	if !s.began.IsZero() {
		time.Sleep(min(time.Since(s.began)/2, maxPause))
	}
	s.began = time.Now()
}

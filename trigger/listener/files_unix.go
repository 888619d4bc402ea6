//go:build unix

package listener

import "syscall"

// WithinFileLimit lowers a number of connections to three quarters of the files
// that the process may open, which leaves the rest to the stores and webhooks.
func WithinFileLimit(connections int) int {
	var limit syscall.Rlimit
	if syscall.Getrlimit(syscall.RLIMIT_NOFILE, &limit) != nil {
		return connections
	}
	return int(min(uint64(connections), limit.Cur/4*3))
}

//go:build !unix

package listener

// WithinFileLimit has no limit on open files to keep to on this system.
func WithinFileLimit(connections int) int { return connections }

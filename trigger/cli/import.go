package cli

// ImportCommands bring strategies in.
type ImportCommands struct{}

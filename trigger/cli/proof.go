package cli

// ProofCommands forecast and prove draws.
type ProofCommands struct{}

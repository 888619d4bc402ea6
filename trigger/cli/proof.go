package cli

// ProofCommands forecast and prove draws.
type ProofCommands struct {
	Simulate Simulate `cmd:"" help:"Forecast a strategy file's wins and cost, with no server."`
	Explain  Explain  `cmd:"" help:"Say why a draw went as it did."`
	Export   Export   `cmd:"" help:"Write a strategy's draws as CSV, or as a proof bundle."`
	Verify   Verify   `cmd:"" help:"Replay a proof bundle, with no server."`
}

// Language is the flag that chooses the language of sentences.
type Language struct {
	Lang string `default:"en" enum:"en,zh" help:"en or zh."`
}

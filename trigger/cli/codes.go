package cli

// CodeCommands manage coupon codes.
type CodeCommands struct{}

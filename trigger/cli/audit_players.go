package cli

import (
	"fmt"
	"io"

	"github.com/tombola-engine/tombola/domain/raffle"
)

func writePlayers(w io.Writer, audit raffle.PlayerAudit) {
	if audit.Differences == 0 {
		fmt.Fprintln(w, "\nPlayers: no gap in their draws, and no win past a cap.")
		return
	}
	fmt.Fprintf(w, "\nPlayers: %d of %d differences.\nSTRATEGY\tPLAYER\tDIFFERENCE\n", len(audit.Findings), audit.Differences)
	for _, f := range audit.Findings {
		fmt.Fprintf(w, "%d\t%s\t%s\n", f.Strategy, plain(f.User), f.Difference)
	}
}

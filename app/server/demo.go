package server

import (
	"bytes"
	"cmp"
	"context"
	_ "embed"
	"fmt"
	"io"

	"github.com/tombola-engine/tombola/domain"
	"github.com/tombola-engine/tombola/domain/raffle"
	"github.com/tombola-engine/tombola/domain/strategyfile"
)

//go:embed demo.yaml
var demoFile []byte

const demoID = 1

const demoActor = "demo"

// addDemo never touches a strategy that is already there, and refuses one that
// is not its own: the demo's links would draw real prizes.
func (s *Server) addDemo(ctx context.Context) error {
	if !s.config.Demo {
		return nil
	}
	plan, err := strategyfile.Read(bytes.NewReader(demoFile), demoID)
	if err != nil {
		return err
	}
	ctx = domain.WithActor(ctx, demoActor)
	saved, err := s.Engine.Save(ctx, plan, raffle.Precondition{IsNew: true})
	if kind := domain.KindOf(err); kind == domain.Outdated || kind == domain.Refused {
		first, err := s.Engine.Catalog.Versions(ctx, demoID, 2, 1)
		if err == nil && (len(first) == 0 || first[0].CreatedBy != demoActor) {
			err = fmt.Errorf("strategy %d is already taken by another campaign; run --demo with a --data-dir of its own", demoID)
		}
		return err
	} else if err != nil {
		return err
	}
	_, err = s.Engine.Assemble(ctx, demoID, raffle.Precondition{Tags: []string{saved.Tag()}})
	return err
}

// Welcome tells the person who started the server how to use it.
func (s *Server) Welcome(w io.Writer) {
	fmt.Fprintf(w, "Tombola is serving at %s\n", s.URL)
	if s.config.Embedded() {
		fmt.Fprintf(w, "  Data:       %s (embedded)\n", s.config.DataDir)
	}
	if !s.config.Demo {
		fmt.Fprintf(w, "  Console:    %s/\n", s.URL)
	}
	if s.shown.admin != "" {
		fmt.Fprintf(w, "  Admin key:  %s\n", s.shown.admin)
	}
	if s.shown.draw != "" {
		fmt.Fprintf(w, "  Draw key:   %s\n", s.shown.draw)
	}
	if s.config.Demo {
		wheel, console := s.api.DemoLinks()
		fmt.Fprintf(w, "\nSpin the wheel:    %s%s\n", s.URL, wheel)
		fmt.Fprintf(w, "Open the console:  %s%s\n", s.URL, console)
		fmt.Fprintf(w, "\nOr draw a prize (change request_id to draw again):\n"+
			`  curl %s/v1/strategies/%d/draws -H "Authorization: Bearer %s" -d '{"user_id":"ada","request_id":"1"}'`+"\n",
			s.URL, demoID, cmp.Or(s.shown.draw, "$TOMBOLA_DRAW_KEY"))
	}
}

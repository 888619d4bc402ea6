package server_test

import (
	"context"
	"fmt"
	"os"
	"strings"

	"github.com/tombola-engine/tombola/app/server"
	"github.com/tombola-engine/tombola/domain/raffle"
	"github.com/tombola-engine/tombola/domain/strategyfile"
)

// A program embeds the engine, its stores and its worker, and draws with no HTTP.
func Example() {
	ctx := context.Background()
	dir, err := os.MkdirTemp("", "raffle")
	check(err)
	defer os.RemoveAll(dir)

	// For MySQL and Redis: server.Stores{MySQL: dsn, Redis: url}.
	tombola, err := server.Start(ctx, server.Config{DataDir: dir})
	check(err)
	defer tombola.Stop()

	plan, err := strategyfile.Read(strings.NewReader(`
fallback_award: 2
awards:
  - {id: 1, title: Phone, weight: 1, stock: 1}
  - {id: 2, title: Sticker, weight: 0}`), 7)
	check(err)
	_, err = tombola.Engine.Save(ctx, plan, raffle.Precondition{})
	check(err)
	_, err = tombola.Engine.Assemble(ctx, 7, raffle.Precondition{})
	check(err)

	for _, user := range []string{"ada", "bob", "ada"} {
		draws, err := tombola.Engine.Draw(raffle.Request{Strategy: 7, User: user, RequestID: "order-1", Count: 1})
		check(err)
		fmt.Println(user, draws[0].Number, draws[0].Title)
	}
	// Output:
	// ada 1 Phone
	// bob 1 Sticker
	// ada 1 Phone
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

// Command withstores runs a command beside a throwaway MariaDB and Redis, which
// it names in TOMBOLA_TEST_MYSQL and TOMBOLA_TEST_REDIS.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"syscall"

	"github.com/tombola-engine/tombola/infrastructure/throwaway"
)

func main() {
	if err := run(os.Args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, "withstores:", err)
		os.Exit(1)
	}
}

func run(args []string) error {
	if len(args) == 0 {
		return errors.New("usage: withstores COMMAND [ARGUMENT...]")
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	dir, err := os.MkdirTemp("", "tombola")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	mysql, err := throwaway.StartMySQL(dir)
	if err != nil {
		return err
	}
	defer mysql.Kill()
	redis, err := throwaway.StartRedis(dir)
	if err != nil {
		return err
	}
	defer redis.Kill()

	fmt.Printf("withstores: %s at %s, Redis at %s\n", mysql.Version, mysql.Addr, redis.Addr)
	command := exec.CommandContext(ctx, args[0], args[1:]...)
	command.Stdin, command.Stdout, command.Stderr = os.Stdin, os.Stdout, os.Stderr
	command.Env = append(os.Environ(), "TOMBOLA_TEST_MYSQL="+mysql.DSN(), "TOMBOLA_TEST_REDIS="+redis.URL())
	return command.Run()
}

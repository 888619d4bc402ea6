package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/tombola-engine/tombola/domain/proof"
	"github.com/tombola-engine/tombola/infrastructure/throwaway"
)

func init() { cases["proof"] = benchCase{run: benchProof} }

func benchProof(b *bench) error {
	file := filepath.Join(b.dir, "plain.yaml")
	if err := os.WriteFile(file, []byte("id: 1"+plainStrategy), 0o600); err != nil {
		return err
	}
	const simulated = 5_000_000
	cost, err := b.command(context.Background(), []string{"GOMAXPROCS=1"}, "simulate", file, "--players=100000", "--runs=1", fmt.Sprint("--draws=", simulated))
	if err != nil {
		return err
	}
	cost.print("simulate, one core", simulated)

	s, err := b.serve()
	if err != nil {
		return err
	}
	if err := s.apply(1, plainStrategy); err != nil {
		return err
	}
	fill := drawing(s.Addr, 1, newPlayer, `,"count":5`)
	fill.connections, fill.duration = 64, time.Duration(b.rounds)*b.round
	if _, err := fill.run(); err != nil {
		return err
	}
	if err := b.reportProof(s, 1); err != nil {
		return err
	}
	return b.reportDrawsDuring(s, 1, "an export", "export", "1", "--proof", "--out", os.DevNull)
}

// reportProof times export and verify on a strategy that already has draws. It
// assembles the strategy again, which reveals the secret and leaves it open.
func (b *bench) reportProof(s *site, id int64) error {
	if _, err := s.admin(http.MethodPost, fmt.Sprint("/v1/strategies/", id, "/assemble"), ""); err != nil {
		return err
	}
	draws, err := s.number(fmt.Sprint("SELECT COUNT(*) FROM draw WHERE strategy_id = ", id))
	if err != nil {
		return err
	}
	file := filepath.Join(b.dir, "export")
	defer os.Remove(file)
	for _, format := range []string{"--proof=false", "--proof"} {
		cost, err := b.command(context.Background(), s.environment(), "export", fmt.Sprint(id), format, "--out", file)
		if err != nil {
			return err
		}
		cost.print(strings.TrimSuffix("export "+format, " --proof=false"), draws)
	}
	fmt.Printf("the server is at %s resident, and its peak so far is %s\n", s.memory("VmRSS"), s.memory("VmHWM"))
	cost, err := b.command(context.Background(), nil, "verify", file, "--json")
	if err != nil {
		return err
	}
	var report proof.Report
	if err := json.Unmarshal(cost.output, &report); err != nil || report.Replayed != draws {
		return errors.Join(fmt.Errorf("verify replayed %d of %d draws", report.Replayed, draws), err)
	}
	cost.print("verify", draws)
	return nil
}

// reportDrawsDuring compares draws alone with draws beside runs of a command that
// follow each other without a break.
func (b *bench) reportDrawsDuring(s *site, id int64, what string, command ...string) error {
	return b.reportDrawsBeside(s, id, what, func(ctx context.Context) error {
		_, err := b.command(ctx, s.environment(), command...)
		return err
	})
}

// reportDrawsBeside compares draws alone with draws beside work that is done again and again.
func (b *bench) reportDrawsBeside(s *site, id int64, what string, work func(context.Context) error) error {
	draws := drawing(s.Addr, id, newPlayer, "")
	alone, err := b.compare(256, contender{"draws alone", draws})
	if err != nil {
		return err
	}
	ctx, stop := context.WithCancel(context.Background())
	defer stop()
	failed := make(chan error, 1)
	var working sync.WaitGroup
	working.Go(func() {
		var err error
		for err == nil {
			err = work(ctx)
		}
		failed <- err
	})
	beside, err := b.compare(256, contender{"draws during " + what, draws})
	if err != nil {
		return err
	}
	if len(failed) > 0 {
		return <-failed
	}
	stop()
	working.Wait()
	fmt.Printf("during %s, draws keep %.0f%% of their rate\n", what, 100*beside[0].rate()/alone[0].rate())
	return nil
}

func (s *site) environment() []string {
	return []string{"TOMBOLA_URL=" + s.URL(), "TOMBOLA_KEY=" + throwaway.AdminKey}
}

// commandCost is what one run of the binary took and wrote.
type commandCost struct {
	took, cpu time.Duration
	peak      string
	output    []byte
}

func (b *bench) command(ctx context.Context, env []string, args ...string) (commandCost, error) {
	var output, complaints strings.Builder
	command := exec.CommandContext(ctx, b.binary, args...)
	command.Env, command.Stdout, command.Stderr = append(os.Environ(), env...), &output, &complaints
	started := time.Now()
	if err := command.Start(); err != nil {
		return commandCost{}, err
	}
	ended := make(chan error, 1)
	go func() { ended <- command.Wait() }()
	// The kernel's own figure for a child starts from its parent's size, so the peak is read as it runs.
	cost := commandCost{peak: "unknown"}
	for {
		select {
		case <-time.After(20 * time.Millisecond):
			if megabytes, known := memoryOf(command.Process.Pid, "VmHWM"); known {
				cost.peak = fmt.Sprint(megabytes, " MB")
			}
		case err := <-ended:
			if err != nil {
				return cost, fmt.Errorf("tombola %s: %w: %.500s", args[0], err, complaints.String())
			}
			cost.took, cost.cpu, cost.output = time.Since(started), command.ProcessState.UserTime()+command.ProcessState.SystemTime(), []byte(output.String())
			return cost, nil
		}
	}
}

func (c commandCost) print(what string, draws int64) {
	fmt.Printf("%s: %d draws in %s, %.0f a second; the command used %s of CPU and at most %s\n",
		what, draws, c.took.Round(10*time.Millisecond), float64(draws)/c.took.Seconds(), c.cpu.Round(10*time.Millisecond), c.peak)
}

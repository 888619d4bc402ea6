// Package throwaway runs real servers for tests and benchmarks, on free
// loopback ports and in folders of their own.
package throwaway

import (
	"context"
	"fmt"
	"math/rand/v2"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"syscall"
	"time"
)

// Process is a server that can be stopped and started again as it was.
type Process struct {
	Program string
	Args    []string
	Env     []string // added to this process's own
	Log     string   // the file that takes its output
	Ready   func(context.Context) error

	command *exec.Cmd
	exited  chan struct{}
}

// Start returns once the server is ready.
func (p *Process) Start() error {
	log, err := os.OpenFile(p.Log, os.O_CREATE|os.O_APPEND|os.O_WRONLY, 0o600)
	if err != nil {
		return err
	}
	defer log.Close()
	command, exited := exec.Command(p.Program, p.Args...), make(chan struct{})
	command.Stdout, command.Stderr, command.Env = log, log, append(os.Environ(), p.Env...)
	if err := command.Start(); err != nil {
		return err
	}
	p.command, p.exited = command, exited
	go func() {
		_ = command.Wait()
		close(exited)
	}()
	for deadline := time.After(2 * time.Minute); ; {
		ctx, cancel := context.WithTimeout(context.Background(), 2*time.Second)
		err := p.Ready(ctx)
		if cancel(); err == nil {
			return nil
		}
		select {
		case <-time.After(20 * time.Millisecond):
			continue
		case <-deadline:
		case <-exited:
		}
		p.Kill()
		output, _ := os.ReadFile(p.Log)
		return fmt.Errorf("%s did not become ready: %w\n%s", filepath.Base(p.Program), err, output[max(len(output)-2000, 0):])
	}
}

// PID is the id of the running process.
func (p *Process) PID() int { return p.command.Process.Pid }

// Signal sends a signal to the process, if it runs.
func (p *Process) Signal(signal os.Signal) {
	if p.command != nil {
		_ = p.command.Process.Signal(signal)
	}
}

// Kill is kill -9, and waits for the end.
func (p *Process) Kill() { p.end(os.Kill) }

// Stop asks the process to end, waits, and gives its exit code.
func (p *Process) Stop() int {
	p.end(syscall.SIGTERM)
	return p.command.ProcessState.ExitCode()
}

func (p *Process) end(signal os.Signal) {
	if p.Signal(signal); p.command != nil {
		<-p.exited
	}
}

// FreeAddress gives a loopback address that nothing listens on. Its port is
// below the range that the kernel gives to clients, so that none takes it while
// its server is down.
func FreeAddress() (address, port string, err error) {
	for range 1000 {
		port = strconv.Itoa(10_000 + rand.IntN(20_000))
		var listener net.Listener
		if listener, err = net.Listen("tcp", "127.0.0.1:"+port); err == nil {
			return listener.Addr().String(), port, listener.Close()
		}
	}
	return "", "", err
}

// find gives the program named by a variable, or else the first of names that is installed.
func find(variable string, names ...string) (string, error) {
	if path := os.Getenv(variable); path != "" {
		return path, nil
	}
	for _, name := range names {
		for _, candidate := range []string{name, "/usr/sbin/" + name} {
			if path, err := exec.LookPath(candidate); err == nil {
				return path, nil
			}
		}
	}
	return "", fmt.Errorf("%s is not installed; install it or set %s to its path", names[0], variable)
}

package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/tombola-engine/tombola/infrastructure/throwaway"
)

// skewVariable holds the seconds that a build by buildSkewable adds to the wall clock.
const skewVariable = "CHAOS_CLOCK_SKEW"

const skewSource = `package time

import "syscall"

var clockSkew = func() int64 {
	text, _ := syscall.Getenv("` + skewVariable + `")
	seconds, _ := atoi(text)
	return int64(seconds)
}()
`

// buildSkewable builds Tombola with an overlay of Go's time.Now. Its libraries then
// see the wrong clock too, and neither the product nor the machine is changed.
func buildSkewable(dir string) (string, error) {
	root, err := exec.Command("go", "env", "GOROOT").Output()
	if err != nil {
		return "", fmt.Errorf("go env GOROOT: %w", err)
	}
	library := filepath.Join(strings.TrimSpace(string(root)), "src", "time")
	source, err := os.ReadFile(filepath.Join(library, "time.go"))
	if err != nil {
		return "", err
	}
	const reading = "sec, nsec, mono := runtimeNow()\n"
	replace := map[string]string{}
	for name, text := range map[string][]byte{
		"time.go": bytes.Replace(source, []byte(reading), []byte(reading+"sec += clockSkew\n"), 1),
		"skew.go": []byte(skewSource),
	} {
		replace[filepath.Join(library, name)] = filepath.Join(dir, name)
		err = errors.Join(err, os.WriteFile(filepath.Join(dir, name), text, 0o600))
	}
	overlay := filepath.Join(dir, "overlay.json")
	list, failure := json.Marshal(map[string]any{"Replace": replace})
	if err := errors.Join(err, failure, os.WriteFile(overlay, list, 0o600)); err != nil {
		return "", err
	}
	return throwaway.BuildTombola(dir, "-overlay", overlay)
}

// The fast clock is in another day. The regulars' campaign is still open then.
const fastBy, slowBy = 26 * time.Hour, 8 * time.Hour

// skewClocks restarts one server fast, the other slow and the worker either way. They stay so.
func (b *blow) skewClocks(ctx context.Context) error {
	skews, first := [2]time.Duration{fastBy, -slowBy}, b.dice.IntN(2)
	err := errors.Join(skew(ctx, b.servers[0], skews[first]), skew(ctx, b.servers[1], skews[1-first]), skew(ctx, b.worker, skews[b.dice.IntN(2)]))
	time.Sleep(500 * time.Millisecond)
	return err
}

func skew(ctx context.Context, process *throwaway.Tombola, by time.Duration) error {
	process.Kill()
	process.Env = append(process.Env, fmt.Sprint(skewVariable, "=", int64(by.Seconds()))) // the last value counts
	if err := process.Start(); err != nil {
		return err
	}
	// net/http dates an answer by the process's own clock.
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, process.URL()+"/healthz", nil)
	if err != nil {
		return err
	}
	response, err := web.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	date, err := http.ParseTime(response.Header.Get("Date"))
	if err == nil && (time.Until(date)-by).Abs() > time.Minute {
		err = fmt.Errorf("the binary ignores %s: its clock shows %s", skewVariable, date)
	}
	return err
}
